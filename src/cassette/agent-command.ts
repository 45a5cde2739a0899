import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { routeByVariable } from '../agents/shared/route';
import { findAgentProgram, spawnAgent } from './agent-program';
import { originOf, unlessSet } from './agent-recording';
import type { Origin } from './file/format';
import { repositoryOf } from './places';
import type { Upstream } from './record/recorder';
import { parseUpstream } from './record/relay';
import { agentOfProgram, bypassingProxy, RECORDABLE_AGENTS, routeOf, withUpstream, type ProviderRoute } from './routes';

const STAND_IN_KEY = 'belay-replay-needs-no-key';

/** A command to run in this folder and environment, with its provider traffic sent through Belay. */
export class AgentCommand {
  readonly upstream: Upstream;
  /** Also the places that a replay moves paths to. */
  readonly origin: Origin;
  readonly #program: string;
  readonly #args: string[];
  readonly #route: ProviderRoute;

  constructor([program = '', ...args]: string[], flags: { env?: string; upstream?: string }) {
    const { env } = process;
    const folder = process.cwd();
    const agent = agentOfProgram(program);
    if (flags.env !== undefined) {
      if (!/^[A-Za-z_]\w*$/.test(flags.env))
        throw new Error('--env takes the name of a variable, such as OPENAI_BASE_URL.');
      this.#route = withUpstream(routeByVariable(flags.env, env[flags.env]));
    } else if (agent) {
      this.#route = routeOf(agent, { env, folder, args });
    } else {
      throw new Error(
        `Name the variable that gives ${program} its base address with --env. Belay knows ${RECORDABLE_AGENTS.join(', ')}.`,
      );
    }
    const given = flags.upstream === undefined ? undefined : parseUpstream(flags.upstream);
    this.upstream = given ? () => given : this.#route.upstream;
    findAgentProgram({ command: [program], cwd: folder, env });
    this.origin = { ...originOf(agent, env, this.#route), folder, repository: repositoryOf(folder) };
    this.#program = program;
    this.#args = args;
  }

  /** Throws now, not at the first request, if there is no provider to go to. */
  withUpstream(): this {
    this.upstream({});
    return this;
  }

  /** Whether a run was recorded with a login, and the agent has none here. */
  lacksLoginOf(recorded: Origin = {}): boolean {
    return recorded.keyed === false && this.#route.loginVariable !== undefined;
  }

  /** The variables that make the agent ask as it did in a recorded run. Offline, they stand in for its key or login. */
  defaultsToRepeat(recorded: Origin = {}, { isOffline }: { isOffline: boolean }): Record<string, string> {
    const { keyVariable, loginVariable, keepsBehaviour } = this.#route;
    const standIn = isOffline && (recorded.keyed === false ? loginVariable : keyVariable);
    return { ...(recorded.kept_behaviour && keepsBehaviour), ...(standIn && { [standIn]: STAND_IN_KEY }) };
  }

  /**
   * Gives the exit code as a shell would. `keepsStdout` sends the agent's output to stderr, so that stdout holds
   * Belay's report alone. `defaults` are variables that the person's own outrank.
   */
  run(url: string, { defaults = this.#route.keepsBehaviour, keepsStdout = false }): Promise<number> {
    const pointer = this.#route.pointAt(url);
    const env = { ...process.env, ...bypassingProxy(process.env), ...unlessSet(process.env, defaults), ...pointer.env };
    const args = /-acp\b/.test(this.#program) ? this.#args : [...pointer.args, ...this.#args];
    const launch = { command: [this.#program, ...args], cwd: process.cwd(), env };
    const child = spawnAgent(launch, { stdio: [0, keepsStdout ? 2 : 1, 2] });
    const pass = (signal: NodeJS.Signals): void => {
      // A terminal sends Ctrl+C to the agent itself, and a second one would make it quit.
      if (signal !== 'SIGINT' || !isatty(0)) child.kill(signal);
    };
    const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
    for (const signal of signals) process.on(signal, pass);
    return new Promise<number>((resolve, reject) => {
      child.once('error', (error) => reject(new Error(`Cannot start the agent: ${error.message}`)));
      child.once('exit', (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
    }).finally(() => {
      for (const signal of signals) process.off(signal, pass);
    });
  }
}
