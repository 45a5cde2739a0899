import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Database } from '../../src/storage/database.ts';
import { dismissLoss, openLosses } from '../../src/workspace/history/loss-states.ts';
import { getSnapshot, listSnapshots, readSaved } from '../../src/workspace/history/snapshots.ts';
import { revert } from '../../src/workspace/revert/revert.ts';
import { undoChoices } from '../../src/workspace/revert/select/undo.ts';
import { makeRig, treeOf } from './rig.mjs';

const DAY = 86_400_000;
const WORK = `echo three >> src/app.ts; chmod 751 src/helper.ts; ln -s app.ts src/link; ln -s gone src/dangling
  mkdir -p src/empty data; chmod 700 src/empty; printf '\\0\\377' > 'src/-odd "é"\n.bin'; echo k > .env; echo d > data/a.db`;

async function undo(rig, path, more) {
  const result = await revert(rig.service.open(), rig.context(), { kind: 'undo', paths: path && [path], ...more });
  expect(result.failed).toEqual([]);
  return result;
}
const git = (rig, ...args) => rig.gitCommand(...args).trim();
const descriptions = (rig) => listSnapshots(rig.service.open(), rig.workspace).map(({ description }) => description);

describe('restoring', () => {
  test.each([
    ['rm -rf src', (r) => r.rm('src')],
    ['git reset --hard', (r) => r.reset()],
    ['git reset --hard HEAD~1', (r) => r.reset('HEAD~1')],
    ['git clean -fdx', (r) => r.clean({ ignored: 'also' })],
    ['echo new > src/app.ts', (r) => r.overwrite('src/app.ts')],
  ])('brings back bytes, modes, links and empty folders after %s', async (script, effectsOf) => {
    const rig = makeRig();
    rig.commit({ 'second.md': 'two' });
    rig.sh(WORK);
    const before = [treeOf(rig.workspace), git(rig, 'rev-parse', 'HEAD')];
    await rig.agent(script, effectsOf(rig));
    expect(treeOf(rig.workspace)).not.toEqual(before[0]);
    await undo(rig);
    expect([treeOf(rig.workspace), git(rig, 'rev-parse', 'HEAD')]).toEqual(before);
  });

  test('brings back a large file, and a whole nested repository', async () => {
    const rig = makeRig();
    const large = randomBytes(5 * 2 ** 20);
    rig.write({ 'lib/large': large });
    rig.sh('cd lib; git init -q; echo a > a; git add a; git commit -qm nested');
    await rig.agent('rm -rf lib', rig.rm('lib'));
    await undo(rig);
    expect(fs.readFileSync(rig.path('lib/large')).equals(large)).toBe(true);
    expect(git(rig, '-C', 'lib', 'log', '--format=%s')).toBe('nested');
  });

  test('stages what was staged, and puts an unsaved version beside its file', async () => {
    const rig = makeRig();
    rig.sh('echo staged > README.md; echo only > n; git add -A; echo disk > README.md; rm n');
    rig.settings.unsaved = [{ path: rig.path('README.md'), text: 'typing' }];
    await rig.agent('git reset --hard', rig.reset());
    await undo(rig);
    expect(['README.md', 'README.md.unsaved'].map(rig.read)).toEqual(['disk\n', 'typing']);
    expect([git(rig, 'show', ':README.md'), git(rig, 'show', ':n'), rig.exists('n')]).toEqual([
      'staged',
      'only',
      false,
    ]);
  });

  test('first saves what it overwrites, so that an undo can be undone', async () => {
    const rig = makeRig();
    rig.write({ a: 'old' });
    await rig.agent('rm a', rig.rm('a'));
    rig.write({ a: 'new' });
    const { replaced } = await undo(rig, undefined, { force: true });
    expect(rig.read('a')).toBe('old');
    await rig.restore(replaced);
    expect(rig.read('a')).toBe('new');
  });

  test('never writes through a link, and removes what has taken the place only by force', async () => {
    const rig = makeRig();
    rig.write({ 'p/a': 'a', q: 'q', '../home/a': 'theirs' });
    await rig.agent('rm -r p q', [rig.rm('p'), rig.rm('q')]);
    rig.sh('ln -s ../home p; mkdir q; echo x > q/x');
    expect((await rig.restore()).failed.map(({ path }) => path)).toEqual(
      expect.arrayContaining(['p/a', 'q'].map(rig.path)),
    );
    expect(['../home/a', 'q/x'].map(rig.read)).toEqual(['theirs', 'x\n']);
    const { replaced } = await undo(rig, undefined, { force: true });
    expect(['p/a', 'q', '../home/a'].map(rig.read)).toEqual(['a', 'q', 'theirs']);
    await rig.restore(replaced);
    expect([fs.readlinkSync(rig.path('p')), rig.read('q/x')]).toEqual(['../home', 'x\n']);
  });

  test('can take one path, and says when the snapshot lacks it', async () => {
    const rig = makeRig();
    rig.write({ 'p/a': 'a', 'p/b': 'b' });
    const id = await rig.agent('rm -r p', rig.rm('p'));
    expect((await undo(rig, rig.path('p/a'))).restored).toEqual([rig.path('p/a')]);
    expect(String(await readSaved(rig.service.open(), id, rig.path('p/b')))).toBe('b');
    await expect(rig.restore(id, [rig.path('c')])).rejects.toThrow(/does not hold/);
    await expect(rig.restore('nope')).rejects.toThrow(/no snapshot nope/);
  });

  test('refuses a damaged copy, and restores the rest', async () => {
    const rig = makeRig();
    rig.write({ a: 'a', b: 'b' });
    const id = await rig.agent('rm a b', [rig.rm('a'), rig.rm('b')]);
    const { object } = getSnapshot(rig.service.open(), id).files[0];
    fs.writeFileSync(`${rig.belayHome}/snapshots/objects/${object.slice(0, 2)}/${object.slice(2)}`, 'x');
    const { failed, restored } = await rig.restore(id);
    expect([failed[0].reason, restored]).toEqual([expect.stringMatching(/damaged/), [rig.path('b')]]);
  });

  test('brings back a branch and stashes, even after git has pruned them', async () => {
    const rig = makeRig();
    rig.sh(`git checkout -qb t; echo t > t; git add t; git commit -qm t; git checkout -q main
      echo 1 >> README.md; git stash -qm first; echo 2 > n; git stash -qum second`);
    const state = () => [git(rig, 'show', 't:t'), git(rig, 'stash', 'list', '--format=%H %gs')];
    const before = state();
    const script = 'git branch -D t; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now';
    await rig.agent(script, [rig.git('delete-branch', { branch: 't' }), rig.git('drop-stash')]);
    await undo(rig);
    expect(state()).toEqual(before);
  });

  test('leaves alone a branch that has gained commits since', async () => {
    const rig = makeRig();
    rig.commit({ a: 'a' }, 'lost');
    const id = await rig.agent('git reset --hard HEAD~1', rig.reset('HEAD~1'));
    rig.commit({ b: 'b' }, 'newer');
    await undo(rig);
    const subjectOf = (ref) => git(rig, 'log', '-1', '--format=%s', ref);
    expect([subjectOf('main'), subjectOf(`main-before-${id}`)]).toEqual(['newer', 'lost']);
  });

  test('has a staged edit that was unstaged and discarded in one line', async () => {
    const rig = makeRig();
    rig.sh('echo mine > README.md; git add -A');
    await rig.agent('git reset -q; git checkout README.md', rig.revert('README.md'));
    await undo(rig);
    expect(rig.read('README.md')).toBe('mine\n');
  });

  test('has the file when the copy that should have held it failed', async () => {
    const rig = makeRig();
    rig.write({ a: 'a' });
    await rig.agent('cp a no/such/a || true; rm a', [rig.cp('a', 'no/such/a'), rig.rm('a')]);
    await undo(rig);
    expect(rig.read('a')).toBe('a');
  });
});

