import type { Notice } from '../../core/loss';
import { HOUR, isRecent } from '../../core/time';
import { withinSql, type Database } from '../../storage/database';
import { newId } from './operations';

/** A session that has been idle this long is taken to have ended. */
const IDLE_MS = HOUR;
/** In the place of a session's key, for a notice that the next one to ask is given. */
export const ANY_SESSION = '*';
/** Likewise, for a loss that was found after its call had ended, until it is in the ledger and the person is alerted. */
export const THE_LEDGER = 'ledger';

/** One prompt, and what followed it in one workspace. */
export interface Turn {
  number: number;
  id: string;
  workspace: string;
  session: string;
  started: number;
  /** Its first line, masked. */
  prompt: string | null;
}

/** A notice as it waits. Whether it still holds is worked out when it is given. */
export type WaitingNotice =
  | { kind: 'loss-id'; id: string }
  | (Extract<Notice, { kind: 'rewind' }> & { operation?: number })
  | Exclude<Notice, { kind: 'loss' | 'rewind' }>;

/** The folders in one folder, each by its name and by what identifies it on the disk. */
export type Neighbours = [name: string, identity: string, hasContent?: boolean][];

/** A session's turns in one workspace, summed up. */
export interface SessionTurns {
  session: string;
  workspace: string;
  started: number;
  latest: number;
  turns: number;
  /** That of its first turn. */
  prompt: string | null;
}

/** Agent sessions, by their `sessionKey`: their turns, whether they are still at work, and what they have yet to be told. */
export class Sessions {
  constructor(
    private readonly database: Database,
    private readonly now: () => number,
  ) {}

  markActive(session: string): void {
    this.database.run('INSERT OR REPLACE INTO sessions VALUES (?, ?, NULL)', session, this.now());
  }

  markEnded(session: string): void {
    this.database.run('UPDATE sessions SET ended = ? WHERE session = ?', this.now(), session);
    this.database.run('DELETE FROM neighbours WHERE session = ?', session);
  }

  isAtWork(session: string): boolean {
    const sql = 'SELECT active FROM sessions WHERE session = ? AND ended IS NULL';
    const row = this.database.get<{ active: number }>(sql, session);
    return row !== undefined && (row.active > this.now() || isRecent(row.active, IDLE_MS, this.now()));
  }

  beginTurn(session: string, workspace: string, prompt: string | null, started = Date.now()): number {
    const sql = 'INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?) RETURNING number';
    return this.database.get<Turn>(sql, newId(), workspace, session, started, prompt)?.number ?? 0;
  }

  /** Nothing if the session's current turn has not worked in this workspace. */
  currentTurn(session: string, workspace: string): number | undefined {
    const sql = 'SELECT number FROM turns WHERE session = ? AND started = ? AND workspace = ? ORDER BY number DESC';
    return this.database.get<Turn>(sql, session, this.#latestTurn(session)?.started ?? 0, workspace)?.number;
  }

  /** A turn that goes on in a second workspace is listed there too. */
  ensureTurn(session: string, workspace: string): number {
    const latest = this.#latestTurn(session);
    return (
      this.currentTurn(session, workspace) ??
      this.beginTurn(session, workspace, latest?.prompt ?? null, latest?.started)
    );
  }

  latestPrompt(session: string): string | undefined {
    return this.#latestTurn(session)?.prompt ?? undefined;
  }

  turn(idOrNumber: string | number): Turn | undefined {
    return this.database.get(
      `SELECT * FROM turns WHERE ${typeof idOrNumber === 'string' ? 'id' : 'number'} = ?`,
      idOrNumber,
    );
  }

  /** In every workspace, the oldest first. A turn that worked in two is there twice. */
  turnsOf(session: string): Turn[] {
    return this.database.all('SELECT * FROM turns WHERE session = ? ORDER BY started, number', session);
  }

  /** The sessions that have a turn at or below `folder`, or anywhere. */
  within(folder?: string): SessionTurns[] {
    const [where, values] = withinSql('workspace', folder);
    return this.database.all(
      `SELECT grouped.session, grouped.workspace, grouped.started, latest, grouped.turns, prompt FROM (
         SELECT session, workspace, min(started) AS started, max(started) AS latest, count(*) AS turns, min(number) AS first
         FROM turns WHERE ${where} GROUP BY session, workspace
       ) AS grouped JOIN turns ON number = first`,
      ...values,
    );
  }

  reachesBackTo(workspace: string, time: number): boolean {
    return !!this.database.get('SELECT 1 FROM turns WHERE workspace = ? AND started <= ?', workspace, time);
  }

  noteOwnCommit(id: string, session: string): void {
    this.database.run('INSERT OR IGNORE INTO own_commits VALUES (?, ?)', id, session);
  }

  isOwnCommit(id: string, session: string): boolean {
    return !!this.database.get('SELECT 1 FROM own_commits WHERE id = ? AND session = ?', id, session);
  }

  /** Those that were in `parent` when the session first looked, and still are. Nothing before that look. */
  neighbours(session: string, parent: string): Neighbours | undefined {
    const sql = 'SELECT folders FROM neighbours WHERE session = ? AND parent = ?';
    const row = this.database.get<{ folders: string }>(sql, session, parent);
    return row && (JSON.parse(row.folders) as Neighbours);
  }

  setNeighbours(session: string, parent: string, folders: Neighbours): void {
    this.database.run('INSERT OR REPLACE INTO neighbours VALUES (?, ?, ?)', session, parent, JSON.stringify(folders));
  }

  leaveNotice(session: string, notice: WaitingNotice): void {
    this.database.run('INSERT INTO notices VALUES (?, ?)', session, JSON.stringify(notice));
  }

  /** Each notice is given once, to whichever entry point can first tell the model. */
  takeNotices(session: string): WaitingNotice[] {
    // Most calls find none, and need not wait for the write lock.
    const waiting = `FROM notices WHERE session IN (?${session === THE_LEDGER ? '' : `, '${ANY_SESSION}'`})`;
    if (!this.database.get(`SELECT 1 ${waiting}`, session)) return [];
    const rows = this.database.all<{ notice: string }>(`DELETE ${waiting} RETURNING notice`, session);
    return [...new Set(rows.map(({ notice }) => notice))].map((notice) => JSON.parse(notice) as WaitingNotice);
  }

  #latestTurn(session: string): Turn | undefined {
    return this.database.get(
      'SELECT * FROM turns WHERE number = (SELECT max(number) FROM turns WHERE session = ?)',
      session,
    );
  }
}
