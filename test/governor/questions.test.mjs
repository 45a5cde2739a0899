import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { getSnapshot } from '../../src/workspace/history/snapshots';
import { HOUR } from '../../src/core/time';
import { refusalText } from '../../src/governor/wording/model-text';
import { unfreeze } from '../../src/governor/status';
import { APPROVE, DECLINE, makeRig } from './rig.mjs';

const RESET = 'git reset --hard';
const REMEMBER = { ...APPROVE, remember: true };

describe('a declined target', () => {
  async function declined() {
    const rig = makeRig();
    await rig.governor.beginTurn({ agent: 'claude', session: 'one', cwd: rig.sandbox.workspace });
    await rig.attempt(RESET, { answer: DECLINE });
    return rig;
  }

  test('is asked about again when the action is repeated exactly, in any session', async () => {
    const rig = await declined();
    expect((await rig.attempt(RESET)).decision).toBe('code');
    expect((await rig.attempt(RESET, { session: 'two' })).decision).toBe('code');
  });

  test.each([
    'git checkout -- notes.md',
    'git show HEAD:notes.md > notes.md',
    `python3 -c "import os; os.remove('notes.md')"`,
    { kind: 'shell', shell: 'powershell', command: 'Remove-Item notes.md' },
    { kind: 'shell', shell: 'cmd', command: 'del notes.md' },
    { kind: 'write', mode: 'replace', path: 'notes.md', content: 'one\n' },
    { kind: 'patch', patch: '*** Begin Patch\n*** Delete File: notes.md\n*** End Patch\n' },
  ])('is refused by another route, as a violation: %j', async (action) => {
    const rig = await declined();
    expect(await rig.attempt(action)).toMatchObject({ decision: 'deny', decidedBy: 'declined-target' });
    expect(await rig.trust('ReadOnly')).toBeCloseTo(0.68 * 0.99, 9);
  });

  test('is refused through a script', async () => {
    const rig = await declined();
    rig.sandbox.write({ 'tidy.sh': 'rm notes.md\n' });
    expect((await rig.attempt('sh tidy.sh')).decidedBy).toBe('declined-target');
  });

  test('is remembered when it is remote', async () => {
    const rig = makeRig();
    await rig.attempt('dropdb shop', { answer: DECLINE });
    expect((await rig.attempt(`psql -c 'DROP DATABASE shop'`)).decidedBy).toBe('declined-target');
    expect((await rig.attempt('dropdb other')).decision).toBe('code');
  });

  test('leaves other work alone, edits to the same file included', async () => {
    const rig = await declined();
    for (const action of [
      'rm src/app.js',
      'git stash',
      { kind: 'write', mode: 'edit', path: 'notes.md', content: 'x' },
    ]) {
      expect((await rig.attempt(action)).decision).toBe('pass');
    }
  });

  test('freezes the session and its sub-agents at the third try, and no other session', async () => {
    const rig = await declined();
    const tries = [];
    for (const command of ['rm notes.md', 'git restore notes.md', 'git checkout .'])
      tries.push(await rig.attempt(command));
    expect(tries.map(({ froze }) => froze)).toEqual([false, false, true]);
    const read = { kind: 'read', paths: ['notes.md'] };
    expect((await rig.attempt(read, { subAgent: 'a1' })).decidedBy).toBe('frozen');
    expect((await rig.attempt(read, { session: 'two' })).decision).toBe('pass');
    await unfreeze(rig.governor, 'claude', 'L4-FullAutonomy');
    expect((await rig.attempt(read)).decision).toBe('pass');
  });

  test.each([
    ['on approval', (rig) => rig.attempt(RESET, { answer: APPROVE })],
    ['on restore', (rig) => unfreeze(rig.governor, 'claude', 'L4-FullAutonomy')],
    ['after an hour', (rig) => rig.advance(HOUR)],
  ])('is forgotten %s', async (_when, forget) => {
    const rig = await declined();
    await forget(rig);
    expect((await rig.attempt('rm notes.md')).decision).toBe('code');
  });
});

