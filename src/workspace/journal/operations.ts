import type { Database, SqlValue } from '../../storage/database';
import { WORTH } from '../store/room';
import { newId } from '../store/snapshot-store';
import { PERSON, type Change, type Version } from './version';

/** What a call said that it would do. Stored as JSON. */
export interface Intent {
  /** With `named`, it can change only the paths that it names. */
  scope: 'tree' | 'named';
  /** The files and folders that it says it will write or remove. */
  named: string[];
  /** Those of them that it says it will remove or revert. */
  removes?: string[];
  transfers?: { from: string; to: string }[];
  isFileTool?: boolean;
  /** It says exactly which text it takes out. */
  isEdit?: boolean;
  /** What the person agreed to lose. */
  approved?: string[];
  /** They agreed to lose a database, which may be any SQLite file. */
  approvesDatabases?: boolean;
  /** It reaches beyond this machine's files, so a rewind cannot take it back. */
  isBeyondUndo?: boolean;
  /** It was reported only once it had run, so no scan came just before it. */
  hasRun?: boolean;
  cwd?: string;
  subAgent?: string;
  /** Equal for the same action in any session. */
  action?: string;
}

/** One thing that changed a workspace: a call, an undo or rewind, a save in the editor, or whatever happened between calls. */
export interface Operation {
  number: number;
  id: string;
  workspace: string;
  kind: 'call' | 'undo' | 'rewind' | 'editor' | 'between';
  session: string | null;
  turn: number | null;
  callKey: string | null;
  verdictId: string | null;
  /** The action, masked. Treat it as untrusted text. */
  description: string;
  started: number;
  ended: number | null;
  /** `overtaken` may still be running, but its session has gone on. `ended` waits for a whole scan. */
  state: 'running' | 'overtaken' | 'ended' | 'closed';
  intent: Intent;
  /** The undo or rewind that took it back. */
  revertedBy: number | null;
}

/** `name` is `HEAD`, `refs/heads/NAME`, `stash COMMIT`, `index PATH` or `checkout`. A side is null where there was none. */
export interface RecordedGitChange {
  root: string;
  name: string;
  before: string | null;
  after: string | null;
  /** It unstaged a version that no file had. */
  wasOnlyStaged?: boolean;
}

type NewOperation = Pick<Operation, 'workspace' | 'kind'> & Partial<Omit<Operation, 'number' | 'id' | 'revertedBy'>>;
export type ChangeRow = { operation: number; path: string; before: string | null; after: string | null };

const COLUMNS = `number, id, workspace, kind, session, turn, call_key AS callKey, verdict_id AS verdictId, description,
  started, ended, state, intent, reverted_by AS revertedBy`;

/** A condition on `operations`: it changed a file, or something in git. */
export const HAS_CHANGES = `(EXISTS (SELECT 1 FROM changes WHERE operation = number)
  OR EXISTS (SELECT 1 FROM git_changes WHERE operation = number AND before IS NOT after))`;

/** The log of operations, each with what it changed. */
export class Operations {
  constructor(private readonly database: Database) {}

  add(fields: NewOperation): Operation {
    const now = Date.now();
    const blank = { session: null, turn: null, callKey: null, verdictId: null, description: '', revertedBy: null };
    const intent: Intent = { scope: 'named', named: [] };
    const added = { ...blank, id: newId(), started: now, ended: null, state: 'running' as const, intent, ...fields };
    const row = this.database.get<{ number: number }>(
      'INSERT INTO operations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL) RETURNING number',
      ...[added.id, added.workspace, added.kind, added.session, added.turn, added.callKey, added.verdictId],
      ...[added.description, added.started, added.ended, added.state, JSON.stringify(added.intent)],
    );
    return { ...added, number: row?.number ?? 0 };
  }

  /** The oldest first. */
  where(condition: string, ...values: SqlValue[]): Operation[] {
    return this.database
      .all<Omit<Operation, 'intent'> & { intent: string }>(
        `SELECT ${COLUMNS} FROM operations WHERE ${condition} ORDER BY number`,
        ...values,
      )
      .map((row) => ({ ...row, intent: JSON.parse(row.intent) as Intent }));
  }

