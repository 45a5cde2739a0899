import { spawn } from 'node:child_process';
import { AGENT_RUN_VARIABLE } from '../../host/protocol';
import { logged } from '../../storage/debug-log';
import script from './reaper.sh?raw';

/** An idle shell that acts when its input ends, which the system sees to even if this process is killed. */
export interface Reaper {
  /** Ends every process that has the agent's mark. They can be found by nothing else once their parent has gone. */
  reap(): Promise<void>;
  dismiss(): void;
}

/** On Windows, Node itself ends its children when it is killed. */
export function startReaper(leader: number, mark: string): Reaper | undefined {
  if (process.platform === 'win32') return undefined;
  const shell = spawn('/bin/sh', ['-c', script, 'belay-reaper', String(leader), AGENT_RUN_VARIABLE, mark], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  const ended = new Promise((resolve) => shell.once('close', resolve));
  shell.on('error', logged("Could not watch over the agent's processes"));
  shell.stdin.on('error', logged("Could not reach the watcher of the agent's processes"));
  return {
    async reap() {
      shell.stdin.end();
      await ended;
    },
    dismiss() {
      if (shell.stdin.writable) shell.stdin.end('\n');
    },
  };
}
