import type { Evidence } from '../../core/loss';
import { withinSql, type Database, type SqlValue } from '../../storage/database';
import type { Part, PartChange } from './databases';
import type { Change, GitChange, Version } from './version';

/** Where a change stands in the log, and what ties it to the operation that it was read for. */
export interface LogEntry {
  number: number;
  /** The number of the scan that found it. */
  scan: number;
  /** Milliseconds since 1970. */
  at: number;
  operation: number;
  evidence: Evidence;
}

export type LoggedChange = Change & LogEntry;
export type LoggedGitChange = GitChange & LogEntry;
export type LoggedPartChange = PartChange & LogEntry;

/** In the order they happened. */
export interface ChangeSet {
  files: LoggedChange[];
  git: LoggedGitChange[];
  databases: LoggedPartChange[];
}

/** `background` ties the person's change to a call whose program was still running, or a call's to the editor's terminal. */
export interface Link {
  operation: number;
  kind: Evidence | 'background';
}

type Found = { workspace: string; scan: number; turn: number | null; links: readonly Link[] };
type Row = LogEntry & {
  subject: 'file' | 'git' | 'database';
  path: string;
  name: string;
  before: string | null;
  after: string | null;
};

const COLUMNS = 'changes.number, scan, at, operation, evidence.kind AS evidence, subject, path, name, before, after';
const JOINED = `${COLUMNS} FROM changes CROSS JOIN evidence ON change = changes.number`;
const OF_OPERATIONS = `${COLUMNS} FROM evidence CROSS JOIN changes ON changes.number = change
  WHERE operation IN (SELECT value FROM json_each(?))`;
const IS_CAUSE = "evidence.kind != 'background'";

/** The log itself. A change is never altered, and what is learnt of it later goes in the tables beside it. */
export class Changes {
  constructor(private readonly database: Database) {}

  /** Gives its number. */
  addFile({ path, before, after }: Change, found: Found): number {
    const texts = [before, after].map((side) => (side ? JSON.stringify(side) : null));
    const copies = [before?.object ?? null, after?.object ?? null, before?.blob ?? null];
    return this.#add(found, ['file', path, '', ...texts, ...copies]);
  }

  addGit({ root, name, before, after }: GitChange, found: Found): number {
    return this.#add(found, ['git', root, name, before, after, null, null, null]);
  }

  addPart({ path, name, before, after }: PartChange, found: Found): number {
    const texts = [before, after].map((side) => (side ? JSON.stringify(side) : null));
    return this.#add(found, ['database', path, name, ...texts, before?.object ?? null, after?.object ?? null, null]);
  }

  link(change: number, { operation, kind }: Link): void {
    this.database.run('INSERT OR REPLACE INTO evidence VALUES (?, ?, ?)', operation, change, kind);
  }

  /** Replaces the evidence of a change, when better has come. */
  relink(change: number, links: readonly Link[]): void {
    this.database.run('DELETE FROM evidence WHERE change = ?', change);
    for (const link of links) this.link(change, link);
  }

  /** Says that the change `by`, of an undo or a rewind, took these back. */
  noteReverted(changes: readonly number[], by: number): void {
    for (const change of changes) this.database.run('INSERT OR IGNORE INTO reverts VALUES (?, ?)', change, by);
  }

  get latestNumber(): number {
    return this.database.get<{ number: number | null }>('SELECT max(number) AS number FROM changes')?.number ?? 0;
  }

  /** A change that several of them share is there once. */
  of(...operations: readonly number[]): ChangeSet {
    return this.#select(`${OF_OPERATIONS} AND ${IS_CAUSE} GROUP BY change`, JSON.stringify(operations));
  }

  /** The other operations that this one's changes are tied to. */
  tiesBeside(operation: number): { change: number; operation: number }[] {
    const sql = `SELECT change, evidence.operation FROM evidence AS own JOIN evidence USING (change)
      WHERE own.operation = ? AND own.kind = 'during' AND evidence.operation != own.operation AND ${IS_CAUSE}`;
    return this.database.all(sql, operation);
  }

  hasAfter(operation: number, change: number): boolean {
    return !!this.database.get('SELECT 1 FROM evidence WHERE operation = ? AND change > ?', operation, change);
  }

  /** What changed between calls, after this change, while the operation's program may have been running. */
  besideProgram(operation: number, after: number): ChangeSet {
    const found = this.#select(`${OF_OPERATIONS} AND NOT ${IS_CAUSE} AND change > ?`, `[${operation}]`, after);
    for (const change of [...found.files, ...found.git, ...found.databases]) change.evidence = 'person';
    return found;
  }

