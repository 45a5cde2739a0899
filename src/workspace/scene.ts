import picomatch from 'picomatch';
import { posix } from 'node:path';
import type { AgentSession } from '../core/action';
import { isWithin, type Places } from '../core/places';
import { ancestry } from './disk-view';

export interface StoreLimits {
  maxBytes: number;
  maxDays: number;
}

/** Where an action happens, who does it, and what the policy says of that place. */
export interface Scene {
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

export interface Zone {
  kind: 'workspace' | 'temp' | 'outside';
  /** The path below the workspace folder, home or temp folder that holds it. Absolute if none does. */
  name: string;
}

/** The innermost place wins, so a home under temp is not temp, and a temp folder under a home is. */
export function zoneOf(path: string, { workspace, home, temp }: Places): Zone {
  let zone: Zone = { kind: 'outside', name: path };
  let depth = -1;
  const consider = (kind: Zone['kind'], folder: string): void => {
    if (folder.length <= depth || !isWithin(path, folder)) return;
    depth = folder.length;
    zone = { kind, name: below(folder, path) };
  };
  for (const folder of workspace.folders) consider('workspace', folder);
  consider('outside', home);
  for (const folder of temp) consider('temp', folder);
  return zone;
}

/** `path` relative to a folder that holds it. */
export function below(folder: string, path: string): string {
  return path.slice(folder.endsWith('/') ? folder.length : folder.length + 1);
}

/** Where `path` ends up when `from`, which is or holds it, becomes `to`. */
export function relocated(path: string, from: string, to: string): string {
  return to + path.slice(from.length);
}

/** The workspace and the home can never be named as disposable, nor can what holds them. */
export function mayBeDisposable(path: string, { workspace, home }: Places): boolean {
  return !isWithin(workspace.root, path) && !isWithin(home, path);
}

/** Tells whether the person named a path, or a folder above it, as disposable. */
export function namedDisposable({ disposablePaths, places }: Scene): (path: string) => boolean {
  if (disposablePaths.length === 0) return () => false;
  const tests = disposablePaths.flatMap((typed) => {
    const pattern = posix.normalize(typed).replace(/(.)\/$/, '$1');
    if (/^([A-Za-z]:)?\//.test(pattern)) return [matcher('', pattern)];
    if (pattern.startsWith('~/')) return [matcher(places.home, pattern.slice(2))];
    return places.workspace.folders.map((folder) => matcher(folder, pattern));
  });
  return (path) => [...ancestry(path)].some((at) => mayBeDisposable(at, places) && tests.some((test) => test(at)));
}

/** The base stays out of the glob, since a folder's name may hold `[` or `*`. */
function matcher(base: string, pattern: string): (path: string) => boolean {
  const exact = posix.join(base, pattern);
  const glob = picomatch(pattern, { dot: true });
  return (path) => path === exact || (base === '' ? glob(path) : isWithin(path, base) && glob(below(base, path)));
}