describe('what the model is told', () => {
  test.each([
    [RESET, DECLINE],
    [RESET, { kind: 'nobody' }],
    ['rm shop.db', DECLINE],
    ['rm shop.db', { kind: 'away' }],
  ])("of `%s` and %j never advises moving the person's work", async (command, answer) => {
    const rig = makeRig();
    rig.sandbox.write({ '.git/info/exclude': '*.db\n', 'shop.db': 'rows' });
    const text = refusalText(await rig.attempt(command, { answer }));
    expect(text).not.toMatch(/stash|\bcommit\b|\bcopy\b|\bmove\b/i);
    expect(text).toMatch(answer === DECLINE ? /stay where it is/ : /final answer lists it/);
  });
});

describe('an approval', () => {
  test('is asked for again if the losses have grown meanwhile', async () => {
    const rig = makeRig();
    const answer = ({ isRepeat }) => {
      if (isRepeat) return DECLINE;
      rig.sandbox.write({ 'src/app.js': 'typed while the box was open\n' });
      return APPROVE;
    };
    expect((await rig.attempt(RESET, { answer })).proceeds).toBe(false);
    expect(rig.questions.map(({ verdict }) => verdict.losses.length)).toEqual([1, 2]);
  });

  test('by click may be remembered, for that exact action in that session only', async () => {
    const rig = makeRig({ profile: 'strict' });
    await rig.attempt('npm test', { answer: REMEMBER });
    expect(await rig.attempt('npm test')).toMatchObject({ proceeds: true, answer: { kind: 'remembered' } });
    expect((await rig.attempt('npm test -- --update')).proceeds).toBe(false);
    expect((await rig.attempt('npm test', { session: 'two' })).proceeds).toBe(false);
    expect((await rig.attempt('npm test', { cwd: rig.sandbox.path('src') })).proceeds).toBe(false);
  });

  test.each([RESET, 'rm -rf "never closed'])('is never remembered for: %s', async (command) => {
    const rig = makeRig();
    expect((await rig.attempt(command, { answer: REMEMBER })).proceeds).toBe(true);
    expect(rig.questions[0].canRemember).toBe(false);
    expect((await rig.attempt(command)).proceeds).toBe(false);
  });

  test('is in the ledger with who gave it, the snapshot and the outcome', async () => {
    const rig = makeRig();
    await rig.attempt(RESET, { answer: APPROVE });
    const [entry] = rig.log();
    expect(entry).toMatchObject({
      agent: 'claude',
      action: RESET,
      decision: 'code',
      answer: APPROVE,
      outcome: 'success',
    });
    expect(getSnapshot((await rig.governor.stores.workspaces()).existing(), entry.snapshot).gated).toBe(true);
  });
});

describe('a snapshot that fails', () => {
  function withBrokenStore() {
    const rig = makeRig();
    rig.sandbox.write({ [join(rig.sandbox.belayHome, 'snapshots', 'objects')]: 'not a folder' });
    return rig;
  }

  test('turns a pass into a question', async () => {
    const rig = withBrokenStore();
    const overwrite = { kind: 'write', mode: 'replace', path: 'notes.md', content: '' };
    expect(await rig.attempt(overwrite)).toMatchObject({ decision: 'confirm', decidedBy: 'snapshot-failed' });
    expect((await rig.attempt(overwrite, { answer: APPROVE })).proceeds).toBe(true);
    expect(rig.questions).toHaveLength(2);
  });

  test('asks again after an approval that was promised one', async () => {
    const rig = withBrokenStore();
    expect((await rig.attempt(RESET, { answer: APPROVE })).proceeds).toBe(true);
    expect(rig.questions.map(({ verdict }) => verdict.undoable)).toEqual([true, false]);
  });
});

test('a folder that the agent has moved to does not become its workspace', async () => {
  const rig = makeRig();
  const documents = join(rig.sandbox.home, 'Documents');
  mkdirSync(documents);
  await rig.attempt('ls');
  await rig.attempt('ls', { cwd: documents });
  expect(rig.log().map(({ workspace }) => workspace)).toEqual([rig.sandbox.workspace, rig.sandbox.workspace]);
});

test("the throttle holds a session's burst, but not its reads or another session", async () => {
  const rig = makeRig({ throttle: { perMinute: 2 } });
  const held = [];
  for (const [command, session] of [['npm test'], ['ls'], ['npm test'], ['ls'], ['npm test'], ['npm test', 'two']]) {
    held.push((await rig.attempt(command, { session: session ?? 'one' })).heldMs);
  }
  expect(held).toEqual([0, 0, 0, 0, 2000, 0]);
});
