import { isAbsolute, withinAny } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import { messageOf } from '../../core/text';
import { statOf } from '../../storage/disk/disk-view';
import { INDEX } from '../journal/git-changes';
import { Operations, type Operation } from '../journal/operations';
import type { SavedFile, Snapshot } from '../store/snapshot';
import type { SnapshotStore } from '../store/snapshot-store';
import { CHANGED_SINCE, type RevertPlan } from './plan';
import { restoreRef, unpackRef } from './restore-ref';
import { Revert, type Reverted } from './revert';

const MAX_NOTES = 10;

export interface Restoration extends Reverted {
  id: string;
}

export interface RestoreOptions {
  /** Only the files at or below these. */
  paths?: readonly string[];
  dryRun?: boolean;
}

/** A call that needed no snapshot can be named, and undone, as if it had one. */
export function snapshotOfOperation(operations: Operations, operation: Operation): Snapshot {
  const { id, number, workspace, started: taken, description } = operation;
  const files = operations.changesOf(number).flatMap(({ path, before }): SavedFile[] => {
    const { kind, mode = 0, object, bytes = 0 } = before ?? {};
    return kind && object ? [{ path, kind, mode, object, bytes, owner: null, signature: null }] : [];
  });
  const about = {
    id,
    workspace,
    taken,
    description: description || 'A change between calls',
    summary: 'from the journal',
  };
  const flags = { gated: false, personal: false, complete: true, restored: null, tried: null };
  return { ...about, ...flags, kind: 'overwrite', operation: number, files, refs: [], unsaved: [] };
}

/** Puts the workspace back as it was before a snapshot's action. What the snapshot holds comes back whatever is there now. */
export async function restoreSnapshot(
  store: SnapshotStore,
  context: CallContext,
  snapshot: Snapshot,
  options: RestoreOptions,
): Promise<Restoration> {
  const { paths, dryRun } = options;
  const { id } = snapshot;
  const log = new Operations(store.database);
  const operation = snapshot.operation === null ? undefined : log.get(snapshot.operation);
  const only = paths && withinAny(paths);
  const holds = [
    ...snapshot.files.map(({ path }) => path),
    ...snapshot.unsaved,
    ...(operation ? log.changesOf(operation.number) : []).map(({ path }) => path),
  ];
  if (only && !holds.some(only)) throw new Error(`Snapshot ${id} does not hold ${paths.join(', ')}.`);

  const revert = new Revert(store, context);
  const refs = only ? [] : snapshot.refs.toReversed();
  const failed: Reverted['failed'] = [];
  for (const ref of dryRun ? [] : refs)
    await unpackRef(ref, store.objects).catch((error: unknown) =>
      failed.push({ path: ref.name, reason: messageOf(error) }),
    );
  // Without the journal's record of the call, moving a branch checks its files out, and the saved edits belong on top.
  const isJournaled = operation !== undefined && log.gitChangesOf(operation.number).length > 0;
  const notes: string[] = [];
  const restoreRefs = async (): Promise<void> => {
    for (const ref of dryRun ? [] : refs.filter(({ name }) => !failed.some(({ path }) => path === name))) {
      await restoreRef(ref, id).then(
        (done) => notes.push(...done),
        (error: unknown) => failed.push({ path: ref.name, reason: messageOf(error) }),
      );
    }
  };
  if (!isJournaled) await restoreRefs();

  await revert.catchUp();
  const isForCall = operation === undefined || (operation.kind === 'call' && operation.id !== id);
  const savedFiles = (git: RevertPlan['git']): SavedFile[] =>
    isForCall ? withoutRestaged(snapshot.files, git, log, operation) : [];
  const plan = await revert.plan({ operations: operation ? [operation] : [], only, isForced: only }, savedFiles);
  // The snapshot may have what the journal lacks: a deleted `.git`, or the commits of a branch that has moved on.
  const covered = new Set([...snapshot.files.map(({ path }) => path), ...refs.map(({ name }) => `branch ${name}`)]);
  const left = plan.left.filter(({ path }) => !covered.has(path) || (isAbsolute(path) && !path.endsWith('/.git')));
  notes.push(
    ...left
      .filter(({ isHarmless }) => isHarmless)
      .slice(0, MAX_NOTES)
      .map(({ path, reason }) => `Not taken back: ${path}, because ${reason}.`),
  );
  plan.left = left.filter(({ isHarmless }) => !isHarmless);
  const named = new Set([...plan.left, ...plan.files].map(({ path }) => path));
  for (const path of snapshot.unsaved.filter((path) => !named.has(path) && (only?.(path) ?? true) && !statOf(path)))
    plan.left.push({ path, reason: 'Belay had no copy of it' });
  if (dryRun) return { id, ...revert.preview(plan), notes: [...revert.preview(plan).notes, ...notes] };

  const about = {
    kind: 'undo',
    id,
    description: `Replaced by undoing ${id}`,
    since: operation?.started ?? Infinity,
  } as const;
  const { operation: undo, ...result } = await revert.apply(plan, about);
  if (isJournaled) await restoreRefs();
  failed.push(...result.failed);
  // What the call changed in passing may have moved on, and that does not keep its loss open.
  const isWhole = failed.every(({ reason }) => reason === CHANGED_SINCE) && (isForCall || failed.length === 0);
  const isAllOfIt = snapshot.refs.length + snapshot.unsaved.length === 0 && !isJournaled;
  if (!only) markUndone(store, snapshot, operation, undo, isWhole);
  else if (isAllOfIt && failed.length === 0 && snapshot.files.every(({ path }) => only(path)))
    store.update(id, { restored: store.now() });
  return { id, ...result, notes: [...result.notes, ...notes], failed };
}

/** A version that was only staged is saved under a name of its own, which is needless once the index has it again. */
function withoutRestaged(
  files: readonly SavedFile[],
  git: RevertPlan['git'],
  log: Operations,
  operation: Operation | undefined,
): SavedFile[] {
  const staged =
    operation && git.some(({ name }) => name.startsWith(INDEX))
      ? new Set(git.map(({ name }) => name.slice(INDEX.length)))
      : undefined;
  const changed = new Set(operation && staged ? log.changesOf(operation.number).map(({ path }) => path) : []);
  return files.filter(
    ({ path, signature }) => signature !== null || changed.has(path) || !staged?.has(path.replace(/\.staged$/, '')),
  );
}

function markUndone(
  store: SnapshotStore,
  { id }: Snapshot,
  operation: Operation | undefined,
  undo: number | undefined,
  isWhole: boolean,
): void {
  const log = new Operations(store.database);
  store.database.transaction(() => {
    store.update(id, { tried: store.now(), ...(isWhole && { restored: store.now() }) });
    if (!operation) return;
    log.markReverted([operation.number], undo ?? operation.number);
    // Undoing an undo or a rewind brings back what that had taken back, losses included.
    for (const { number } of operation.kind === 'call'
      ? []
      : log.where('reverted_by = ? AND number != ?', operation.number, operation.number)) {
      log.markReverted([number], null);
      const snapshot = store.ofOperation(number);
      if (snapshot && operation.kind === 'rewind') store.update(snapshot.id, { restored: null });
    }
  });
}
