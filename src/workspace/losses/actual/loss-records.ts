import type { LostItem, RecordedLoss } from '../../../core/loss';
import type { Database, SqlValue } from '../../../storage/database';
import { statOf } from '../../../storage/disk/disk-view';
import { signatureOf } from '../../disk/stamps';
import { sessionFromKey } from '../../journal/version';
import type { SnapshotStore } from '../../store/snapshot-store';

interface Row {
  id: string;
  workspace: string;
  session: string;
  verdictId: string | null;
  description: string;
  at: number;
  items: string;
}

/** The losses that calls have caused. One stays open until it is restored or dismissed. */
export class LossRecords {
  readonly #database: Database;

  constructor(private readonly store: SnapshotStore) {
    this.#database = store.database;
  }

  add(
    snapshot: string,
    about: { workspace: string; session: string; action: string; verdictId: string | null },
    items: readonly LostItem[],
  ): void {
    const values = [snapshot, about.workspace, about.session, about.action, about.verdictId, JSON.stringify(items)];
    this.#database.run('INSERT OR REPLACE INTO losses VALUES (?, ?, ?, ?, ?, ?, NULL, NULL)', ...values);
  }

  get(id: string): RecordedLoss | undefined {
    return this.#select('id = ?', id)[0];
  }

  /** The newest first. */
  open(workspace: string): RecordedLoss[] {
    return this.#select('losses.workspace = ? AND restored IS NULL AND dismissed IS NULL', workspace);
  }

  /** The open losses that no window has shown yet, now marked as shown. */
  takeUnannounced(workspace: string): RecordedLoss[] {
    const unannounced = 'losses.workspace = ? AND restored IS NULL AND dismissed IS NULL AND announced IS NULL';
    const claim = 'UPDATE losses SET announced = ? WHERE snapshot = ? AND announced IS NULL RETURNING 1';
    return this.#select(unannounced, workspace).filter(({ id }) => this.#database.get(claim, this.store.now(), id));
  }

  /** False if there is no such loss. */
  dismiss(id: string): boolean {
    return !!this.#database.get('UPDATE losses SET dismissed = ? WHERE snapshot = ? RETURNING 1', this.store.now(), id);
  }

  /** What this very action destroyed before, that is there again now. Dismissing a loss says that it did not matter. */
  atRiskAgain(workspace: string, action: string): string[] {
    const items = this.#select('losses.workspace = ? AND action = ? AND dismissed IS NULL', workspace, action).flatMap(
      (loss) => loss.items,
    );
    const isBack = ({ path, kind, bytes, left }: LostItem): boolean => {
      const stats = kind === 'file' || kind === 'folder' ? statOf(path) : undefined;
      return !!stats && signatureOf(stats) !== left && (stats.isDirectory() || stats.size * 2 >= bytes);
    };
    return [...new Set(items.filter(isBack).map(({ path }) => path))];
  }

  #select(where: string, ...values: SqlValue[]): RecordedLoss[] {
    const sql = `SELECT id, losses.workspace, session, verdict_id AS verdictId, description, taken AS at, items
                 FROM losses JOIN snapshots ON id = snapshot WHERE ${where} ORDER BY number DESC`;
    return this.#database.all<Row>(sql, ...values).map((row) => {
      const { agent, session } = sessionFromKey(row.session);
      const items = JSON.parse(row.items) as LostItem[];
      return { ...row, agent, session, items, isOwnWork: items.every(({ owner }) => owner === 'agent') };
    });
  }
}
