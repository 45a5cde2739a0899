import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { onDisk } from '../../storage/disk/byte-names';

/** Smaller files are read in one go. */
const BLOCK_BYTES = 4 * 2 ** 20;

export interface Digests {
  /** The SHA-256 of the content, which names its saved copy. */
  object: string;
  bytes: number;
  /** The id that git would give it. */
  blob: string;
  /** The id that git would give it after turning CRLF into LF, if that differs. */
  lfBlob?: string;
}

/** A repository's `extensions.objectFormat`. */
export type ObjectFormat = 'sha1' | 'sha256';

/** Is given the content in order. A block may be overwritten once this has returned. */
type Consumer = (block: Buffer) => void;

export function sha256(content: Buffer | string): string {
  return createHash('sha256').update(content).digest('hex');
}

export function formatOf(id: string | undefined): ObjectFormat {
  return id?.length === 64 ? 'sha256' : 'sha1';
}

export function digestsOf(content: Buffer, format: ObjectFormat = 'sha1', consume?: Consumer): Digests {
  const blobOf = (bytes: Buffer): string =>
    createHash(format).update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
  const hasCrlf = content.includes('\r\n') && !content.includes(0);
  consume?.(content);
  return {
    object: sha256(content),
    bytes: content.length,
    blob: blobOf(content),
    ...(hasCrlf && { lfBlob: blobOf(Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1')) }),
  };
}

/** Of a file's content, or of a link's target. */
export function digestsOfEntry(path: string, stats: fs.Stats, format?: ObjectFormat, consume?: Consumer): Digests {
  if (stats.isSymbolicLink()) return digestsOf(fs.readlinkSync(onDisk(path), 'buffer'), format, consume);
  // A file of /proc says that it is empty, and reading it may never end.
  if (stats.size === 0) return digestsOf(Buffer.alloc(0), format, consume);
  // A pipe may have taken the file's place since it was looked at.
  const descriptor = fs.openSync(onDisk(path), fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    const { size } = fs.fstatSync(descriptor);
    if (size < BLOCK_BYTES) return digestsOf(fs.readFileSync(descriptor), format, consume);
    const [object, blob] = [createHash('sha256'), createHash(format ?? 'sha1').update(`blob ${size}\0`)];
    const buffer = Buffer.allocUnsafe(BLOCK_BYTES);
    let bytes = 0;
    // It stops at the size that it began with, since a log may grow faster than it is read.
    for (let read; (read = fs.readSync(descriptor, buffer, 0, Math.min(BLOCK_BYTES, size - bytes), null)) > 0;) {
      const block = buffer.subarray(0, read);
      for (const hash of [object, blob]) hash.update(block);
      consume?.(block);
      bytes += read;
    }
    return { object: object.digest('hex'), bytes, blob: blob.digest('hex') };
  } finally {
    fs.closeSync(descriptor);
  }
}
