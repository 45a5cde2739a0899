import type { Stats } from 'node:fs';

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

/** A file system that keeps no birth time reports zero. */
export function birthOf({ birthtimeMs, mtimeMs }: Stats): number {
  return birthtimeMs || mtimeMs;
}
