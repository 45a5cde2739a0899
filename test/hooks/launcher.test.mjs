import { once } from 'node:events';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { answeringHosts, liveHosts } from '../../src/host/registry';
import { hookCommand, launcherFile, wantedEntry } from '../../src/install/hook-command';
import { ownEntries } from '../../src/install/settings/entries';
import { refreshLauncher, writeLauncher } from '../../src/install/launcher';
import { windowsLauncher } from '../../src/install/launcher-scripts';
import { dirtySandbox } from '../governor/rig.mjs';
import { readLog, refusalIn, runProgram, startHost } from '../support/belay.mjs';
import { BUNDLE, launched, RESET, serve } from './launcher-rig.mjs';
import { hosted, SILENCE } from './rig.mjs';

const hasZsh = fs.existsSync('/bin/zsh');
const SHELLS = ['/bin/sh', '/bin/bash', '/bin/bash --posix', '/bin/zsh -f'];

describe.each(SHELLS)('under %s', (shell) => {
  beforeEach(({ skip }) => skip(shell.includes('zsh') && !hasZsh, 'zsh is not installed'));

  test('a runtime that fails, or that exits 0 without judging, gives way to the next, and then to a refusal', async () => {
    const { sandbox, executable, call, removeRuntime } = launched(shell);
    for (const shim of ['echo "no version is set" >&2; exit 126', 'read line; exit 1', 'echo "{}"']) {
      removeRuntime();
      fs.writeFileSync(executable, `#!/bin/sh\n${shim}\n`, { mode: 0o755 });
      const reply = await call('ls');
      expect([reply.code, refusalIn(reply)]).toEqual([0, expect.stringMatching(/gone or broken/)]);
    }
    expect(await call('ls', { env: { PATH: dirname(process.execPath) } })).toEqual(SILENCE);
    expect(await readLog(sandbox)).toHaveLength(1);
  });

  test('where no file can be written, a large call still reaches the host, and is refused', async () => {
    const { sandbox, home } = launched(shell);
    await serve(sandbox);
    const call = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command: RESET } };
    const input = JSON.stringify({ ...call, session_id: 'one', cwd: sandbox.workspace, padding: 'x'.repeat(2 ** 17) });
    const limited = ['-c', `trap '' XFSZ; ulimit -f 0; exec ${shell} "$0" claude`, launcherFile(home)];
    const reply = await runProgram(sandbox, '/bin/sh', limited, { input });
    expect([reply.code, refusalIn(reply)]).toEqual([0, expect.stringMatching(/discard-dirty-tree/)]);
  });

  test('with a host, no Node is needed, and the payload and the reply arrive as they were sent', async () => {
    const { sandbox, call, removeRuntime } = launched(shell);
    const { declineNext, nextRequest } = await hosted(sandbox);
    removeRuntime();
    const env = { http_proxy: 'http://127.0.0.1:1' };
    expect(await call('ls', { env })).toEqual(SILENCE);

    const awkward = '$(echo a) `echo b` \\n %s * é\nEOF\n';
    const reply = call(`${RESET}; echo '${awkward}'`, { env });
    expect((await nextRequest()).call.action.command).toContain(awkward);
    await new Promise((resolve) => setTimeout(resolve, 1000));
    await declineNext(`${awkward}.`);
    expect((await reply).stdout).toMatch(/^\{[^\n]*\}\n$/);
    expect(refusalIn(await reply)).toContain(awkward);
  });

  test('when the host closes in mid-call, the hook judges the same payload by itself', async () => {
    const { sandbox, call } = launched(shell);
    const { nextRequest, close } = await startHost(sandbox);
    const reply = call(RESET, { padding: 'x'.repeat(2 ** 20) });
    await nextRequest();
    await new Promise((resolve) => setTimeout(resolve, 600));
    await close();
    expect(refusalIn(await reply)).toMatch(/belay serve[^]*discard-dirty-tree/);
  });

  test.each([
    ['SIGTERM', 'curl'],
    ['SIGKILL', 'curl'],
    ['SIGKILL', 'git'],
  ])('a request disappears when its hook gets %s, with %s on PATH', async (signal, program) => {
    const { sandbox, call } = launched(shell);
    const { approvals, nextRequest } = await hosted(sandbox);
    const { child } = call(RESET, { programs: ['cat', program] });
    await nextRequest();
    child.kill(signal);
    expect((await once(approvals, 'settled'))[1]).toEqual({ kind: 'withdrawn' });
  });
});

