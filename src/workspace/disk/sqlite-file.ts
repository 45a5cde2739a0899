import * as fs from 'node:fs';
import { onDisk } from './byte-names';
import { attempt } from './disk-view';

const MAGIC = 'SQLite format 3\0';
const FREE_PAGES_AT = 36;
const LOG_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;

export const WAL = '-wal';

/** The other half of a database and its write-ahead log, which mean nothing apart. */
export function companionOf(path: string): string {
  return path.endsWith(WAL) ? path.slice(0, -WAL.length) : path + WAL;
}

export function isSqlite(file: string): boolean {
  return reading(file, (read) => read(0, MAGIC.length).toString('latin1') === MAGIC) ?? false;
}

/** The bytes in pages that hold data, since deleting rows leaves the file as large as it was. */
export function usedBytesOf(database: string, log: string | undefined): number | undefined {
  return reading(database, (read, size) => {
    const header = read(0, 100);
    if (header.toString('latin1', 0, MAGIC.length) !== MAGIC) return undefined;
    const pageSize = header.readUInt16BE(16) === 1 ? 65_536 : header.readUInt16BE(16);
    const onFile = { pages: size / pageSize, free: header.readUInt32BE(FREE_PAGES_AT) };
    const { pages, free } = (log !== undefined && lastCommitIn(log, pageSize, onFile.free)) || onFile;
    return (pages - free) * pageSize;
  });
}

function lastCommitIn(log: string, pageSize: number, free: number): { pages: number; free: number } | undefined {
  return reading(log, (read, size) => {
    const salt = read(16, 8);
    const frameBytes = FRAME_HEADER_BYTES + pageSize;
    let committed: { pages: number; free: number } | undefined;
    for (let at = LOG_HEADER_BYTES; at + frameBytes <= size; at += frameBytes) {
      const frame = read(at, FRAME_HEADER_BYTES + FREE_PAGES_AT + 4);
      // Frames with another salt are left over from before the log was restarted.
      if (!frame.subarray(8, 16).equals(salt)) break;
      if (frame.readUInt32BE(0) === 1) free = frame.readUInt32BE(FRAME_HEADER_BYTES + FREE_PAGES_AT);
      if (frame.readUInt32BE(4) > 0) committed = { pages: frame.readUInt32BE(4), free };
    }
    return committed;
  });
}

function reading<Result>(
  file: string,
  work: (read: (at: number, length: number) => Buffer, size: number) => Result,
): Result | undefined {
  return attempt(() => {
    const descriptor = fs.openSync(onDisk(file), fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const read = (at: number, length: number): Buffer => {
      const bytes = Buffer.alloc(length);
      fs.readSync(descriptor, bytes, 0, length, at);
      return bytes;
    };
    try {
      return work(read, fs.fstatSync(descriptor).size);
    } finally {
      fs.closeSync(descriptor);
    }
  });
}
