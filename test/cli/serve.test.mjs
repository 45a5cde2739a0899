import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, claudeSession, CLI, readLog, refusalIn } from '../support/belay.mjs';

const RESET = 'git reset --hard';
const PATIENCE = { timeout: 30_000 };

/** `belay serve` in a session of its own. Its stdout goes to a file, so that the screen shows only the terminal. */
async function serve(sandbox, { terminal }) {
  const out = join(sandbox.root, 'serve.out');
  sandbox.write({ [out]: '' });
  const command = `exec "${process.execPath}" "${CLI}" serve >"${out}" 2>&1`;
  const inTerminal =
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qec', command, '/dev/null'];
  const [program, args] = terminal ? ['script', inTerminal] : ['sh', ['-c', command]];
  const child = spawn(program, args, { cwd: sandbox.workspace, env: sandbox.env, detached: true });
  const exited = once(child, 'exit');
  let screen = '';
  child.stdout.on('data', (text) => (screen += text));
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  await expect.poll(() => sandbox.read(out), PATIENCE).toMatch(/^ready$/m);
  const [{ pid }] = JSON.parse((await belay(sandbox, ['status', '--json'])).stdout).hosts;
  return {
    pid,
    exited,
    output: () => sandbox.read(out),
    type: (line) => child.stdin.write(`${line}\n`),
    async read(pattern) {
      await expect.poll(() => screen, PATIENCE).toMatch(pattern);
      const match = pattern.exec(screen);
      screen = screen.slice(match.index + match[0].length);
      return match;
    },
  };
}

test('it asks in its terminal, and shows the code nowhere else', async () => {
  const sandbox = dirtySandbox();
  const host = await serve(sandbox, { terminal: true });
  const agent = claudeSession(sandbox);

  const declined = agent.bash(RESET);
  await host.read(/git reset --hard[^]*1 file with uncommitted changes[^]*Type \w{6} /);
  host.type('no, I need those notes');
  expect((await declined).refusal).toMatch(/declined.*"I need those notes"/);

  const approved = agent.bash(RESET);
  const [, code] = await host.read(/Type (\w{6}) /);
  host.type('yes');
  await host.read(/not the code\. 4 tries left/);
  expect(sandbox.read('notes.md')).toBe('one\ntwo\n');
  host.type(code);
  expect([await approved, sandbox.read('notes.md')]).toEqual([{ ran: true }, 'one\n']);
  expect(host.output()).toBe('ready\n');
  expect((await readLog(sandbox)).at(-1).answer).toEqual({ kind: 'approved', by: 'terminal' });
});

test('with no terminal it refuses what needs a person, and it cleans up when stopped', async () => {
  const sandbox = dirtySandbox();
  const host = await serve(sandbox, { terminal: false });
  expect((await claudeSession(sandbox).bash(RESET)).refusal).toMatch(/`belay serve` in a terminal/);
  process.kill(host.pid, 'SIGTERM');
  expect(await host.exited).toEqual([0, null]);
  expect(readdirSync(join(sandbox.belayHome, 'hosts'))).toEqual([]);
});

test('if it is killed while a request waits, the call is refused, and its stale socket harms nothing', async () => {
  const sandbox = dirtySandbox();
  const host = await serve(sandbox, { terminal: true });
  const agent = claudeSession(sandbox);
  const reply = agent.before('Bash', { command: RESET });
  await host.read(/Type \w{6} /);
  process.kill(host.pid, 'SIGKILL');
  expect(refusalIn(await reply)).toMatch(/no editor or terminal to ask in/);
  expect(await agent.bash('ls')).toEqual({ ran: true });
  await host.exited;
  await serve(sandbox, { terminal: false });
  expect(readdirSync(join(sandbox.belayHome, 'hosts'))).toHaveLength(2);
  expect((await belay(sandbox, ['log', '--verify'])).code).toBe(0);
});