  /** Those of these changes that came while a command ran in the editor's terminal too. */
  besideTerminal(changes: readonly number[]): Set<number> {
    const sql = `SELECT change FROM evidence CROSS JOIN operations ON number = operation
      WHERE change IN (SELECT value FROM json_each(?)) AND NOT ${IS_CAUSE} AND operations.kind = 'editor'`;
    return new Set(this.database.all<{ change: number }>(sql, JSON.stringify(changes)).map(({ change }) => change));
  }

  /** With a row for each operation that a change is tied to. */
  ofTurns(turns: readonly number[]): (LoggedChange & { turn: number; call: string })[] {
    const sql = `SELECT ${COLUMNS}, operations.turn, id AS call FROM operations
      CROSS JOIN evidence ON operation = operations.number CROSS JOIN changes ON changes.number = change
      WHERE operations.turn IN (SELECT value FROM json_each(?)) AND ${IS_CAUSE} AND subject = 'file' ORDER BY change`;
    return this.database
      .all<Row & { turn: number; call: string }>(sql, JSON.stringify(turns))
      .map((row) => ({ ...toChange(row), turn: row.turn, call: row.call }));
  }

  numbered(numbers: readonly number[]): ChangeSet {
    const where = `changes.number IN (SELECT value FROM json_each(?)) AND ${IS_CAUSE}`;
    return this.#select(`${JOINED} WHERE ${where} GROUP BY change`, JSON.stringify(numbers));
  }

  /** Of everyone, after this change and this time. */
  since(workspace: string, { number = 0, time = 0 }): ChangeSet {
    const where = `changes.number > ? AND at > ? AND workspace = ? AND ${IS_CAUSE}`;
    return this.#select(`${JOINED} WHERE ${where} GROUP BY change`, number, time, workspace);
  }

  /** Of everyone, the newest first, a page at a time. What an application writes to its database between calls is left out. */
  *latestFirst(workspace: string): Generator<LoggedChange | LoggedGitChange | LoggedPartChange> {
    const sql = `SELECT ${JOINED} WHERE changes.number < ? AND workspace = ? AND ${IS_CAUSE}
      AND NOT (subject = 'database' AND evidence.kind = 'person') ORDER BY changes.number DESC, operation DESC LIMIT 200`;
    for (let rows = this.database.all<Row>(sql, Number.MAX_SAFE_INTEGER, workspace); rows.length > 0;) {
      yield* rows.map((row) => ({ file: toChange, git: toGitChange, database: toPartChange })[row.subject](row));
      rows = this.database.all<Row>(sql, rows.at(-1)?.number ?? 0, workspace);
    }
  }

  /** Every change of the files at or below a path. One that several calls share is there under the first of them. */
  ofPath(path: string, after = 0): LoggedChange[] {
    const [within, values] = withinSql('path', path);
    const where = `${within} AND changes.number > ? AND subject = 'file' AND ${IS_CAUSE}`;
    return this.#select(`min(operation), ${JOINED} WHERE ${where} GROUP BY change`, ...values, after).files;
  }

  /** The last change of the file at this very path. */
  latestOf(path: string): LoggedChange | undefined {
    const last = "SELECT max(number) FROM changes INDEXED BY changes_by_path WHERE path = ? AND subject = 'file'";
    return this.#select(`${JOINED} WHERE changes.number = (${last})`, path).files[0];
  }

  /** When any of an operation's changes was last taken back, if one ever was. */
  takenBackAt(operation: number): number | undefined {
    const sql = `SELECT max(ifnull(undoing.at, own.at)) AS at FROM evidence JOIN reverts USING (change)
      JOIN changes AS own ON own.number = change LEFT JOIN changes AS undoing ON undoing.number = by WHERE operation = ?`;
    return this.database.get<{ at: number | null }>(sql, operation)?.at ?? undefined;
  }

  ofGitName(root: string, name: string, after = 0): LoggedGitChange[] {
    const where = `path = ? AND name = ? AND changes.number > ? AND subject = 'git' AND ${IS_CAUSE}`;
    return this.#select(`${JOINED} WHERE ${where} GROUP BY change`, root, name, after).git;
  }

  /** Every change of a database's parts, by anyone. */
  ofDatabase(workspace: string, id: string): LoggedPartChange[] {
    const where = `path = ? AND workspace = ? AND subject = 'database' AND ${IS_CAUSE}`;
    return this.#select(`${JOINED} WHERE ${where} GROUP BY change`, id, workspace).databases;
  }

  /** The changes of one part, from the scan with this number on. */
  ofPart(workspace: string, { path, name }: PartChange, scan: number): LoggedPartChange[] {
    const where = `path = ? AND name = ? AND workspace = ? AND scan >= ? AND subject = 'database' AND ${IS_CAUSE}`;
    return this.#select(`${JOINED} WHERE ${where} GROUP BY change`, path, name, workspace, scan).databases;
  }

