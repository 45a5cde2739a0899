import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { homeIn, type Environment, type Pointer, type Surroundings } from '../agents/shared/route';
import type { Origin } from './file/format';
import { repositoryOf } from './places';
import { startRecording, type RecorderOptions } from './record/recorder';
import { bypassingProxy, routeOf, type ProviderRoute } from './routes';

export interface AgentRecordingOptions extends Pick<RecorderOptions, 'out' | 'onWarning' | 'onExchange'> {
  agent: string;
  /** The environment that the agent would have had. */
  env: Environment;
  /** Where the agent's project settings are, if that is known. */
  folder?: string;
  /** It works in that folder too. Behind the bridge, each session names its own. */
  worksThere?: boolean;
}

/** `env` is to be added to the agent's environment. `args` are for its own command, not for an ACP adapter. */
export interface AgentRecording extends Pointer {
  /** A cassette that holds nothing is removed. */
  close(): Promise<void>;
}

export async function startAgentRecording({
  agent,
  env,
  folder,
  worksThere,
  ...rest
}: AgentRecordingOptions): Promise<AgentRecording> {
  const route = recordableRoute(agent, { env, folder });
  mkdirSync(dirname(rest.out), { recursive: true, mode: 0o700 });
  const recording = await startRecording({
    ...rest,
    folder,
    upstream: route.upstream,
    origin: {
      ...originOf(agent, env, route),
      ...(worksThere && folder && { folder, repository: repositoryOf(folder) }),
    },
  });
  const pointer = route.pointAt(recording.url);
  return {
    env: { ...bypassingProxy(env), ...unlessSet(env, route.keepsBehaviour), ...pointer.env },
    args: pointer.args,
    async close() {
      await recording.close();
      if (recording.recorder.count === 0) rmSync(rest.out, { force: true });
    },
  };
}

/** Throws now, not at the first request, if the agent cannot be recorded or has no provider to go to. */
export function recordableRoute(agent: string, surroundings: Surroundings): ProviderRoute {
  const route = routeOf(agent, surroundings);
  route.upstream({});
  return route;
}

export function originOf(agent: string | undefined, env: Environment, route: ProviderRoute): Origin {
  const keyed = Boolean(route.keyVariable && env[route.keyVariable]);
  return { agent, home: homeIn(env), temp: env.TMPDIR, keyed, kept_behaviour: route.keepsBehaviour && true };
}

/** Those of `defaults` that the person has not set. */
export function unlessSet(env: Environment, defaults: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(defaults).filter(([name]) => !env[name]));
}

export const cassetteFolder = (belayHome: string): string => join(belayHome, 'cassettes');

export function newCassettePath(belayHome: string, agent: string): string {
  const time = new Date().toISOString().slice(0, 19).replace('T', '-').replaceAll(':', '');
  const name = `${time}-${agent.replace(/[^\w-]/g, '_')}-${randomBytes(2).toString('hex')}`;
  return join(cassetteFolder(belayHome), `${name}.cassette.json`);
}
