import { withinAny } from '../../../core/analysis/paths';
import { namesDatabase } from '../../../core/databases';
import { shortPath } from '../../../core/loss-summary';
import { isWithin } from '../../../core/places';
import { DAY } from '../../../core/time';
import { companionOf } from '../../disk/sqlite-file';
import { versionIdOf, versionsOf } from '../../history/file-history';
import { lossOf, openLosses } from '../../history/loss-states';
import { isInEffect, notTakenBack } from '../../history/in-effect';
import { describeSnapshot, findOperation, listSnapshots } from '../../history/snapshots';
import type { LoggedChange } from '../../log/changes';
import type { Operation } from '../../log/operations';
import { haveSameContent, isOfWork, isPlainFolder, type Version } from '../../log/version';
import { whyUnavailable } from '../../objects/contents';
import type { Store } from '../../store';
import type { PresentFiles } from '../plan/present-files';
import type { RevertOptions, Subject } from '../request';
import { selectChanges, type Selection } from './selection';
import { changesToUndo } from './shared-changes';
import { numbersOf } from '../plan/walk-back';

const MAX_SUGGESTED = 5;

export interface UndoChoice {
  operation: Operation;
  /** Why this one, as a phrase. */
  why: string;
}

/** What an undo that names nothing may restore, the likeliest first. */
export function undoChoices(store: Store, root: string): UndoChoice[] {
  const { log } = store;
  const isDismissed = (operation: Operation): boolean => lossOf(store, operation)?.state === 'dismissed';
  const isDue = (operation: Operation): boolean =>
    !isDismissed(operation) && isInEffect(store, log.changes.of(operation.number));
  const lost = openLosses(store, root).flatMap(({ operation }) => log.operations.get(operation) ?? []);
  const approved = log.operations
    .labelled(root)
    .filter(({ label }) => label?.gated && label.personal && label.taken > store.now() - DAY)
    .filter((operation) => !lost.some(({ number }) => number === operation.number) && isDue(operation));
  const choices = [...lost, ...approved]
    .sort((a, b) => b.number - a.number)
    .map((operation) => ({ operation, why: 'the latest loss of your work' }));

  const last = lastToChange(store, root);
  if (!last || choices.some(({ operation }) => operation.number === last.number) || !isDue(last)) return choices;
  if (last.kind === 'rewind') return [...choices, { operation: last, why: 'the latest rewind' }];
  const why = last.label?.personal ? 'the latest loss of your work' : 'the latest delete or overwrite';
  return hasDestroyed(store, last) ? [...choices, { operation: last, why }] : choices;
}

export function nothingToUndo(store: Store, root: string): Error {
  const snapshots = listSnapshots(store, root).filter(({ restored }) => restored === null);
  const lines = snapshots.slice(0, MAX_SUGGESTED).map((snapshot) => `  ${describeSnapshot(snapshot, store.now())}`);
  return new Error(
    [
      `There is nothing to undo in ${root}. For a file that was only changed, try \`belay history FILE\` or \`belay rewind\`.`,
      ...(lines.length > 0
        ? ['`belay undo ID` restores one of these, and `belay undo --list` shows them all:', ...lines]
        : []),
    ].join('\n'),
  );
}

export function selectOperation(store: Store, { operation, why }: UndoChoice, options: RevertOptions): Selection {
  const all = changesToUndo(store.log, operation);
  const select = (changes: typeof all): Selection =>
    selectChanges(store, subjectOf(operation, why), [operation], changes, options);
  const isEmpty = ({ changes }: Selection): boolean =>
    changes.files.length + changes.git.length + changes.databases.length === 0;
  const remaining = select(notTakenBack(store, all));
  // What was restored once may have gone again since, and a path that is asked for is wanted as it was then.
  const selection =
    options.paths || isEmpty(remaining) || !isInEffect(store, remaining.changes) ? select(all) : remaining;
  if (options.paths && isEmpty(selection))
    throw new Error(`Snapshot ${operation.id} does not hold ${options.paths.join(', ')}.`);
  return selection;
}

/** The id is that of a snapshot or a call, or of a version of the one path. */
export function selectNamed(store: Store, root: string, id: string, options: RevertOptions): Selection {
  const [path, ...others] = options.paths ?? [];
  if (path === undefined || others.length > 0 || store.log.operations.find(id))
    return selectOperation(store, { operation: findOperation(store, id), why: 'the snapshot you named' }, options);
  const found = versionsOf(store, root, path).find((each) => each.id === id);
  if (!found)
    throw new Error(`There is no snapshot ${id}, nor such a version of ${path}. \`belay history PATH\` lists them.`);
  return selectVersion(store, root, path, found.version, 'the version you named');
}

