import type { AgentSession } from '../core/action';
import { below, isWithin, type Places } from '../core/places';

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

export interface Place {
  kind: 'workspace' | 'temp' | 'outside';
  /** The path below the workspace folder, home or temp folder that holds it. Absolute if none does. */
  name: string;
}

/** The innermost place wins, so a home under temp is not temp, and a temp folder under a home is. */
export function placeOf(path: string, { workspace, home, temp }: Places): Place {
  let place: Place = { kind: 'outside', name: path };
  let depth = -1;
  const consider = (kind: Place['kind'], folder: string): void => {
    if (folder.length <= depth || !isWithin(path, folder)) return;
    depth = folder.length;
    place = { kind, name: below(folder, path) };
  };
  for (const folder of workspace.folders) consider('workspace', folder);
  consider('outside', home);
  for (const folder of temp) consider('temp', folder);
  return place;
}

/** Where `path` ends up when `from`, which is or holds it, becomes `to`. */
export function relocated(path: string, from: string, to: string): string {
  return to + path.slice(from.length);
}
