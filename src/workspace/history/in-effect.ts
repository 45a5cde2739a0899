import { isTransient } from '../../core/disposable';
import { BRANCH, CHECKOUT, CONFLICT } from '../git/checkout-state';
import { groupBy } from '../group-by';
import type { ChangeSet, LoggedChange, LoggedGitChange, LoggedPartChange } from '../log/changes';
import { isSamePart } from '../log/databases';
import { isOfWork, isPlainFolder, isSameVersion } from '../log/version';
import { whyUnavailable } from '../objects/contents';
import type { Store } from '../store';

/** The changes that no undo or rewind has taken back. */
export function notTakenBack({ log }: Store, { files, git, databases }: ChangeSet): ChangeSet {
  const taken = log.changes.takenBack(
    Math.min(files[0]?.number ?? Infinity, databases[0]?.number ?? Infinity, git[0]?.number ?? Number.MAX_SAFE_INTEGER),
  );
  return {
    files: files.filter(({ number }) => !taken.has(number)),
    git: git.filter(({ number }) => !taken.has(number)),
    databases: databases.filter(({ number }) => !taken.has(number)),
  };
}

/** Whether anything that these changes did is still to be seen, and is of a kind that an undo takes back. */
export function isInEffect(store: Store, changes: ChangeSet): boolean {
  const { files, git, databases } = notTakenBack(store, changes);
  const made = git.filter(({ name, before }) => name === CHECKOUT && before === null);
  // A new repository or worktree stays, with the branch that it has checked out.
  const isOfNewCheckout = ({ root, name, before, scan }: LoggedGitChange): boolean =>
    made.some(
      (each) =>
        root === each.root ||
        root === `${each.root}/.git` ||
        (scan === each.scan && name.startsWith(BRANCH) && before === null),
    );
  const byName = groupBy(git, ({ root, name }) => `${root}\0${name}`);
  return (
    [...groupBy(files, ({ path }) => path).values()].some((chain) => isFileChanged(store, chain)) ||
    [...byName.values()].some((chain) => !chain.some(isOfNewCheckout) && isNameChanged(store, chain)) ||
    [...groupBy(databases, ({ path, name }) => `${path}\0${name}`).values()].some((chain) =>
      isPartChanged(store, chain),
    )
  );
}

function isFileChanged({ log, objects }: Store, chain: readonly LoggedChange[]): boolean {
  const [first, last] = [chain[0], chain.at(-1)];
  if (!first || !last || isSameVersion(first.before, last.after)) return false;
  const { path, before } = first;
  const now = log.changes.latestOf(path)?.after;
  if (!(before ?? first.after)?.isOutput)
    return isOfWork({ path, before, after: last.after }) && !isSameVersion(before, now);
  return (
    !!before && !isPlainFolder(before) && !last.after && !now && !isTransient(path) && !whyUnavailable(before, objects)
  );
}

function isPartChanged({ log }: Store, chain: readonly LoggedPartChange[]): boolean {
  const [first, last] = [chain[0], chain.at(-1)];
  if (!first || !last || isSamePart(first.before, last.after)) return false;
  const now = log.changes.ofPart(log.operations.get(last.operation)?.workspace ?? '', last, last.scan).at(-1) ?? last;
  return !isSamePart(now.after, first.before);
}

function isNameChanged({ log }: Store, chain: readonly LoggedGitChange[]): boolean {
  const [first, last] = [chain[0], chain.at(-1)];
  if (!first || !last || first.before === last.after || first.before === CONFLICT) return false;
  const now = log.changes.ofGitName(first.root, first.name, last.number).at(-1) ?? last;
  return now.after !== first.before;
}
