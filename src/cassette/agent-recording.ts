import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { Origin } from './format';
import { startRecording, type RecorderOptions } from './record/recorder';
import { bypassingProxy, homeIn, routeOf, type Environment, type Pointer, type Route } from './routes';

export interface AgentRecordingOptions extends Pick<RecorderOptions, 'out' | 'onWarning' | 'onExchange'> {
  agent: string;
  /** The environment that the agent would have had. */
  env: Environment;
  /** Where the agent's project settings are, if that is known. */
  folder?: string;
}

/** `env` is to be added to the agent's environment. `args` are for its own command, not for an ACP adapter. */
export interface AgentRecording extends Pointer {
  close(): Promise<void>;
}

export async function startAgentRecording({
  agent,
  env,
  folder,
  ...rest
}: AgentRecordingOptions): Promise<AgentRecording> {
  const route = routeOf(agent, { env, folder });
  // A missing or malformed address is reported now, not at the first request.
  route.upstream({});
  const recording = await startRecording({ ...rest, upstream: route.upstream, origin: originOf(agent, env, route) });
  const pointer = route.pointAt(recording.url);
  return { env: { ...bypassingProxy(env), ...pointer.env }, args: pointer.args, close: () => recording.close() };
}

export function originOf(agent: string | undefined, env: Environment, { keyVariable }: Route): Origin {
  return { agent, home: homeIn(env), temp: env.TMPDIR, keyed: Boolean(keyVariable && env[keyVariable]) };
}

export const cassetteFolder = (belayHome: string): string => join(belayHome, 'cassettes');

export function newCassettePath(belayHome: string, agent: string): string {
  const time = new Date().toISOString().slice(0, 19).replace('T', '-').replaceAll(':', '');
  const name = `${time}-${agent.replace(/[^\w-]/g, '_')}-${randomBytes(2).toString('hex')}`;
  return join(cassetteFolder(belayHome), `${name}.cassette.json`);
}
