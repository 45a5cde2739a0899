import type { ChildProcessByStdio } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { homedir } from 'node:os';
import { createInterface } from 'node:readline';
import { version } from '../../../package.json';
import { debug } from '../../storage/debug-log';

// Apart from codex.ts, so that a hook call does not load what starts a program.

/** One hook, as Codex lists it. */
export interface CodexHook {
  key: string;
  command?: string;
  enabled?: boolean;
  trustStatus: string;
  currentHash: string;
}

interface Message {
  id?: number;
  result?: { data?: { hooks?: CodexHook[] }[] };
}

const ANSWER_WITHIN_MS = 20_000;

/** Asks the `codex` on PATH for its hooks. Nothing if there is none, or it does not answer. */
export async function listCodexHooks(cwd: string, env = process.env): Promise<CodexHook[] | undefined> {
  // On Windows, npm installs it as a batch file, which Node's own `spawn` cannot run.
  const { default: spawn } = await import('cross-spawn');
  // Not in the project, where Windows would look for the program first.
  const server = spawn('codex', ['app-server'], {
    cwd: env.HOME ?? homedir(),
    env,
    stdio: ['pipe', 'pipe', 'ignore'],
  }) as ChildProcessByStdio<Writable, Readable, null>;
  const lines = createInterface({ input: server.stdout });
  const giveUp = (): void => lines.close();
  const timer = setTimeout(giveUp, ANSWER_WITHIN_MS);
  const onError = (error: Error): void => {
    debug('Codex could not be asked for its hooks', error);
    giveUp();
  };
  server.on('error', onError).stdin.on('error', onError);
  const send = (message: object): void => void server.stdin.write(`${JSON.stringify(message)}\n`);
  try {
    send({ id: 1, method: 'initialize', params: { clientInfo: { name: 'belay', version } } });
    for await (const line of lines) {
      const { id, result } = JSON.parse(line) as Message;
      if (id === 2) return result?.data?.[0]?.hooks;
      if (id !== 1) continue;
      send({ method: 'initialized' });
      send({ id: 2, method: 'hooks/list', params: { cwds: [cwd] } });
    }
    return undefined;
  } catch (error) {
    debug('Codex did not list its hooks', error);
    return undefined;
  } finally {
    clearTimeout(timer);
    server.stdin.end();
    server.kill();
  }
}
