import type { AgentSession } from '../core/action';
import type { Places } from '../core/places';

export interface StoreLimits {
  maxBytes: number;
  maxDays: number;
}

/** Where an action happens, who does it, and what the policy says of that place. */
export interface WorkspaceContext {
  places: Places;
  /** Without a session, everything is the person's. */
  who?: AgentSession;
  /** Names or globs. */
  protectedBranches: readonly string[];
  /** Paths or globs: relative to the workspace, absolute, or under `~`. */
  disposablePaths: readonly string[];
  /** The editor's dirty buffers. */
  unsaved: readonly { path: string; text: string }[];
  limits: StoreLimits;
}

/** Where `path` ends up when `from`, which is or holds it, becomes `to`. */
export function relocated(path: string, from: string, to: string): string {
  return to + path.slice(from.length);
}
