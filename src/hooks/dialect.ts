import type { AgentSession, Call } from '../core/action';
import type { Outcome } from '../core/arbiter/session';

/** A hook call, in no agent's dialect. */
export type HookEvent =
  | { kind: 'session-start' | 'prompt'; who: AgentSession }
  | { kind: 'before-tool'; call: Call }
  | { kind: 'after-tool'; call: Call; outcome: Outcome; failure?: string }
  | { kind: 'other' };

/** What Belay has to say. There is no "allow": that would switch off the agent's own prompts. */
export type Reply =
  | { kind: 'deny' | 'advice'; text: string }
  /** `warning` is for the person, where the agent can show one. */
  | { kind: 'opening'; text: string; warning?: string };

/** How one agent talks to its hooks. */
export interface Dialect {
  /** Never throws on an unknown event, tool or field. */
  read(agent: string, payload: Record<string, unknown>): HookEvent;
  write(reply: Reply): object;
}