/** An open loss at or below the path, or else the latest version that differs from what is there. */
export function selectPath(
  store: Store,
  root: string,
  path: string,
  present: PresentFiles,
  options: RevertOptions,
): Selection {
  const { log } = store;
  const loss = openLosses(store, root).find(({ items }) =>
    items.some((item) => isWithin(item.path, path) || namesDatabase(path, item.path)),
  );
  const lostIn = loss && log.operations.get(loss.operation);
  if (lostIn) {
    const selection = selectOperation(store, { operation: lostIn, why: 'the latest loss of your work' }, options);
    const isNamed = (other: string): boolean => other === path || other === companionOf(path);
    return { ...selection, mayReplace: (other) => isNamed(other) || selection.mayReplace(other) };
  }

  const differs = ({ path: file, before }: LoggedChange): boolean => {
    if (!before || isPlainFolder(before) || before.bytes === 0 || whyUnavailable(before, store.objects)) return false;
    const { version } = present.at(file);
    return !version || !haveSameContent(before, version);
  };
  const changes = log.changes.ofPath(path);
  const isUndo = ({ operation }: LoggedChange): boolean => log.operations.get(operation)?.kind === 'undo';
  // A second run must not just take the first one back.
  const latest = changes.findLast((change) => differs(change) && !isUndo(change)) ?? changes.findLast(differs);
  const operation = latest && log.operations.get(latest.operation);
  if (!latest?.before || !operation)
    throw new Error(`Belay has no other version of ${path}. \`belay history\` lists the files that are gone.`);
  const why = 'the latest saved version that differs';
  if (latest.path === path) return selectVersion(store, root, path, latest.before, why);
  const all = log.changes.of(operation.number);
  const ofFolder =
    operation.kind === 'call' ? all : { ...all, files: all.files.filter(({ before }) => before), git: [] };
  return selectChanges(store, subjectOf(operation, why), [operation], ofFolder, options);
}

function selectVersion(store: Store, root: string, path: string, version: Version, why: string): Selection {
  const [id, description] = [versionIdOf(version), `Restore ${shortPath(path, { workspace: root })}`];
  const changesOf = (file: string): LoggedChange[] =>
    store.log.changes.ofPath(file).filter((change) => change.path === file);
  const changes = changesOf(path);
  const replaced = changes.findLast(({ before }) => before && versionIdOf(before) === id);
  const since = (chain: LoggedChange[]): number[] =>
    numbersOf(chain.filter(({ scan, number }) => replaced && (scan > replaced.scan || number >= replaced.number)));
  // A database is whole only with the write-ahead log that it had then.
  const others = changesOf(companionOf(path));
  const companion = others.find(({ scan, operation }) => scan === replaced?.scan && operation === replaced.operation);
  const versions = [
    { path, version, reverts: since(changes) },
    ...(companion
      ? [{ path: companion.path, version: companion.before, reverts: [companion.number, ...since(others)] }]
      : []),
  ];
  const subject: Subject = { kind: 'undo', workspace: root, id, description, why, complete: true };
  return { ...selectChanges(store, subject, [], { files: [], git: [], databases: [] }, { paths: [path] }), versions };
}

function subjectOf({ workspace, id, description, label }: Operation, why: string): Subject {
  return {
    kind: 'undo',
    workspace,
    id,
    description: description || 'A change between calls',
    why,
    complete: label?.complete ?? true,
  };
}

/** Output and bare folders come and go by themselves, and do not count. */
function lastToChange({ log }: Store, root: string): Operation | undefined {
  for (const change of log.changes.latestFirst(root)) {
    const operation = log.operations.get(change.operation);
    if ('name' in change || isOfWork(change) || operation?.label) return operation;
  }
  return undefined;
}

function hasDestroyed({ log }: Store, { number, kind, label, intent }: Operation): boolean {
  if (kind !== 'call') return false;
  if (label) return label.kind === 'destruction' || (label.personal && label.kind === 'overwrite');
  // A command that names a committed file has no snapshot, since git holds that.
  const isNamed = withinAny(intent.named);
  const tookFile = (change: LoggedChange): boolean =>
    change.before?.authors.length === 0 && isOfWork(change) && isNamed(change.path);
  return !intent.isFileTool && log.changes.of(number).files.some(tookFile);
}
