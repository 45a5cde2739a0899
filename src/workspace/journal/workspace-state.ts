import type { Database } from '../../storage/database';
import type { CheckoutState } from '../git/checkout-state';
import type { Blob } from '../git/output';
import { WORTH, type Worth } from '../store/room';
import type { Gap } from './listing';
import { PERSON, type Version } from './version';

/** A path that the journal follows. Stored as JSON. */
export interface KnownFile {
  /** Absent for a committed file that has been deleted. */
  version?: Version;
  /** Of the file on disk when it was last seen. */
  signature?: string;
  /** The file was so new that the signature may hide a later write. */
  isRacy?: boolean;
  committed?: Blob;
  /** It was moved or copied to where no listing looks, such as the temp folder. */
  isStray?: boolean;
  /** Source, a secret, a database or a protected path. */
  isEssential?: boolean;
}

interface Row {
  generation: number;
  listed: number;
  listing_ms: number;
  checkouts: string;
  gaps: string;
  fault: string | null;
}

interface FileRow {
  path: string;
  object: string | null;
  state: string;
}

/** Reading thousands of rows at each scan would cost more than the scan. */
const cache = new WeakMap<Database, { root: string; generation: number; files: Map<string, KnownFile> }>();

export function worthOf({ version, isEssential }: KnownFile): Worth {
  if (version?.byFileTool) return WORTH.work;
  if (!version?.authors.includes(PERSON)) return WORTH.scratch;
  return isEssential ? WORTH.work : WORTH.bulkData;
}

/** A workspace as its latest scan left it. */
export class WorkspaceState {
  /** Goes up with each scan that finds something, so that one which raced it can tell. */
  readonly generation: number;
  /** When the latest whole scan began. Zero if there has been none. */
  readonly listedAt: number;
  /** How long a whole scan takes, apart from saving. */
  readonly listingMs: number;
  readonly checkouts: Record<string, CheckoutState>;
  readonly gaps: Gap[];
  /** Why the latest scan failed, if it did. */
  readonly fault: string | undefined;
  readonly #holders = new Map<string, Map<string, KnownFile>>();

  constructor(
    private readonly database: Database,
    readonly root: string,
  ) {
    const row = database.get<Row>('SELECT * FROM workspaces WHERE root = ?', root);
    this.generation = row?.generation ?? 0;
    this.listedAt = row?.listed ?? 0;
    this.listingMs = row?.listing_ms ?? 0;
    this.checkouts = JSON.parse(row?.checkouts ?? '{}') as Record<string, CheckoutState>;
    this.gaps = JSON.parse(row?.gaps ?? '[]') as Gap[];
    this.fault = row?.fault ?? undefined;
  }

  get isCurrent(): boolean {
    const row = this.database.get<Row>('SELECT generation FROM workspaces WHERE root = ?', this.root);
    return (row?.generation ?? 0) === this.generation;
  }

  file(path: string): KnownFile | undefined {
    const files = this.#cached();
    return files ? files.get(path) : this.#select('path = ?', path).get(path);
  }

  files(): ReadonlyMap<string, KnownFile> {
    const files = this.#cached() ?? this.#select('TRUE');
    cache.set(this.database, { root: this.root, generation: this.generation, files });
    return files;
  }

  /** The files that have this content. Thousands may, and each may ask, so the answer is kept. */
  holdersOf(blob: string): ReadonlyMap<string, KnownFile> {
    const holders = this.#holders.get(blob) ?? this.#select('blob = ?', blob, 'INDEXED BY files_by_blob');
    this.#holders.set(blob, holders);
    return holders;
  }

  hasFileWith(blob: string | undefined): boolean {
    return blob !== undefined && this.holdersOf(blob).size > 0;
  }

  strayPaths(): string[] {
    return [...this.#select("state ->> '$.isStray'", undefined, 'INDEXED BY files_stray').keys()];
  }

  unsavedFiles(): Map<string, KnownFile> {
    return this.#select("object IS NULL AND state ->> '$.version' IS NOT NULL");
  }

  /** Call in a transaction, and only while `isCurrent`. An update with no file forgets the path. */
  save(
    updates: ReadonlyMap<string, KnownFile | undefined>,
    whole?: Pick<WorkspaceState, 'listedAt' | 'listingMs' | 'checkouts' | 'gaps'>,
  ): void {
    const { listedAt, listingMs, checkouts, gaps } = whole ?? this;
    const hasChanged = updates.size > 0 || JSON.stringify(checkouts) !== JSON.stringify(this.checkouts);
    // It starts from the clock, so that a workspace that was pruned and scanned again never repeats one.
    const generation = this.generation === 0 ? Date.now() : this.generation + Number(hasChanged);
    this.database.run(
      'INSERT OR REPLACE INTO workspaces VALUES (?, ?, ?, ?, ?, ?, NULL)',
      ...[this.root, generation, listedAt, listingMs, JSON.stringify(checkouts), JSON.stringify(gaps)],
    );
    for (const [path, file] of updates) {
      if (!file) this.database.run('DELETE FROM files WHERE workspace = ? AND path = ?', this.root, path);
      else {
        const { object = null, blob = null } = file.version ?? {};
        const values = [this.root, path, object, blob, worthOf(file), JSON.stringify(file)];
        this.database.run('INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)', ...values);
      }
    }
    const files = this.#cached();
    this.database.afterCommit(() => {
      if (!files) return;
      for (const [path, file] of updates) {
        if (file) files.set(path, file);
        else files.delete(path);
      }
      cache.set(this.database, { root: this.root, generation, files });
    });
  }

  noteFault(fault: string): void {
    this.database.run(
      "INSERT INTO workspaces VALUES (?, ?, 0, 0, '{}', '[]', ?) ON CONFLICT DO UPDATE SET fault = excluded.fault",
      ...[this.root, Date.now(), fault],
    );
  }

  #cached(): Map<string, KnownFile> | undefined {
    const kept = cache.get(this.database);
    return kept?.root === this.root && kept.generation === this.generation ? kept.files : undefined;
  }

  #select(where: string, value?: string, index = ''): Map<string, KnownFile> {
    const sql = `SELECT path, object, state FROM files ${index} WHERE workspace = ? AND ${where}`;
    const rows = this.database.all<FileRow>(sql, this.root, ...(value === undefined ? [] : [value]));
    return new Map(
      rows.map(({ path, object, state }) => {
        const file = JSON.parse(state) as KnownFile;
        // Eviction clears only the column.
        if (object === null && file.version?.object)
          file.version = { ...file.version, object: undefined, unsaved: 'no-room' };
        return [path, file];
      }),
    );
  }
}
