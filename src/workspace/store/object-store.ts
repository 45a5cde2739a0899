import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { onDisk } from '../../storage/disk/byte-names';
import { attempt, diskView, statOf } from '../../storage/disk/disk-view';
import { renameWhenFree } from '../../storage/files';
import { CHUNK_BYTES, digestsOf, digestsOfFile, type Digests, type ObjectFormat } from './digests';

export type StoredObject = Pick<Digests, 'object' | 'bytes'>;

/** Plain files named by the SHA-256 of their content. One appears whole or not at all. */
export class ObjectStore {
  constructor(readonly folder: string) {}

  pathOf(object: string): string {
    return join(this.folder, object.slice(0, 2), object.slice(2));
  }

  has({ object, bytes }: StoredObject): boolean {
    return statOf(this.pathOf(object))?.size === bytes;
  }

  put(content: Buffer, format?: ObjectFormat): Digests {
    const digests = digestsOf(content, format);
    if (this.has(digests)) return digests;
    return this.#publish((draft) => {
      fs.writeFileSync(draft, content, { mode: 0o600 });
      return digests;
    });
  }

  /** Saves a file's content or a link's target. A large file is cloned where the disk can, and never hard-linked. */
  putEntry(path: string, stats: fs.Stats, format?: ObjectFormat): Digests {
    if (stats.isSymbolicLink()) return this.put(fs.readlinkSync(onDisk(path), 'buffer'), format);
    if (stats.size === 0) return this.put(Buffer.alloc(0), format);
    if (stats.size < CHUNK_BYTES) return this.put(fs.readFileSync(onDisk(path)), format);
    return this.#publish((draft) => {
      fs.copyFileSync(onDisk(path), draft, fs.constants.COPYFILE_FICLONE);
      fs.chmodSync(draft, 0o600);
      return digestsOfFile(draft, format);
    });
  }

  /** The object's path, once its content is known to be what was saved. */
  verified(object: string): string {
    const path = this.pathOf(object);
    if (!statOf(path)) throw new Error('its saved copy was removed to make room');
    if (digestsOfFile(path).object !== object) throw new Error(`the saved copy ${path} is damaged`);
    return path;
  }

  remove(object: string): void {
    fs.rmSync(this.pathOf(object), { force: true });
  }

  /** The bytes that the disk still has, if it says. */
  freeSpace(): number {
    const stats = attempt(() => fs.statfsSync(dirname(this.folder)));
    return stats ? stats.bavail * stats.bsize : Infinity;
  }

  /** Removes what a killed process left behind. Newer files may belong to work still under way. */
  sweep(isKnown: (object: string) => boolean, olderThan: number): void {
    for (const prefix of diskView.list(this.folder)) {
      for (const name of diskView.list(join(this.folder, prefix))) {
        const path = join(this.folder, prefix, name);
        if (!isKnown(prefix + name) && (statOf(path)?.ctimeMs ?? Infinity) < olderThan)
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

  #publish(write: (draft: string) => Digests): Digests {
    const draft = this.newDraft();
    try {
      const digests = write(draft);
      const path = this.pathOf(digests.object);
      fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      renameWhenFree(draft, path);
      return digests;
    } catch (error) {
      fs.rmSync(draft, { force: true });
      throw error;
    }
  }
}
