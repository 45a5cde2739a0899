import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { FreezeState } from '../core/arbiter/ceilings';
import { LEVELS, shortLevel, type Level } from '../core/arbiter/levels';
import { unlessMissing, writeAtomically } from '../storage/files';
import { digest } from '../storage/home';

const AGENT_NAME = /^[a-z][a-z0-9-]{0,39}$/;
const EVERY_AGENT = '_all';

export function checkAgentName(agent: string): string {
  if (AGENT_NAME.test(agent)) return agent;
  throw new Error(`"${agent}" is not an agent's name. Use lower-case letters, digits and hyphens, as in "claude".`);
}

/**
 * Freezes and caps, as empty marker files that outlive a damaged ledger. All is in the names, so that one listing
 * answers a call and no two processes rewrite the same file.
 */
export class FreezeStore {
  readonly folder: string;

  constructor(belayHome: string) {
    this.folder = join(belayHome, 'holds-v1');
  }

  on(agent: string, session?: string): FreezeState {
    const names = this.#names();
    if (names.length === 0) return {};
    const cap = LEVELS.find((level) => names.includes(`${agent}.cap-${shortLevel(level)}`));
    const isFrozenWithAll = names.includes(`${EVERY_AGENT}.frozen`) && !names.includes(`${agent}.restored`);
    if (isFrozenWithAll || names.includes(`${agent}.frozen`)) return { frozen: 'agent', cap };
    return session !== undefined && names.includes(sessionMarker(agent, session))
      ? { frozen: 'session', cap }
      : { cap };
  }

  /** Whether a freeze of every agent stands, which also holds for agents not seen yet. */
  get freezesAll(): boolean {
    return this.#names().includes(`${EVERY_AGENT}.frozen`);
  }

  /** The agents that some marker names. */
  agents(): string[] {
    return [...new Set(this.#names().map((name) => name.replace(/\..*/, '')))].filter((name) => AGENT_NAME.test(name));
  }

  frozenSessions(agent: string): number {
    return this.#names().filter((name) => name.startsWith(`${agent}.session-`)).length;
  }

  /** With no agent, freezes every agent. */
  freeze(agent?: string): void {
    this.#mark(`${agent === undefined ? EVERY_AGENT : checkAgentName(agent)}.frozen`);
    if (agent === undefined) this.#remove((name) => name.endsWith('.restored'));
  }

  freezeSession(agent: string, session: string): void {
    this.#mark(sessionMarker(checkAgentName(agent), session));
  }

  unfreeze(agent: string, level: Level): void {
    checkAgentName(agent);
    const kept = [
      ...(level === 'L4-FullAutonomy' ? [] : [`${agent}.cap-${shortLevel(level)}`]),
      ...(this.freezesAll ? [`${agent}.restored`] : []),
    ];
    for (const name of kept) this.#mark(name);
    this.#remove((name) => name.startsWith(`${agent}.`) && !kept.includes(name));
  }

  liftFreezeOfAll(): void {
    this.#remove((name) => name === `${EVERY_AGENT}.frozen` || name.endsWith('.restored'));
  }

  #names(): string[] {
    return unlessMissing(() => readdirSync(this.folder)) ?? [];
  }

  #mark(name: string): void {
    writeAtomically(join(this.folder, name), '');
  }

  #remove(matches: (name: string) => boolean): void {
    for (const name of this.#names().filter(matches)) rmSync(join(this.folder, name), { force: true });
  }
}

function sessionMarker(agent: string, session: string): string {
  return `${agent}.session-${digest(session)}`;
}
