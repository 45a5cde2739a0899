import { isWithin } from '../../core/places';
import { DAY } from '../../core/time';
import { nearestExisting, statOf } from '../disk/disk-view';
import { Repositories } from '../git/repository';
import type { Moves } from '../journal/moves';
import type { SavedFile, Snapshot, SnapshotSummary } from '../store/snapshot';
import type { SnapshotStore } from '../store/snapshot-store';
import { isIntact } from './restore';

export interface UndoChoice {
  snapshot: Snapshot;
  /** Why this one, as a phrase: "the latest delete or discard". */
  why: string;
  /** Only these are to be restored. Absent for all of it. */
  paths?: string[];
}

/** The latest loss of the person's work in the past day, else the latest delete or discard. */
export async function chooseDefault(
  store: SnapshotStore,
  workspace: string,
  moves: Moves,
  now: number,
): Promise<UndoChoice | undefined> {
  const all = store.list(workspace);
  const recent = all.filter(({ taken }) => taken > now - DAY).sort((a, b) => b.taken - a.taken);
  const choose = (summary: SnapshotSummary | undefined, why: string): UndoChoice | undefined => {
    const snapshot = summary && store.get(summary.id);
    return snapshot && { snapshot, why };
  };
  const loss = recent.find(({ kind, personal }) => personal && (kind === 'destruction' || kind === 'overwrite'));
  const unseenSince = loss && loss.restored === null ? recent.slice(0, recent.indexOf(loss)) : recent;
  return (
    (await findUnseenLoss(store, unseenSince, recent, moves)) ??
    choose(loss, 'the latest loss of your work') ??
    choose(
      all.find(({ kind }) => kind === 'destruction'),
      'the latest delete or discard',
    )
  );
}

/** Whether the person's version of each file was already saved when it was overwritten, in the past day. */
export function holdsOverwritten(
  store: SnapshotStore,
  workspace: string,
  files: readonly SavedFile[],
  now: number,
): boolean {
  const saved = store
    .list(workspace)
    .filter(
      ({ kind, personal, restored, taken }) =>
        kind === 'overwrite' && personal && restored === null && taken > now - DAY,
    )
    .flatMap(({ id }) => store.get(id)?.files.map(({ path }) => path) ?? []);
  return files.length > 0 && files.every(({ path }) => saved.includes(path));
}

/** The latest snapshot that would change something at or below `path`. */
export async function chooseForPath(
  store: SnapshotStore,
  workspace: string,
  path: string,
): Promise<UndoChoice | undefined> {
  for (const { id, kind } of store.list(workspace)) {
    const snapshot = kind === 'undo' ? undefined : store.get(id);
    for (const file of snapshot?.files ?? []) {
      if (snapshot && isWithin(file.path, path) && !(await isIntact(file))) {
        return { snapshot, why: 'the latest saved version that differs', paths: [path] };
      }
    }
  }
  return undefined;
}

/** A checkpoint is a loss when files of the person's in it have gone, and no move, commit, stash or other snapshot accounts for that. */
async function findUnseenLoss(
  store: SnapshotStore,
  candidates: readonly SnapshotSummary[],
  recent: readonly SnapshotSummary[],
  moves: Moves,
): Promise<UndoChoice | undefined> {
  const deletes = recent.filter(({ kind }) => kind === 'destruction');
  const accountedAt = new Map<string, number>();
  for (const { id, taken } of deletes.toReversed()) {
    for (const { path } of store.get(id)?.files ?? []) accountedAt.set(path, taken);
  }
  for (const { id, kind, taken } of candidates) {
    const snapshot = kind === 'checkpoint' ? store.get(id) : undefined;
    const gone = (snapshot?.files ?? [])
      // A version that was only staged was never on disk.
      .filter(({ signature }) => signature !== null)
      .filter(({ path, owner }) => owner !== 'agent' && !statOf(path) && (accountedAt.get(path) ?? 0) < taken)
      .map(({ path }) => path)
      .filter((path) => !moves.destinationsOf(path, taken).some((to) => statOf(to) ?? accountedAt.has(to)));
    const paths = await notInGit(gone, taken);
    if (snapshot && paths.length > 0)
      return { snapshot, why: 'files of yours that have gone since this checkpoint', paths };
  }
  return undefined;
}

/** Restoring a file that was stashed, or committed on another branch, would get in the way of git bringing it back. */
async function notInGit(paths: readonly string[], since: number): Promise<string[]> {
  const repositories = new Repositories();
  const holders = new Set(paths.flatMap((path) => repositories.holding(nearestExisting(path) ?? path) ?? []));
  const recorded = await Promise.all([...holders].map((repository) => repository.recordedSince(since).catch(() => [])));
  const held = new Set(recorded.flat());
  return paths.filter((path) => !held.has(path));
}
