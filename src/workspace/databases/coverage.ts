import { isOnServer } from '../../core/databases';
import type { FollowedDatabase } from '../log/databases';
import type { Log } from '../log/log';
import type { NotCovered } from '../scan/coverage';

/** A database of which Belay has a copy. */
export interface CoveredDatabase {
  id: string;
  tables: number;
  rows: number;
  /** Milliseconds since 1970. */
  copiedAt: number;
  /** It is copied once a turn, and not around each call. */
  isSlow: boolean;
}

export function coveredDatabases(log: Log, root: string): CoveredDatabase[] {
  return [...log.databases.of(root)].flatMap(([id, followed]) => {
    if (!followed.copy || whyNotCovered(followed) !== undefined) return [];
    const tables = [...log.databases.partsOf(root, id).values()].flatMap(({ table }) => table ?? []);
    const rows = tables.reduce((sum, table) => sum + table.rows, 0);
    return { id, tables: tables.length, rows, copiedAt: followed.copy.at, isSlow: followed.isSlow ?? false };
  });
}

/** A SQLite file whose tables cannot be read is still saved, or else listed, as any file is, unless calls wait to be told of them. */
export function uncoveredDatabases(log: Log, root: string): (NotCovered & { isStopped?: boolean })[] {
  return [...log.databases.of(root)].flatMap(([path, followed]) => {
    const why = isOnServer(path) || followed.unread ? whyNotCovered(followed) : undefined;
    return why === undefined ? [] : { path, why, isStopped: followed.fault?.isStopped };
  });
}

function whyNotCovered({ fault, copyFault, copy, isSlow, unread }: FollowedDatabase): string | undefined {
  if (fault ?? copyFault) return fault?.why ?? copyFault;
  if (isSlow ? copy : copy && !unread) return undefined;
  return (isSlow ?? unread)
    ? 'its copy is still being taken, in the background. To have calls wait for it, raise `databases.waitSeconds` in the policy'
    : 'its copy was removed to make room';
}
