import * as fs from 'node:fs';
import { withinAny } from '../../core/analysis/paths';
import { isWithin } from '../../core/places';
import { DAY } from '../../core/time';
import { onDisk } from '../../storage/disk/byte-names';
import { attempt, entryKind, statOf } from '../../storage/disk/disk-view';
import { signatureOf } from '../disk/stamps';
import { Operations } from '../journal/operations';
import type { Version } from '../journal/version';
import { LossRecords } from '../losses/actual/loss-records';
import { digestsOfEntry } from '../store/digests';
import type { SavedFile, Snapshot, SnapshotSummary } from '../store/snapshot';
import type { SnapshotStore } from '../store/snapshot-store';
import { snapshotOfOperation } from './restore';

export interface UndoChoice {
  snapshot: Snapshot;
  /** Why this one, as a phrase: "the latest delete or discard". */
  why: string;
  /** Only these are to be restored. Absent for all of it. */
  paths?: string[];
}

/** The latest loss that is not yet restored. With none, what was last overwritten or deleted on purpose. */
export function chooseDefault(store: SnapshotStore, workspace: string): UndoChoice | undefined {
  const all = store.list(workspace);
  const losses = new LossRecords(store);
  const open = new Set(losses.open(workspace).map(({ id }) => id));
  const isRecent = ({ taken }: SnapshotSummary): boolean => taken > store.now() - DAY;
  // An undo that has nothing left to do must not go on to take back ordinary work.
  const lastUndo = all.findIndex(({ kind }) => kind === 'undo' || kind === 'rewind');
  const sinceUndo = lastUndo < 0 ? all : all.slice(0, lastUndo);
  const choose = (
    among: readonly SnapshotSummary[],
    why: string,
    isWanted: (summary: SnapshotSummary) => boolean,
  ): UndoChoice | undefined => {
    for (const summary of among) {
      if (summary.restored !== null || summary.tried !== null || !isWanted(summary)) continue;
      const snapshot = open.has(summary.id) || !losses.get(summary.id) ? store.get(summary.id) : undefined;
      if (snapshot && mayChangeAnything(snapshot))
        return { snapshot, why: snapshot.kind === 'rewind' ? 'the latest rewind' : why };
    }
    return undefined;
  };
  const isLoss = (summary: SnapshotSummary): boolean =>
    open.has(summary.id) ||
    (summary.kind === 'rewind' && summary === all[lastUndo] && isRecent(summary)) ||
    (summary.personal && summary.gated && isRecent(summary));
  return (
    choose(all, 'the latest loss of your work', isLoss) ??
    choose(
      sinceUndo,
      'the latest loss of your work',
      (summary) => summary.personal && summary.kind !== 'checkpoint' && isRecent(summary),
    ) ??
    choose(
      sinceUndo.filter(({ kind }) => kind === 'destruction').slice(0, 1),
      'the latest delete or discard',
      () => true,
    ) ??
    chooseFromJournal(store, workspace)
  );
}

/** A command that names a committed file needs no snapshot, since git holds that. It counts while nothing has followed it. */
function chooseFromJournal(store: SnapshotStore, workspace: string): UndoChoice | undefined {
  const log = new Operations(store.database);
  const [latest] = log.where(
    `number = (SELECT number FROM operations WHERE workspace = ? AND kind IN ('call', 'undo', 'rewind')
       AND EXISTS (SELECT 1 FROM changes WHERE operation = number) ORDER BY started DESC LIMIT 1)`,
    workspace,
  );
  if (latest?.kind !== 'call' || latest.revertedBy !== null || latest.intent.isFileTool) return undefined;
  if (latest.started < store.now() - DAY || store.ofOperation(latest.number)) return undefined;
  const isNamed = withinAny(latest.intent.named);
  const tookFile = log
    .changesOf(latest.number)
    .some(({ path, before }) => before?.authors.length === 0 && isNamed(path));
  return tookFile ? { snapshot: snapshotOfOperation(log, latest), why: 'the latest delete or overwrite' } : undefined;
}

/** The latest saved version of something at or below `path` that differs from what is there. */
export function chooseForPath(store: SnapshotStore, workspace: string, path: string): UndoChoice | undefined {
  const log = new Operations(store.database);
  const fromJournal = (): Snapshot | undefined => {
    for (const { path: file, before, after, operation: number } of log.historyOf(path)) {
      const operation = before && !isOnDisk(file, before) ? log.get(number) : undefined;
      // Of what happened between calls, only a deletion is worth taking back: a program left running may have done it.
      const counts =
        operation?.kind === 'call' || (operation?.kind === 'between' && !after?.bytes && !statOf(file)?.size);
      if (operation && counts) return store.ofOperation(number) ?? snapshotOfOperation(log, operation);
    }
    return undefined;
  };
  const fromSnapshots = (): Snapshot | undefined => {
    for (const { id, kind } of store.list(workspace)) {
      const snapshot = kind === 'undo' || kind === 'rewind' ? undefined : store.get(id);
      if (snapshot?.files.some((file) => isWithin(file.path, path) && !isIntact(file))) return snapshot;
    }
    return undefined;
  };
  const [snapshot] = [fromJournal(), fromSnapshots()]
    .filter((found) => found !== undefined)
    .sort((a, b) => b.taken - a.taken);
  return snapshot && { snapshot, why: 'the latest saved version that differs', paths: [path] };
}

function mayChangeAnything({ kind, files, refs, unsaved }: Snapshot): boolean {
  return kind === 'rewind' || files.length === 0 || refs.length + unsaved.length > 0 || !files.every(isIntact);
}

function isIntact({ path, kind, mode, object, bytes, signature }: SavedFile): boolean {
  const stats = statOf(path);
  if (stats && (signatureOf(stats) === signature || (kind === 'folder' && stats.isDirectory()))) return true;
  return isOnDisk(path, { kind, mode, object: object ?? undefined, bytes, authors: [] });
}

function isOnDisk(path: string, { kind, object, blob, bytes }: Version): boolean {
  const stats = attempt(() => fs.lstatSync(onDisk(path)));
  if (!stats || entryKind(stats) !== kind || (bytes !== undefined && bytes !== stats.size)) return false;
  const digests = attempt(() => digestsOfEntry(path, stats, blob?.length === 64 ? 'sha256' : 'sha1'));
  return object === undefined
    ? blob === undefined || blob === digests?.blob || blob === digests?.lfBlob
    : object === digests?.object;
}
