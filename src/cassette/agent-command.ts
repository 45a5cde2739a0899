import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { errorCode } from '../storage/files';
import { originOf } from './agent-recording';
import type { Origin } from './format';
import { repositoryOf, type Places } from './places';
import type { Upstream } from './record/recorder';
import { parseUpstream } from './record/relay';
import {
  agentOfProgram,
  bypassingProxy,
  homeIn,
  RECORDABLE_AGENTS,
  routeByVariable,
  routeOf,
  type Route,
} from './routes';

const STAND_IN_KEY = 'belay-replay-needs-no-key';

/** A command to run in this folder and environment, with its provider traffic sent through Belay. */
export class AgentCommand {
  readonly upstream: Upstream;
  readonly origin: Origin;
  readonly places: Places;
  readonly #program: string;
  readonly #args: string[];
  readonly #route: Route;

  constructor([program = '', ...args]: string[], flags: { env?: string; upstream?: string }) {
    const { env } = process;
    const folder = process.cwd();
    const agent = agentOfProgram(program);
    if (flags.env !== undefined) {
      if (!/^[A-Za-z_]\w*$/.test(flags.env))
        throw new Error('--env takes the name of a variable, such as OPENAI_BASE_URL.');
      this.#route = routeByVariable(flags.env, env[flags.env]);
    } else if (agent) {
      this.#route = routeOf(agent, { env, folder, args });
    } else {
      throw new Error(
        `Name the variable that gives ${program} its base address with --env. Belay knows ${RECORDABLE_AGENTS.join(', ')}.`,
      );
    }
    const given = flags.upstream === undefined ? undefined : parseUpstream(flags.upstream);
    this.upstream = given ? () => given : this.#route.upstream;
    this.origin = { ...originOf(agent, env, this.#route), folder };
    this.places = { folder, repository: repositoryOf(folder), home: homeIn(env), temp: env.TMPDIR };
    this.#program = program;
    this.#args = args;
  }

  /** Throws now, not at the first request, if there is no provider to go to. */
  withUpstream(): this {
    this.upstream({});
    return this;
  }

  /** Gives the exit code as a shell would. `needsKey` adds a stand-in where the agent has no key. */
  run(url: string, { needsKey = false } = {}): Promise<number> {
    const pointer = this.#route.pointAt(url);
    const env = { ...process.env, ...bypassingProxy(process.env), ...pointer.env };
    if (needsKey && this.#route.keyVariable) env[this.#route.keyVariable] ||= STAND_IN_KEY;
    const args = /-acp\b/.test(this.#program) ? this.#args : [...pointer.args, ...this.#args];
    const child = spawn(this.#program, args, { env, stdio: 'inherit' });
    const pass = (signal: NodeJS.Signals): void => {
      // A terminal sends Ctrl+C to the agent itself, and a second one would make it quit.
      if (signal !== 'SIGINT' || !process.stdin.isTTY) child.kill(signal);
    };
    const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
    for (const signal of signals) process.on(signal, pass);
    return new Promise<number>((resolve, reject) => {
      child.once('error', (error) => {
        const cause = errorCode(error) === 'ENOENT' ? 'there is no such program' : error.message;
        reject(new Error(`Cannot start ${this.#program}: ${cause}.`));
      });
      child.once('exit', (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
    }).finally(() => {
      for (const signal of signals) process.off(signal, pass);
    });
  }
}
