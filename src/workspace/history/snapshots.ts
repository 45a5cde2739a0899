import type { Owner } from '../../core/loss';
import { onOneLine, plural, truncate } from '../../core/text';
import { MINUTE } from '../../core/time';
import { BRANCH, STASH } from '../git/checkout-state';
import type { DoomedRef } from '../git/history';
import { groupBy } from '../group-by';
import type { ChangeSet } from '../log/changes';
import type { Operation, SnapshotLabel } from '../log/operations';
import { PERSON, type Version } from '../log/version';
import { whyUnavailable } from '../objects/contents';
import type { Store } from '../store';
import { contentOf } from './file-history';
import { isInEffect } from './in-effect';
import { lossOf } from './loss-states';

const MAX_TITLE = 80;

/** An operation that has something worth restoring, as `belay undo --list` shows it. */
export interface SnapshotSummary extends SnapshotLabel {
  id: string;
  workspace: string;
  /** The action, as the agent wrote it. Treat it as untrusted text. */
  description: string;
  /** When it was restored in full, if it still is. */
  restored: number | null;
  /** When a restore of all of it was last tried. */
  tried: number | null;
  operation: number;
}

export interface SavedFile extends Pick<Version, 'kind' | 'mode'> {
  path: string;
  /** The SHA-256 of the content, or of a link's target. Null for a folder, and for what only git holds. */
  object: string | null;
  bytes: number;
  /** Null for what a commit holds as well. */
  owner: Owner | null;
}

export interface Snapshot extends SnapshotSummary {
  files: SavedFile[];
  refs: DoomedRef[];
  /** The paths that it should hold, and does not. */
  unsaved: string[];
}

/** By the id of a snapshot, a call or its verdict. Throws if there is none. */
export function findOperation(store: Store | undefined, id: string): Operation {
  const operation = store?.log.operations.find(id);
  if (!operation) throw new Error(`There is no snapshot ${id}. \`belay undo --list\` shows the ones that are kept.`);
  return operation;
}

/** The newest first. */
export function listSnapshots(store: Store | undefined, root: string): SnapshotSummary[] {
  if (!store) return [];
  const tried = store.log.operations.tried(root);
  return store.log.operations
    .labelled(root)
    .map((operation) => summaryOf(store, operation, store.log.changes.of(operation.number), tried))
    .sort((a, b) => b.taken - a.taken);
}

/** What an operation replaced or removed. A call that has no label is shown as if it had. */
export function getSnapshot(store: Store | undefined, id: string): Snapshot {
  const operation = findOperation(store, id);
  if (!store) throw new Error('Belay has no journal yet.');
  const changes = store.log.changes.of(operation.number);
  const summary = summaryOf(store, operation, changes, store.log.operations.tried(operation.workspace));
  const snapshot: Snapshot = { ...summary, files: [], refs: refsIn(changes), unsaved: [] };
  for (const [path, version] of replacedIn(changes)) {
    const { kind, mode, object = null, bytes = 0, authors, isOutput } = version;
    const owner =
      authors.length === 0
        ? null
        : authors.includes(PERSON)
          ? 'person'
          : authors.every((each) => each === operation.session)
            ? 'agent'
            : 'other-session';
    if (!whyUnavailable(version, store.objects)) snapshot.files.push({ path, kind, mode, object, bytes, owner });
    else if (!isOutput) snapshot.unsaved.push(path);
  }
  return snapshot;
}

/** A saved file's content, or a saved link's target. */
export async function readSaved(store: Store | undefined, id: string, path: string): Promise<Buffer> {
  const { number } = findOperation(store, id);
  const version = store?.log.changes.of(number).files.find((change) => change.path === path)?.before;
  if (!store || !version || version.kind === 'folder')
    throw new Error(`Snapshot ${id} does not hold the file ${path}.`);
  return Buffer.concat([...(await contentOf(store, version))]);
}

/** Its id, age, action and facts, on one line. */
export function describeSnapshot(snapshot: SnapshotSummary, now: number): string {
  return `${snapshot.id}  ${ageOf(snapshot, now).padEnd(14)}  ${titleOf(snapshot)}  [${factsOf(snapshot)}]`;
}

export function titleOf({ description }: Pick<SnapshotSummary, 'description'>): string {
  return truncate(onOneLine(description), MAX_TITLE);
}

/** Such as "2 untracked files, approved, restored". */
export function factsOf({ summary, gated, complete, restored }: SnapshotSummary): string {
  const facts = [summary, gated && 'approved', !complete && 'saved only in part', restored !== null && 'restored'];
  return onOneLine(facts.filter(Boolean).join(', '));
}

export function ageOf({ taken }: Pick<SnapshotSummary, 'taken'>, now: number): string {
  const minutes = Math.floor((now - taken) / MINUTE);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${plural(minutes, 'minute')} ago`;
  const hours = Math.floor(minutes / 60);
  return `${hours < 48 ? plural(hours, 'hour') : plural(Math.floor(hours / 24), 'day')} ago`;
}

function summaryOf(
  store: Store,
  operation: Operation,
  changes: ChangeSet,
  tried: ReadonlyMap<number, number>,
): SnapshotSummary {
  const { id, number, workspace, started, description, label } = operation;
  const unlabelled = {
    taken: started,
    kind: 'overwrite',
    summary: 'from the journal',
    gated: false,
    personal: false,
    complete: true,
  } as const;
  const loss = lossOf(store, operation);
  const takenBackAt = store.log.changes.takenBackAt(number);
  const isRestored = loss ? loss.state === 'restored' : takenBackAt !== undefined && !isInEffect(store, changes);
  return {
    ...{ id, workspace, ...(label ?? unlabelled), description: description || 'A change between calls' },
    restored: isRestored ? (takenBackAt ?? loss?.at ?? started) : null,
    tried: tried.get(number) ?? null,
    operation: number,
  };
}

/** What each path had before the first of the changes. Output counts only if it is gone. */
function replacedIn({ files }: ChangeSet): [string, Version][] {
  return [...groupBy(files, ({ path }) => path)]
    .flatMap(([path, chain]): [string, Version][] => {
      const version = chain[0]?.before;
      return version && !(version.isOutput && chain.at(-1)?.after) ? [[path, version]] : [];
    })
    .sort(([a], [b]) => (a < b ? -1 : 1));
}

function refsIn({ git }: ChangeSet): DoomedRef[] {
  return [...groupBy(git, ({ root, name }) => `${root}\0${name}`).values()].flatMap((chain): DoomedRef[] => {
    const [{ root: folder = '', name = '', before = null } = {}, after] = [chain[0], chain.at(-1)?.after];
    if (before === null || before === after) return [];
    if (name.startsWith(STASH)) return [{ kind: 'stash', folder, name: before, commit: name.slice(STASH.length) }];
    const isBranch = name.startsWith(BRANCH);
    if (!isBranch && (name !== 'HEAD' || before.startsWith(BRANCH))) return [];
    return [
      {
        kind: 'branch',
        folder,
        name: isBranch ? name.slice(BRANCH.length) : name,
        commit: before,
        movedTo: after ?? undefined,
      },
    ];
  });
}
