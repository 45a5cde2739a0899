import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { onDisk } from '../../storage/disk/byte-names';
import { attempt } from '../../storage/disk/disk-view';

const MAX_HASHED_BYTES = 4 * 2 ** 20;

function contentOf(path: string, stats: fs.Stats): Buffer | undefined {
  if (stats.size > MAX_HASHED_BYTES || !(stats.isFile() || stats.isSymbolicLink())) return undefined;
  // The kernel's files claim to be empty, and some never end.
  if (stats.isFile() && stats.size === 0) return Buffer.alloc(0);
  return attempt(() => (stats.isFile() ? fs.readFileSync(onDisk(path)) : fs.readlinkSync(onDisk(path), 'buffer')));
}

function idOf(content: Buffer, algorithm: string): string {
  return createHash(algorithm).update(`blob ${content.length}\0`).update(content).digest('hex');
}

/** The SHA-1 id that git would give this file or link, before any filter. Nothing if it is large or unreadable. */
export function blobIdOf(path: string, stats: fs.Stats): string | undefined {
  const content = contentOf(path, stats);
  return content && idOf(content, 'sha1');
}

/** Whether git's object holds what the file does. With `lineEnds: 'any'`, as `core.autocrlf` would have stored it. */
export function isBlob(
  path: string,
  stats: fs.Stats,
  id: string | undefined,
  lineEnds: 'exact' | 'any' = 'exact',
): boolean {
  if (id === undefined) return false;
  const content = contentOf(path, stats);
  if (!content) return false;
  const algorithm = id.length === 64 ? 'sha256' : 'sha1';
  if (idOf(content, algorithm) === id) return true;
  return (
    lineEnds === 'any' &&
    idOf(Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1'), algorithm) === id
  );
}
