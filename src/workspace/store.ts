import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Log } from './log/log';
import { ObjectStore } from './objects/object-store';

/** The journal's log and the content that it refers to. */
export interface Store {
  folder: string;
  log: Log;
  objects: ObjectStore;
  now: () => number;
}

/** One thread's connection to the store. It is opened when first needed, and again if the file was replaced. */
export class StoreFile {
  readonly folder: string;
  #opened: Store | undefined;

  constructor(
    belayHome: string,
    private readonly now: () => number = Date.now,
  ) {
    this.folder = join(belayHome, 'snapshots');
  }

  /** Makes the store if there is none. */
  open(): Store {
    if (this.#opened?.log.wasReplaced) this.close();
    if (this.#opened) return this.#opened;
    const { folder, now } = this;
    const log = new Log(join(folder, 'index.db'), now);
    return (this.#opened = { folder, log, objects: new ObjectStore(join(folder, 'objects'), log.objects), now });
  }

  existing(): Store | undefined {
    return existsSync(join(this.folder, 'index.db')) ? this.open() : undefined;
  }

  close(): void {
    this.#opened?.log.close();
    this.#opened = undefined;
  }
}
