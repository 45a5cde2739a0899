import { randomBytes } from 'node:crypto';
import type { Database, SqlValue } from '../../storage/database';
import type { Checkout } from '../disk/locate';
import type { PartChange } from './databases';
import type { Change, GitChange } from './version';

/** What an operation said that it would do. Stored as JSON. */
export interface Intent {
  /** With `named`, it can change only the paths that it names. */
  scope: 'tree' | 'named';
  /** The files and folders that it says it will write or remove. */
  named: string[];
  /** Those of them that it says it will remove or revert, and the files that its git commands were foreseen to. */
  removes?: string[];
  /** It takes whatever is uncommitted, as `git clean` does, and so names none of that. */
  sweeps?: boolean;
  /** What scans follow for its sake, beyond what they list. */
  extraPaths?: string[];
  extraCheckouts?: Checkout[];
  /** The folders in which it deletes what a filter picks, as `find -delete` does. */
  searches?: string[];
  transfers?: { from: string; to: string }[];
  gitVerbs?: string[];
  /** The ids of the databases on this machine's servers that it connects to. */
  databases?: string[];
  isFileTool?: boolean;
  /** It says exactly which text it takes out. */
  isEdit?: boolean;
  /** What the person agreed to lose. */
  approved?: string[];
  /** What it was let take on evidence that it can be had again. */
  replaceable?: string[];
  /** They agreed to lose data, which may be in any database. */
  approvesDatabases?: boolean;
  /** They agreed to lose commits or a stash. */
  approvesHistory?: boolean;
  /** It reaches beyond this machine's files, so a rewind cannot take it back. */
  isBeyondUndo?: boolean;
  /** It starts a program that may run on after it has ended. */
  leavesProgram?: boolean;
  cwd?: string;
  subAgent?: string;
  /** The agent's id for the task that it runs on as, or for the call with which it ends. */
  task?: string;
  /** Equal for the same action in any session. */
  action?: string;
  /** For an undo or a rewind: the numbers of the operations that it was asked to take back whole. */
  takesBack?: number[];
  /** For an undo or a rewind under way: what it is writing, so that a scan can tell even if it is killed. */
  writes?: {
    files: Reverting<Omit<Change, 'before'>>[];
    git: Reverting<GitChange>[];
    databases?: Reverting<Pick<PartChange, 'path' | 'name'>>[];
  };
}

/** A step, with the numbers of the changes that it takes back. */
export type Reverting<Step> = Step & { reverts: number[] };

/** How `belay undo --list` shows an operation that has something worth restoring. Stored as JSON. */
export interface SnapshotLabel {
  /** Milliseconds since 1970. */
  taken: number;
  /** `destruction` is a delete or discard. `undo` and `rewind` hold what those replaced. Only the first release took a `checkpoint`. */
  kind: 'destruction' | 'overwrite' | 'checkpoint' | 'undo' | 'rewind';
  /** What it holds, in words. */
  summary: string;
  /** The person approved the action. */
  gated: boolean;
  /** It holds work that is not the acting session's own. */
  personal: boolean;
  /** False if some of the loss could not be saved. */
  complete: boolean;
}

/** One thing that changed a workspace: a call, an undo or rewind, the editor, or whatever happened between calls. */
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
  /** When its end was reported, if it was. */
  ended: number | null;
  /** `timed-out` runs on past its reported end, and counts as open. `background` has left a program that may. */
  state: 'open' | 'timed-out' | 'background' | 'closed';
  intent: Intent;
  label: SnapshotLabel | null;
  /** The number of the latest change that was looked at for what it destroyed. */
  judged: number;
}

type NewOperation = Pick<Operation, 'workspace' | 'kind'> & Partial<Omit<Operation, 'number' | 'judged'>>;
type Row = Omit<Operation, 'intent' | 'label'> & { intent: string; label: string | null };

const COLUMNS = `number, id, workspace, kind, session, turn, call_key AS callKey, verdict_id AS verdictId, description,
  started, ended, state, intent, label, judged`;
const UNCLOSED = "SELECT number FROM operations INDEXED BY operations_open WHERE workspace = ? AND state != 'closed'";

export function newId(): string {
  return randomBytes(4).toString('hex');
}

/** Every list is the oldest first, unless it says otherwise. */
export class Operations {
  constructor(private readonly database: Database) {}

