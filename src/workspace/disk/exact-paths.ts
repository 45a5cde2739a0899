import { lstatSync, type Stats } from 'node:fs';
import { childOf, nameOf, parentOf } from '../../core/analysis/paths';
import { isWithin } from '../../core/places';
import { onDisk } from '../../storage/disk/byte-names';
import { diskView, statOf } from '../../storage/disk/disk-view';
import { errorCode } from '../../storage/files';

/** A path that cannot be looked at must not pass for one that was deleted. */
export function entryAt(path: string): Stats | 'unreachable' | undefined {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch (error) {
    return errorCode(error) === 'ENOTDIR' || errorCode(error) === 'ELOOP' ? undefined : 'unreachable';
  }
}

/**
 * Tells whether a path that the disk answers to is really there. The disk also answers through a link that has taken a
 * folder's place, and may answer to a name in another case. Holds what it has read, so make one for each use.
 */
export class ExactPaths {
  readonly #isReal = new Map<string, boolean>();
  readonly #names = new Map<string, Set<string>>();

  /** Nothing is checked at or above `tops`, nor outside them. */
  constructor(private readonly tops: readonly string[]) {}

  has(path: string): boolean {
    if (!this.tops.some((top) => top !== path && isWithin(path, top))) return true;
    const [folder, name] = [parentOf(path), nameOf(path)];
    if (!this.#isRealFolder(folder)) return false;
    const other = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
    if (other === name || !statOf(childOf(folder, other))) return statOf(path) !== undefined;
    const names = this.#namesIn(folder);
    // A folder that cannot be listed shows nothing either way.
    return names.size === 0 || names.has(name.normalize());
  }

  /** The file that is there in another case, if one is. */
  otherSpellingOf(path: string): string | undefined {
    const [folder, name] = [parentOf(path), nameOf(path).normalize().toLowerCase()];
    const names = this.#isRealFolder(folder) ? [...this.#namesIn(folder)] : [];
    const found = names.find((other) => other.toLowerCase() === name);
    return found === undefined ? undefined : childOf(folder, found);
  }

  #isRealFolder(folder: string): boolean {
    const isReal =
      this.#isReal.get(folder) ??
      (this.tops.includes(folder) || (statOf(folder)?.isDirectory() === true && this.has(folder)));
    this.#isReal.set(folder, isReal);
    return isReal;
  }

  #namesIn(folder: string): Set<string> {
    const names = this.#names.get(folder) ?? new Set(diskView.list(folder).map((name) => name.normalize()));
    this.#names.set(folder, names);
    return names;
  }
}
