import { DAY } from '../../core/time';
import { withinSql, type Database } from '../../storage/database';
import { ANY_SESSION, THE_LEDGER } from './sessions';

/** Open losses and approved actions are kept for this many days of use. */
const PINNED_DAYS = 30;

/** The columns that hold a workspace's root, and those that hold paths below it, some of them in JSON. */
const PATH_COLUMNS = {
  workspaces: { root: 'root', paths: ['survey'] },
  files: { root: 'workspace', paths: ['path', 'state'] },
  turns: { root: 'workspace', paths: [] },
  operations: { root: 'workspace', paths: ['intent'] },
  changes: { root: 'workspace', paths: ['path', 'name', 'before', 'after'] },
  losses: { root: 'workspace', paths: ['items'] },
  databases: { root: 'workspace', paths: ['id'] },
  packs: { root: 'workspace', paths: ['repository'] },
};

/** What is done to the log as a whole: ageing, forgetting, and following a workspace to its new name. */
export class Upkeep {
  constructor(
    private readonly database: Database,
    private readonly now: () => number,
  ) {}

  /** Age is counted in days on which Belay was used, so that no jump of the clock makes anything old. */
  beginsNewDay(): boolean {
    const isSameDay = (): boolean => {
      const last = this.database.get<{ began: number }>('SELECT began FROM days ORDER BY number DESC LIMIT 1');
      return last !== undefined && Math.abs(this.now() - last.began) < DAY;
    };
    if (isSameDay()) return false;
    return this.database.transaction(() => {
      if (isSameDay()) return false;
      const sql = 'INSERT INTO days SELECT NULL, ?, ifnull(max(number), 0) FROM operations';
      this.database.run(sql, this.now());
      return true;
    });
  }

  /** Forgets the operations that are too old. Those in `pinned` stay for longer. */
  expire(maxDays: number, pinned: readonly number[]): void {
    const { database } = this;
    const [usual, longer] = [this.#dayBefore(maxDays), this.#dayBefore(Math.max(maxDays, PINNED_DAYS))];
    database.run(
      'DELETE FROM operations WHERE number <= ? AND (number <= ? OR number NOT IN (SELECT value FROM json_each(?)))',
      ...[usual.operation, longer.operation, JSON.stringify(pinned)],
    );
    const turnsInUse = 'SELECT ifnull(turn, 0) FROM operations';
    database.run(`DELETE FROM turns WHERE started < ? AND number NOT IN (${turnsInUse})`, usual.began);
    const inUse = 'SELECT workspace FROM operations UNION SELECT workspace FROM turns';
    database.run(`DELETE FROM workspaces WHERE listed < ? AND root NOT IN (${inUse})`, longer.began);
    database.run('DELETE FROM sessions WHERE active < ?', longer.began);
    database.run('DELETE FROM editor_changes WHERE at < ?', usual.began);
    database.run('DELETE FROM editor_work WHERE started < ?', usual.began);
    const oldPacks = 'SELECT repository FROM packs WHERE superseded IS NULL AND day <= ?';
    const supersede = `UPDATE packs SET superseded = (SELECT ifnull(max(number), 0) FROM operations)
      WHERE superseded IS NULL AND repository IN (${oldPacks})`;
    database.run(supersede, usual.number - 1);
    this.#dropOrphans(usual.number);
  }

  forgetAll(): void {
    for (const table of ['operations', 'turns', 'workspaces', 'packs']) this.database.run(`DELETE FROM ${table}`);
    this.#dropOrphans(0);
  }

  /** Takes approved actions off the list of what can be restored. */
  forgetApproved(): void {
    this.database.run("UPDATE operations SET label = NULL WHERE label ->> '$.gated'");
  }

  /** The latest turn of each session that has not ended, and the latest that changed anything in each workspace. */
  runningTurns(): Set<number> {
    const sql = `SELECT max(number) AS turn FROM turns JOIN sessions USING (session)
        WHERE ended IS NULL AND active > ? GROUP BY session, workspace
      UNION SELECT max(turn) FROM changes GROUP BY workspace`;
    return new Set(this.database.all<{ turn: number }>(sql, this.now() - DAY).map(({ turn }) => turn));
  }

  /** The roots at or below `folder`, or all. */
  workspaces(folder?: string): string[] {
    const [where, values] = withinSql('root', folder);
    return this.database.all<{ root: string }>(`SELECT root FROM workspaces WHERE ${where}`, ...values).map(rootOf);
  }

  has(root: string): boolean {
    return !!this.database.get('SELECT 1 FROM workspaces WHERE root = ?', root);
  }

  /** The roots that were recorded for the folder with this identity. */
  rootsWith(identity: string): string[] {
    return this.database.all<{ root: string }>('SELECT root FROM workspaces WHERE identity = ?', identity).map(rootOf);
  }

  /** Files all of a workspace under another root. With `hasMoved`, its paths move too. */
  rename(from: string, to: string, { hasMoved }: { hasMoved: boolean }): void {
    const inJson = (path: string): string => JSON.stringify(path).slice(0, -1);
    const replacements = [
      [`${inJson(from)}"`, `${inJson(to)}"`],
      [`${inJson(from)}/`, `${inJson(to)}/`],
      [` ${from}/`, ` ${to}/`],
    ].flat();
    for (const [table, { root, paths }] of Object.entries(PATH_COLUMNS)) {
      for (const column of hasMoved ? paths : []) {
        const [within, values] = withinSql(column, from);
        const moved = `iif(${within}, ? || substr(${column}, length(?) + 1), replace(replace(replace(${column}, ?, ?), ?, ?), ?, ?))`;
        const sql = `UPDATE OR REPLACE ${table} SET ${column} = ${moved} WHERE ${root} = ?`;
        this.database.run(sql, ...values, to, from, ...replacements, from);
      }
      this.database.run(`UPDATE OR REPLACE ${table} SET ${root} = ? WHERE ${root} = ?`, to, from);
    }
  }

  /** The day of use that lies this many before the present one. All is zero if there has been none. */
  #dayBefore(days: number): { number: number; began: number; operation: number } {
    const sql = 'SELECT * FROM days ORDER BY number DESC LIMIT 1 OFFSET ?';
    return this.database.get(sql, Math.ceil(days)) ?? { number: 0, began: 0, operation: 0 };
  }

  #dropOrphans(expiredDay: number): void {
    const owners = [
      ['evidence', 'operation', 'number FROM operations'],
      ['changes', 'number', "change FROM evidence WHERE kind != 'background'"],
      ['evidence', 'change', 'number FROM changes'],
      ['reverts', 'change', 'number FROM changes'],
      ['losses', 'operation', 'number FROM operations'],
      ['files', 'workspace', 'root FROM workspaces'],
      ['databases', 'workspace', 'root FROM workspaces'],
      ['packs', 'workspace', 'root FROM workspaces'],
      ['own_commits', 'session', 'session FROM sessions'],
      ['neighbours', 'session', 'session FROM sessions'],
      ['notices', 'session', `session FROM sessions UNION VALUES ('${ANY_SESSION}'), ('${THE_LEDGER}')`],
    ] as const;
    for (const [table, column, owner] of owners)
      this.database.run(`DELETE FROM ${table} WHERE ${column} NOT IN (SELECT ${owner})`);
    const earlier = 'SELECT 1 FROM operations WHERE workspace = packs.workspace AND operations.number <= superseded';
    const sql = `DELETE FROM packs WHERE superseded IS NOT NULL AND day <= ? AND NOT EXISTS (${earlier})`;
    this.database.run(sql, expiredDay);
  }
}

function rootOf({ root }: { root: string }): string {
  return root;
}
