import * as fs from 'node:fs';
import { childOf } from '../../core/analysis/paths';
import type { EntryKind } from '../../core/places';
import { nameFromBytes, onDisk } from '../../storage/disk/byte-names';
import { entryKind } from '../../storage/disk/disk-view';

/** A file, or a folder with what it holds. */
export interface Region {
  path: string;
  /** Narrows the region to some of what it holds. */
  covers?: (path: string, kind: EntryKind) => boolean;
  /** Git is asked about it even if it is not on disk. */
  mayBeOnlyStaged?: boolean;
}

const isAscii = (name: string): boolean => !/[\x80-\xff]/.test(name);

/**
 * Visits what lies below a folder, shallowest first, and follows no link. `visit` says whether to enter a folder.
 * Returns false if it did not see everything: it was told to stop, passed `maxEntries`, or met an unreadable folder.
 */
export function walk(
  root: string,
  maxEntries: number,
  visit: (path: string, kind: EntryKind) => 'enter' | 'skip' | 'stop',
): boolean {
  const folders = [root];
  let seen = 0;
  let isComplete = true;
  for (const folder of folders) {
    let listing: fs.Dir | undefined;
    try {
      listing = fs.opendirSync(onDisk(folder), { bufferSize: 256, encoding: 'latin1' });
    } catch {
      isComplete = false;
      continue;
    }
    try {
      for (let entry = listing.readSync(); entry; entry = listing.readSync()) {
        const path = childOf(
          folder,
          isAscii(entry.name) ? entry.name : nameFromBytes(Buffer.from(entry.name, 'latin1')),
        );
        const next = ++seen > maxEntries ? 'stop' : visit(path, entryKind(entry));
        if (next === 'stop') return false;
        if (next === 'enter' && entry.isDirectory()) folders.push(path);
      }
    } finally {
      listing.closeSync();
    }
  }
  return isComplete;
}
