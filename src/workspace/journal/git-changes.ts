import { debug, logged } from '../../storage/debug-log';
import { entryText, STASH, type CheckoutState } from '../git/checkout-state';
import { versionsIn } from '../git/history';
import type { TreeChange } from '../git/output';
import { Repository } from '../git/repository';
import type { Listing } from './listing';
import type { RecordedGitChange } from './operations';

export const INDEX = 'index ';
export const CHECKOUT = 'checkout';

/** How git's own state differs between two scans. */
export interface GitDifference {
  changes: RecordedGitChange[];
  /** The files that differ between each checkout's old HEAD and its new one. */
  tree: Map<string, TreeChange & { checkout: string }>;
  /** The files of each stash that has gone, with their ids there. */
  unstashed: Map<string, string | undefined>;
  /** Checkouts in which it cannot be told what a file that is first seen now was before. */
  unknown: string[];
}

export function headOf({ branch, head }: CheckoutState): string | null {
  return branch === undefined ? (head ?? null) : `refs/heads/${branch}`;
}

export async function compareCheckouts(
  earlier: Readonly<Record<string, CheckoutState>>,
  listing: Listing,
): Promise<GitDifference> {
  const difference: GitDifference = {
    changes: [],
    tree: new Map(),
    unstashed: new Map(),
    unknown: [...listing.failed],
  };
  for (const [root, before] of Object.entries(earlier)) {
    if (listing.checkouts.has(root) || listing.failed.has(root) || listing.elsewhere.has(root)) continue;
    difference.unknown.push(root);
    difference.changes.push({ root, name: CHECKOUT, before: before.isPushed ? 'pushed' : 'unpushed', after: null });
  }
  for (const [root, after] of listing.checkouts) {
    const before = earlier[root];
    if (before) await compare(before, after, difference);
    else difference.changes.push({ root, name: CHECKOUT, before: null, after: 'present' });
  }
  return difference;
}

async function compare(before: CheckoutState, after: CheckoutState, difference: GitDifference): Promise<void> {
  const { root } = after.checkout;
  const repository = new Repository(after.checkout, after.filters);
  const note = (name: string, from: string | null = null, to: string | null = null, wasOnlyStaged = false): void => {
    if (from !== to) difference.changes.push({ root, name, before: from, after: to, wasOnlyStaged });
  };

  let tree = new Map<string, TreeChange>();
  try {
    if (before.head !== after.head) tree = await repository.treeChanges(before.head, after.head);
  } catch (error) {
    debug(`The commit that ${root} was on has gone`, error);
    difference.unknown.push(root);
    note(CHECKOUT, before.isPushed ? 'pushed' : 'unpushed', 'replaced');
    return;
  }
  for (const [path, change] of tree) difference.tree.set(path, { ...change, checkout: root });

  note('HEAD', headOf(before), headOf(after));
  for (const name of new Set([...Object.keys(before.refs), ...Object.keys(after.refs)])) {
    note(name, before.refs[name], after.refs[name]);
    if (!name.startsWith(STASH) || name in after.refs) continue;
    const versions = await versionsIn(name.slice(STASH.length), repository).catch(
      logged('A dropped stash has gone', []),
    );
    for (const [path, blob] of versions) if (!difference.unstashed.has(path)) difference.unstashed.set(path, blob);
  }
  for (const path of new Set([...tree.keys(), ...Object.keys(before.staged), ...Object.keys(after.staged)])) {
    const [was, is, moved] = [before.staged[path], after.staged[path], tree.get(path)];
    const from = was ? was.indexed : moved ? entryText(moved.from) : is?.committed;
    const to = is ? is.indexed : moved ? entryText(moved.to) : was?.committed;
    note(INDEX + path, from, to, was?.indexed !== undefined && is?.indexed === undefined && !moved);
  }
  const [linksBefore, linksAfter] = [submodulesOf(before), submodulesOf(after)];
  for (const path of new Set([...linksBefore.keys(), ...linksAfter.keys()]))
    note(INDEX + path, linksBefore.get(path), linksAfter.get(path));
}

/** The commit that the index has for each submodule. Neither the status nor a comparison of trees mentions these. */
function submodulesOf({ overlooked }: CheckoutState): Map<string, string | undefined> {
  return new Map(overlooked.filter(({ hidden }) => !hidden).map((entry) => [entry.path, entryText(entry)]));
}
