import { Stats } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { statOf } from '../../storage/disk/disk-view';
import { digest } from '../../storage/home';

/** The kernel stamps files from a clock that can lag by one tick, and `Date.now` rounds down. */
export const STAMP_LAG_MS = 10;
export const ROUNDING_MS = 1;

/** Equal as long as the content is untouched, also across a rename. */
export function stampOf({ ino, size, mtimeMs }: Stats): string {
  return `${ino}:${size}:${mtimeMs}`;
}

/** Equal as long as nothing at all is done to the file. */
export function signatureOf(stats: Stats): string {
  return `${stampOf(stats)}:${stats.ctimeMs}`;
}

/** Whether a second write could still leave the signature as it is, as on a disk that keeps whole seconds. */
export function isRacy({ ctimeMs }: Stats, now: number): boolean {
  return Math.abs(now - ctimeMs) < (ctimeMs % 1000 === 0 ? 2000 : 2 * STAMP_LAG_MS);
}

/** A large file that is read too soon after a write has to be read again, which costs more than this wait. */
export function outwaitRace(): Promise<void> {
  return delay(2 * STAMP_LAG_MS + ROUNDING_MS);
}

/** A file system that keeps no birth time reports zero. */
export function birthOf({ birthtimeMs, mtimeMs }: Stats): number {
  return birthtimeMs || mtimeMs;
}

/** Equal as long as nothing is done to any of these, and none comes or goes. */
export function signatureOfAll(paths: readonly string[]): string {
  const signatures = paths.map((path) => statOf(path)).map((stats) => stats && signatureOf(stats));
  return digest(signatures.join());
}

/** Stays the same when a folder is renamed, and differs for one that is made in its place. */
export function identityOf(folder: string): string | undefined {
  const stats = statOf(folder);
  return stats && `${stats.ino}:${stats.birthtimeMs}`;
}

/** Without the four dates that Node 20 makes for each, which are most of its size. */
export function slimStats({ mode, ino, size, blocks, mtimeMs, ctimeMs, birthtimeMs }: Stats): Stats {
  return Object.assign(Object.create(Stats.prototype) as Stats, {
    mode,
    ino,
    size,
    blocks,
    mtimeMs,
    ctimeMs,
    birthtimeMs,
  });
}
