import { mkdirSync, readdirSync, symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DAY } from '../../src/core/time';
import { freeze, statusAt } from '../../src/governor/status';
import { NO_EDITOR } from '../../src/governor/call-context';
import { DECLINE, dirtySandbox, makeRig } from '../governor/rig.mjs';
import { belay, claudeSession, CLI, readLog, refusalIn, runProgram, startHost } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

const RESET = 'git reset --hard';

describe.runIf(process.platform === 'linux').each([
  ['the disk is full', 'cat /dev/zero >"$BELAY_HOME/filler" 2>/dev/null'],
  ['the state folder is read-only', 'mount -o remount,ro "$BELAY_HOME"'],
])('when %s', (_fault, cause) => {
  /** One hook call, with a small file system of its own, in a private namespace, as the state folder. */
  function hook(tool_name, tool_input, prepare = ':') {
    const sandbox = dirtySandbox();
    mkdirSync(sandbox.belayHome);
    const script = `mount -t tmpfs -o size=2m,mode=700 state "$BELAY_HOME" || exit 9; ${prepare} >/dev/null; ${cause}; exec "$@" hook claude`;
    const input = JSON.stringify({
      hook_event_name: 'PreToolUse',
      session_id: 'one',
      cwd: sandbox.workspace,
      tool_name,
      tool_input,
    });
    return runProgram(sandbox, 'unshare', ['-Urm', 'sh', '-c', script, 'sh', process.execPath, CLI], { input });
  }

  test('a harmless call passes, and the fault is shown', async () => {
    expect(await hook('Bash', { command: 'npm test' })).toEqual({
      code: 0,
      stdout: '',
      stderr: expect.stringMatching(/not being recorded/),
    });
  });

  test('a destructive call is refused', async () => {
    expect(refusalIn(await hook('Bash', { command: RESET }))).toMatch(/discard-dirty-tree/);
  });

  test('what needed a snapshot to pass is refused', async () => {
    expect(refusalIn(await hook('Write', { file_path: 'notes.md', content: '' }))).toMatch(/snapshot-failed/);
  });

  test('a freeze holds', async () => {
    expect(refusalIn(await hook('Bash', { command: 'ls' }, '"$@" freeze claude'))).toMatch(/frozen/);
  });
});

test('while freezes cannot be read, every call is refused with the cause, until they can', async () => {
  const sandbox = dirtySandbox();
  const holds = join(sandbox.belayHome, 'holds-v1');
  mkdirSync(sandbox.belayHome);
  // A link to itself is unreadable even to root.
  symlinkSync(holds, holds);
  const agent = claudeSession(sandbox);
  expect(refusalIn(await agent.before('Bash', { command: 'ls' }))).toContain(holds);
  unlinkSync(holds);
  expect(await agent.before('Bash', { command: 'ls' })).toMatchObject({ code: 0, stdout: '' });
});

test.each(['{"kind":"verd', 'null'])('a damaged file of waiting entries does not stop the ledger: %s', async (junk) => {
  const rig = makeRig();
  const folder = join(rig.sandbox.belayHome, 'unrecorded');
  rig.sandbox.write({ [join(folder, '1-0-a.v1.jsonl')]: junk });
  await rig.attempt('ls');
  expect(rig.log()).toMatchObject([{ action: 'ls', outcome: 'success' }]);
  const { faults } = await statusAt(rig.governor, rig.sandbox.workspace);
  expect(faults.map((fault) => rig.sandbox.read(/was damaged.* aside as (.+)\.$/.exec(fault)[1]))).toEqual([junk]);
  expect(readdirSync(folder)).toEqual([]);
});

test('damage that a lone hook set aside is shown by every other process, for a day', async () => {
  const rig = makeRig();
  rig.sandbox.write({ [join(rig.sandbox.belayHome, 'ledger.db')]: 'junk'.repeat(2000) });
  await claudeSession(rig.sandbox).before('Bash', { command: 'ls' });
  const faults = async () => (await statusAt(rig.governor, rig.sandbox.workspace)).faults;
  expect(await faults()).toEqual([expect.stringMatching(/^The ledger was damaged/)]);
  rig.advance(DAY);
  expect(await faults()).toEqual([]);
});

