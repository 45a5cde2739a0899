import type { LostItem } from '../../core/loss';
import { diskView, statOf } from '../../storage/disk/disk-view';
import type { Checkout } from '../disk/locate';
import { readBlobs } from '../git/blobs';
import {
  blobIn,
  BRANCH,
  CHECKOUT,
  checkoutsOf,
  INDEX,
  STASH,
  TAG,
  tipsOf,
  type CheckoutState,
} from '../git/checkout-state';
import { isInWorkingTree, versionsIn } from '../git/history';
import { Repository } from '../git/repository';
import { isSquashedInto } from '../git/squashed';
import type { LoggedGitChange } from '../log/changes';
import type { CallChanges } from './call-changes';
import { distinctLines, lengthOf } from './shrinkage';

const MAX_COMMITS_COMPARED = 2000;
const MAX_FILES_COMPARED = 200;
const MAX_TEXT_BYTES = 2 * 2 ** 20;

type Found = Pick<LostItem, 'path' | 'kind'> & Partial<LostItem>;

/** The commits, stashes, staged versions and repositories that went after the change with the number `since`, and that nothing holds. */
export async function findLostHistory(changes: CallChanges, since: number): Promise<LostItem[]> {
  const lost: LostItem[] = [];
  const vanished = changes.git.flatMap(({ name, before }) =>
    name === CHECKOUT && before !== null ? checkoutIn(before) : [],
  );
  const isOfVanished = (root: string): boolean =>
    vanished.some(
      (checkout) => checkout.root === root || (checkout.commonFolder === root && checkout.gitFolder === root),
    );
  for (const change of changes.git) {
    const { name, root, before, after, last, number, evidence } = change;
    if (
      last <= since ||
      before === null ||
      before === after ||
      (isOfVanished(root) && name !== CHECKOUT && name !== 'HEAD')
    )
      continue;
    const worktree = name === 'HEAD' ? vanished.find((checkout) => checkout.root === root) : undefined;
    const found = await (worktree
      ? detachedCommits({ ...change, before }, worktree, changes)
      : findIn({ ...change, before }, changes));
    if (found) lost.push({ how: 'deleted', owner: 'person', bytes: 0, evidence, change: number, ...found });
  }
  return lost;
}

type Gone = LoggedGitChange & { before: string };

async function findIn(change: Gone, changes: CallChanges): Promise<Found | undefined> {
  if (change.name === CHECKOUT) return deletedRepository(change, changes);
  if (change.name.startsWith(INDEX)) return stagedOnly(change, changes);
  const checkouts = checkoutsOf(changes.state.survey, change.root);
  if (checkouts.length === 0) return undefined;
  if (change.name.startsWith(STASH)) return droppedStash(change, checkouts, changes);
  return change.name.startsWith(BRANCH) || change.name.startsWith(TAG)
    ? leftCommits(change, checkouts, changes)
    : undefined;
}

function checkoutIn(text: string): Checkout {
  return (JSON.parse(text) as { checkout: Checkout }).checkout;
}

/** A worktree's reflog goes with it, so nothing holds what was committed there on no branch. */
async function detachedCommits(
  change: Gone,
  { commonFolder }: Checkout,
  changes: CallChanges,
): Promise<Found | undefined> {
  const checkouts = checkoutsOf(changes.state.survey, commonFolder);
  if (change.before.startsWith('refs/') || checkouts.length === 0 || wasMadeBySession(change.root, changes))
    return undefined;
  return leftCommits({ ...change, root: commonFolder, name: change.root, after: null }, checkouts, changes);
}

function wasMadeBySession(root: string, { store: { log }, call }: CallChanges): boolean {
  const made = log.changes.ofGitName(root, CHECKOUT).findLast((earlier) => earlier.before === null);
  return !!made && log.operations.get(made.operation)?.session === call.session;
}

function deletedRepository({ root, before }: Gone, changes: CallChanges): Found | undefined {
  const { git, store, context } = changes;
  const { gitFolder, commonFolder } = checkoutIn(before);
  const wasMoved = git.some((other) => other.name === CHECKOUT && other.before === null && other.root !== root);
  const packs = store.log.objects.packsOf(commonFolder);
  const matters =
    context.places.workspace.root === root || packs.some(({ object, gap }) => object !== null || gap !== null);
  // A linked worktree's history stays in its repository.
  if (gitFolder !== commonFolder || wasMoved || wasMadeBySession(root, changes) || !matters) return undefined;
  return { path: gitFolder, kind: 'repository', unsaved: packs.find(({ gap }) => gap !== null)?.gap ?? undefined };
}

async function droppedStash(
  { name, before, after }: Gone,
  checkouts: readonly CheckoutState[],
  { files, store, call }: CallChanges,
): Promise<Found | undefined> {
  const commit = name.slice(STASH.length);
  if (after !== null || store.log.sessions.isOwnCommit(commit, call.session ?? '')) return undefined;
  const found = { path: before, kind: 'stash' } as const;
  for (const { checkout, filters } of checkouts) {
    const repository = new Repository(checkout, filters);
    // Git may have pruned it already.
    if (!(await repository.commitOf(commit))) return found;
    const stashed = new Set((await versionsIn(commit, repository)).map(([path]) => path));
    const wasApplied = files.some(({ path, after }) => stashed.has(path) && after?.authors.length);
    if (wasApplied || (await isInWorkingTree(commit, repository))) return undefined;
  }
  return found;
}

