import { placeOf } from '../../core/analysis/files/zones';
import { ancestry, childOf, nameOf, parentOf } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import {
  isBuildOutput,
  isIgnoredOutput,
  isToolOutput,
  isTransient,
  looksIrreplaceable,
  looksLikeSource,
  VENV_ENTRY,
} from '../../core/disposable';
import { below, isWithin, type Places } from '../../core/places';
import { diskView, statOf } from '../../storage/disk/disk-view';
import { WAL } from '../disk/sqlite-file';
import { ProtectedPaths } from './protected-paths';

const CACHE_MARKER = 'CACHEDIR.TAG';
const VENV_MARKER = 'pyvenv.cfg';
export const HISTORY_FOLDERS = ['.git', '.jj'];

/** `unversioned` is outside any repository that git can read. */
export type Tracking = 'untracked' | 'ignored' | 'unversioned';

/** Says what a path that git does not track is, by its name and its place. */
export class PathKinds {
  readonly #places: Places;
  readonly #protected: ProtectedPaths;

  constructor(context: Pick<CallContext, 'policy' | 'places'>) {
    this.#places = context.places;
    this.#protected = new ProtectedPaths(context);
  }

  /** No part of the workspace, though it lies in it. */
  isForeign(path: string): boolean {
    const { kind, name } = placeOf(path, this.#places);
    return kind !== 'workspace' || isWithin(path, this.#places.belayHome) || /(?:^|\/)\.(?:git|jj)(?:\/|$)/.test(name);
  }

  /** Installed packages and caches, which are all that is never saved. */
  isSkipped(folder: string): boolean {
    return (holdsPackages(folder) || isCache(folder)) && !this.#protected.reaches(folder);
  }

  /** `root` is the path's checkout, or else its workspace folder. */
  isOutput(path: string, root: string, tracking: Tracking): boolean {
    const name = below(root, withoutLogEnding(path));
    if (isTransient(name)) return true;
    const byName = { untracked: isToolOutput, ignored: isIgnoredOutput, unversioned: isBuildOutput }[tracking];
    return byName(name) && !this.#protected.keepsAsWork(path);
  }

  /** What is saved first, and also in a folder that is too large to save. */
  isEssential(path: string): boolean {
    return looksLikeSource(path) || looksIrreplaceable(withoutLogEnding(path)) || this.#protected.has(path);
  }
}

/** Whether this file's coming or going can change if its folder is skipped. */
export function decidesSkipping(path: string): boolean {
  return [CACHE_MARKER, VENV_MARKER].includes(nameOf(path)) || isVenv(parentOf(path));
}

export function holdsPackages(folder: string): boolean {
  const name = nameOf(folder);
  return name === 'node_modules' || (name === 'site-packages' && [...ancestry(folder)].some(isVenv));
}

function isCache(folder: string): boolean {
  if (!isVenv(folder)) return statOf(childOf(folder, CACHE_MARKER)) !== undefined;
  return diskView.list(folder).every((name) => VENV_ENTRY.test(name));
}

export function isVenv(folder: string): boolean {
  return statOf(childOf(folder, VENV_MARKER)) !== undefined;
}

function withoutLogEnding(path: string): string {
  return path.endsWith(WAL) ? path.slice(0, -WAL.length) : path;
}
