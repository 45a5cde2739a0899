import { attempt } from '../../storage/disk/disk-view';

const MAGIC = 'SQLite format 3\0';
const FREE_PAGES_AT = 36;
const FIRST_TRUNK_AT = 32;
/** The first byte of a leaf page of an index, and of a table. */
const LEAF_TYPES = [0x0a, 0x0d];
const LOG_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;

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

export function isSqlite(file: ByteSource | undefined): boolean {
  return reading(file, (read) => read(0, MAGIC.length).toString('latin1') === MAGIC) ?? false;
}

/** The bytes in pages that hold data, since deleting rows leaves the file as large as it was. */
export function usedBytesOf(database: ByteSource | undefined, log: ByteSource | undefined): number | undefined {
  return reading(database, (read, size) => {
    const header = read(0, 100);
    if (header.toString('latin1', 0, MAGIC.length) !== MAGIC) return undefined;
    const pageSize = pageSizeIn(header);
    const onFile = { pages: size / pageSize, free: header.readUInt32BE(FREE_PAGES_AT) };
    const { pages, free } = (log !== undefined && lastCommitIn(log, pageSize, onFile.free)) || onFile;
    return (pages - free) * pageSize;
  });
}

/** As `usedBytesOf`, less the room that deleted rows left inside pages. It visits every page, and reads no log. */
export function filledBytesOf(database: ByteSource | undefined): number | undefined {
  return reading(database, (read, size) => {
    const header = read(0, 100);
    const pageSize = pageSizeIn(header);
    const pageAt = (number: number): Buffer => read((number - 1) * pageSize, pageSize);
    const free = new Set<number>();
    for (let trunk = header.readUInt32BE(FIRST_TRUNK_AT); trunk !== 0 && !free.has(trunk);) {
      const page = pageAt(trunk);
      free.add(trunk);
      for (let at = 0; at < page.readUInt32BE(4); at++) free.add(page.readUInt32BE(8 + 4 * at));
      trunk = page.readUInt32BE(0);
    }
    let filled = 0;
    for (let number = 2; number <= size / pageSize; number++) if (!free.has(number)) filled += filledIn(pageAt(number));
    return filled;
  });
}

/** A leaf's cells fill it from the end, and the gaps among them are chained in rising order. */
function filledIn(page: Buffer): number {
  if (!LEAF_TYPES.includes(page.readUInt8(0))) return page.length;
  let filled = page.length - (page.readUInt16BE(5) || page.length);
  for (let last = 0, gap = page.readUInt16BE(1); gap > last; last = gap, gap = page.readUInt16BE(gap))
    filled -= page.readUInt16BE(gap + 2);
  return filled;
}

function pageSizeIn(header: Buffer): number {
  return header.readUInt16BE(16) === 1 ? 65_536 : header.readUInt16BE(16);
}

function lastCommitIn(log: ByteSource, pageSize: number, free: number): { pages: number; free: number } | undefined {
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

/** Gives nothing for a file that is missing or damaged. */
function reading<Result>(
  file: ByteSource | undefined,
  work: (read: ByteSource['read'], size: number) => Result,
): Result | undefined {
  return file && attempt(() => work(file.read, file.size));
}
