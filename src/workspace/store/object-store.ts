import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { diskView, statOf } from '../disk/disk-view';

/** Smaller files are read in one go, which is several times faster than a stream. */
const STREAMED_FROM_BYTES = 4 * 2 ** 20;

export interface StoredObject {
  object: string;
  bytes: number;
}

export async function hashOfFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  if (fs.statSync(path).size < STREAMED_FROM_BYTES) hash.update(fs.readFileSync(path));
  else for await (const chunk of fs.createReadStream(path)) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

export function hashOf(content: Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Plain files named by the SHA-256 of their content. One appears whole or not at all. */
export class ObjectStore {
  constructor(private readonly folder: string) {}

  pathOf(object: string): string {
    return join(this.folder, object.slice(0, 2), object.slice(2));
  }

  has({ object, bytes }: StoredObject): boolean {
    return statOf(this.pathOf(object))?.size === bytes;
  }

  put(content: Uint8Array): StoredObject {
    const stored = { object: hashOf(content), bytes: content.length };
    if (this.has(stored)) return stored;
    const draft = this.#newDraft();
    try {
      fs.writeFileSync(draft, content, { mode: 0o600 });
      return this.#publish(draft, stored);
    } catch (error) {
      fs.rmSync(draft, { force: true });
      throw error;
    }
  }

  async putFile(path: string, size: number): Promise<StoredObject> {
    if (size < STREAMED_FROM_BYTES) return this.put(fs.readFileSync(path));
    const draft = this.#newDraft();
    try {
      await pipeline(fs.createReadStream(path), fs.createWriteStream(draft, { mode: 0o600 }));
      return this.#publish(draft, { object: await hashOfFile(draft), bytes: fs.statSync(draft).size });
    } catch (error) {
      fs.rmSync(draft, { force: true });
      throw error;
    }
  }

  /** The object's path, once its content is known to be what was saved. */
  async verified(object: string): Promise<string> {
    const path = this.pathOf(object);
    if (!statOf(path) || (await hashOfFile(path)) !== object)
      throw new Error(`the saved copy ${path} is missing or damaged`);
    return path;
  }

  remove(object: string): void {
    fs.rmSync(this.pathOf(object), { force: true });
  }

  /** Removes what a killed process left behind. Newer files may belong to a snapshot still being taken. */
  sweep(isKnown: (object: string) => boolean, olderThan: number): void {
    for (const prefix of diskView.list(this.folder)) {
      for (const name of diskView.list(join(this.folder, prefix))) {
        const path = join(this.folder, prefix, name);
        if (!isKnown(prefix + name) && (statOf(path)?.mtimeMs ?? Infinity) < olderThan)
          fs.rmSync(path, { force: true });
      }
    }
  }

  #newDraft(): string {
    const drafts = join(this.folder, 'drafts');
    fs.mkdirSync(drafts, { recursive: true, mode: 0o700 });
    return join(drafts, randomUUID());
  }

  #publish(draft: string, stored: StoredObject): StoredObject {
    const path = this.pathOf(stored.object);
    fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    fs.renameSync(draft, path);
    return stored;
  }
}
