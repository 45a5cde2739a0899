import type { LostItem, RecordedLoss } from '../../core/loss';
import { attempt, statOf } from '../../storage/disk/disk-view';
import { signatureOf, stampOf } from '../disk/stamps';
import { CHECKOUT } from '../git/checkout-state';
import type { LoggedChange, LoggedGitChange, LoggedPartChange } from '../log/changes';
import { isSamePart } from '../log/databases';
import type { StoredLoss } from '../log/losses';
import type { Operation } from '../log/operations';
import { haveSameContent, sessionFromKey } from '../log/version';
import { digestsOfEntry } from '../objects/digests';
import type { Store } from '../store';
import { notTakenBack } from './in-effect';

/** A larger file that came back by hand counts as back once a scan has read it. */
const MAX_HASHED_BYTES = 16 * 2 ** 20;

/** While it is open, its items are those that are still lost. */
export type LossWithState = RecordedLoss & { operation: number; state: 'open' | 'restored' | 'dismissed' };

export function lossOf(store: Store, operation: Operation): LossWithState | undefined {
  const stored = store.log.losses.get(operation.number);
  return stored && withState(store, stored, operation);
}

/** The newest first. What went while several calls were open is listed once. */
export function openLosses(store: Store, root: string): LossWithState[] {
  const { log } = store;
  return log.losses.undismissed(root).flatMap((stored) => {
    const operation = log.operations.get(stored.operation);
    const own = { ...stored, items: stored.items.filter(({ isShared }) => !isShared) };
    const loss = operation && withState(store, own, operation);
    return loss?.state === 'open' ? [loss] : [];
  });
}

/** The open losses that no window has shown yet, now marked as shown. */
export function takeUnannounced(store: Store, root: string): LossWithState[] {
  return openLosses(store, root).filter(({ operation }) => store.log.losses.claimAnnouncement(operation));
}

/** False if there is no such loss. */
export function dismissLoss({ log }: Store, id: string): boolean {
  const operation = log.operations.find(id);
  return operation !== undefined && log.losses.dismiss(operation.number);
}

/** What the action with this digest destroyed before, that somebody cared to restore, and that is still there. */
export function atRiskAgain(store: Store, root: string, action: string): string[] {
  const items = store.log.losses.ofAction(root, action).flatMap((loss) => loss.items);
  if (items.length === 0) return [];
  const taken = store.log.changes.takenBack(items.reduce((least, { change }) => Math.min(least, change), Infinity));
  const isAtRisk = ({ path, kind, bytes, left, change }: LostItem): boolean => {
    if (kind === 'table') return taken.has(change);
    const stats = taken.has(change) && kind === 'file' ? statOf(path) : undefined;
    return !!stats && signatureOf(stats) !== left && stats.size * 2 >= bytes;
  };
  return [...new Set(items.filter(isAtRisk).map(({ path }) => path))];
}

function withState(store: Store, stored: StoredLoss, operation: Operation): LossWithState | undefined {
  if (stored.items.length === 0) return undefined;
  const { id, number, workspace, verdictId, description, session } = operation;
  const { files, git, databases } = store.log.changes.numbered(stored.items.map(({ change }) => change));
  const remaining = notTakenBack(store, { files, git, databases });
  const gone = new Set(
    [
      ...remaining.files.filter((change) => !isFileBack(store, workspace, change)),
      ...remaining.git.filter((change) => !isHistoryBack(store, change)),
      ...remaining.databases.filter((change) => !isTableBack(store, workspace, change)),
    ].map((change) => change.number),
  );
  const known = new Set([...files, ...git, ...databases].map((change) => change.number));
  const lost = stored.items.filter(({ change }) => gone.has(change) || !known.has(change));
  const state = lost.length === 0 ? 'restored' : stored.isDismissed ? 'dismissed' : 'open';
  const items = state === 'open' ? lost : stored.items;
  const about = { id, operation: number, workspace, verdictId, description, at: stored.at, ...sessionFromKey(session) };
  return { ...about, state, items, isOwnWork: items.every(({ owner }) => owner === 'agent') };
}

/** By any route. It stays back if it was edited afterwards. */
function isFileBack(store: Store, workspace: string, { path, before, number, scan }: LoggedChange): boolean {
  if (!before) return true;
  const { log } = store;
  const later = log.changes.ofPath(path, number).filter((change) => change.path === path && change.scan >= scan);
  const isContent = (change: LoggedChange): boolean =>
    !!change.after &&
    haveSameContent(before, change.after) &&
    !(change.before && haveSameContent(before, change.before));
  if (notTakenBack(store, { files: later, git: [], databases: [] }).files.some(isContent)) return true;
  const stats = statOf(path);
  if (!stats || stats.isDirectory() || stats.size !== before.bytes) return false;
  if (log.state(workspace).file(path)?.signature === signatureOf(stats)) return false;
  if (before.object === undefined) return stampOf(stats) === before.stamp;
  return stats.size <= MAX_HASHED_BYTES && attempt(() => digestsOfEntry(path, stats))?.object === before.object;
}

function isTableBack(store: Store, workspace: string, change: LoggedPartChange): boolean {
  const later = store.log.changes.ofPart(workspace, change, change.scan + 1);
  return notTakenBack(store, { files: [], git: [], databases: later }).databases.some(({ after }) =>
    isSamePart(after, change.before),
  );
}

function isHistoryBack({ log }: Store, { root, name, before, number }: LoggedGitChange): boolean {
  // A new repository in the same place is not the old one.
  return name !== CHECKOUT && log.changes.ofGitName(root, name, number).some(({ after }) => after === before);
}
