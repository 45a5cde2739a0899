import type { Policy } from '../../core/policy/policy';
import { HOUR } from '../../core/time';
import { openLosses } from '../history/loss-states';
import { ANY_SESSION } from '../log/sessions';
import type { Store } from '../store';
import { RANK, retentionOrder, type Rank, type RankedCopy } from './retention';

/** Freed beyond what is needed, so that a full store is not searched at every call. */
const HEADROOM = 0.05;
const LEFTOVER_AGE_MS = HOUR;
/** From this share of the limit on, what cannot be spared is worth a warning. */
const NEARLY_FULL = 0.8;
const ONLY_COPY_WENT =
  'The store is full, so the only copy of something that was deleted or replaced has had to go. `snapshots.maxMegabytes` in the policy sets its size';

type Limits = Policy['snapshots'];

/** `history` is all but what is on disk and what may be someone's only copy. */
export type PruneReach = 'history' | 'approved' | 'all';

export interface Pruned {
  freedBytes: number;
  keptBytes: number;
}

export function maxBytesOf({ maxMegabytes }: Limits): number {
  return maxMegabytes * 2 ** 20;
}

/** Brings the store back within its size, and frees `more` besides. */
export function makeRoom(store: Store, limits: Limits, more = 0): void {
  const { log } = store;
  const limit = Math.min(maxBytesOf(limits), log.objects.usedBytes - more);
  if (log.objects.usedBytes <= limit) return;
  // A disk that something else has filled is no reason to give up an only copy.
  const isSpared = (rank: Rank): boolean => rank >= RANK.onlyCopy && log.objects.usedBytes <= maxBytesOf(limits);
  const evicted = evict(store, ({ rank }) => !isSpared(rank) && log.objects.usedBytes > limit * (1 - HEADROOM));
  if (evicted.some(({ rank }) => rank === RANK.onlyCopy || rank === RANK.openLoss))
    log.sessions.leaveNotice(ANY_SESSION, { kind: 'fault', text: ONLY_COPY_WENT });
}

/** Whether only copies, and the copies of what is on disk, come close to the limit by themselves. */
export function isNearlyFull(store: Store, limits: Limits): boolean {
  const most = maxBytesOf(limits) * NEARLY_FULL;
  if (store.log.objects.usedBytes < most) return false;
  return rankedCopies(store).reduce((sum, { rank, bytes }) => sum + (rank >= RANK.onlyCopy ? bytes : 0), 0) >= most;
}

/** Once a day, drops what is older than the policy keeps. */
export function tidyDaily(store: Store, limits: Limits): void {
  const { log } = store;
  if (!log.upkeep.beginsNewDay()) return;
  const pinned = pinnedOperations(store);
  log.transaction(() => log.upkeep.expire(limits.maxDays, pinned));
  evict(store, ({ rank }) => rank === RANK.unused);
  makeRoom(store, limits);
  store.objects.sweep(store.now() - LEFTOVER_AGE_MS);
}

/** Frees room now, in every workspace. */
export function prune(store: Store, limits: Limits, reach: PruneReach): Pruned {
  const { log } = store;
  const before = log.objects.usedBytes;
  const approved =
    reach === 'approved'
      ? changesOf(
          store,
          log.upkeep.workspaces().flatMap((root) => approvedIn(store, root)),
        )
      : undefined;
  log.transaction(() => {
    log.upkeep.expire(limits.maxDays, pinnedOperations(store));
    if (reach === 'all') log.upkeep.forgetAll();
    if (reach === 'approved') log.upkeep.forgetApproved();
    evict(store, ({ rank, change }) => rank < RANK.onlyCopy || (rank === RANK.onlyCopy && !!approved?.has(change)));
  });
  store.objects.sweep(store.now() - (reach === 'all' ? 0 : LEFTOVER_AGE_MS));
  return { freedBytes: before - log.objects.usedBytes, keptBytes: log.objects.usedBytes };
}

/** Runs under the write lock, as does whatever starts to refer to a copy, so the two cannot race. */
function evict(store: Store, mustGo: (copy: RankedCopy) => boolean): RankedCopy[] {
  return store.log.transaction(() => {
    const evicted: RankedCopy[] = [];
    for (const copy of rankedCopies(store)) {
      if (!mustGo(copy)) continue;
      store.objects.release(copy.object);
      evicted.push(copy);
    }
    if (evicted.length > 0) store.log.objects.noteEvicted(evicted.map(({ object }) => object));
    return evicted;
  });
}

function rankedCopies(store: Store): RankedCopy[] {
  const { log } = store;
  const roots = log.upkeep.workspaces();
  const lost = roots
    .flatMap((root) => openLosses(store, root))
    .flatMap(({ items }) => items.map(({ change }) => change));
  // What an open call or undo has taken may turn out to be a loss.
  const unjudged = roots.flatMap((root) => log.operations.unclosed(root)).filter(({ state }) => state === 'open');
  return retentionOrder({
    ...log.objects.references(),
    runningTurns: log.upkeep.runningTurns(),
    pinned: changesOf(store, [
      ...roots.flatMap((root) => approvedIn(store, root)),
      ...roots.flatMap((root) => log.operations.reverts(root).at(-1)?.number ?? []),
      ...unjudged.map(({ number }) => number),
    ]),
    lost: new Set(lost),
  });
}

function pinnedOperations(store: Store): number[] {
  return store.log.upkeep
    .workspaces()
    .flatMap((root) => [...openLosses(store, root).map(({ operation }) => operation), ...approvedIn(store, root)]);
}

function approvedIn({ log }: Store, root: string): number[] {
  return log.operations.labelled(root).flatMap(({ number, label }) => (label?.gated ? [number] : []));
}

function changesOf({ log }: Store, operations: readonly number[]): Set<number> {
  const { files, databases } = log.changes.of(...operations);
  return new Set([...files, ...databases].map(({ number }) => number));
}
