import { below, isWithin } from '../../../core/places';
import { logged } from '../../../storage/debug-log';
import type { Checkout } from '../../disk/locate';
import { blobIn, BRANCH, CONFLICT, INDEX } from '../../git/checkout-state';
import { Repository } from '../../git/repository';
import { groupBy } from '../../group-by';
import type { LoggedGitChange } from '../../log/changes';
import { followsHead, GONE_FROM_GIT, type GitPlanning } from './git-planning';
import { QUIT, underWayIn } from './present-git';
import { valueAfter, type BranchPlanner, type Retreat } from './ref-plan';
import { entryPathIn } from '../select/selection';
import { walkBack } from './walk-back';

const UNCERTAIN_SWITCH = 'it was switched while a command ran that did not name it, which may have been your doing';

/** Decides how far one checkout's HEAD can go back. `taken` are the branches that other worktrees have checked out. */
export function decideHead(
  planning: GitPlanning,
  checkout: Checkout,
  { chain, present }: Pick<Retreat, 'chain' | 'present'>,
  branches: BranchPlanner,
  taken: ReadonlySet<string | null>,
): Retreat {
  const retreat: Retreat = { chain, present, stay: 0 };
  const stayUpTo = (count: number, why: Retreat['why'], keepsFiles = false): void => {
    if (count > retreat.stay) Object.assign(retreat, { stay: count, why, keepsFiles });
  };
  if (planning.isKept('HEAD')) return { ...retreat, stay: chain.length, keepsFiles: true };
  if (!planning.options.force) {
    if (present !== chain[0]?.before)
      stayUpTo(walkBack(chain, present), {
        reason: 'another branch has been checked out since',
        canForce: true,
        isHarmless: true,
      });
    const isUncertain = ({ evidence, number }: LoggedGitChange): boolean =>
      evidence === 'during' && !planning.lost.has(number);
    if (valueAfter(retreat) !== present)
      stayUpTo(chain.findLastIndex(isUncertain) + 1, { reason: UNCERTAIN_SWITCH, canForce: true }, true);
    // A commit that stays, stays checked out.
    for (const [name, { chain: moves, stay, keepsFiles }] of branches.retreats) {
      const count = chain.findLastIndex(({ scan }) => scan <= (moves[stay - 1]?.scan ?? -1)) + 1;
      if (keepsFiles && chain[count - 1]?.after === name) stayUpTo(count, undefined, true);
    }
  }

  const [first, wanted] = [chain[retreat.stay], valueAfter(retreat)];
  if (!first || wanted === null || wanted === present) return retreat;
  if (!wanted.startsWith(BRANCH)) {
    if (planning.missing.has(wanted)) stayUpTo(chain.length, { reason: GONE_FROM_GIT });
    return retreat;
  }
  // The files and the index go back to what the branch had then, and would not fit what it has come to since.
  const fitting = [
    commitWhen(planning, checkout, wanted, first, branches),
    ...(branches.retreats.get(wanted)?.chain ?? []).map(({ before }) => before),
  ];
  const branch = wanted.slice(BRANCH.length);
  if (!fitting.includes(branches.valueAfter(wanted)))
    stayUpTo(chain.length, { reason: `${branch} has moved since`, isHarmless: true });
  else if (taken.has(wanted))
    stayUpTo(chain.length, { reason: `another worktree has ${branch} checked out`, isHarmless: true });
  return retreat;
}

/**
 * Where HEAD does not get back to the commit that it was on, the index entries and the files in which the two commits
 * differ stay with the commit. Gives the changes of the index that remain.
 */
export async function holdCommitted(
  planning: GitPlanning,
  checkout: Checkout,
  head: Retreat,
  branches: BranchPlanner,
  entries: readonly LoggedGitChange[],
): Promise<LoggedGitChange[]> {
  const [first] = head.chain;
  const [start, end] = [first ? first.before : head.present, valueAfter(head)];
  const retreats = [head, ...[start, end].flatMap((name) => branches.retreats.get(name ?? '') ?? [])].filter(
    ({ stay }) => stay > 0,
  );
  if (retreats.length === 0) return [...entries];

  const startedAt = (name: string): string | null => {
    const [moved] = branches.retreats.get(name)?.chain ?? [];
    return moved
      ? moved.before
      : first
        ? commitWhen(planning, checkout, name, first, branches)
        : branches.valueAfter(name);
  };
  const from = start?.startsWith(BRANCH) ? startedAt(start) : start;
  const to = end?.startsWith(BRANCH) ? branches.valueAfter(end) : end;
  const differing = await new Repository(checkout)
    .treeChanges(from ?? undefined, to ?? undefined)
    .catch(logged('Two commits could not be compared'));
  const lastScan = Math.max(...retreats.map(({ chain, stay }) => chain[stay - 1]?.scan ?? 0));
  const isHeld = (path: string, scan: number): boolean =>
    scan <= lastScan && (differing?.has(path) ?? isWithin(path, checkout.root));
  const keepsFiles = retreats.some((retreat) => retreat.keepsFiles);
  planning.plan.files = planning.plan.files.filter(
    (change) =>
      !isHeld(change.path, change.scan) || !(followsHead(change) || (keepsFiles && !planning.lost.has(change.number))),
  );
  return entries.filter(({ name, scan }) => !isHeld(entryPathIn(name) ?? '', scan));
}

/** Index entries and their flags, and the merge or the like that they were part of. */
export async function planIndex(
  planning: GitPlanning,
  checkout: Checkout,
  changes: readonly LoggedGitChange[],
): Promise<void> {
  const { root } = checkout;
  const { plan, present, selection, missing } = planning;
  const chains = groupBy(changes, ({ name }) => name);
  const leftBefore = plan.left.length;
  for (const [name, chain] of chains) {
    const [now, wanted, path = ''] = [
      await present.valueOf({ root, name }),
      chain[0]?.before ?? null,
      entryPathIn(name),
    ];
    const what = `${name.startsWith(INDEX) ? 'what is staged' : "git's flag"} of ${below(root, path)}`;
    if (now === wanted) planning.settle(chain);
    else if (wanted === CONFLICT) planning.leave(what, 'it was in conflict');
    else if (missing.has(blobIn(wanted)?.id ?? '')) planning.leave(what, GONE_FROM_GIT);
    else if (selection.mayReplace(path) || walkBack(chain, now) === 0) planning.revert(chain, now);
    else planning.leave(what, 'it has been staged again since', { canForce: true });
  }

  const hadConflict = [...chains.values()].some(([first]) => first?.before === CONFLICT);
  const verb = chains.size > 0 && selection.isWhole && !hadConflict ? await underWayIn(checkout) : undefined;
  if (!verb) return;
  // Otherwise the next commit would claim to have merged what was taken out.
  if (changes.some(({ after }) => after === CONFLICT) && plan.left.length === leftBefore)
    plan.steps.push({ root, name: QUIT + verb, before: verb, after: null, reverts: [] });
  else planning.leave(`a ${verb}`, `it is still under way, and \`git ${verb} --quit\` ends it`, { isHarmless: true });
}

/** The commit that a branch was on just before the scan that found this change. */
function commitWhen(
  { store }: GitPlanning,
  { commonFolder }: Checkout,
  name: string,
  { scan, number }: LoggedGitChange,
  branches: BranchPlanner,
): string | null {
  const next = store.log.changes
    .ofGitName(commonFolder, name)
    .find((change) => change.number > number || (scan > 0 && change.scan === scan));
  return next ? next.before : branches.valueAfter(name);
}
