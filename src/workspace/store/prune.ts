import type { Policy } from '../../core/policy/policy';
import { DAY, HOUR } from '../../core/time';
import { WORTH } from './room';
import { GATED_DAYS, type SnapshotStore } from './snapshot-store';

const LEFTOVER_AGE_MS = HOUR;
const OPEN_LOSSES = 'SELECT snapshot FROM losses WHERE dismissed IS NULL';

/** `history` is all but the latest version of each file and what may be someone's only copy. */
export type PruneReach = 'history' | 'approved' | 'all';

export interface Pruned {
  freedBytes: number;
  keptBytes: number;
}

/** Once a day, drops what is older than the policy keeps. */
export function tidyDaily(store: SnapshotStore, limits: Policy['snapshots']): void {
  if (!store.beginsNewDay()) return;
  const settled = store.settledTime();
  const [expiry, pinnedSince] = [settled - limits.maxDays * DAY, settled - GATED_DAYS * DAY];
  const { database } = store;
  database.transaction(() => {
    database.run(
      `DELETE FROM snapshots WHERE taken < ? AND NOT (taken > ? AND (gated OR restored IS NULL AND id IN (${OPEN_LOSSES})))`,
      ...[expiry, pinnedSince],
    );
    database.run(
      'DELETE FROM operations WHERE started < ? AND number NOT IN (SELECT ifnull(operation, 0) FROM snapshots)',
      expiry,
    );
    database.run(
      'DELETE FROM turns WHERE started < ? AND number NOT IN (SELECT ifnull(turn, 0) FROM operations)',
      expiry,
    );
    database.run('DELETE FROM workspaces WHERE listed < ?', Math.min(expiry, pinnedSince));
    database.run('DELETE FROM sessions WHERE active < ?', pinnedSince);
    database.run('DELETE FROM editor_saves WHERE saved < ?', expiry);
    dropOrphans(store);
  });
  store.room(limits).evictUpTo(-1);
  store.room(limits).enforceLimit();
  sweep(store);
}

/** Frees room now, in every workspace. */
export function prune(store: SnapshotStore, limits: Policy['snapshots'], reach: PruneReach): Pruned {
  const { database } = store;
  const used = (): number => database.get<{ bytes: number }>('SELECT bytes FROM usage')?.bytes ?? 0;
  const before = used();
  const done = "restored IS NOT NULL OR kind = 'checkpoint' OR id IN (SELECT snapshot FROM losses WHERE dismissed)";
  const doomed = { history: done, approved: `${done} OR gated`, all: 'TRUE' }[reach];
  database.transaction(() => {
    database.run(`DELETE FROM snapshots WHERE ${doomed}`);
    if (reach === 'all')
      for (const table of ['operations', 'turns', 'workspaces']) database.run(`DELETE FROM ${table}`);
    dropOrphans(store);
  });
  store.room(limits).evictUpTo(WORTH.oldWork);
  sweep(store, reach === 'all' ? 0 : LEFTOVER_AGE_MS);
  return { freedBytes: before - used(), keptBytes: used() };
}

function dropOrphans({ database }: SnapshotStore): void {
  const owners = [
    ['entries', 'snapshot', 'number FROM snapshots'],
    ['losses', 'snapshot', 'id FROM snapshots'],
    ['changes', 'operation', 'number FROM operations'],
    ['git_changes', 'operation', 'number FROM operations'],
    ['files', 'workspace', 'root FROM workspaces'],
    ['own_commits', 'session', 'session FROM sessions'],
    ['notices', 'session', 'session FROM sessions'],
  ] as const;
  for (const [table, column, owner] of owners)
    database.run(`DELETE FROM ${table} WHERE ${column} NOT IN (SELECT ${owner})`);
}

function sweep(store: SnapshotStore, age = LEFTOVER_AGE_MS): void {
  const isKnown = (object: string): boolean => !!store.database.get('SELECT 1 FROM objects WHERE object = ?', object);
  store.objects.sweep(isKnown, store.now() - age);
}
