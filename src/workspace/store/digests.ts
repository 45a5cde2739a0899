import { createHash } from 'node:crypto';
import { onDisk } from '../../storage/disk/byte-names';
import * as fs from 'node:fs';

/** Smaller files are read in one go. */
export const CHUNK_BYTES = 4 * 2 ** 20;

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

export function digestsOf(content: Buffer, format: ObjectFormat = 'sha1'): Digests {
  const blobOf = (bytes: Buffer): string =>
    createHash(format).update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
  const hasCrlf = content.includes('\r\n') && !content.includes(0);
  return {
    object: createHash('sha256').update(content).digest('hex'),
    bytes: content.length,
    blob: blobOf(content),
    ...(hasCrlf && { lfBlob: blobOf(Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1')) }),
  };
}

export function digestsOfFile(path: string, format: ObjectFormat = 'sha1'): Digests {
  const descriptor = fs.openSync(onDisk(path), 'r');
  try {
    const { size } = fs.fstatSync(descriptor);
    // A file of /proc says that it is empty, and reading it may never end.
    if (size === 0) return digestsOf(Buffer.alloc(0), format);
    if (size < CHUNK_BYTES) return digestsOf(fs.readFileSync(descriptor), format);
    const [object, blob] = [createHash('sha256'), createHash(format).update(`blob ${size}\0`)];
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let read; (read = fs.readSync(descriptor, chunk)) > 0;) {
      for (const hash of [object, blob]) hash.update(chunk.subarray(0, read));
    }
    return { object: object.digest('hex'), bytes: size, blob: blob.digest('hex') };
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Of a file's content, or of a link's target. */
export function digestsOfEntry(path: string, stats: fs.Stats, format?: ObjectFormat): Digests {
  return stats.isSymbolicLink()
    ? digestsOf(fs.readlinkSync(onDisk(path), 'buffer'), format)
    : digestsOfFile(path, format);
}
