import { logged } from '../../storage/debug-log';
import { diskView } from '../../storage/disk/disk-view';
import {
  CHECKOUT,
  checkoutsOf,
  entryText,
  FLAG,
  headOf,
  INDEX,
  STASH,
  TAG,
  type CheckoutState,
  type GitState,
} from '../git/checkout-state';
import { versionsIn } from '../git/history';
import type { TreeChange } from '../git/output';
import { Repository } from '../git/repository';
import type { GitChange } from '../log/version';

const MAX_FETCH_HEAD_BYTES = 16 * 2 ** 20;

/** How git's own state differs between two scans. */
export interface GitDifference {
  changes: GitChange[];
  /** The files that differ between each checkout's old HEAD and its new one. */
  tree: Map<string, TreeChange & { checkout: string }>;
  /** The files of each stash that has gone, with their ids there. */
  unstashed: Map<string, string | undefined>;
  /** The checkouts whose history has gone, so that it cannot be told what their clean files were. */
  vanished: string[];
}

export function noGitDifference(): GitDifference {
  return { changes: [], tree: new Map(), unstashed: new Map(), vanished: [] };
}

/** `missingIn` gives the tracked files of a checkout that had been deleted by the earlier scan. */
export async function compareGit(
  earlier: GitState,
  later: GitState,
  missingIn: (checkout: string) => string[],
): Promise<GitDifference> {
  const difference = noGitDifference();
  const note: Note = (root, name, before = null, after = null) => {
    if (before !== after) difference.changes.push({ root, name, before, after });
  };
  const isSameRepository = (folder: string): boolean =>
    earlier.repositories[folder] !== undefined &&
    earlier.repositories[folder].identity === later.repositories[folder]?.identity;

  for (const root of new Set([...Object.keys(earlier.checkouts), ...Object.keys(later.checkouts)])) {
    const [before, after] = [earlier.checkouts[root], later.checkouts[root]];
    const isSame = before && after && before.checkout.commonFolder === after.checkout.commonFolder;
    const tree = isSame ? await treeBetween(before, after) : undefined;
    // A repository that was copied into its own place is still the same one.
    if (isSame && tree && (isSameRepository(after.checkout.commonFolder) || before.head !== undefined)) {
      for (const [path, change] of tree) difference.tree.set(path, { ...change, checkout: root });
      compareCheckout(before, after, tree, note);
      continue;
    }
    const was = before && JSON.stringify({ checkout: before.checkout, missing: missingIn(root) });
    note(root, CHECKOUT, was, after && JSON.stringify({ checkout: after.checkout }));
    if (!before) continue;
    difference.vanished.push(root);
    note(root, 'HEAD', headOf(before), after && headOf(after));
    for (const [path, { indexed }] of Object.entries(before.staged))
      note(root, INDEX + path, indexed, after?.staged[path]?.indexed);
  }

  for (const [folder, { names: before }] of Object.entries(earlier.repositories)) {
    const after = later.repositories[folder]?.names ?? {};
    const checkouts = checkoutsOf(later, folder);
    let fetched: string | undefined;
    for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
      const [was, is] = [before[name], after[name]];
      if (was === is) continue;
      if (name.startsWith(TAG) && was === undefined && (fetched ??= fetchedBy(checkouts)).includes(`${is}\t`)) {
        if (fetched.includes(`tag '${name.slice(TAG.length)}' of`)) continue;
      }
      note(folder, name, was, is);
      if (name.startsWith(STASH) && is === undefined && checkouts[0]) await noteUnstashed(name, checkouts, difference);
    }
  }
  return difference;
}

type Note = (root: string, name: string, before?: string | null, after?: string | null) => void;

/** Nothing if the earlier commit has gone. */
function treeBetween(before: CheckoutState, after: CheckoutState): Promise<Map<string, TreeChange> | undefined> {
  if (before.head === after.head) return Promise.resolve(new Map());
  return new Repository(after.checkout, after.filters)
    .treeChanges(before.head, after.head)
    .catch(logged(`The commit that ${after.checkout.root} was on has gone`));
}

function compareCheckout(
  before: CheckoutState,
  after: CheckoutState,
  tree: ReadonlyMap<string, TreeChange>,
  note: Note,
): void {
  const { root } = after.checkout;
  note(root, 'HEAD', headOf(before), headOf(after));
  for (const path of new Set([...tree.keys(), ...Object.keys(before.staged), ...Object.keys(after.staged)])) {
    const [was, is, moved] = [before.staged[path], after.staged[path], tree.get(path)];
    const from = was ? was.indexed : moved ? entryText(moved.from) : is?.committed;
    const to = is ? is.indexed : moved ? entryText(moved.to) : was?.committed;
    note(root, INDEX + path, from, to);
  }
  // Neither the status nor a comparison of trees mentions submodules or flags.
  const unusualIn = ({ overlooked }: CheckoutState): Map<string, string | undefined> =>
    new Map(
      overlooked.map((entry) =>
        entry.hidden ? [FLAG + entry.path, entry.hidden] : [INDEX + entry.path, entryText(entry)],
      ),
    );
  const [unusualBefore, unusualAfter] = [unusualIn(before), unusualIn(after)];
  for (const name of new Set([...unusualBefore.keys(), ...unusualAfter.keys()]))
    note(root, name, unusualBefore.get(name), unusualAfter.get(name));
}

function fetchedBy(checkouts: readonly CheckoutState[]): string {
  return checkouts
    .map(({ checkout }) => diskView.readText(`${checkout.gitFolder}/FETCH_HEAD`, MAX_FETCH_HEAD_BYTES) ?? '')
    .join('');
}

/** It may have been popped in any worktree. */
async function noteUnstashed(
  name: string,
  checkouts: readonly CheckoutState[],
  { unstashed }: GitDifference,
): Promise<void> {
  for (const { checkout, filters } of checkouts) {
    const reading = versionsIn(name.slice(STASH.length), new Repository(checkout, filters));
    for (const [path, blob] of await reading.catch(logged('A dropped stash has gone', [])))
      if (!unstashed.has(path)) unstashed.set(path, blob);
  }
}
