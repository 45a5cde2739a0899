import { placeOf } from '../../core/analysis/files/zones';
import { childOf, nameOf } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import {
  isBuildOutput,
  isIgnoredOutput,
  isToolOutput,
  isTransient,
  looksIrreplaceable,
  looksLikeSource,
} from '../../core/disposable';
import { below, isWithin, type Places } from '../../core/places';
import { statOf } from '../../storage/disk/disk-view';
import { WAL } from '../disk/sqlite-file';
import { ProtectedPaths } from './protected-paths';

/** A folder with one of these is a cache or a virtual environment. */
export const SKIP_MARKERS = ['CACHEDIR.TAG', 'pyvenv.cfg'];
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
    const isMarked = nameOf(folder) === 'node_modules' || SKIP_MARKERS.some((name) => statOf(childOf(folder, name)));
    return isMarked && !this.#protected.reaches(folder);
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

function withoutLogEnding(path: string): string {
  return path.endsWith(WAL) ? path.slice(0, -WAL.length) : path;
}
