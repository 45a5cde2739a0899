import { ancestry, withinAny } from '../../../core/analysis/paths';
import type { ChangeSet } from '../../log/changes';
import type { Log } from '../../log/log';
import type { Operation } from '../../log/operations';
import { companionOf } from '../../disk/sqlite-file';
import { numbersOf } from '../plan/walk-back';

/**
 * What a rewind of these calls takes back. A call whose end was never reported most likely never ran, so it does not
 * answer for what changed under another session's call that did.
 */
export function changesToRewind(log: Log, calls: readonly Operation[]): ChangeSet {
  const [all, numbers] = [log.changes.of(...numbersOf(calls)), new Set(numbersOf(calls))];
  const unreported = calls.filter(({ ended }) => ended === null);
  const ties = unreported.flatMap(({ number }) => log.changes.tiesBeside(number));
  const ran = new Set(
    [...new Set(ties.map(({ operation }) => operation))].filter((number) => log.operations.get(number)?.ended),
  );
  const changesUnder = (isOurs: boolean): number[] =>
    ties.flatMap(({ change, operation }) => (ran.has(operation) && numbers.has(operation) === isOurs ? change : []));
  const [ours, theirs] = [new Set(changesUnder(true)), new Set(changesUnder(false))];
  const isOwn = ({ number }: { number: number }): boolean => ours.has(number) || !theirs.has(number);
  return { ...all, files: all.files.filter(isOwn), git: all.git.filter(isOwn) };
}

/**
 * What an undo of this operation takes back. A change that another call was open for too may be that call's good work,
 * so it stays unless it lost something. What did goes back whole, though this call ended with the file half written.
 */
export function changesToUndo(log: Log, { number, session }: Operation): ChangeSet {
  const own = log.changes.of(number);
  const calls = new Map<number, Operation | undefined>();
  const isRival = (other: number): boolean => {
    if (!calls.has(other)) calls.set(other, log.operations.get(other));
    // A call of the same session whose end was never reported was most likely refused by the agent itself.
    return calls.get(other)?.session !== session || calls.get(other)?.ended !== null;
  };
  const ties = log.changes.tiesBeside(number).filter(({ operation }) => isRival(operation));
  if (ties.length === 0) return own;

  const lostChanges = new Set(log.losses.get(number)?.items.map(({ change }) => change));
  const lostPaths = new Set(
    own.files.flatMap(({ number: change, path }) => (lostChanges.has(change) ? [path, companionOf(path)] : [])),
  );
  const losesHistory = own.git.some((change) => lostChanges.has(change.number));
  const lostData = new Set(own.databases.flatMap((change) => (lostChanges.has(change.number) ? change.path : [])));
  const shared = new Set(ties.map(({ change }) => change));
  const finishers = new Set(ties.flatMap(({ change, operation }) => (lostChanges.has(change) ? operation : [])));
  const first = new Map(own.files.toReversed().map((change) => [change.path, change.number]));
  const rest = log.changes
    .of(...finishers)
    .files.filter(
      (change) =>
        change.evidence === 'during' &&
        lostPaths.has(change.path) &&
        change.number > (first.get(change.path) ?? Infinity),
    );
  // What has taken the place of a lost file, or of its folder, must go for that to come back.
  const [places, isInLost] = [
    new Set([...lostPaths].flatMap((path) => [...ancestry(path)])),
    withinAny([...lostPaths]),
  ];
  const isInTheWay = (path: string): boolean => places.has(path) || isInLost(path);
  const files = own.files.filter((change) => losesHistory || !shared.has(change.number) || isInTheWay(change.path));
  return {
    files: [...new Map([...rest, ...files].map((change) => [change.number, change])).values()].sort(
      (a, b) => a.number - b.number,
    ),
    git: own.git.filter((change) => losesHistory || !shared.has(change.number)),
    databases: own.databases.filter((change) => lostData.has(change.path) || !shared.has(change.number)),
  };
}
