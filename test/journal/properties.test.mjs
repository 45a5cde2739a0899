import * as fs from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fuzzing } from '../support/fuzz.mjs';
import { treeOf } from '../workspace/rig.mjs';
import { makeShop } from './rig.mjs';

const PATHS = ['a.js', 'src/b.js', 'src/deep/c d.md', 'é.txt', '.env', 'data/x.bin', 'data/in/y.csv', 'new/z'];
const path = fc.constantFrom(...PATHS);
const content = fc.oneof(
  fc.uint8Array({ maxLength: 300 }),
  fc.lorem({ maxCount: 30, mode: 'sentences' }),
  fc.constant('same\r\n'),
);
const write = fc.record({ do: fc.constant('write'), path, content });
const fileStep = fc.oneof(
  write,
  fc.record({ do: fc.constantFrom('append', 'empty', 'remove', 'removeFolder', 'chmod', 'link'), path }),
  fc.record({ do: fc.constantFrom('move', 'copy'), path, to: path }),
);
const gitStep = fc.record({
  do: fc.constant('git'),
  script: fc.constantFrom(
    'git add -A',
    'git commit -qam w',
    'git checkout -q .',
    'git reset -q --hard',
    'git clean -fdxq',
    'git stash -qu',
    'git stash pop -q',
    'git reset -q HEAD^',
    'git reset -q --hard HEAD^',
    'git switch -qC topic',
  ),
});
const tree = fc.record({ committed: fc.array(write, { maxLength: 4 }), work: fc.array(write, { maxLength: 5 }) });
const filesOf = (writes) => Object.fromEntries(writes.map((step) => [step.path, step.content]));
const shopOf = ({ committed, work }) =>
  makeShop({ committed: { '.gitignore': '/data\n.env\n', ...filesOf(committed) }, work: filesOf(work) });

/** A step that cannot be done, such as moving a file that is not there, does nothing. */
function perform(shop, step) {
  if (step.do === 'git') return shop.run(`${step.script} >/dev/null 2>&1 || true`);
  const [at, to] = [shop.path(step.path), step.to && shop.path(step.to)];
  const stats = fs.lstatSync(at, { throwIfNoEntry: false });
  if (step.do === 'write' || step.do === 'link') {
    fs.rmSync(at, { force: true });
    fs.mkdirSync(dirname(at), { recursive: true });
    return step.do === 'link' ? fs.symlinkSync('nowhere', at) : fs.writeFileSync(at, step.content);
  }
  if (step.do === 'remove') return fs.rmSync(at, { force: true });
  if (step.do === 'removeFolder')
    return fs.rmSync(step.path.includes('/') ? dirname(at) : at, { force: true, recursive: true });
  if (!stats?.isFile() || at === to) return;
  if (step.do === 'append') return fs.appendFileSync(at, 'more\n');
  if (step.do === 'empty') return fs.truncateSync(at);
  if (step.do === 'chmod') return fs.chmodSync(at, stats.mode ^ 0o111);
  fs.rmSync(to, { force: true });
  fs.mkdirSync(dirname(to), { recursive: true });
  (step.do === 'move' ? fs.renameSync : fs.copyFileSync)(at, to);
}

const withoutFolders = (state) =>
  Object.fromEntries(Object.entries(state).filter(([, entry]) => !/^\d+\/$/.test(entry)));
const filesIn = (shop) => withoutFolders(treeOf(shop.workspace));

test("every version that stood at a call's start can be restored byte for byte", { timeout: 300_000 }, async () => {
  const round = fc.record({
    saves: fc.array(write, { maxLength: 2 }),
    program: fc.array(fc.oneof({ arbitrary: fileStep, weight: 3 }, gitStep), { minLength: 1, maxLength: 4 }),
  });
  const property = fc.asyncProperty(tree, fc.array(round, { minLength: 1, maxLength: 4 }), async (start, rounds) => {
    const shop = shopOf(start);
    const calls = [];
    for (const { saves, program } of rounds) {
      await shop.person(() => saves.forEach((step) => perform(shop, step)));
      const before = filesIn(shop);
      const { verdictId } = await shop.unseen(() => program.forEach((step) => perform(shop, step)));
      const after = filesIn(shop);
      calls.push({ verdictId, before, changed: Object.keys(before).filter((name) => before[name] !== after[name]) });
    }
    for (const { verdictId, before, changed } of calls.filter((call) => call.changed.length > 0)) {
      const { failed } = await shop.undo({ id: verdictId, paths: changed.map(shop.path), force: true });
      const now = filesIn(shop);
      expect([failed, changed.map((name) => now[name])]).toEqual([[], changed.map((name) => before[name])]);
    }
    shop.close();
  });
  await fc.assert(property, { ...fuzzing(15), endOnFailure: true });
});

