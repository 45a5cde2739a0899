import * as fs from 'node:fs';
import { childOf } from '../../core/analysis/paths';
import type { EntryKind } from '../../core/places';
import { entryKind } from './disk-view';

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
      listing = fs.opendirSync(folder, { bufferSize: 256 });
    } catch {
      isComplete = false;
      continue;
    }
    try {
      for (let entry = listing.readSync(); entry; entry = listing.readSync()) {
        const path = childOf(folder, entry.name);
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