/** A version that only the index had, of a file that is now as it was committed. */
function stagedOnly({ root, name, before }: Gone, { state, git, files }: CallChanges): Found | undefined {
  const [path, blob] = [name.slice(INDEX.length), blobIn(before)];
  const hasHeadMoved = git.some(
    (other) => other.name === 'HEAD' || other.name.startsWith('refs/') || other.name.startsWith(STASH),
  );
  const isStillStaged = state.survey.checkouts[root]?.staged[path] !== undefined;
  if (!blob || blob.mode === '160000' || hasHeadMoved || isStillStaged || state.hasWorkWith(blob.id)) return undefined;
  if (state.file(path)?.version?.authors.length || files.some((change) => change.path === path)) return undefined;
  return { path, kind: 'staged', how: statOf(path) ? 'reverted' : 'deleted' };
}

/** A rebase, an amend, a squash and a soft reset leave commits behind too, but keep their work. */
async function leftCommits(
  { root, name, before, after }: Gone,
  checkouts: readonly CheckoutState[],
  changes: CallChanges,
): Promise<Found | undefined> {
  const { state, store, call } = changes;
  const [{ checkout, filters, head }] = checkouts as [CheckoutState];
  const repository = new Repository(checkout, filters);
  const found = {
    path: name.replace(/^refs\/\w+\//, ''),
    kind: 'commits',
    how: after === null ? 'deleted' : 'reverted',
  } as const;
  const tips = tipsOf(state.survey, root);
  if (tips.includes(before)) return undefined;
  const tip = await repository.commitOf(before);
  if (!tip) return found;
  const range = [`--max-count=${MAX_COMMITS_COMPARED}`, '--no-merges'];
  const holders = ['--branches', '--tags', '--remotes', ...checkouts.flatMap((each) => each.head ?? [])];
  const left = await repository.log('%at %s', ...range, tip, '--not', ...holders);
  if (left.every(({ commit }) => store.log.sessions.isOwnCommit(commit, call.session ?? ''))) return undefined;
  const rewritten = new Set(
    (await repository.log('%at %s', ...range, ...holders, '--not', tip)).map(({ value }) => value),
  );
  const dropped = left.filter(
    ({ commit, value }) => !rewritten.has(value) && !store.log.sessions.isOwnCommit(commit, call.session ?? ''),
  );
  const heirs = [after ?? head].filter((commit) => commit !== undefined);
  for (const { commit } of dropped.slice(0, MAX_FILES_COMPARED)) {
    if (await isWorkKept(commit, tip, heirs, repository, changes)) continue;
    const [heir] = heirs;
    return heir !== undefined && (await isSquashedInto(repository, tip, heir)) ? undefined : found;
  }
  return undefined;
}

/** Whether most of what the commit added, and its branch still had, is on disk or in one of these commits. */
async function isWorkKept(
  commit: string,
  tip: string,
  heirs: readonly string[],
  repository: Repository,
  { state }: CallChanges,
): Promise<boolean> {
  const parent = await repository.commitOf(`${commit}^`);
  const written = [...(await repository.treeChanges(parent, commit))]
    .filter(([, { to }]) => to)
    .slice(0, MAX_FILES_COMPARED);
  if (written.length === 0) return true;
  const paths = written.map(([path]) => path);
  const [atTip, ...atHeirs] = await Promise.all([tip, ...heirs].map((each) => repository.blobsIn(each, paths)));
  const ids = written.flatMap(([path, { from, to }]) => [
    from?.id,
    to?.id,
    atTip?.get(path),
    ...atHeirs.map((blobs) => blobs.get(path)),
  ]);
  const blobs = await readBlobs(
    repository.folder,
    ids.filter((id) => id !== undefined),
    MAX_TEXT_BYTES,
  );
  const textOf = (id: string | undefined): string => blobs.get(id ?? '')?.toString() ?? '';
  return written.every(([path, { from, to }]) => {
    const last = atTip?.get(path);
    if (last === undefined || atHeirs.some((heir) => heir.get(path) === last) || state.hasWorkWith(last)) return true;
    if (!blobs.has(last) || blobs.get(last)?.includes(0)) return false;
    const atEnd = distinctLines(textOf(last));
    const added = [...distinctLines(textOf(to?.id), textOf(from?.id))].filter((line) => atEnd.has(line));
    const kept = distinctLines(
      [diskView.readText(path, MAX_TEXT_BYTES) ?? '', ...atHeirs.map((heir) => textOf(heir.get(path)))].join('\n'),
    );
    return lengthOf(added.filter((line) => kept.has(line))) * 2 >= lengthOf(added);
  });
}