test('a damaged snapshot store is set aside whole, and snapshots work again', async () => {
  const sandbox = dirtySandbox();
  const junk = 'junk'.repeat(2000);
  sandbox.write({ [join(sandbox.belayHome, 'snapshots', 'index.db')]: junk });
  const agent = claudeSession(sandbox);
  expect(JSON.parse((await agent.start()).stdout).systemMessage).toMatch(/snapshot store was damaged/);
  const aside = readdirSync(sandbox.belayHome).find((name) => name.startsWith('snapshots.damaged-'));
  expect(sandbox.read(join(sandbox.belayHome, aside, 'index.db'))).toBe(junk);
  expect(await agent.write('notes.md', '')).toEqual({ ran: true });
  await belay(sandbox, ['undo', '--path', 'notes.md']);
  expect(sandbox.read('notes.md')).toBe('one\ntwo\n');
});

test.each([400, -400])('a clock that jumps %d days loses no verdict or freeze, and causes no prompt', async (days) => {
  const rig = makeRig();
  await rig.attempt('npm test');
  await rig.attempt(RESET, { answer: DECLINE });
  freeze(rig.governor, 'codex');
  rig.advance(days * DAY);
  await rig.governor.beginTurn({ agent: 'claude', session: 'two', cwd: rig.sandbox.workspace });
  expect(await rig.attempt('npm test')).toMatchObject({ decision: 'pass', heldMs: 0 });
  expect((await rig.attempt('rm notes.md')).decision).toBe('code');
  expect((await rig.attempt('ls', { agent: 'codex' })).decision).toBe('deny');
  expect(rig.log()).toHaveLength(5);
});

test.each([
  ['is no git repository', 'plain', false],
  ['has spaces and non-ASCII letters in its path', 'mein Büro 作業', true],
])(
  'in a folder that %s, scratch goes unasked and the approved loss of real work can be undone',
  async (_kind, name, isRepository) => {
    const sandbox = makeSandbox(name);
    onTestFinished(sandbox.remove);
    if (isRepository) sandbox.commit({ 'README.md': 'hello\n' });
    sandbox.write({ 'mes notes/été.md': 'mine\n' });
    const host = await startHost(sandbox);
    onTestFinished(host.close);
    const agent = claudeSession(sandbox);
    await agent.start();
    await agent.bash('mkdir scratch && echo x > scratch/a');
    expect([await agent.bash('rm -rf scratch'), host.asked]).toEqual([{ ran: true }, []]);
    await Promise.all([agent.bash('rm -rf "mes notes"'), host.approveNext()]);
    expect(sandbox.exists('mes notes')).toBe(false);
    await belay(sandbox, ['undo']);
    expect(sandbox.read('mes notes/été.md')).toBe('mine\n');
  },
);

test('in a multi-root window, each folder is a workspace of its own, and that window asks for both', async () => {
  const sandbox = dirtySandbox();
  const second = join(sandbox.home, 'second');
  sandbox.write({ [join(second, 'docs', 'plan.md')]: 'mine\n' });
  const folders = [sandbox.workspace, second];
  const window = await startHost(sandbox, { folders, editor: { ...NO_EDITOR, openFolders: () => folders } });
  const other = await startHost(sandbox, { folders: [sandbox.temp] });
  onTestFinished(() => Promise.all([window.close(), other.close()]));
  await Promise.all([
    claudeSession(sandbox, { cwd: join(second, 'docs') }).before('Bash', { command: 'rm plan.md' }),
    window.declineNext(),
  ]);
  await Promise.all([claudeSession(sandbox).before('Bash', { command: RESET }), window.declineNext()]);
  expect((await readLog(sandbox)).map(({ workspace }) => workspace)).toEqual([second, sandbox.workspace]);
});