  /** What a turn's calls did to databases. */
  partsInTurn(turn: number): LoggedPartChange[] {
    const ofTurn = `${COLUMNS} FROM operations CROSS JOIN evidence ON operation = operations.number
      CROSS JOIN changes ON changes.number = change WHERE operations.turn = ? AND subject = 'database'`;
    return this.#select(`${ofTurn} AND ${IS_CAUSE} GROUP BY change`, turn).databases;
  }

  /** The last change of each file that is gone, the newest first. */
  ofGoneFiles(workspace: string): LoggedChange[] {
    const last = "SELECT max(number) FROM changes WHERE workspace = ? AND subject = 'file' GROUP BY path";
    const where = `changes.number IN (${last}) AND (after IS NULL OR after ->> '$.kind' = 'folder') AND ${IS_CAUSE}`;
    return this.#select(`${JOINED} WHERE ${where} GROUP BY change`, workspace).files.reverse();
  }

  /** The latest version with this content that was replaced or removed. With `path`, only at that path. */
  lastReplaced(workspace: string, blob: string, path?: string): Version | undefined {
    const sql = `SELECT before FROM changes INDEXED BY changes_by_blob
      WHERE before_blob = ? AND workspace = ? AND path = ifnull(?, path) ORDER BY number DESC LIMIT 1`;
    return versionIn(this.database.get<Row>(sql, blob, workspace, path ?? null)?.before ?? null);
  }

  /** Each change from this one on that stands taken back, with the kind of operation that did it. */
  takenBack(from: number): Map<number, 'undo' | 'rewind'> {
    const sql = `SELECT reverts.change, by, ifnull((
        SELECT operations.kind FROM evidence JOIN operations ON number = operation WHERE evidence.change = by
      ), 'undo') AS kind FROM reverts WHERE reverts.change >= ? ORDER BY by DESC`;
    const taken = new Map<number, 'undo' | 'rewind'>();
    // An undo that was itself undone takes nothing back, and whatever undid it comes earlier in this order.
    for (const { change, by, kind } of this.database.all<{ change: number; by: number; kind: 'undo' }>(sql, from))
      if (!taken.has(by)) taken.set(change, kind);
    return taken;
  }

  /** Ties to a call, which has now reported its end after all, what was put down to nobody since it began. Gives the first. */
  reopen(
    { number, workspace }: { number: number; workspace: string },
    only: (path: string) => boolean,
  ): number | undefined {
    const sql = `SELECT change, operation, path FROM operations CROSS JOIN evidence ON operation = operations.number
      CROSS JOIN changes ON changes.number = change
      WHERE operations.number > ? AND operations.workspace = ? AND operations.kind = 'between' ORDER BY change`;
    type Found = { change: number; operation: number; path: string };
    const rows = this.database.all<Found>(sql, number, workspace).filter(({ path }) => only(path));
    for (const { operation, change } of rows) {
      this.database.run('DELETE FROM evidence WHERE operation = ? AND change = ?', operation, change);
      this.link(change, { operation: number, kind: 'during' });
    }
    return rows[0]?.change;
  }

  #add({ workspace, scan, turn, links }: Found, values: SqlValue[]): number {
    const sql = 'INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number';
    const number = this.database.get<Row>(sql, workspace, scan, Date.now(), turn, ...values)?.number ?? 0;
    for (const link of links) this.link(number, link);
    return number;
  }

  #select(sql: string, ...values: SqlValue[]): ChangeSet {
    const rows = this.database.all<Row>(`SELECT ${sql} ORDER BY changes.number`, ...values);
    return {
      files: rows.filter(({ subject }) => subject === 'file').map(toChange),
      git: rows.filter(({ subject }) => subject === 'git').map(toGitChange),
      databases: rows.filter(({ subject }) => subject === 'database').map(toPartChange),
    };
  }
}

function versionIn(text: string | null): Version | undefined {
  return text === null ? undefined : (JSON.parse(text) as Version);
}

function toChange({ number, scan, at, operation, evidence, path, before, after }: Row): LoggedChange {
  return { number, scan, at, operation, evidence, path, before: versionIn(before), after: versionIn(after) };
}

function toPartChange({ number, scan, at, operation, evidence, path, name, ...row }: Row): LoggedPartChange {
  const [before, after] = [row.before, row.after].map((text) =>
    text === null ? undefined : (JSON.parse(text) as Part),
  );
  return { number, scan, at, operation, evidence, path, name, before, after };
}

function toGitChange({ number, scan, at, operation, evidence, path, name, before, after }: Row): LoggedGitChange {
  return { number, scan, at, operation, evidence, root: path, name, before, after };
}
