import { withinAny } from '../../../core/analysis/paths';
import type { CallContext } from '../../../core/call-context';
import type { LostItem, RecordedLoss } from '../../../core/loss';
import { plural } from '../../../core/text';
import { logged } from '../../../storage/debug-log';
import { companionOf, isSqlite } from '../../disk/sqlite-file';
import { combined } from '../../journal/authorship';
import type { Operation, RecordedGitChange } from '../../journal/operations';
import { Ownership } from '../../journal/ownership';
import { UNSAVED_BECAUSE, type Change } from '../../journal/version';
import { WorkspaceState, type KnownFile } from '../../journal/workspace-state';
import { Capture } from '../../store/capture';
import type { SavedFile, SavedRef } from '../../store/snapshot';
import type { SnapshotStore } from '../../store/snapshot-store';
import type { Aftermath, Destruction } from './aftermath';
import { findDestructions, type Destructions } from './find-destructions';
import { LossRecords } from './loss-records';
import { findLostHistory } from './lost-history';

export function aftermathOf(
  store: SnapshotStore,
  context: CallContext,
  { intent, started, workspace }: Operation,
  changes: readonly Change[],
  gitChanges: readonly RecordedGitChange[],
): Aftermath {
  const [state, ownership] = [new WorkspaceState(store.database, workspace), new Ownership(store, context)];
  return { context, changes, gitChanges, intent, started, state, ownership, objects: store.objects };
}

/**
 * Keeps what a call destroyed in a snapshot, so that `belay undo` finds it. It is a loss unless the person approved it.
 * With `isLinked` false, the changes are not the operation's own, and undo restores only the lost files.
 */
export async function recordLoss(
  store: SnapshotStore,
  operation: Operation,
  aftermath: Aftermath,
  isLinked = true,
): Promise<RecordedLoss | undefined> {
  const { number, workspace, description, intent, verdictId } = operation;
  const session = operation.session ?? '';
  const { destroyed, carriedOver } = await findDestructions(aftermath);
  creditSuccessors(store, workspace, carriedOver);
  const history = await findLostHistory(aftermath, store.database, session).catch(
    logged('Lost history could not be told', []),
  );
  const unstagesWork = aftermath.gitChanges.some(({ wasOnlyStaged }) => wasOnlyStaged);
  if (destroyed.length + history.length === 0 && !unstagesWork) return undefined;

  const foreseen = isLinked ? store.ofOperation(number) : undefined;
  const unforeseen = history.filter(({ ref }) => !foreseen?.refs.some(({ commit }) => commit === ref?.commit));
  const refs: SavedRef[] = [];
  for (const { ref } of unforeseen) if (ref) refs.push(await new Capture(store.objects).takeRef(ref));
  const isApproved = withinAny(intent.approved);
  const isApprovedDatabase = ({ before }: Destruction): boolean =>
    intent.approvesDatabases === true && before.object !== undefined && isSqlite(store.objects.pathOf(before.object));

  const id = store.database.transaction(() => {
    const files = withLogs(destroyed, aftermath.changes).flatMap((change) => savedFileOf(change, store) ?? []);
    const saved = new Set([...files, ...(foreseen?.files ?? [])].map(({ path }) => path));
    const lost = destroyed.filter((change) => !isApproved(change.path) && !isApprovedDatabase(change));
    const items = [...lost.map((change) => itemOf(change, saved, aftermath)), ...unforeseen.map(({ item }) => item)];
    const unsaved = [...destroyed, ...unforeseen.filter(({ ref }) => !ref).map(({ item }) => item)]
      .map(({ path }) => path)
      .filter((path) => !saved.has(path));
    const personal = unstagesWork || unforeseen.length > 0 || destroyed.some(({ owner }) => owner !== 'agent');
    const summary =
      items.length > 0
        ? `${plural(items.length, items.length === lost.length ? 'file' : 'item')} lost`
        : (foreseen?.summary ?? (files.length > 0 ? plural(files.length, 'file') : 'staged changes'));
    const facts = {
      kind: 'destruction',
      summary,
      personal: personal || !!foreseen?.personal,
      complete: unsaved.length === 0 && (foreseen?.complete ?? true),
    } as const;
    const contents = { files, refs, unsaved };
    const id =
      foreseen?.id ??
      store.add({
        ...facts,
        ...contents,
        workspace,
        description,
        gated: intent.approved !== undefined,
        operation: isLinked ? number : null,
      });
    if (foreseen) {
      store.extend(id, contents);
      store.update(id, facts);
    }
    if (items.length > 0)
      new LossRecords(store).add(
        id,
        { workspace, session, action: isLinked ? (intent.action ?? '') : '', verdictId },
        items,
      );
    return id;
  });
  return new LossRecords(store).get(id);
}

/** A file that is now all there is of someone's work is theirs too, though the call wrote it. */
function creditSuccessors({ database }: SnapshotStore, root: string, carriedOver: Destructions['carriedOver']): void {
  if (carriedOver.length === 0) return;
  database.transaction(() => {
    const state = new WorkspaceState(database, root);
    const updates = new Map<string, KnownFile>();
    for (const { from, to } of carriedOver) {
      for (const path of to) {
        const file = updates.get(path) ?? state.file(path);
        if (file?.version?.authors.length)
          updates.set(path, { ...file, version: { ...file.version, ...combined(file.version, from) } });
      }
    }
    state.save(updates);
  });
}

function withLogs(
  destroyed: readonly Destruction[],
  changes: readonly Change[],
): (Change & Pick<Destruction, 'owner'>)[] {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  return destroyed.flatMap((change) => {
    const companion = byPath.get(companionOf(change.path));
    return companion ? [change, { ...companion, owner: change.owner }] : [change];
  });
}

function savedFileOf(
  { path, before, owner }: Change & Pick<Destruction, 'owner'>,
  { objects }: SnapshotStore,
): SavedFile | undefined {
  const { kind, mode = 0, object, bytes = 0 } = before ?? {};
  return kind && object && objects.has({ object, bytes })
    ? { path, kind, mode, object, bytes, owner, signature: null }
    : undefined;
}

function itemOf({ path, before, how, owner }: Destruction, saved: ReadonlySet<string>, { state }: Aftermath): LostItem {
  const unsaved = saved.has(path) ? undefined : UNSAVED_BECAUSE[before.unsaved ?? 'no-room'];
  const kind = before.kind === 'folder' ? 'folder' : 'file';
  return { path, kind, how, owner, bytes: before.bytes ?? 0, left: state.file(path)?.signature, unsaved };
}
