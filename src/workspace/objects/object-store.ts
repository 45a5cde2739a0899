import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, diskView, statOf } from '../../storage/disk/disk-view';
import { errorCode, renameWhenFree, unlessMissing } from '../../storage/files';
import type { ByteSource } from '../disk/sqlite-file';
import type { ObjectIndex, Piece } from '../log/object-index';
import { Chunker, MAX_CHUNK_BYTES } from './chunker';
import { digestsOf, digestsOfEntry, sha256, type Digests, type ObjectFormat } from './digests';

const READ_BYTES = 2 ** 20;
const SYNCS_AT_ONCE = 32;
/** A chunk whose name begins so ends a group, which makes groups of about 32. */
const ENDS_GROUP = /^0[0-7]/;
const MAX_IN_GROUP = 256;

/** Content that has been written to the store. It is kept only once `keep` has been called for it. */
export interface Copy extends Digests {
  /** The whole comes last, and each piece after its parts. Absent for content in one piece. */
  pieces?: Piece[];
}

/**
 * Saved content, named by its SHA-256. Up to 64 KiB it is one plain file. Larger content is a list of groups of chunks,
 * each chunk a plain file, so that a new version costs only the chunks and groups that differ.
 */
export class ObjectStore {
  constructor(
    readonly folder: string,
    private readonly index: ObjectIndex,
  ) {}

  put(content: Buffer, format?: ObjectFormat): Copy {
    return this.#put((consume) => digestsOf(content, format, consume));
  }

  /** Saves a file's content or a link's target. */
  putEntry(path: string, stats: fs.Stats, format?: ObjectFormat): Copy {
    return this.#put((consume) => digestsOfEntry(path, stats, format, consume));
  }