describe('the default', () => {
  test("is the person's loss in the past day, and after that only a delete that came last", async () => {
    const rig = makeRig();
    rig.write({ notes: 'mine' });
    await rig.prompt();
    await rig.agent('rm notes', rig.rm('notes'));
    await rig.agent('echo x > scratch; echo x > other');
    await rig.agent('rm scratch', rig.rm('scratch'));
    await rig.agent('echo y > other', rig.overwrite('other'));
    const chosen = () => undoChoices(rig.service.open(), rig.workspace)[0]?.operation.description;
    expect(chosen()).toBe('rm notes');
    rig.clock.ahead = 2 * DAY;
    expect(chosen()).toBeUndefined();
    await rig.agent('rm other', rig.rm('other'));
    expect(chosen()).toBe('rm other');
  });

  test('is all that a script did unseen, and nothing that came after', async () => {
    const rig = makeRig();
    rig.write({ notes: 'mine', '.env': 'key', kept: 'v1', renamed: 'r' });
    await rig.prompt();
    await rig.agent('rm notes .env; echo v2 > kept');
    await rig.agent('mv renamed elsewhere', rig.mv('renamed', 'elsewhere'));
    await rig.prompt();
    expect((await undo(rig)).restored).toEqual(['.env', 'kept', 'notes'].map(rig.path));
    expect(['notes', '.env', 'kept', 'elsewhere'].map(rig.read)).toEqual(['mine', 'key', 'v1', 'r']);
  });
});