test('the verdict is the same from a host, without curl, past a dead socket, and from the code cache', async () => {
  const { sandbox, home, call } = launched();
  const host = await serve(sandbox);
  const fromHost = await call(RESET);
  expect(refusalIn(fromHost)).toMatch(/discard-dirty-tree/);
  expect(await call(RESET, { programs: ['git'] })).toEqual(fromHost);
  host.kill('SIGKILL');
  await once(host, 'exit');
  expect(await call('ls', { env: { NODE_OPTIONS: '--require ./missing' } })).toEqual(SILENCE);
  expect(fs.readdirSync(join(home.folder, 'bin')).filter((name) => name.endsWith('.cache'))).toHaveLength(1);
  expect(await call(RESET)).toEqual(fromHost);
  expect(await readLog(sandbox)).toHaveLength(4);
});

test('a payload past the limit is refused on the fast path too', async () => {
  const { sandbox, call } = launched();
  await hosted(sandbox);
  expect(refusalIn(await call('x'.repeat(65 * 2 ** 20)))).toMatch(/larger than 64 MiB/);
});

test.each(['curl', 'cat'])(
  'a stopped host is passed over until it goes on, and never judges what it missed (%s)',
  async (program) => {
    const { sandbox, home, call } = launched();
    const host = await serve(sandbox);
    host.kill('SIGSTOP');
    expect(refusalIn(await call(RESET, { programs: ['git', program] }))).toMatch(/discard-dirty-tree/);
    expect([liveHosts(home).length, answeringHosts(home).length]).toEqual([1, 0]);
    host.kill('SIGCONT');
    await expect.poll(() => answeringHosts(home), { timeout: 20_000 }).toHaveLength(1);
    expect(await call('ls')).toEqual(SILENCE);
    expect((await readLog(sandbox)).map(({ action }) => action).sort()).toEqual([RESET, 'ls']);
  },
);

test('whichever host takes the call, the one with the folder open asks, and it is counted once', async () => {
  const { sandbox, call, removeRuntime } = launched();
  removeRuntime();
  const folders = [sandbox.workspace, dirtySandbox().workspace];
  const hosts = await Promise.all(folders.map((folder) => hosted(sandbox, { folders: [folder] })));
  for (const [index, cwd] of folders.entries()) {
    const killed = call(RESET, { cwd, session_id: cwd });
    await hosts[index].nextRequest();
    killed.child.kill('SIGKILL');
    await once(hosts[index].approvals, 'settled');
    expect((await Promise.all([call(RESET, { cwd, session_id: cwd }), hosts[index].approveNext()]))[0]).toEqual(
      SILENCE,
    );
  }
  expect(hosts.map(({ asked }) => asked.length)).toEqual([2, 2]);
});

test('with no runtime at all, a tool is refused with a remedy, and a prompt is not', async () => {
  const { call, removeRuntime } = launched();
  removeRuntime();
  const remedy = /opens VS Code with Belay, or runs belay install/;
  expect(refusalIn(await call('ls', { programs: [] }))).toMatch(remedy);
  expect(JSON.parse((await call('ls', { agent: 'gemini', hook_event_name: 'BeforeTool' })).stdout)).toEqual({
    decision: 'deny',
    reason: expect.stringMatching(remedy),
  });
  expect(await call('"BeforeTool"', { agent: 'gemini', hook_event_name: 'BeforeAgent' })).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(remedy),
  });
  expect(await call('ls', { env: { PATH: dirname(process.execPath) } })).toEqual(SILENCE);
});

test('a hook that breaks while it judges refuses the tool, with exit 0', async () => {
  const { sandbox, home, call } = launched();
  const bundle = join(sandbox.root, 'broken.js');
  sandbox.write({ [bundle]: fs.readFileSync(BUNDLE, 'utf8').replace('async govern(', 'async gone(') });
  writeLauncher(home, { executable: process.execPath, bundle });
  const { code, stdout, stderr } = await call('ls', { agent: 'gemini', hook_event_name: 'BeforeTool' });
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^belay: .*not a function/)]);
  expect(JSON.parse(stdout)).toEqual({ decision: 'deny', reason: expect.stringMatching(/Belay broke/) });
});

test('an update brings its editor and its bundle, and leaves no stale code behind', async () => {
  const { sandbox, home, call, removeRuntime } = launched();
  await call('ls');
  removeRuntime();
  // Of the same length, which is all that V8 checks of a cache's source.
  const bundle = join(sandbox.root, 'update', 'hook.js');
  sandbox.write({ [bundle]: fs.readFileSync(BUNDLE, 'utf8').replaceAll('did not run', 'DID NOT RUN') });
  refreshLauncher(home, { executable: process.execPath, bundle });
  fs.rmSync(bundle);
  expect(refusalIn(await call(RESET))).toMatch(/DID NOT RUN/);
});

