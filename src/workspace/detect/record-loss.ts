import { withinAny } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import { isBuildOutput } from '../../core/disposable';
import type { LostItem } from '../../core/loss';
import { below } from '../../core/places';
import { plural } from '../../core/text';
import { logged } from '../../storage/debug-log';
import { findLostTables } from '../databases/losses';
import { isSqlite } from '../disk/sqlite-file';
import { INDEX } from '../git/checkout-state';
import { notTakenBack } from '../history/in-effect';
import { lossOf, type LossWithState } from '../history/loss-states';
import type { ChangeSet } from '../log/changes';
import type { StoredLoss } from '../log/losses';
import type { Operation, SnapshotLabel } from '../log/operations';
import { contentKeysOf, isCommitted } from '../log/version';
import type { KnownFile } from '../log/workspace-state';
import { whyUnavailable } from '../objects/contents';
import type { Store } from '../store';
import { combined, withAuthorship } from './authorship';
import { runsOf, type CallChanges, type Destruction } from './call-changes';
import { findDestructions, type Destructions } from './destructions';
import { findLostHistory } from './lost-history';
import { Ownership } from './ownership';

/** From this many on, committed files that a program deleted are worth a word. */
const MANY_COMMITTED = 5;
const MAX_NAMED = 30;

/**
 * Looks at what has changed under a call since it was last looked at, and leaves its session a notice of what was
 * destroyed. It gives the call's loss if that has grown.
 */
export async function judgeCall(
  store: Store,
  context: CallContext,
  call: Operation,
): Promise<LossWithState | undefined> {
  const { log } = store;
  const judged = log.changes.latestNumber;
  if (!log.changes.hasAfter(call.number, call.judged)) return undefined;
  const beside = call.intent.scope === 'tree' ? log.changes.besideProgram(call.number, call.judged) : undefined;
  if (beside) await noteBetweenCalls(changesOf(store, context, call, beside));
  const changes = changesOf(store, context, call, notTakenBack(store, log.changes.of(call.number)));
  const fresh = new Set(
    [...changes.files, ...changes.git, ...changes.databases].flatMap(({ number, last }) =>
      last > call.judged ? number : [],
    ),
  );
  const loss = fresh.size > 0 ? await recordLoss(changes, fresh) : undefined;
  log.operations.update(call.number, { judged });
  return loss;
}

function changesOf(store: Store, context: CallContext, call: Operation, set: ChangeSet): CallChanges {
  const ownership = new Ownership(store.log, call.workspace, call.session ?? undefined);
  return { store, context, call, ...runsOf(set), state: store.log.state(call.workspace), ownership };
}

/** `fresh` has the numbers of the changes that are judged now. */
async function recordLoss(changes: CallChanges, fresh: ReadonlySet<number>): Promise<LossWithState | undefined> {
  const { store, call } = changes;
  const { log, objects } = store;
  const { number, intent, session } = call;
  const { destroyed, carriedOver } = await findDestructions(changes, call.judged);
  creditSuccessors(changes, carriedOver);
  const history = await findLostHistory(changes, call.judged).catch(logged('Lost history could not be told', []));
  const tables = findLostTables(changes, call.judged);
  const isApproved = withinAny(intent.approved);
  const isApprovedDatabase = ({ before: { object } }: Destruction): boolean =>
    intent.approvesDatabases === true && object !== undefined && isSqlite(objects.sourceOf(object));
  destroyed.sort((a, b) => (a.path < b.path ? -1 : 1));
  const found = [
    ...destroyed
      .filter((change) => !isApproved(change.path) && !isApprovedDatabase(change))
      .map((change) => itemOf(change, changes)),
    ...history.filter(({ path, kind }) => !(kind === 'staged' ? isApproved(path) : intent.approvesHistory)),
    ...tables.filter(({ path }) => !intent.approvesDatabases && !isApproved(path)),
  ];
  const lostParts = changes.databases.filter((change) => tables.some((table) => table.change === change.number));
  const copies = new Set([...destroyed, ...lostParts].flatMap(({ before }) => before?.object ?? []));
  await objects.sync(copies).catch(logged('The copies of lost files could not be synced'));

  const hasGrown = (found.length > 0 ? log.durably.bind(log) : log.transaction.bind(log))(() => {
    const stored = log.losses.get(number)?.items ?? [];
    const others = found.length > 0 ? log.losses.sharedWith(number) : [];
    const listedBy = (losses: readonly StoredLoss[]): Set<number> =>
      new Set(losses.flatMap(({ items }) => items.map(({ change }) => change)));
    const [isShared, isTold] = [
      listedBy(others),
      listedBy(others.filter(({ operation }) => log.operations.get(operation)?.session === session)),
    ];
    const earlier = new Map(stored.map((item) => [item.change, item]));
    const items = [
      ...stored.filter(({ change }) => !fresh.has(change)),
      ...found.flatMap((item) => {
        const known = earlier.get(item.change);
        if (known) return { ...item, isShared: known.isShared };
        return isTold.has(item.change) ? [] : { ...item, isShared: isShared.has(item.change) || undefined };
      }),
    ];
    const isNews = items.some(({ change }) => !earlier.has(change));
    if (isNews) log.losses.put(number, call.workspace, items);
    else if (stored.length > 0) log.losses.narrow(number, items);
    if (isNews && session !== null) log.sessions.leaveNotice(session, { kind: 'loss-id', id: call.id });
    const label = labelOf(changes, items, destroyed, [...history, ...tables]);
    if (label) log.operations.update(number, { label });
    return isNews;
  });
  return hasGrown ? lossOf(store, call) : undefined;
}

