import type { AgentGuard } from '../core/places';
import type { Agent } from './agent';
import { AGENTS } from './all';
import { claude } from './claude';
import type { EntrySetup } from './shared/hook-setup';

/** An agent that is known to have these optional parts. */
export type AgentWith<Part extends keyof Agent> = Agent & Required<Pick<Agent, Part>>;

/** Meant where a command needs an agent, and none is named. */
export const DEFAULT_AGENT = claude.name;

export const AGENT_GUARDS: readonly AgentGuard[] = AGENTS.map(({ guard }) => guard);

/** The names that `belay install` takes. */
export const INSTALLABLE_AGENTS = agentsWith('hooks', 'dialect').map(({ name }) => name);

/** Nothing for a name that Belay does not know, as the bridge may be given. */
export function findAgent(name: string): Agent | undefined {
  return AGENTS.find((agent) => agent.name === name);
}

export function agentsWith<Part extends keyof Agent>(...parts: Part[]): AgentWith<Part>[] {
  return AGENTS.filter((agent): agent is AgentWith<Part> => parts.every((part) => agent[part] !== undefined));
}

export function installableAgent(name: string): AgentWith<'hooks' | 'dialect'> {
  const agent = agentsWith('hooks', 'dialect').find((candidate) => candidate.name === name);
  if (!agent) throw new Error(`Belay cannot install a hook for "${name}". It knows ${INSTALLABLE_AGENTS.join(', ')}.`);
  return agent;
}

/** For an agent that takes its hooks as entries in JSON settings. */
export function entrySetupOf(name: string): EntrySetup {
  const { hooks, label } = installableAgent(name);
  if (hooks.shape === 'plugin') throw new Error(`${label} takes a plugin, and has no entries for hooks.`);
  return hooks;
}

export function labelOf(name: string): string {
  return findAgent(name)?.label ?? name;
}