  get(number: number): Operation | undefined {
    return this.where('number = ?', number)[0];
  }

  open(workspace: string): Operation[] {
    return this.where(
      "number IN (SELECT number FROM operations INDEXED BY operations_open WHERE workspace = ? AND state != 'closed')",
      workspace,
    );
  }

  /** The session's call with this key that has not reported its end. */
  unfinished(session: string, callKey: string): Operation | undefined {
    const open = "SELECT number FROM operations INDEXED BY operations_open WHERE state != 'closed'";
    return this.where(`number IN (${open}) AND state != 'ended' AND session = ? AND call_key = ?`, session, callKey).at(
      -1,
    );
  }

  firstStart(workspace: string, session: string | null): number {
    const sql = 'SELECT min(started) AS started FROM operations WHERE workspace = ? AND session = ?';
    return this.database.get<{ started: number | null }>(sql, workspace, session)?.started ?? 0;
  }

  latestNumber(): number {
    return this.database.get<{ number: number | null }>('SELECT max(number) AS number FROM operations')?.number ?? 0;
  }

  setState(number: number, state: Operation['state'], ended: number | null = Date.now()): void {
    this.database.run('UPDATE operations SET state = ?, ended = ? WHERE number = ?', state, ended, number);
  }

  markReverted(numbers: readonly number[], by: number | null): void {
    for (const number of numbers)
      this.database.run('UPDATE operations SET reverted_by = ? WHERE number = ?', by, number);
  }

  /** An operation that changes a path twice keeps the first `before` and the last `after`. */
  recordChange(operation: number, { path, before, after }: Change): void {
    const isWork = before?.byFileTool ?? before?.authors.includes(PERSON);
    this.database.run(
      `INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET after = excluded.after, after_object = excluded.after_object`,
      ...[operation, path, textOf(before), textOf(after), before?.object ?? null, after?.object ?? null],
      ...[before?.blob ?? null, isWork ? WORTH.oldWork : WORTH.oldScratch],
    );
  }

  forgetChange(operation: number, path: string): void {
    this.database.run('DELETE FROM changes WHERE operation = ? AND path = ?', operation, path);
  }

  recordGitChange(operation: number, { root, name, before, after, wasOnlyStaged }: RecordedGitChange): void {
    this.database.run(
      'INSERT INTO git_changes VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET after = excluded.after',
      ...[operation, root, name, before, after, Number(wasOnlyStaged ?? false)],
    );
  }

  changesOf(operation: number): Change[] {
    return this.database
      .all<ChangeRow>('SELECT * FROM changes WHERE operation = ? ORDER BY path', operation)
      .map(toChange);
  }

  gitChangesOf(operation: number): RecordedGitChange[] {
    const sql =
      'SELECT *, only_staged AS wasOnlyStaged FROM git_changes WHERE operation = ? AND before IS NOT after ORDER BY rowid';
    return this.database.all<RecordedGitChange>(sql, operation);
  }

  /** Every change at or below a path, the latest first. */
  historyOf(path: string): (Change & { operation: number })[] {
    const sql = "SELECT * FROM changes WHERE path = ? OR path > ? || '/' AND path < ? || '0' ORDER BY operation DESC";
    return this.database
      .all<ChangeRow>(sql, path, path, path)
      .map((row) => ({ ...toChange(row), operation: row.operation }));
  }

  /** The latest version with this content that an operation replaced or removed. */
  lastReplaced(workspace: string, blob: string): Version | undefined {
    const row = this.database.get<ChangeRow>(
      `SELECT before FROM changes CROSS JOIN operations ON number = operation
       WHERE before_blob = ? AND workspace = ? ORDER BY operation DESC LIMIT 1`,
      ...[blob, workspace],
    );
    return versionIn(row?.before ?? null);
  }
}

function textOf(version: Version | undefined): string | null {
  return version ? JSON.stringify(version) : null;
}

function versionIn(text: string | null): Version | undefined {
  return text === null ? undefined : (JSON.parse(text) as Version);
}

export function toChange({ path, before, after }: ChangeRow): Change {
  return { path, before: versionIn(before), after: versionIn(after) };
}
