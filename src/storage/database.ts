import { closeSync, mkdirSync, openSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type * as Sqlite from 'node:sqlite';
import { debug } from './debug-log';
import { sqliteCodeOf } from './sqlite-errors';

export type SqlValue = string | number | null;

/** SQL, or a function for what SQL alone cannot do. */
export type Migration = string | ((database: Database) => void);

const BUSY_TIMEOUT_MS = 5000;
/** The first process to open a file reads all of its write-ahead log, so one that is left behind must be short. */
const MAX_IDLE_LOG_BYTES = 512 * 1024;

/** A condition and its values: the column's path is `folder` or lies below it. With no folder, it always holds. */
export function withinSql(column: string, folder: string | undefined): [string, SqlValue[]] {
  if (folder === undefined) return ['TRUE', []];
  const stem = folder.replace(/\/$/, '');
  // "0" is the character after "/".
  return [`(${column} = ? OR ${column} > ? AND ${column} < ?)`, [folder, `${stem}/`, `${stem}0`]];
}

export class NewerFormatError extends Error {
  constructor(file: string, found: number, known: number) {
    super(`${file} has format version ${found}, and this Belay knows up to ${known}. Update Belay.`);
  }
}

/** An SQLite file in WAL mode that several processes may share. */
export class Database {
  static readonly #open = new Set<Database>();
  readonly #sqlite: Sqlite.DatabaseSync;
  readonly #statements = new Map<string, Sqlite.StatementSync>();
  readonly #inode: number;
  /** Present while a transaction is open. */
  #afterCommit: (() => void)[] | undefined;

  /** `migrations[n]` takes the schema from version n to n + 1. A released one is never edited. */
  constructor(
    readonly file: string,
    migrations: readonly Migration[],
  ) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    createPrivately(file);
    this.#inode = statSync(file).ino;
    this.#sqlite = new (loadSqlite().DatabaseSync)(file);
    try {
      this.#sqlite.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA synchronous = NORMAL`);
      this.#migrate(migrations);
    } catch (error) {
      this.#sqlite.close();
      throw error;
    }
    Database.#open.add(this);
  }

  /** For a process about to exit. Closing would rewrite and sync each file, which a hook cannot afford on every call. */
  static leaveAll(): void {
    for (const database of Database.#open) database.#shortenLog();
  }

  /** Whether another process has set the file aside since it was opened. */
  get wasReplaced(): boolean {
    return statSync(this.file, { throwIfNoEntry: false })?.ino !== this.#inode;
  }

  run(sql: string, ...values: SqlValue[]): void {
    this.#prepare(sql).run(...values);
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the caller knows its query's columns
  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#prepare(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  /** Takes the write lock at once, so that what `work` reads still holds when it writes. Calls may nest. */
  transaction<Result>(work: () => Result): Result {
    if (this.#afterCommit) return work();
    this.#sqlite.exec('BEGIN IMMEDIATE');
    const waiting: (() => void)[] = (this.#afterCommit = []);
    try {
      const result = work();
      this.#sqlite.exec('COMMIT');
      for (const then of waiting) then();
      return result;
    } catch (error) {
      try {
        this.#sqlite.exec('ROLLBACK');
      } catch (rollbackError) {
        // SQLite has already rolled back after some errors, such as a full disk.
        debug(`Could not roll back ${this.file}`, rollbackError);
      }
      throw error;
    } finally {
      this.#afterCommit = undefined;
    }
  }

  /** Runs several statements. */
  script(sql: string): void {
    this.#sqlite.exec(sql);
  }

  /** As `transaction`, and what it wrote outlasts a power cut. */
  durably<Result>(work: () => Result): Result {
    this.#sqlite.exec('PRAGMA synchronous = FULL');
    try {
      return this.transaction(work);
    } finally {
      this.#sqlite.exec('PRAGMA synchronous = NORMAL');
    }
  }

  /** For what must not happen if the open transaction is rolled back. */
  afterCommit(then: () => void): void {
    if (this.#afterCommit) this.#afterCommit.push(then);
    else then();
  }

  close(): void {
    Database.#open.delete(this);
    // On Node 20 a connection outlives its close until its statements are collected, and never empties the log.
    this.#shortenLog();
    this.#sqlite.close();
  }

  #shortenLog(): void {
    try {
      if (this.wasReplaced || statSync(`${this.file}-wal`).size < MAX_IDLE_LOG_BYTES) return;
      this.#sqlite.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)');
    } catch (error) {
      // The log is as safe as the file, and a later process will try again.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') debug(`Could not checkpoint ${this.file}`, error);
    }
  }

  #prepare(sql: string): Sqlite.StatementSync {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.#sqlite.prepare(sql)));
    return statement;
  }

  #migrate(migrations: readonly Migration[]): void {
    const version = (): number => this.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
    const found = version();
    if (found > migrations.length) throw new NewerFormatError(this.file, found, migrations.length);
    if (found === migrations.length) return;
    this.#enableWal();
    this.transaction(() => {
      for (const migration of migrations.slice(version())) {
        if (typeof migration === 'string') this.#sqlite.exec(migration);
        else migration(this);
      }
      this.#sqlite.exec(`PRAGMA user_version = ${migrations.length}`);
    });
  }

  /** Changing the journal mode ignores the busy timeout, and several hooks may create the file at once. */
  #enableWal(): void {
    const deadline = Date.now() + BUSY_TIMEOUT_MS;
    for (;;) {
      try {
        this.#sqlite.exec('PRAGMA journal_mode = WAL');
        return;
      } catch (error) {
        if (!['BUSY', 'LOCKED'].includes(sqliteCodeOf(error) ?? '') || Date.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      }
    }
  }
}

/** Never opens an existing file: closing any descriptor would drop this process's SQLite locks on it. */
function createPrivately(file: string): void {
  try {
    closeSync(openSync(file, 'wx', 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
}

export function loadSqlite(): typeof Sqlite {
  // Node 22 warns on stderr when the module loads, and a hook's stderr must stay empty.
  const emitWarning = process.emitWarning.bind(process);
  process.emitWarning = () => undefined;
  try {
    const builtin = process.getBuiltinModule('node:sqlite') as typeof Sqlite | undefined;
    return builtin ?? (createRequire(__filename)('@photostructure/sqlite') as typeof Sqlite);
  } catch (cause) {
    throw new Error('SQLite is not available. Use Node 22.13 or later, or install @photostructure/sqlite.', { cause });
  } finally {
    process.emitWarning = emitWarning;
  }
}
