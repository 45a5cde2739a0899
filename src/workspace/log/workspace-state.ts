import type { Database } from '../../storage/database';
import type { GitState } from '../git/checkout-state';
import type { Blob } from '../git/output';
import type { Version } from './version';

/** A path that the journal follows. Stored as JSON. */
export interface KnownFile {
  /** Absent where nothing is there, as for a committed file that has been deleted. */
  version?: Version;
  /** Of the file on disk when it was last seen. */
  signature?: string;
  /** The file was so new that the signature may hide a later write. */
  isRacy?: boolean;
  committed?: Blob;
  /** It lies where no watcher looks, so every scan does. */
  isUnwatched?: boolean;
  /** When it was last asked for, if it is followed only because a call may change it. */
  heldAt?: number;
  /** It is work that was moved or copied into temp, among output, or out of the workspace. */
  isMovedWork?: boolean;
}

/** A part of the workspace that could not be listed. */
export interface Gap {
  path: string;
  why: string;
}

/** What the latest whole scan found, apart from files. Stored as JSON. */
export interface Survey extends GitState {
  /** The top folders that have been listed. */
  folders: string[];
  gaps: Gap[];
  /** The folders of installed packages and caches, which are not listed. */
  skipped: string[];
  /** The checkouts outside the workspace that a call may change, each with the time when it was last asked for. */
  held: Record<string, number>;
}

interface Row {
  generation: number;
  scans: number;
  listed: number;
  survey: string;
}

const NO_SURVEY: Survey = { checkouts: {}, repositories: {}, folders: [], gaps: [], skipped: [], held: {} };

/** A workspace as its latest scan left it. Only a scan changes it, under the workspace's lock. */
export class WorkspaceState {
  survey: Survey = NO_SURVEY;
  /** The number of the latest scan. */
  scans = 0;
  /** When the latest complete scan began. Zero if there has been none. */
  listedAt = 0;
  /** Changes whenever the files or the survey do, so that another thread knows to read them again. */
  #generation = 0;
  #files: Map<string, KnownFile> | undefined;
  /** The files that every scan looks at. */
  readonly #restless = new Set<string>();
  #savedBytes = 0;

  constructor(
    private readonly database: Database,
    readonly root: string,
  ) {}

