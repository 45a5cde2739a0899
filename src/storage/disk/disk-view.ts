import * as fs from 'node:fs';
import { sep } from 'node:path';
import { ancestry, childOf, parentOf, resolvePath, windowsSpelling } from '../../core/analysis/paths';
import type { DiskView, EntryKind } from '../../core/places';
import { composed, nameFromBytes, onDisk } from './byte-names';

/** A path as core writes it: with `/`, and in one spelling where the system allows several. */
export function toPortablePath(nativePath: string, separator: string = sep): string {
  return separator === '/' ? composed(nativePath) : windowsSpelling(nativePath);
}

export function entryKind(entry: fs.Stats | fs.Dirent<string | Buffer>): EntryKind {
  if (entry.isSymbolicLink()) return 'link';
  if (entry.isDirectory()) return 'folder';
  return entry.isFile() ? 'file' : 'other';
}

export function attempt<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Does not follow a final link. Nothing if the path cannot be reached. */
export function statOf(path: string): fs.Stats | undefined {
  return attempt(() => fs.lstatSync(onDisk(path), { throwIfNoEntry: false }));
}

/** The path itself if it is there, or else the closest of its ancestors that is. */
export function nearestExisting(path: string): string | undefined {
  return [...ancestry(path)].find(statOf);
}

export function isReadable(path: string): boolean {
  try {
    fs.accessSync(onDisk(path), fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

const MAX_LINK_HOPS = 40;

function realPath(path: string, hopsLeft = MAX_LINK_HOPS): string {
  for (const existing of ancestry(path)) {
    const stats = statOf(existing);
    if (!stats) continue;
    const rest = path.slice(existing.length);
    const real = attempt(() => toPortablePath(nameFromBytes(fs.realpathSync.native(onDisk(existing), 'buffer'))));
    if (real !== undefined) return rest ? childOf(real, rest.replace(/^\//, '')) : real;
    // A write through a dangling link creates its target.
    const target =
      hopsLeft > 0
        ? attempt(() => toPortablePath(nameFromBytes(fs.readlinkSync(onDisk(existing), 'buffer'))))
        : undefined;
    if (target === undefined) return path;
    return realPath(resolvePath(realPath(parentOf(existing), 0), target + rest), hopsLeft - 1);
  }
  return path;
}

/** Listing as text is faster, and shows whether any name needs its bytes. */
function namesIn(folder: string | Buffer): string[] {
  const names = fs.readdirSync(folder);
  return names.some((name) => name.includes('\uFFFD')) ? fs.readdirSync(folder, 'buffer').map(nameFromBytes) : names;
}

export const diskView: DiskView = {
  kindOf(path) {
    const stats = statOf(path);
    return stats && entryKind(stats);
  },
  list: (folder) => attempt(() => namesIn(onDisk(folder)).map(composed)) ?? [],
  realPath: (path) => realPath(path),
  readText: (path, maxBytes) =>
    attempt(() => {
      const stats = fs.statSync(onDisk(path));
      if (!stats.isFile() || stats.size > maxBytes) return undefined;
      // The kernel's files claim to be empty, and reading one such as /proc/kmsg waits for ever.
      return stats.size === 0 ? '' : fs.readFileSync(onDisk(path), 'utf8');
    }),
};
