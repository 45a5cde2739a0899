import type { Policy } from '../../core/policy/policy';
import type { Operation } from '../journal/operations';
import type { SnapshotStore } from '../store/snapshot-store';

const LARGE_BYTES = 4 * 2 ** 20;

/** Of a large file that changes often, keeps the version from the turn's start, and those on either side of this call. */
export function thinLargeFiles(
  store: SnapshotStore,
  { number, turn, workspace }: Operation,
  limits: Policy['snapshots'],
): void {
  const { database } = store;
  const large = "SELECT path FROM changes WHERE operation = ? AND before ->> '$.bytes' > ?";
  let hasThinned = false;
  for (const { path } of database.all<{ path: string }>(large, number, LARGE_BYTES)) {
    const [first, ...later] = database.all<{ operation: number }>(
      `SELECT operation FROM changes JOIN operations ON number = operation
       WHERE path = ? AND operation < ? AND workspace = ? AND started >= (SELECT started FROM turns WHERE number = ?)
       ORDER BY operation`,
      ...[path, number, workspace, turn],
    );
    if (!first || later.length === 0) continue;
    const range = 'path = ? AND operation >= ? AND operation < ?';
    database.run(`UPDATE changes SET after_object = NULL WHERE ${range}`, path, first.operation, number);
    database.run(`UPDATE changes SET before_object = NULL WHERE ${range}`, path, first.operation + 1, number);
    hasThinned = true;
  }
  if (hasThinned) store.room(limits).evictUpTo(-1);
}
