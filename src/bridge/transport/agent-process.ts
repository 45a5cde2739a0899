import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { spawnAgent, type Launch } from '../../cassette/agent-program';
import { maskSecrets } from '../../core/mask';
import { makeVisible, messageOf } from '../../core/text';
import { AGENT_RUN_VARIABLE } from '../../host/protocol';
import { logged } from '../../storage/debug-log';
import { endProcessTree, killProcessTree } from './process-tree';
import { startReaper, type Reaper } from './reaper';
import { TOKEN_VARIABLE } from './wire';

const STDERR_KEPT = 2000;
/** How long a descendant may hold the pipes open after the agent has exited. */
const LAST_OUTPUT_MS = 1000;
/** A shorter token may be part of a value by chance. */
const DISTINCTIVE_LENGTH = 12;

const leaders = new Set<number>();
process.once('exit', () => leaders.forEach(killProcessTree));

export function withoutToken(env: NodeJS.ProcessEnv, token: string): NodeJS.ProcessEnv {
  const holdsToken = (value = ''): boolean => token.length >= DISTINCTIVE_LENGTH && value.includes(token);
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => name !== TOKEN_VARIABLE && !holdsToken(value)),
  );
}

/** An agent that speaks ACP on its stdio, in a process group of its own. */
export class AgentProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Says why, once the agent has gone and its output has been read. */
  readonly ended: Promise<string>;
  readonly #reaper: Reaper | undefined;
  #stderr = '';
  #stopped: Promise<void> | undefined;

  constructor(launch: Launch) {
    const how = { detached: process.platform !== 'win32', windowsHide: true };
    const mark = randomUUID();
    const env = { ...launch.env, [AGENT_RUN_VARIABLE]: mark };
    const child = spawnAgent({ ...launch, env }, how) as ChildProcessWithoutNullStreams;
    this.child = child;
    this.ended = new Promise((settle) => {
      const report = (): void => settle(this.#lastWords());
      child.on('error', (error) => settle(`Cannot start the agent: ${messageOf(error)}`));
      child.once('close', report).once('exit', () => setTimeout(report, LAST_OUTPUT_MS).unref());
    });
    if (child.pid !== undefined) {
      leaders.add(child.pid);
      this.#reaper = startReaper(child.pid, mark);
    }
    // A write to an agent that has gone fails, and `ended` says why.
    child.stdin.on('error', logged('Could not write to the agent'));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_KEPT);
    });
  }

  get hasExited(): boolean {
    return this.child.exitCode !== null || this.child.signalCode !== null;
  }

  stop(): Promise<void> {
    return (this.#stopped ??= this.#stop());
  }

  async #stop(): Promise<void> {
    const { pid, stdio } = this.child;
    if (pid === undefined) return;
    // The pipes close last: an agent that left first would leave its descendants with no parent to find them by.
    await (this.hasExited && this.#reaper ? this.#reaper.reap() : endProcessTree(pid));
    this.#reaper?.dismiss();
    leaders.delete(pid);
    for (const stream of stdio) stream?.destroy();
  }

  #lastWords(): string {
    const { exitCode, signalCode } = this.child;
    const how = signalCode ? `was ended by ${signalCode}` : `exited with code ${exitCode ?? 0}`;
    const said = makeVisible(maskSecrets(this.#stderr.trim()));
    return `The agent ${how}.${said && ` Its last output on stderr:\n${said}`}`;
  }
}
