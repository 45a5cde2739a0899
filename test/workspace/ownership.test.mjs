import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { makeRig, pause } from './rig.mjs';

const APPEND = 'echo more >> src/app.ts';
const REWRITE = "sed 's/one/1/' src/app.ts > t; mv t src/app.ts";
const revertApp = (r) => r.revert('src/app.ts');

/** Each row: a name, a story that ends by giving the effects to judge, and whose work they would lose. */
function check(rows) {
  test.each(rows)('%s', async (_name, story, owner) => {
    const rig = makeRig();
    const effects = await story(rig);
    await rig.journal('one', (log) => log.scan({ depth: 'whole' }));
    const { losses, matches } = await rig.assess(effects);
    expect([...new Set(losses.map((loss) => loss.owner))]).toEqual(owner ? [owner] : []);
    expect(matches.map(({ rule }) => rule)).toEqual(owner && owner !== 'agent' ? ['lose-work'] : []);
  });
}

/** A story from steps: `prompt`, `person: SCRIPT`, `agent: SCRIPT`, `other: SCRIPT`, or a function of the rig. */
const story =
  (...steps) =>
  async (rig) => {
    for (const step of steps.slice(0, -1)) {
      const [, actor, script] = /^(\w+):? ?(.*)$/s.exec(typeof step === 'string' ? step : '') ?? [];
      if (actor === 'prompt') await rig.prompt();
      else if (actor === 'person') rig.sh(script);
      else if (actor) await rig.agent(script, [], actor === 'agent' ? 'one' : 'two');
      else await step(rig);
    }
    return steps.at(-1)(rig);
  };
const moves = (from, to) => (r) => r.agent(`mv ${from} ${to}`, r.mv(from, to));
const editsApp = (r) => r.agent(REWRITE, r.edit('src/app.ts'));

// prettier-ignore
describe("the agent's own", () => check([
  ['files made by a program that it ran', story('prompt', 'agent: mkdir s; echo x > s/a', (r) => r.rm('s')), 'agent'],
  ['an unpacked archive, with its old times', story('prompt', 'agent: touch -d 2001-01-01 a', (r) => r.rm('a')), 'agent'],
  ['an edit to a clean file', story('prompt', `agent: ${REWRITE}`, revertApp), 'agent'],
  ['work from an earlier turn', story('prompt', `agent: ${APPEND}`, 'prompt', revertApp), 'agent'],
  ['an ignored file', story('prompt', 'agent: mkdir data; echo x > data/t.db', (r) => r.rm('data')), 'agent'],
  ['a file that it renamed', story('prompt', 'agent: echo x > a', moves('a', 'b'), (r) => r.rm('b')), 'agent'],
  ['an edit after the person committed theirs', story('prompt', `person: ${APPEND}`, 'prompt', 'person: git commit -qam x', editsApp, revertApp), 'agent'],
  ['an edit in a worktree that it made', story('prompt', 'agent: git worktree add -q ../wt; echo x >> ../wt/README.md', (r) => r.git('remove-worktree', { worktree: '../wt' })), 'agent'],
  ['an edit to a file that an old stash also holds', story(`person: ${APPEND}; git stash -q`, 'prompt', editsApp, revertApp), 'agent'],
  ['a new file, when the start was missed', story('agent: echo x > a', (r) => r.rm('a')), 'agent'],
  ['an unseen edit, when the start was missed', story(`agent: ${REWRITE}`, revertApp), 'agent'],
  ['what a session left when it ended', story('other: echo x > a', (r) => r.journal('two', (log) => log.endSession()), 'prompt', (r) => r.rm('a')), 'agent'],
  ['what a session left over an hour ago', story('other: echo x > a', (r) => (r.clock.ahead = 3_700_000), 'prompt', (r) => r.rm('a')), 'agent'],
  ['a file in the home that its command made', story('prompt', 'agent: echo x > ../home/a', (r) => r.rm('../home/a')), 'agent'],
  ['its work, stashed with theirs and popped', story('person: echo y > n', 'prompt', `agent: ${APPEND}`, 'agent: git stash -qu', 'agent: git stash pop', revertApp), 'agent'],
  ['a named edit, when the start was missed', story(editsApp, revertApp), 'agent'],
]));

