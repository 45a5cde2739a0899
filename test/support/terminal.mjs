import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { shellWord } from '../../src/core/shell-word';
import { CLI } from './belay.mjs';

export const PATIENCE = { timeout: 30_000 };

/** Runs belay in a session of its own. Its stdout goes to a file, so that the screen shows only the terminal. */
export function belayInSession(sandbox, args, { terminal = true } = {}) {
  const out = join(sandbox.root, `${randomUUID()}.out`);
  sandbox.write({ [out]: '' });
  const command = `exec ${[process.execPath, CLI, ...args].map(shellWord).join(' ')} >"${out}" 2>&1`;
  const inTerminal =
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qec', command, '/dev/null'];
  const [program, words] = terminal ? ['script', inTerminal] : ['sh', ['-c', command]];
  const child = spawn(program, words, { cwd: sandbox.workspace, env: sandbox.env, detached: true });
  const exited = once(child, 'exit');
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  return {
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
