import type { LostItem } from '../../core/loss';
import type { Database, SqlValue } from '../../storage/database';

/** What went while one call was at work. Whether it is still lost is worked out from the log and the disk. */
export interface StoredLoss {
  operation: number;
  /** Milliseconds since 1970. */
  at: number;
  /** An item `isShared` if an earlier loss lists it too, as when two calls were open. */
  items: (LostItem & { isShared?: boolean })[];
  isDismissed: boolean;
}

type Row = { operation: number; at: number; items: string; dismissed: number | null };

/** Every list is the newest first. */
export class Losses {
  constructor(private readonly database: Database) {}

  /** A call has one loss, which is news again whenever it grows. */
  put(operation: number, workspace: string, items: StoredLoss['items']): void {
    const sql = 'INSERT OR REPLACE INTO losses VALUES (?, ?, ?, ?, NULL, NULL)';
    this.database.run(sql, operation, workspace, Date.now(), JSON.stringify(items));
  }

  /** For items that turned out to be no loss. */
  narrow(operation: number, items: StoredLoss['items']): void {
    this.database.run('UPDATE losses SET items = ? WHERE operation = ?', JSON.stringify(items), operation);
  }

  get(operation: number): StoredLoss | undefined {
    return this.#where('operation = ?', operation)[0];
  }

  undismissed(workspace: string): StoredLoss[] {
    return this.#where('workspace = ? AND dismissed IS NULL', workspace);
  }

  ofSession(workspace: string, session: string): StoredLoss[] {
    const where = 'workspace = ? AND (SELECT session FROM operations WHERE number = operation) = ?';
    return this.#where(where, workspace, session);
  }

  /** The undismissed losses of the calls with this digest. */
  ofAction(workspace: string, action: string): StoredLoss[] {
    const ofCall = "SELECT intent ->> '$.action' FROM operations WHERE number = operation";
    return this.#where(`workspace = ? AND dismissed IS NULL AND (${ofCall}) = ?`, workspace, action);
  }

  /** The losses of the other calls that any of this one's changes are tied to. */
  sharedWith(operation: number): StoredLoss[] {
    const others = `SELECT theirs.operation FROM evidence AS own JOIN evidence AS theirs USING (change)
      WHERE own.operation = ? AND theirs.operation != own.operation`;
    return this.#where(`operation IN (${others})`, operation);
  }

  /** True for the one window that is to show it. */
  claimAnnouncement(operation: number): boolean {
    const isDue = 'operation = ? AND announced IS NULL';
    if (!this.database.get(`SELECT 1 FROM losses WHERE ${isDue}`, operation)) return false;
    return !!this.database.get(`UPDATE losses SET announced = ? WHERE ${isDue} RETURNING 1`, Date.now(), operation);
  }

  /** False if there is no such loss. */
  dismiss(operation: number): boolean {
    const sql = 'UPDATE losses SET dismissed = ? WHERE operation = ? RETURNING 1';
    return !!this.database.get(sql, Date.now(), operation);
  }

  #where(condition: string, ...values: SqlValue[]): StoredLoss[] {
    return this.database
      .all<Row>(`SELECT * FROM losses WHERE ${condition} ORDER BY at DESC, operation DESC`, ...values)
      .map(({ operation, at, items, dismissed }) => ({
        operation,
        at,
        items: JSON.parse(items) as StoredLoss['items'],
        isDismissed: dismissed !== null,
      }));
  }
}