// prettier-ignore
describe("the person's", () => check([
  ['an edit from before the session, edited again', story(`person: ${APPEND}`, 'prompt', `agent: ${REWRITE}`, revertApp), 'person'],
  ['an ignored file from before, replaced', story('person: echo x > .env', 'prompt', 'agent: echo y > t; mv t .env', (r) => r.rm('.env')), 'person'],
  ['a file made between calls', story('prompt', 'agent: mkdir s', 'person: echo x > s/a', 'agent: true', (r) => r.rm('s')), 'person'],
  ['the same, then appended to unseen', story('prompt', 'person: echo x > a', 'agent: echo y >> a', (r) => r.rm('a')), 'person'],
  ["an edit to the agent's file", story('prompt', 'agent: echo x > a', 'person: echo y >> a', (r) => r.rm('a')), 'person'],
  ['an edit between calls, edited again', story('prompt', `person: ${APPEND}`, editsApp, revertApp), 'person'],
  ['an edit between turns, edited again unseen', story('prompt', `person: ${APPEND}`, 'prompt', `agent: ${REWRITE}`, revertApp), 'person'],
  ['an edit whose mode the agent changed', story('prompt', `person: ${APPEND}`, 'agent: chmod +x src/app.ts', revertApp), 'person'],
  ['an edit that was stashed and popped', story(`person: ${APPEND}`, 'prompt', 'agent: git stash -q', 'prompt', 'agent: git stash pop', revertApp), 'person'],
  ['their stash, which the agent popped', story(`person: ${APPEND}; git stash -q`, 'prompt', 'agent: git stash pop', revertApp), 'person'],
  ['an edit saved in the editor during a call', story('prompt', `agent: ${APPEND}`, (r) => r.service.noteEditorChanges([r.path('src/app.ts')]), revertApp), 'person'],
  ['an unseen edit of their edit, when the start was missed', story(`person: ${APPEND}`, `agent: ${REWRITE}`, revertApp), 'person'],
  ['a named edit of their edit, when the start was missed', story(`person: ${APPEND}`, editsApp, revertApp), 'person'],
  ['the backup that sed makes of their edit', story(`person: ${APPEND}`, 'prompt', 'agent: sed -i.bak s/one/1/ src/app.ts', (r) => r.rm('src/app.ts.bak')), 'person'],
  ['a file that a script renamed', story('person: echo x > a', 'prompt', 'agent: mv a b', (r) => r.rm('b')), 'person'],
  ['a file that was renamed and edited', story(`person: ${APPEND}`, 'prompt', moves('src/app.ts', 'b'), 'agent: echo y >> b', (r) => r.rm('b')), 'person'],
  ['a folder moved into temp', story(`person: ${APPEND}`, 'prompt', moves('src', '../tmp/s'), moves('../tmp/s', '../tmp/t'), (r) => r.rm('../tmp/t')), 'person'],
  ['a file moved among build output', story('person: echo x > a; mkdir -p node_modules/x', 'prompt', moves('a', 'node_modules/x/a'), (r) => r.rm('node_modules')), 'person'],
  ['a copy whose source was then deleted', story('person: echo x > a', 'prompt', (r) => r.agent('cp a ../tmp/a; rm a', [r.cp('a', '../tmp/a'), r.rm('a')]), (r) => r.rm('../tmp')), 'person'],
]));

// prettier-ignore
describe("another session's", () => check([
  ['a file that it made meanwhile', story('prompt', 'other: echo x > a', (r) => r.rm('a')), 'other-session'],
  ['a file that it left earlier', story('other: echo x > a', 'prompt', (r) => r.rm('a')), 'other-session'],
  ['its edit, edited again', story('prompt', `other: ${APPEND}`, editsApp, revertApp), 'other-session'],
]));

// prettier-ignore
describe("nobody's", () => check([
  ['committed files moved into temp', story('prompt', moves('src', '../tmp/s'), (r) => r.rm('../tmp/s'))],
  ['a committed file, renamed', story('prompt', moves('README.md', 'R'), (r) => r.rm('R'))],
  ['the backup that sed makes of a clean file', story('prompt', 'agent: sed -i.bak s/one/1/ src/app.ts', (r) => r.rm('src/app.ts.bak'))],
  ['build output moved aside', story('person: mkdir dist; echo x > dist/a', 'prompt', moves('dist', 'old'), (r) => r.rm('old'))],
  ["the agent's scratch moved into temp", story('prompt', 'agent: echo x > a', moves('a', '../tmp/a'), (r) => r.rm('../tmp/a'))],
  ['a name in temp that was used and vacated', story('person: echo x > a', 'prompt', moves('a', '../tmp/a'), moves('../tmp/a', 'a'), 'agent: echo y > ../tmp/a', (r) => r.rm('../tmp/a'))],
]));