  add(fields: NewOperation): Operation {
    const blank = { session: null, turn: null, callKey: null, verdictId: null, description: '', label: null };
    const intent: Intent = { scope: 'named', named: [] };
    const added = { ...blank, started: Date.now(), ended: null, state: 'open' as const, intent, ...fields };
    const id = fields.id ?? newId();
    const { number = 0, judged = 0 } =
      this.database.get<Row>(
        `INSERT INTO operations (id, workspace, kind, session, turn, call_key, verdict_id, description, started, ended,
           state, intent, label, judged)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT ifnull(max(number), 0) FROM changes)) RETURNING number, judged`,
        ...[id, added.workspace, added.kind, added.session, added.turn, added.callKey, added.verdictId],
        ...[added.description, added.started, added.ended, added.state, JSON.stringify(added.intent)],
        added.label && JSON.stringify(added.label),
      ) ?? {};
    return { ...added, id, number, judged };
  }

  update(number: number, fields: Partial<Pick<Operation, 'state' | 'ended' | 'intent' | 'label' | 'judged'>>): void {
    for (const [column, value] of Object.entries(fields)) {
      const stored = typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
      this.database.run(`UPDATE operations SET ${column} = ? WHERE number = ?`, stored, number);
    }
  }

  /** Forgets the long lists that only an open operation needs. */
  close({ number, intent }: Operation): void {
    this.update(number, {
      state: 'closed',
      intent: { ...intent, extraPaths: undefined, replaceable: undefined, writes: undefined },
    });
  }

  get(number: number): Operation | undefined {
    return this.#where('number = ?', number)[0];
  }

  /** By its own id, one that it had before, or that of its verdict. */
  find(id: string): Operation | undefined {
    return this.#where('id = ? OR former_id = ? OR verdict_id = ?', id, id, id)[0];
  }

  unclosed(workspace: string): Operation[] {
    return this.#where(`number IN (${UNCLOSED})`, workspace);
  }

  unclosedOf(workspace: string, session: string): Operation[] {
    return this.#where(`number IN (${UNCLOSED} AND session = ?)`, workspace, session);
  }

  /** The session's latest call with this key whose end has not been reported. It may have been taken to be over. */
  unreported(session: string, callKey: string): Operation | undefined {
    return this.#where('call_key = ? AND session = ? AND ended IS NULL', callKey, session).at(-1);
  }

  /** The newest first. */
  labelled(workspace: string): Operation[] {
    return this.#where('workspace = ? AND label IS NOT NULL', workspace).reverse();
  }

  /** The undos and rewinds. */
  reverts(workspace: string): Operation[] {
    return this.#where("workspace = ? AND label IS NOT NULL AND kind IN ('undo', 'rewind')", workspace);
  }

  /** The operations that an undo or a rewind was asked to take back whole, each with the time when one last was. */
  tried(workspace: string): Map<number, number> {
    const sql = `SELECT value AS number, max(started) AS started FROM operations, json_each(intent, '$.takesBack')
      WHERE workspace = ? AND kind IN ('undo', 'rewind') GROUP BY value`;
    return new Map(this.database.all<Row>(sql, workspace).map(({ number, started }) => [number, started]));
  }

  /** A session's calls, from this operation or this time on. */
  callsOf(workspace: string, session: string, { number = 0, time = 0, turn = 0 } = {}): Operation[] {
    const turns = 'SELECT number FROM turns WHERE session = ? AND workspace = ? AND number >= ?';
    return this.#where(`turn IN (${turns}) AND number >= ? AND started >= ?`, session, workspace, turn, number, time);
  }

  /** The numbers of a turn's calls. */
  ofTurn(turn: number): number[] {
    return this.database.all<Row>('SELECT number FROM operations WHERE turn = ?', turn).map(({ number }) => number);
  }

  /** The calls that began in this time, and whose end was reported. */
  endedCalls(workspace: string, from: number, to: number): Operation[] {
    const where = "workspace = ? AND started BETWEEN ? AND ? AND kind = 'call' AND ended IS NOT NULL";
    return this.#where(where, workspace, from, to);
  }

  /** The numbers of the turns that changed anything, the one that did so last first. */
  turnsWithChanges(workspace: string): number[] {
    const sql = `SELECT turn FROM operations WHERE workspace = ? AND turn IS NOT NULL
      AND EXISTS (SELECT 1 FROM evidence WHERE operation = number AND kind != 'background')
      GROUP BY turn ORDER BY max(number) DESC`;
    return this.database.all<{ turn: number }>(sql, workspace).map(({ turn }) => turn);
  }

  firstStart(workspace: string, session: string | null): number {
    const sql = 'SELECT min(started) AS started FROM operations WHERE workspace = ? AND session = ?';
    return this.database.get<{ started: number | null }>(sql, workspace, session)?.started ?? 0;
  }

  #where(condition: string, ...values: SqlValue[]): Operation[] {
    return this.database
      .all<Row>(`SELECT ${COLUMNS} FROM operations WHERE ${condition} ORDER BY number`, ...values)
      .map((row) => ({
        ...row,
        intent: JSON.parse(row.intent) as Intent,
        label: JSON.parse(row.label ?? 'null') as SnapshotLabel | null,
      }));
  }
}
