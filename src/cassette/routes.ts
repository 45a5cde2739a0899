import { agentsWith, findAgent } from '../agents/registry';
import type { Environment, Route, Surroundings } from '../agents/shared/route';
import { STRICT_READER } from '../agents/shared/settings-reader';
import { messageOf } from '../core/text';
import type { Upstream } from './record/recorder';
import { parseUpstream } from './record/relay';

/** An agent's route, with its address checked. */
export interface ProviderRoute extends Omit<Route, 'address'> {
  upstream: Upstream;
}

export const RECORDABLE_AGENTS = agentsWith('recording').map(({ name }) => name);

/** Throws where the agent would go round the proxy. */
export function routeOf(agent: string, surroundings: Surroundings): ProviderRoute {
  const recording = findAgent(agent)?.recording;
  if (!recording) throw new Error(`Belay cannot record "${agent}". It knows ${RECORDABLE_AGENTS.join(', ')}.`);
  try {
    return withUpstream(recording.route(surroundings, STRICT_READER));
  } catch (error) {
    throw new Error(`Belay cannot come between ${agent} and its provider: ${messageOf(error)}`, { cause: error });
  }
}

export function withUpstream({ address, ...route }: Route): ProviderRoute {
  return { ...route, upstream: (headers) => parseUpstream(address(headers)) };
}

export function agentOfProgram(program: string): string | undefined {
  const name = /([^\\/]*?)(?:(?:-agent|-code)?-acp)?(?:\.(?:exe|cmd|[cm]?js))?$/i.exec(program)?.[1]?.toLowerCase();
  return RECORDABLE_AGENTS.find((agent) => agent === name);
}

/** An agent behind a web proxy must still reach loopback directly. */
export function bypassingProxy(env: Environment): Record<string, string> {
  if (!Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name) && env[name])) return {};
  const hosts = [env.no_proxy || env.NO_PROXY, '127.0.0.1'].filter(Boolean).join(',');
  return { NO_PROXY: hosts, no_proxy: hosts };
}