test(
  "a rewind to any point takes back that session's work alone, and can be undone",
  { timeout: 300_000 },
  async () => {
    const event = fc.oneof(
      fc.record({
        who: fc.constantFrom('one', 'one', 'two'),
        steps: fc.array(fileStep, { minLength: 1, maxLength: 3 }),
        isNewTurn: fc.boolean(),
      }),
      fc.record({ who: fc.constant('person'), steps: fc.array(fileStep, { minLength: 1, maxLength: 1 }) }),
    );
    const property = fc.asyncProperty(
      tree,
      fc.array(event, { minLength: 2, maxLength: 8 }),
      fc.nat(),
      async (start, events, pick) => {
        const shop = shopOf(start);
        const history = [];
        for (const { who, steps, isNewTurn } of [{ who: 'one', steps: [], isNewTurn: true }, ...events]) {
          if (isNewTurn) await shop.prompt(who);
          const [before, act] = [filesIn(shop), () => steps.forEach((step) => perform(shop, step))];
          const call = await (who === 'person' ? shop.person(act) : shop.unseen(act, who));
          history.push({ who, before, after: filesIn(shop), verdictId: call?.verdictId });
        }
        const own = history.filter(({ who }) => who === 'one');
        const from = own[pick % own.length];
        const since = history.slice(history.indexOf(from));
        const [stateBefore, now] = [withoutFolders(shop.state()), filesIn(shop)];
        const { failed, replaced } = await shop.rewind({ from: from.verdictId });
        const rewound = filesIn(shop);

        for (const name of PATHS) {
          const changes = since.filter(({ before, after }) => before[name] !== after[name]);
          const mine = changes.slice(
            Math.max(
              0,
              changes.findIndex(({ who }) => who === 'one'),
            ),
          );
          if (!changes.some(({ who }) => who === 'one')) expect([name, rewound[name]]).toEqual([name, now[name]]);
          else if (mine.every(({ who }) => who === 'one'))
            expect([name, rewound[name]]).toEqual([name, mine[0].before[name]]);
          // Both changed it. It is named and left, unless the other's changes came to nothing.
          else if (failed.some((left) => left.path === shop.path(name)))
            expect([name, rewound[name]]).toEqual([name, now[name]]);
          else
            expect([
              rewound[name],
              mine.filter(({ who }) => who === 'one').flatMap(({ before, after }) => [before[name], after[name]]),
            ]).toEqual([mine[0].before[name], expect.arrayContaining([now[name]])]);
        }
        if (replaced) expect((await shop.undo({ id: replaced })).failed).toEqual([]);
        expect(withoutFolders(shop.state())).toEqual(stateBefore);
        shop.close();
      },
    );
    await fc.assert(property, fuzzing(25));
  },
);

test(
  'scans that trust the watcher tell the same losses as whole ones, and rewind as exactly',
  { timeout: 300_000 },
  async () => {
    const program = fc.array(fc.oneof({ arbitrary: fileStep, weight: 4 }, gitStep), { minLength: 1, maxLength: 3 });
    async function play(start, programs, isWhole) {
      const shop = shopOf(start);
      await shop.person(() => {});
      await shop.prompt();
      const [service, context] = [
        await shop.governor.stores.workspaces(),
        await shop.governor.contextOf(shop.who('one')),
      ];
      const [before, lost] = [withoutFolders(shop.state()), []];
      await service.withJournal(context, async (journal) => {
        for (const [at, steps] of programs.entries()) {
          const [key, intent] = [`call-${at}`, { scope: 'tree', named: [], gitVerbs: ['commit', 'switch', 'stash'] }];
          await journal.beforeCall(intent);
          journal.startCall({ key, intent, description: key, verdictId: key });
          steps.forEach((step) => perform(shop, step));
          if (isWhole) await journal.scan({ depth: 'whole' });
          const losses = await journal.finishCall([key]);
          const files = losses.flatMap(({ items }) => items).filter(({ kind }) => kind === 'file');
          lost.push(files.map(({ path, how }) => `${path.slice(shop.workspace.length)} ${how}`).sort());
        }
      });
      expect((await shop.rewind({ from: 'call-0' })).failed).toEqual([]);
      expect(withoutFolders(shop.state())).toEqual(before);
      shop.close();
      return lost;
    }
    const property = fc.asyncProperty(
      tree,
      fc.array(program, { minLength: 1, maxLength: 3 }),
      async (start, programs) => {
        expect(await play(start, programs, true)).toEqual(await play(start, programs, false));
      },
    );
    await fc.assert(property, { ...fuzzing(12), endOnFailure: true });
  },
);
