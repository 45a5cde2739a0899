import { isWithin } from '../../../core/places';
import { statOf } from '../../../storage/disk/disk-view';
import type { Checkout } from '../../disk/locate';
import { CHECKOUT, CONFLICT } from '../../git/checkout-state';
import { groupBy } from '../../group-by';
import type { LoggedGitChange } from '../../log/changes';
import { followsHead, type GitPlanning } from './git-planning';
import { repositoryAt } from './present-git';
import { numbersOf } from './walk-back';

/** What the log says of a checkout that came or went. `missing` are the tracked files that were already deleted. */
export function checkoutIn(value: string | null): { checkout?: Checkout; missing?: string[] } {
  return value?.startsWith('{') ? (JSON.parse(value) as ReturnType<typeof checkoutIn>) : {};
}

/** Deals with the repositories and worktrees that were made, deleted or replaced. */
export async function planCheckouts(planning: GitPlanning): Promise<void> {
  for (const [root, chain] of groupBy(
    planning.take(({ name }) => name === CHECKOUT),
    (change) => change.root,
  )) {
    if (chain[0]?.before === null) leaveNew(planning, root, chain);
    else await bringBack(planning, root, chain);
  }
}

function leaveNew(planning: GitPlanning, root: string, chain: readonly LoggedGitChange[]): void {
  const { plan, lost, present } = planning;
  const { checkout } = checkoutIn(chain[0]?.after ?? null);
  const repository = checkout && checkout.gitFolder === checkout.commonFolder ? checkout.commonFolder : undefined;
  const own = planning.take((change) => change.root === root || change.root === repository);
  if (present.checkoutAt(root)) {
    planning.leave(root, 'a new repository or worktree is not removed', { isHarmless: true });
    const isAfter = (scan: number): boolean => scan >= (chain[0]?.scan ?? 0);
    plan.files = plan.files.filter(
      (change) => !(isWithin(change.path, root) && isAfter(change.scan) && followsHead(change)),
    );
    return;
  }
  const isOver = statOf(root)
    ? []
    : plan.files.filter(
        ({ path, number, scan }) => isWithin(path, root) && scan >= (chain[0]?.scan ?? 0) && !lost.has(number),
      );
  const over = new Set(isOver);
  plan.files = plan.files.filter((change) => !over.has(change));
  planning.settle([...chain, ...own, ...isOver]);
}

async function bringBack(planning: GitPlanning, root: string, chain: readonly LoggedGitChange[]): Promise<void> {
  const { plan, present, store, selection, options } = planning;
  const [first] = chain;
  const { checkout, missing = [] } = checkoutIn(first?.before ?? null);
  if (!first || !checkout) return;
  const { commonFolder } = checkout;
  const own = planning.take((change) => change.root === root);
  const isOfRepository = (change: LoggedGitChange): boolean => change.root === commonFolder;
  // A repository that lay outside the workspace was saved file by file.
  if (plan.files.some(({ path, before }) => before && path === `${checkout.gitFolder}/HEAD`)) {
    planning.settle([...chain, ...own, ...planning.take(isOfRepository)]);
    return;
  }

  const now = await present.valueOf(first);
  const selected = new Set(numbersOf(selection.changes.git));
  const isUsedSince = (): boolean =>
    store.log.changes
      .since(selection.subject.workspace, { number: first.number })
      .git.some((change) => !selected.has(change.number) && (change.root === root || isOfRepository(change)));
  const isTaken = now !== null && !options.force && (chain.at(-1)?.after === null || isUsedSince());
  if (isTaken) planning.leave(`${root}/.git`, 'there is another repository in its place', { canForce: true });
  if (isTaken || planning.isKept(CHECKOUT)) {
    if (checkout.gitFolder === commonFolder) planning.take(isOfRepository);
    return;
  }

  const files = groupBy(
    plan.files.filter(({ path }) => isWithin(path, root)),
    ({ path }) => path,
  );
  plan.steps.push({
    root,
    name: CHECKOUT,
    before: now,
    after: first.before,
    reverts: numbersOf(chain),
    skips: [...missing, ...files.keys()],
  });
  for (const [name, changes] of groupBy(own, (change) => change.name)) {
    const after = changes[0]?.before ?? null;
    if (after === CONFLICT) planning.settle(changes);
    else plan.steps.push({ root, name, before: null, after, reverts: numbersOf(changes) });
  }
  // The log has no deletion for a file that was clean when its history went.
  const deletions = [...files.values()].flatMap((changes) => {
    const last = changes.at(-1);
    return last?.after && last.scan < first.scan && !statOf(last.path)
      ? [{ ...last, before: last.after, after: undefined }]
      : [];
  });
  plan.files = [...plan.files, ...deletions];

  // A worktree's branches go back as any do. Those of a repository that has gone owe nothing to what is in its place.
  if (repositoryAt(commonFolder) && checkout.gitFolder !== commonFolder) return;
  const names = await present.namesIn(commonFolder);
  for (const [name, changes] of groupBy(planning.take(isOfRepository), (change) => change.name))
    planning.revert(changes, names[name] ?? null);
}