/** Nothing if the call's label, or its lack of one, still holds. */
function labelOf(
  { call, git, state }: CallChanges,
  items: readonly LostItem[],
  destroyed: readonly Destruction[],
  others: readonly LostItem[],
): SnapshotLabel | undefined {
  const { label, intent, started } = call;
  const isUnstaged = ({ root, name, before }: (typeof git)[number]): boolean => {
    const path = name.slice(INDEX.length);
    const blob = state.file(path)?.version?.blob;
    return (
      name.startsWith(INDEX) &&
      before !== null &&
      blob !== undefined &&
      !before.endsWith(blob) &&
      !state.survey.checkouts[root]?.staged[path]?.indexed
    );
  };
  const unstagesWork = git.every(({ name }) => name.startsWith(INDEX)) && git.some(isUnstaged);
  if (items.length + destroyed.length + others.length === 0 && !unstagesWork) return undefined;
  const isTable = ({ kind }: LostItem): boolean => kind === 'table';
  const noun = items.every(({ kind }) => kind === 'file' || kind === 'folder')
    ? 'file'
    : items.every(isTable)
      ? 'table'
      : 'item';
  const tables = others.filter(isTable).length;
  const summary =
    label?.summary ??
    (destroyed.length > 0 ? plural(destroyed.length, 'file') : tables > 0 ? plural(tables, 'table') : 'staged changes');
  return {
    taken: label?.taken ?? started,
    kind: 'destruction',
    summary: items.length > 0 ? `${plural(items.length, noun)} lost` : summary,
    gated: intent.approved !== undefined,
    personal:
      !!label?.personal || unstagesWork || others.length > 0 || destroyed.some(({ owner }) => owner !== 'agent'),
    complete:
      (label?.complete ?? true) &&
      !items.some(({ unsaved }) => unsaved) &&
      !destroyed.some(({ before }) => before.unsaved),
  };
}

/** A file that is now all there is of someone's work is theirs too, though the call wrote it. */
function creditSuccessors({ store: { log }, call }: CallChanges, carriedOver: Destructions['carriedOver']): void {
  if (carriedOver.length === 0) return;
  log.transaction(() => {
    const state = log.state(call.workspace);
    const updates = new Map<string, KnownFile>();
    for (const { from, to } of carriedOver) {
      for (const path of to) {
        const file = updates.get(path) ?? state.file(path);
        if (file?.version?.authors.length)
          updates.set(path, { ...file, version: withAuthorship(file.version, combined(file.version, from)) });
      }
    }
    state.save(updates);
  });
}

function itemOf({ path, before, how, owner, evidence, number }: Destruction, { state, store }: CallChanges): LostItem {
  const kind = before.kind === 'folder' ? 'folder' : 'file';
  const unsaved = whyUnavailable(before, store.objects);
  return {
    path,
    kind,
    how,
    owner,
    bytes: before.bytes ?? 0,
    evidence,
    change: number,
    left: state.file(path)?.signature,
    unsaved,
  };
}

/** It opens no loss, since the person may well have done it. */
async function noteBetweenCalls(changes: CallChanges): Promise<void> {
  const { store, call } = changes;
  if (changes.files.length === 0 || call.session === null) return;
  const anyone = { ...changes, call: { ...call, intent: { scope: 'tree' as const, named: [] } } };
  const items = (await findDestructions(anyone, 0)).destroyed.map((change) => itemOf(change, changes));
  const { workspace, description } = call;
  if (items.length > 0)
    store.log.sessions.leaveNotice(call.session, { kind: 'between-calls', workspace, description, items });
}

/** They are no loss, since git has them. The model may not know that they have gone. */
export function noteDeletedCommitted(store: Store, call: Operation): void {
  const { files, git } = runsOf(store.log.changes.of(call.number));
  const { workspace, description, session, intent } = call;
  if (session === null || intent.gitVerbs?.length || git.some(({ name }) => !name.startsWith(INDEX))) return;
  const written = new Set(files.flatMap(({ after }) => (after ? contentKeysOf(after) : [])));
  const isSearched = withinAny(intent.searches);
  const paths = files.flatMap(({ path, before, after, evidence }) => {
    const isGone =
      before && !after && evidence === 'during' && isCommitted(before) && !written.has(before.committed ?? '');
    return isGone && !isSearched(path) && !isBuildOutput(below(workspace, path)) ? path : [];
  });
  if (paths.length >= MANY_COMMITTED)
    store.log.sessions.leaveNotice(session, {
      kind: 'deleted-committed',
      workspace,
      description,
      paths: paths.slice(0, MAX_NAMED),
      count: paths.length,
    });
}