  /** Saves content that comes a block at a time. */
  openStream(): { write: (block: Buffer) => void; end: () => Pick<Copy, 'object' | 'bytes' | 'pieces'> } {
    const [chunks, hash] = [[] as Piece[], createHash('sha256')];
    const chunker = new Chunker((chunk) => chunks.push(this.#write(chunk)));
    let bytes = 0;
    return {
      write(block) {
        bytes += block.length;
        hash.update(block);
        chunker.write(block);
      },
      end() {
        chunker.end({ isWhole: bytes <= MAX_CHUNK_BYTES });
        const object = hash.digest('hex');
        return { object, bytes, pieces: piecesOf(object, chunks) };
      },
    };
  }

  /** Call in the transaction that starts to refer to the copy. False if eviction, which takes that lock too, came first. */
  keep({
    object,
    bytes = 0,
    pieces = [{ object, bytes }],
  }: {
    object: string;
    bytes?: number;
    pieces?: Piece[];
  }): boolean {
    if (!this.index.get(object)) {
      const byName = new Map(pieces.map((piece) => [piece.object, piece]));
      const fresh = new Map<string, Piece>();
      const isThere = (name: string): boolean => {
        const piece = byName.get(name);
        if (fresh.has(name) || this.index.get(name)) return true;
        if (!piece || !(piece.parts?.every(isThere) ?? this.#hasFile(piece))) return false;
        fresh.set(name, piece);
        return true;
      };
      if (!isThere(object)) return false;
      for (const piece of fresh.values()) this.index.add(piece);
    }
    this.index.hold(object);
    return true;
  }

  /** Whether every file of the copy is there, with the right size. */
  has(object: string | undefined): boolean {
    return object !== undefined && (this.#filesOf(object)?.every((piece) => this.#hasFile(piece)) ?? false);
  }

  /** Whether it was kept and has not been evicted. It does not look at the disk. */
  isListed(object: string | undefined): boolean {
    return object !== undefined && this.index.get(object) !== undefined;
  }

  /** The content, a block at a time. It throws at the end if that is not what was saved. */
  *blocks(object: string): Generator<Buffer> {
    const pieces = this.#filesOf(object);
    if (!pieces) throw new Error('its saved copy was removed to make room');
    const hash = createHash('sha256');
    for (const piece of pieces) {
      for (const block of blocksOfFile(this.#pathOf(piece.object), piece.bytes)) {
        hash.update(block);
        yield block;
      }
    }
    if (hash.digest('hex') !== object) throw new Error(`its saved copy in ${this.folder} is damaged`);
  }

  read(object: string): Buffer {
    return Buffer.concat([...this.blocks(object)]);
  }

  /** For reading parts of a large copy. Unlike `blocks`, it does not check them. */
  sourceOf(object: string): ByteSource | undefined {
    const pieces = this.#filesOf(object);
    if (!pieces) return undefined;
    const ends: number[] = [];
    for (const { bytes } of pieces) ends.push((ends.at(-1) ?? 0) + bytes);
    let [at, loaded] = [-1, Buffer.alloc(0)];
    const read = (start: number, length: number): Buffer => {
      const bytes = Buffer.alloc(length);
      for (let done = 0; done < length;) {
        const position = start + done;
        if (position >= (ends[at] ?? 0) || position < (ends[at - 1] ?? 0)) {
          at = ends.findIndex((end) => end > position);
          const piece = pieces[at];
          if (!piece) break;
          loaded = fs.readFileSync(this.#pathOf(piece.object));
        }
        done += loaded.copy(bytes, done, position - (ends[at - 1] ?? 0)) || length;
      }
      return bytes;
    };
    return { size: ends.at(-1) ?? 0, read };
  }

  /** Makes these copies outlast a power cut. */
  async sync(objects: Iterable<string>): Promise<void> {
    const files = new Set(
      [...objects].flatMap((object) => this.#filesOf(object) ?? []).map(({ object }) => this.#pathOf(object)),
    );
    // Windows cannot open a folder, and needs no sync of one.
    const folders = process.platform === 'win32' ? [] : new Set([...files].map((file) => dirname(file)));
    const waiting = [...folders, ...files];
    const work = async (): Promise<void> => {
      for (let path; (path = waiting.pop()) !== undefined;) {
        const handle = await fs.promises.open(path, files.has(path) ? 'r+' : 'r');
        await handle.sync().finally(() => handle.close());
      }
    };
    await Promise.all(Array.from({ length: SYNCS_AT_ONCE }, work));
  }

  /** Call in a transaction. Gives the bytes that it freed. */
  release(object: string): number {
    const freed = this.index.release(object);
    for (const piece of freed) if (!piece.parts) fs.rmSync(this.#pathOf(piece.object), { force: true });
    return freed.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** The bytes that the disk still has, if it says. */
  freeSpace(): number {
    const stats = attempt(() => fs.statfsSync(dirname(this.folder)));
    return stats ? stats.bavail * stats.bsize : Infinity;
  }

  /** Removes what a killed process left behind. Newer files may belong to work still under way. */
  sweep(olderThan: number): void {
    for (const prefix of diskView.list(this.folder)) {
      for (const name of diskView.list(join(this.folder, prefix))) {
        const path = join(this.folder, prefix, name);
        if (!this.index.get(prefix + name) && (statOf(path)?.ctimeMs ?? Infinity) < olderThan)
          fs.rmSync(path, { force: true, recursive: true });
      }
    }
  }

  /** A path to build a file or folder at. Whatever is left there is swept away later. */
  newDraft(): string {
    const drafts = join(this.folder, 'drafts');
    fs.mkdirSync(drafts, { recursive: true, mode: 0o700 });
    return join(drafts, randomUUID());
  }

  #put(read: (consume: (block: Buffer) => void) => Digests): Copy {
    const chunks: Piece[] = [];
    const chunker = new Chunker((chunk) => chunks.push(this.#write(chunk)));
    const digests = read((block) => chunker.write(block));
    chunker.end({ isWhole: digests.bytes <= MAX_CHUNK_BYTES });
    return chunks.length === 1 ? digests : { ...digests, pieces: piecesOf(digests.object, chunks) };
  }

  /** A file appears whole or not at all. */
  #write(content: Buffer): Piece {
    const piece = { object: sha256(content), bytes: content.length };
    if (this.#hasFile(piece)) return piece;
    const path = this.#pathOf(piece.object);
    const draft = `${path}.${randomUUID()}`;
    const write = (): void => fs.writeFileSync(draft, content, { mode: 0o600 });
    try {
      try {
        write();
      } catch (error) {
        if (errorCode(error) !== 'ENOENT') throw error;
        fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        write();
      }
      renameWhenFree(draft, path);
    } catch (error) {
      attempt(() => fs.rmSync(draft));
      throw error;
    }
    return piece;
  }

  #filesOf(object: string): Piece[] | undefined {
    const piece = this.index.get(object);
    if (!piece?.parts) return piece && [piece];
    const files = piece.parts.map((part) => this.#filesOf(part));
    return files.every((found) => found !== undefined) ? files.flat() : undefined;
  }

  #hasFile({ object, bytes }: Piece): boolean {
    return statOf(this.#pathOf(object))?.size === bytes;
  }

  #pathOf(object: string): string {
    return `${this.folder}/${object.slice(0, 2)}/${object.slice(2)}`;
  }
}

/** The chunks, their groups, and the list of those under this name. Nothing for content in one piece. */
function piecesOf(name: string, chunks: readonly Piece[]): Piece[] | undefined {
  if (chunks.length === 1) return undefined;
  const listOf = (object: string, parts: string[]): Piece => ({ object, parts, bytes: parts.join('').length });
  const groups: Piece[] = [];
  let parts: string[] = [];
  for (const [at, { object }] of chunks.entries()) {
    if (parts.push(object) < MAX_IN_GROUP && !ENDS_GROUP.test(object) && at < chunks.length - 1) continue;
    // It is no SHA-256, so that no file's content can have a group's name.
    groups.push(listOf(sha256(parts.join('')).replace(/^../, 'g-'), parts));
    parts = [];
  }
  const whole = listOf(
    name,
    groups.map(({ object }) => object),
  );
  return [...chunks, ...groups, whole];
}

/** A file that is missing gives nothing, which the check of the whole then finds. */
function* blocksOfFile(path: string, bytes: number): Generator<Buffer> {
  const descriptor = unlessMissing(() => fs.openSync(path, 'r'));
  if (descriptor === undefined) return;
  try {
    for (let left = bytes, read = 1; left > 0 && read > 0; left -= read) {
      const block = Buffer.allocUnsafe(Math.min(left, READ_BYTES));
      read = fs.readSync(descriptor, block);
      yield block.subarray(0, read);
    }
  } finally {
    fs.closeSync(descriptor);
  }
}
