import type { Database } from '../../storage/database';

/** A table, or another thing that a database defines, such as an index or a view, at one time. Stored as JSON. */
export interface Part {
  /** A digest of the SQL that makes it. */
  definition: string;
  table?: Table;
  /** Names the saved copy of the whole database that holds it, which may have been evicted since. */
  object?: string;
  bytes?: number;
  /** When that copy was taken, if the part may have changed unseen since. */
  copiedAt?: number;
  /** In a change that was read only after its calls had ended. With `shared`, some of it may be from between calls. */
  readLate?: 'calls' | 'shared';
}

export interface Table {
  name: string;
  rows: number;
  /** A digest of the rows in any order. Absent if they were only counted. */
  content?: string;
  /** `sample` is a digest of a column's first value: null if it has none, and absent if no row was read. */
  columns: { name: string; sample?: number | null }[];
  /** The engine keeps it for its own use, as for a search index. */
  isInternal?: boolean;
}

/** By a name that is unique in the database. */
export type Parts = Map<string, Part>;

/** `path` is the database's id. A side is absent where there was no such part. */
export interface PartChange {
  path: string;
  name: string;
  before?: Part;
  after?: Part;
}

/** Where a server was proved to run on this machine. */
export interface ServerPlace {
  /** An address of loopback, or the folder of a Unix socket. */
  host: string;
  /** The proof holds for as long as this socket listens. */
  socket?: string;
  container?: { program: string; id: string; port: number };
}

/** Why a database is not covered, with the remedy. It is not tried again at the same mark, nor before `retryAt`. */
export interface Fault {
  why: string;
  isStopped?: boolean;
  /** A SQLite file that could be read until its latest changes. */
  isNewDamage?: boolean;
  mark?: string;
  retryAt?: number;
}

/** A database has changed, or may have, and nobody has read how. */
export interface Unread {
  /** The latest mark that a scan saw, and when. */
  mark?: string;
  at: number;
  /** The numbers of the calls that were at work meanwhile. */
  calls: number[];
  /** It changed between calls too. */
  isShared: boolean;
  /** The SQLite file that can no longer be read, whose changes were passed over when these calls were judged. */
  damaged?: string;
}

/** A database as the latest scan left it. Stored as JSON, and never with a password. */
export interface FollowedDatabase {
  /** Equal for as long as nothing in the database changes. */
  mark?: string;
  /** The latest copy, with the mark that the database had. */
  copy?: { object: string; bytes: number; at: number; mark?: string };
  /** When the parts were last read. */
  readAt?: number;
  unread?: Unread;
  /** How long the latest copy took, the latest count of its rows, and the scan before the latest call. */
  tookMs?: number;
  countMs?: number;
  waitedMs?: number;
  /** Every change of it after the one with this number is in the log. Absent if its parts are not known. */
  since?: number;
  fault?: Fault;
  /** The background has yet to take this turn's copy. */
  isCopyDue?: boolean;
  /** Why the latest copy in the background failed. */
  copyFault?: string;
  /** It is copied once a turn, and in between its rows are only counted. */
  isSlow?: boolean;
  /** How many times in a row it has changed between calls. */
  streak?: number;
  place?: ServerPlace;
  /** Only a call named it, and no settings do. */
  isFromCall?: boolean;
}

type Row = { id: string; object: string | null; state: string };

/** The databases that each workspace follows. Only a holder of the workspace's lock writes here. */
export class Databases {
  constructor(private readonly database: Database) {}

  of(workspace: string): Map<string, FollowedDatabase> {
    const sql = 'SELECT id, object, state FROM databases WHERE workspace = ? ORDER BY id';
    return new Map(
      this.database.all<Row>(sql, workspace).map(({ id, object, state }) => {
        const followed = JSON.parse(state) as FollowedDatabase;
        // Eviction clears only the column.
        return [id, object === null && followed.copy ? { ...followed, copy: undefined, mark: undefined } : followed];
      }),
    );
  }

  partsOf(workspace: string, id: string): Parts {
    const sql = 'SELECT parts FROM databases WHERE workspace = ? AND id = ?';
    const row = this.database.get<{ parts: string }>(sql, workspace, id);
    return new Map(JSON.parse(row?.parts ?? '[]') as [string, Part][]);
  }

  otherFollowers(workspace: string, id: string): string[] {
    const sql = 'SELECT workspace FROM databases WHERE id = ? AND workspace != ?';
    return this.database.all<{ workspace: string }>(sql, id, workspace).map((row) => row.workspace);
  }

  /** Without `parts`, those stay as they were. */
  put(workspace: string, id: string, followed: FollowedDatabase, parts?: Parts): void {
    this.database.run(
      `INSERT INTO databases VALUES (?, ?, ?, ?, '[]')
       ON CONFLICT DO UPDATE SET object = excluded.object, state = excluded.state`,
      ...[workspace, id, followed.copy?.object ?? null, JSON.stringify(followed)],
    );
    const sql = 'UPDATE databases SET parts = ? WHERE workspace = ? AND id = ?';
    if (parts) this.database.run(sql, JSON.stringify([...parts]), workspace, id);
  }

  forget(workspace: string, id: string): void {
    this.database.run('DELETE FROM databases WHERE workspace = ? AND id = ?', workspace, id);
  }
}

/** Where the rows of either were only counted, the counts decide. */
export function isSamePart(a: Part | undefined, b: Part | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.definition !== b.definition) return false;
  if (!a.table || !b.table) return true;
  if (a.table.content !== undefined && b.table.content !== undefined) return a.table.content === b.table.content;
  return a.table.rows === b.table.rows;
}
