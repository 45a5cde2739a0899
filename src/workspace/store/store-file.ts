import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Database } from '../../storage/database';
import { ObjectStore } from './object-store';
import { STORE_MIGRATIONS } from './schema';
import { SnapshotStore } from './snapshot-store';

/** One thread's connection to the snapshot store. It is opened when first needed, and again if the file was replaced. */
export class StoreFile {
  readonly folder: string;
  #opened: Database | undefined;

  constructor(
    belayHome: string,
    private readonly now: () => number = Date.now,
  ) {
    this.folder = join(belayHome, 'snapshots');
  }

  /** Makes the store if there is none. */
  open(): SnapshotStore {
    if (this.#opened?.wasReplaced) this.close();
    this.#opened ??= new Database(join(this.folder, 'index.db'), STORE_MIGRATIONS);
    return new SnapshotStore(this.#opened, new ObjectStore(join(this.folder, 'objects')), this.now);
  }

  existing(): SnapshotStore | undefined {
    return existsSync(join(this.folder, 'index.db')) ? this.open() : undefined;
  }

  close(): void {
    this.#opened?.close();
    this.#opened = undefined;
  }
}
