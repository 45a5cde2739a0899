import { spawn } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { version } from '../../package.json';
import { readCodexConfig } from './codex-config';
import type { OwnEntry } from './entries';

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

/** Whether config.toml records a review of each entry. Only Codex can tell whether an entry has changed since. */
export function isReviewOnRecord(hooksFile: string, entries: readonly OwnEntry[]): boolean {
  const folder = dirname(hooksFile);
  const config = readCodexConfig(join(folder, 'config.toml'));
  const spellings = [hooksFile, join(realpathSync(folder), basename(hooksFile)), realpathSync(hooksFile)];
  return entries.every(({ event, path: [, , group, , index] }) =>
    spellings.some((file) => {
      const state = ['hooks', 'state', [file, event.replace(/\B[A-Z]/g, '_$&').toLowerCase(), group, index].join(':')];
      return config(...state, 'trusted_hash') !== undefined && config(...state, 'enabled') !== false;
    }),
  );
}

/** Asks the `codex` on PATH for its hooks. Nothing if there is none, or it does not answer. */
export async function listCodexHooks(cwd: string, env = process.env): Promise<CodexHook[] | undefined> {
  // Not in the project, where Windows would look for the program first.
  const server = spawn('codex', ['app-server'], { cwd: env.HOME ?? homedir(), env, stdio: ['pipe', 'pipe', 'ignore'] });
  const lines = createInterface({ input: server.stdout });
  const giveUp = (): void => lines.close();
  const timer = setTimeout(giveUp, ANSWER_WITHIN_MS);
  server.on('error', giveUp).stdin.on('error', giveUp);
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
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
    server.stdin.end();
    server.kill();
  }
}