describe('the store', () => {
  test("drops the agent's scratch first, and keeps an approved action's snapshot for 30 days of use", async () => {
    const rig = makeRig();
    rig.settings.limits = { maxBytes: 4200, maxDays: 7 };
    rig.write({ approved: randomBytes(1000), replaced: randomBytes(1000) });
    await rig.agent('rm approved', rig.rm('approved'));
    await rig.agent('echo > replaced', rig.overwrite('replaced'));
    for (const name of ['s1', 's2']) {
      await rig.agent(`head -c 1000 /dev/urandom > ${name}`);
      await rig.agent(`rm ${name}`, rig.rm(name));
    }
    const store = rig.service.open();
    const unsaved = listSnapshots(store, rig.workspace).flatMap(({ id }) => getSnapshot(store, id).unsaved);
    expect(unsaved).toEqual([rig.path('s1')]);
    rig.sh('rm replaced');
    dismissLoss(store, openLosses(store, rig.workspace)[0].id);
    const workOn = async (first, last) => {
      for (let day = first; day <= last; day++) {
        rig.clock.ahead = day * (DAY + 1000);
        await rig.prompt();
      }
    };
    await workOn(1, 28);
    expect(descriptions(rig)).toEqual(['rm approved']);
    const [{ object }] = getSnapshot(store, listSnapshots(store, rig.workspace)[0].id).files;
    await workOn(29, 32);
    expect([descriptions(rig), store.objects.has(object)]).toEqual([[], false]);
  });

  test('a clock that jumps ahead, and back, ages nothing', async () => {
    const rig = makeRig();
    await rig.prompt();
    rig.write({ a: 'a', b: 'b' });
    await rig.agent('rm a', rig.rm('a'));
    rig.clock.ahead = 400 * DAY;
    await rig.agent('rm b', rig.rm('b'));
    await rig.prompt();
    rig.clock.ahead = 0;
    await rig.prompt();
    expect(descriptions(rig)).toEqual(['rm b', 'rm a']);
  });

  test('a loss too large to save is a question that says so, and what fits is saved if it is approved', async () => {
    const rig = makeRig();
    rig.settings.limits = { maxBytes: 100, maxDays: 7 };
    rig.write({ 'p/large': randomBytes(1000), 'p/small': 's' });
    const overwrite = await rig.assess(rig.overwrite('p/large'));
    expect(overwrite).toMatchObject({ undoable: false, matches: [{ rule: 'snapshot-failed', beyondUndo: true }] });
    await expect(rig.service.save(overwrite, rig.context(), { description: '', gated: false })).rejects.toThrow(
      /no room/,
    );
    const snapshot = getSnapshot(rig.service.open(), await rig.agent('rm -r p', rig.rm('p')));
    expect([snapshot.complete, snapshot.files.map(({ path }) => path)]).toEqual([
      false,
      ['p', 'p/small'].map(rig.path),
    ]);
  });

  test('saving throws when the store cannot be written', async () => {
    const rig = makeRig();
    rig.write({ a: 'a', [`${rig.belayHome}/snapshots/objects`]: 'in the way' });
    await expect(rig.agent('echo > a', rig.overwrite('a'))).rejects.toThrow(/ENOTDIR/);
    expect([rig.read('a'), descriptions(rig)]).toEqual(['a', []]);
  });

  test('what a killed process left behind is swept away, and nothing else', async () => {
    const rig = makeRig();
    rig.write({ a: 'a' });
    const id = await rig.agent('rm a', rig.rm('a'));
    const leftovers = ['drafts/half', `00/${'0'.repeat(62)}`].map(
      (name) => `${rig.belayHome}/snapshots/objects/${name}`,
    );
    for (const path of leftovers) rig.write({ [path]: 'x' });
    await rig.prompt();
    expect(leftovers.map(rig.exists)).toEqual([true, true]);
    rig.clock.ahead = 2 * DAY;
    await rig.prompt();
    expect(leftovers.map(rig.exists)).toEqual([false, false]);
    expect(String(await readSaved(rig.service.open(), id, rig.path('a')))).toBe('a');
  });

  test('a newer format is refused by name', () => {
    const rig = makeRig();
    new Database(`${rig.belayHome}/snapshots/index.db`, Array(99).fill('SELECT 1')).close();
    expect(() => listSnapshots(rig.service.open(), rig.workspace)).toThrow(/index.db has format version 99/);
  });
});