test('the agent may remove by name all that this turn made, but of older work only 50 files, and not the whole tree', async () => {
  const rig = makeRig();
  await rig.prompt();
  await rig.agent(`mkdir s; cd s; seq 50 | xargs touch; cd ..; touch extra; ${APPEND}`);
  expect(await rig.rules([rig.rm('s'), rig.rm('extra'), revertApp(rig)])).toEqual([]);
  await rig.prompt();
  expect(await rig.rules(rig.rm('s'))).toEqual([]);
  expect(await rig.rules([rig.rm('s'), rig.rm('extra')])).toEqual(['lose-many-own-files']);
  expect(await rig.rules(rig.reset())).toEqual(['discard-dirty-tree']);
});

test('any amount of build output that the agent made may go, ignored or not', async () => {
  const rig = makeRig();
  await rig.agent('mkdir -p repro/_build; cd repro/_build; seq 60 | xargs touch');
  expect(await rig.rules(rig.rm('repro'))).toEqual([]);
});

test("a repository is the agent's own only if it made the folder too", async () => {
  const rig = makeRig();
  const init = (folder) => `cd ${folder}; git init -q; git add .; git commit -qm a`;
  rig.write({ 'theirs/a': 'a' });
  await rig.prompt();
  await rig.agent(`mkdir mine; echo a > mine/a; ${init('mine')}; ${init('../theirs')}`);
  expect(await rig.rules(rig.rm('mine'))).toEqual([]);
  expect(await rig.rules(rig.rm('theirs'))).toEqual(['lose-work']);
});

test('a call that never finishes accounts for changes until a later call has ended, or the person speaks', async () => {
  const rig = makeRig();
  const unfinished = async (script) => {
    await rig.start(script);
    rig.sh(script);
    await pause();
  };
  await rig.prompt();
  await unfinished('echo x > first');
  await rig.agent('true');
  rig.sh('echo x > between');
  await pause();
  await unfinished('echo x > last');
  await rig.prompt();
  rig.sh('echo x > later');
  await rig.agent('true');
  const { losses } = await rig.assess(['first', 'between', 'last', 'later'].map((name) => rig.rm(name)));
  expect(Object.fromEntries(losses.map(({ path, owner }) => [path.split('/').at(-1), owner]))).toEqual({
    first: 'agent',
    between: 'person',
    last: 'agent',
    later: 'person',
  });
});

test('where two sessions overlap, a file goes to the call that named it, or else to both', async () => {
  const rig = makeRig();
  const { key } = await rig.start('write', rig.overwrite('a'), 'two');
  await rig.agent('echo x > a; echo x > b');
  await rig.finish(key, 'two');
  expect([await rig.rules(rig.rm('a')), await rig.rules(rig.rm('b'))]).toEqual([['lose-work'], []]);
  expect([await rig.rules(rig.rm('a'), 'two'), await rig.rules(rig.rm('b'), 'two')]).toEqual([[], []]);
});

test("with its records damaged, it still answers, and everything is the person's", async () => {
  const rig = makeRig();
  await rig.agent('echo x > a');
  rig.service.close();
  fs.rmSync(rig.belayHome, { recursive: true });
  rig.write({ [`${rig.belayHome}/snapshots/index.db`]: 'not a database'.repeat(100) });
  expect(await rig.rules(rig.rm('a'))).toEqual(['lose-work']);
});

test("the person's edit may be reverted while a copy that this session made is there, and the copy is then theirs", async () => {
  const rig = makeRig();
  rig.sh(APPEND);
  await rig.agent('cp src/app.ts ../tmp/app.bak', rig.cp('src/app.ts', '../tmp/app.bak'));
  expect(await rig.rules([rig.rm('../tmp/app.bak'), revertApp(rig)])).toEqual(['lose-work']);
  expect(await rig.rules(revertApp(rig))).toEqual([]);
  await rig.agent('git checkout -q src/app.ts', revertApp(rig));
  expect(await rig.rules(rig.rm('../tmp/app.bak'))).toEqual(['lose-work']);
});

test('a call that reports its end after others have run still answers for what changed meanwhile', async () => {
  const rig = makeRig();
  rig.write({ notes: 'mine' });
  const { key } = await rig.start('npm test');
  rig.sh('rm notes; echo x > made');
  expect(await rig.agent('true')).toBeUndefined();
  expect((await rig.finish(key)).map(({ items }) => items.map(({ path }) => path))).toEqual([[rig.path('notes')]]);
  expect(await rig.rules(rig.rm('made'))).toEqual([]);
});