test("an older Belay leaves a newer one's launcher alone, and refuses a newer format", () => {
  const { sandbox, home, removeRuntime } = launched();
  const file = join(home.folder, 'bin', 'launcher.json');
  const state = JSON.parse(sandbox.read(file));
  const refresh = () => refreshLauncher(home, { executable: '/another/editor', bundle: BUNDLE });
  sandbox.write({ [file]: JSON.stringify({ ...state, belay: '10.0.0' }) });
  refresh();
  expect(sandbox.read(launcherFile(home))).not.toContain('/another/editor');

  // With its runtime gone it gets another, and still keeps its own code.
  const copy = join(home.folder, 'bin', 'hook.cjs');
  sandbox.write({ [copy]: 'newer' });
  removeRuntime();
  writeLauncher(home, { executable: '/another/editor', bundle: BUNDLE });
  expect(sandbox.read(launcherFile(home))).toContain('for runtime in /another/editor node;');
  expect([sandbox.read(copy), JSON.parse(sandbox.read(file)).belay]).toEqual(['newer', '10.0.0']);
  sandbox.write({ [file]: JSON.stringify({ ...state, version: 2 }) });
  expect(refresh).toThrow(/launcher\.json has format version 2/);
});

test("only one function writes the hook's stdout, in the bundle and in the launcher", () => {
  const { sandbox, home } = launched();
  const bundle = fs.readFileSync(BUNDLE, 'utf8');
  expect(bundle.match(/process\.stdout|console\.(?:log|info|debug|dir|table)|writeSync\(1\b|["']inherit["']/g)).toEqual(
    ['process.stdout'],
  );
  expect(fs.readFileSync('src/hooks/run.ts', 'utf8')).toMatch(
    /function finish\([^)]*\): void \{[^{}]*process\.stdout\.write/,
  );
  const printing = sandbox.read(launcherFile(home)).match(/^.*\b(?:printf|echo)\b.*(?<!>&2|\| "\$@")$/gm);
  expect(printing).toHaveLength(1);
  expect(/^answer\(\) \{\n(.*)/m.exec(sandbox.read(launcherFile(home)))[1]).toBe(printing[0]);
});

test('the Windows form quotes its paths, and install knows its entries again', () => {
  const home = { folder: 'C:\\Users\\A B\\100%\\.belay' };
  const script = windowsLauncher(home, ['C:\\Program Files (x86)\\Code.exe']);
  expect(script).toContain('set "BELAY_HOME=C:\\Users\\A B\\100%%\\.belay"\r\n');
  expect(script).toContain('if exist "C:\\Program Files (x86)\\Code.exe"');
  expect(hookCommand('gemini', home, 'win32')).toBe('C:/Users/"A B"/"100%"/.belay/bin/belay-hook.cmd gemini');
  expect(wantedEntry('claude', 'PreToolUse', home, 'win32')).not.toHaveProperty('args');
  const launcher = 'C:\\Users\\A B\\.belay\\bin\\belay-hook.cmd';
  const earlier = [
    { command: 'cmd', args: ['/d', '/c', 'call', launcher, 'claude'] },
    { command: `cmd /d /c call "${launcher}" claude` },
  ];
  expect(ownEntries(JSON.stringify({ hooks: { PreToolUse: [{ hooks: earlier }] } }), 'claude')).toHaveLength(2);
  for (const agent of ['claude', 'codex', 'copilot']) {
    const hooks = { PreToolUse: [{ hooks: [wantedEntry(agent, 'PreToolUse', home, 'win32')] }] };
    expect(ownEntries(JSON.stringify({ hooks }), agent)).toHaveLength(1);
  }
});

test('a refusal for Cursor also exits 2, with a host, with none, and with no runtime', async () => {
  const { sandbox, call, removeRuntime } = launched();
  const asCursor = (command) => call(command, { agent: 'cursor', hook_event_name: 'preToolUse', tool_name: 'Shell' });
  const refused = { code: 2, stdout: expect.stringMatching(/^\{"permission":"deny".*\}\n$/) };
  expect([await asCursor('ls'), await asCursor(RESET)]).toMatchObject([SILENCE, refused]);
  removeRuntime();
  expect(await asCursor('ls')).toMatchObject(refused);
  await hosted(sandbox);
  expect([await asCursor('ls'), await asCursor('rm -rf ~')]).toMatchObject([SILENCE, refused]);
});