  /** Catches up with what other threads and processes have recorded. */
  refresh(): this {
    const row = this.#row();
    [this.scans, this.listedAt] = [row?.scans ?? 0, row?.listed ?? 0];
    if ((row?.generation ?? 0) === this.#generation) return this;
    const sql = 'SELECT generation, survey FROM workspaces WHERE root = ?';
    const { generation = 0, survey = '{}' } = this.database.get<Row>(sql, this.root) ?? {};
    this.survey = { ...NO_SURVEY, ...(JSON.parse(survey) as Partial<Survey>) };
    [this.#generation, this.#files] = [generation, undefined];
    return this;
  }

  file(path: string): KnownFile | undefined {
    return (this.#files ?? this.#select('path = ?', path)).get(path);
  }

  files(): ReadonlyMap<string, KnownFile> {
    if (this.#files) return this.#files;
    const rows = this.#select('TRUE');
    [this.#files, this.#savedBytes] = [new Map(), 0];
    this.#restless.clear();
    for (const [path, file] of rows) this.#remember(path, file);
    return this.#files;
  }

  /** The paths that must be looked at even if no watcher has reported them. */
  restless(): ReadonlySet<string> {
    this.files();
    return this.#restless;
  }

  /** The size of the work on disk that has a copy. */
  get savedBytes(): number {
    this.files();
    return this.#savedBytes;
  }

  /** The files that have this content. */
  holdersOf(blob: string): Map<string, KnownFile> {
    return this.#select('blob = ?', blob, 'INDEXED BY files_by_blob');
  }

  hasWorkWith(blob: string | undefined): boolean {
    const sql = `SELECT 1 FROM files INDEXED BY files_by_blob
      WHERE blob = ? AND workspace = ? AND state ->> '$.version.isOutput' IS NULL`;
    return blob !== undefined && !!this.database.get(sql, blob, this.root);
  }

  movedWork(): string[] {
    return [...this.#select("state ->> '$.isMovedWork'", undefined, 'INDEXED BY files_moved').keys()];
  }

  unsavedFiles(): Map<string, KnownFile> {
    const files = this.#select('object IS NULL', undefined, 'INDEXED BY files_unsaved');
    return new Map([...files].filter(([, { version }]) => version?.unsaved));
  }

  /** Call in a transaction. An update with no file forgets the path. */
  save(
    updates: ReadonlyMap<string, KnownFile | undefined>,
    { scans = this.scans, listedAt = this.listedAt, survey = this.survey, identity = null as string | null } = {},
  ): void {
    const { database, root } = this;
    const text = survey === this.survey ? undefined : JSON.stringify(survey);
    const isNewSurvey = text !== undefined && text !== JSON.stringify(this.survey);
    // An eviction needs no lock on the workspace, and so may have come in between.
    const wasCurrent = (this.#row()?.generation ?? 0) === this.#generation;
    const isSame = wasCurrent && updates.size === 0 && !isNewSurvey && this.#generation !== 0;
    const generation = isSame ? this.#generation : Math.ceil(Math.random() * 2 ** 48);
    database.run(
      `INSERT INTO workspaces VALUES (?, ?, ?, ?, ?, '{}') ON CONFLICT DO UPDATE SET generation = excluded.generation,
         scans = excluded.scans, listed = excluded.listed, identity = ifnull(excluded.identity, identity)`,
      ...[root, identity, generation, scans, listedAt],
    );
    if (isNewSurvey) database.run('UPDATE workspaces SET survey = ? WHERE root = ?', text, root);
    for (const [path, file] of updates) {
      const { object = null, blob = null } = file?.version ?? {};
      const values = [root, path, object, blob, JSON.stringify(file)];
      if (file) database.run('INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)', ...values);
      else database.run('DELETE FROM files WHERE workspace = ? AND path = ?', root, path);
    }
    database.afterCommit(() => {
      [this.#generation, this.scans, this.listedAt, this.survey] = [generation, scans, listedAt, survey];
      if (!wasCurrent) this.#files = undefined;
      if (this.#files) for (const [path, file] of updates) this.#remember(path, file);
    });
  }

  #row(): Omit<Row, 'survey'> | undefined {
    return this.database.get('SELECT generation, scans, listed FROM workspaces WHERE root = ?', this.root);
  }

  #remember(path: string, file: KnownFile | undefined): void {
    const bytesOf = (version?: Version): number => (version?.object && !version.isOutput ? (version.bytes ?? 0) : 0);
    this.#savedBytes += bytesOf(file?.version) - bytesOf(this.#files?.get(path)?.version);
    if (file) this.#files?.set(path, file);
    else this.#files?.delete(path);
    const unsaved = file?.version?.unsaved;
    if (file?.isUnwatched || file?.isRacy || unsaved === 'not-yet' || unsaved === 'disk-full') this.#restless.add(path);
    else this.#restless.delete(path);
  }

  #select(where: string, value?: string, index = ''): Map<string, KnownFile> {
    const sql = `SELECT path, object, state FROM files ${index} WHERE workspace = ? AND ${where}`;
    const values = value === undefined ? [] : [value];
    const files = new Map<string, KnownFile>();
    type FileRow = { path: string; object: string | null; state: string };
    for (const { path, object, state } of this.database.all<FileRow>(sql, this.root, ...values)) {
      const file = JSON.parse(state) as KnownFile;
      // Eviction clears only the column.
      if (object === null && file.version?.object)
        file.version = { ...file.version, object: undefined, unsaved: 'no-room' };
      files.set(path, file);
    }
    return files;
  }
}
