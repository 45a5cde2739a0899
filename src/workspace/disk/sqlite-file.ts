import * as fs from 'node:fs';
import { onDisk } from '../../storage/disk/byte-names';
import { attempt, statOf } from '../../storage/disk/disk-view';

const MAGIC = 'SQLite format 3\0';
const HEADER_BYTES = 100;
const SMALLEST_PAGE = 512;

export const WAL = '-wal';

/** Past its end, `read` gives zeros. */
export interface ByteSource {
  size: number;
  read: (at: number, length: number) => Buffer;
}

/** The other half of a database and its write-ahead log, which mean nothing apart. */
export function companionOf(path: string): string {
  return path.endsWith(WAL) ? path.slice(0, -WAL.length) : path + WAL;
}

/** The database that a log or a journal of SQLite's is beside. Any other path stays as it is. */
export function mainFileOf(path: string): string {
  return path.replace(/-(?:wal|shm|journal)$/, '');
}

export function hasWholePages(bytes = 0): boolean {
  return bytes > 0 && bytes % SMALLEST_PAGE === 0;
}

export function isSqlite(file: ByteSource | undefined): boolean {
  return attempt(() => file?.read(0, MAGIC.length).toString('latin1')) === MAGIC;
}

export function isSqliteFile(path: string): boolean {
  return headerOf(path)?.toString('latin1', 0, MAGIC.length) === MAGIC;
}

export function headerOf(path: string): Buffer | undefined {
  if (!statOf(path)?.isFile()) return undefined;
  return attempt(() => {
    const [descriptor, header] = [fs.openSync(onDisk(path), 'r'), Buffer.alloc(HEADER_BYTES)];
    try {
      fs.readSync(descriptor, header);
      return header;
    } finally {
      fs.closeSync(descriptor);
    }
  });
}

/** A program that shares the database's log would go on with the old one if the file were replaced. */
export function isHeldOpen(path: string): boolean {
  const inode = statOf(`${path}-shm`)?.ino;
  if (inode === undefined) return false;
  // Elsewhere, a program that crashed cannot be told from one that runs.
  return attempt(() => fs.readFileSync('/proc/locks', 'latin1').includes(`:${inode} `)) ?? true;
}
