import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { onDisk } from '../disk/byte-names';

const MAX_HASHED_BYTES = 4 * 2 ** 20;

/** The SHA-1 id that git would give this file or link, before any filter. Nothing if it is large or unreadable. */
export function blobIdOf(path: string, stats: fs.Stats): string | undefined {
  if (stats.size > MAX_HASHED_BYTES || !(stats.isFile() || stats.isSymbolicLink())) return undefined;
  try {
    const content = stats.isFile() ? fs.readFileSync(onDisk(path)) : fs.readlinkSync(onDisk(path), 'buffer');
    return createHash('sha1').update(`blob ${content.length}\0`).update(content).digest('hex');
  } catch {
    return undefined;
  }
}
