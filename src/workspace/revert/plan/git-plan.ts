import { messageOf } from '../../../core/text';
import { logged } from '../../../storage/debug-log';
import { worktreesOf, type Checkout } from '../../disk/locate';
import { blobIn, BRANCH, commitIn, CONFIG, entryText, INDEX, STASH } from '../../git/checkout-state';
import { versionsIn } from '../../git/history';
import { Repository } from '../../git/repository';
import { groupBy } from '../../group-by';
import type { LoggedGitChange } from '../../log/changes';
import { committedVersion } from '../../log/version';
import { gitIdOf, isInGit } from '../../objects/contents';
import { planCheckouts } from './checkout-plan';
import { missingIn, unpackInto } from './git-objects';
import { type GitPlan, type GitPlanning } from './git-planning';
import { decideHead, holdCommitted, planIndex } from './head-plan';
import { isShared, repositoryAt } from './present-git';
import { addRetreat, BranchPlanner, planNames, valueAfter } from './ref-plan';

/** In a snapshot from before the journal, a branch's move whose files no scan saw. */
const TREE = 'tree';

/** Works out how to put back branches, HEAD, the index, stashes and settings. It moves nothing. */
export async function planGit(planning: GitPlanning): Promise<GitPlan> {
  const { plan, present } = planning;
  await planCheckouts(planning);
  await findObjects(planning);
  await spellOutTrees(planning);
  const repositoryOf = ({ root, name }: LoggedGitChange): string =>
    isShared(name) ? root : (present.checkoutAt(root)?.commonFolder ?? root);
  for (const [folder, changes] of groupBy(planning.changes, repositoryOf)) {
    const [repository, planned] = [repositoryAt(folder), plan.steps.length];
    try {
      if (!repository) throw new Error('git can no longer read it');
      await planRepository(planning, repository, changes);
    } catch (error) {
      plan.steps.length = planned;
      planning.leave(folder, messageOf(error));
    }
  }
  return plan;
}

async function planRepository(
  planning: GitPlanning,
  repository: Checkout,
  changes: readonly LoggedGitChange[],
): Promise<void> {
  const { plan, present } = planning;
  const names = await present.namesIn(repository.root);
  const branches = new BranchPlanner(planning, repository, names);
  await branches.decide(changes.filter(({ name }) => name.startsWith(BRANCH)));

  const byRoot = groupBy(
    changes.filter(({ name }) => !isShared(name)),
    ({ root }) => root,
  );
  const known = present.known.filter(({ commonFolder }) => commonFolder === repository.root);
  const roots = new Set([
    ...byRoot.keys(),
    ...known.flatMap((checkout) => (checkout.isApart ? [checkout.root] : worktreesOf(checkout))),
  ]);
  const checkouts = [...roots].flatMap((root) => present.checkoutAt(root) ?? []);
  const heads = new Map<string, string | null>();
  for (const { root } of checkouts) heads.set(root, await present.valueOf({ root, name: 'HEAD' }));
  const decided = checkouts.map((checkout) => {
    const { root } = checkout;
    const chain = byRoot.get(root)?.filter(({ name }) => name === 'HEAD') ?? [];
    const taken = new Set([...heads].flatMap(([other, head]) => (other === root ? [] : [head])));
    const head = decideHead(planning, checkout, { chain, present: heads.get(root) ?? null }, branches, taken);
    heads.set(root, valueAfter(head));
    return { checkout, head };
  });

  // Taking back a repository's first commit is the one case in which HEAD may be left on a branch that has none.
  const hasOtherBranch = (name: string): boolean =>
    Object.keys(names).some((other) => other !== name && other.startsWith(BRANCH));
  for (const [name, retreat] of branches.retreats) {
    if (
      retreat.present !== null &&
      valueAfter(retreat) === null &&
      [...heads.values()].includes(name) &&
      hasOtherBranch(name)
    )
      Object.assign(retreat, { stay: retreat.chain.length, why: { reason: 'it is checked out', isHarmless: true } });
  }
  branches.finish();
  for (const { checkout, head } of decided) {
    addRetreat(planning, 'HEAD', head, repository.root, names);
    const entries = byRoot.get(checkout.root)?.filter(({ name }) => name !== 'HEAD') ?? [];
    await planIndex(planning, checkout, await holdCommitted(planning, checkout, head, branches, entries));
  }

  const staying = [...branches.retreats].flatMap(([name, { stay }]) =>
    stay > 0 ? [`${CONFIG}branch.${name.slice(BRANCH.length)}.`] : [],
  );
  const others = changes.filter(({ name }) => isShared(name) && !name.startsWith(BRANCH));
  planNames(
    planning,
    others.filter(({ name }) => !staying.some((prefix) => name.startsWith(prefix))),
    names,
  );
  for (const step of plan.steps) {
    if (step.root !== repository.root || !step.name.startsWith(STASH) || step.after !== null) continue;
    // It may have been made in any worktree.
    const files = await Promise.all(
      checkouts.map((checkout) => versionsIn(step.name.slice(STASH.length), new Repository(checkout))),
    );
    step.needs = files.flat().map(([path]) => path);
  }
}

/** Git may have pruned what is to come back, so it gets that from the packs first. */
async function findObjects({ changes, plan, present, store, missing }: GitPlanning): Promise<void> {
  const folderOf = (root: string): string => present.checkoutAt(root)?.commonFolder ?? root;
  const folders = new Map<string, string>();
  const wanted = [
    ...changes.map(({ root, name, before }) => {
      const blob = name.startsWith(INDEX) ? blobIn(before) : undefined;
      // A submodule's commit is in the submodule.
      return { root, id: name === TREE ? before : blob ? blob.mode !== '160000' && blob.id : commitIn(name, before) };
    }),
    ...plan.files.map(({ before }) => ({
      root: before?.checkout ?? '',
      id: before && !before.object && isInGit(before) && gitIdOf(before),
    })),
  ].flatMap(({ root, id }) => {
    if (id && !folders.has(root)) folders.set(root, folderOf(root));
    return id ? [{ folder: folders.get(root) ?? root, id }] : [];
  });
  for (const [folder, group] of groupBy(wanted, (each) => each.folder)) {
    const repository = repositoryAt(folder);
    if (!repository) continue;
    const look = (ids: Iterable<string>): Promise<Set<string>> =>
      missingIn(repository, [...ids]).catch(logged('Objects could not be looked for', new Set<string>()));
    const pruned = await look(group.map(({ id }) => id));
    if (pruned.size === 0) continue;
    await unpackInto(store, folder, repository);
    for (const id of await look(pruned)) missing.add(id);
  }
}

/** Gives such a move the changes of files and of the index that a scan would have recorded. */
async function spellOutTrees(planning: GitPlanning): Promise<void> {
  const { plan, present } = planning;
  for (const change of planning.take(({ name }) => name === TREE)) {
    const { root, before, after, number, scan, at, operation, evidence } = change;
    const moved = planning.changes.find(
      (other) => other.operation === operation && other.before === before && other.after === after,
    );
    const checkout = present.checkoutAt(root);
    planning.settle([change]);
    if (!moved || !checkout || before === null || after === null || planning.missing.has(before)) continue;
    planning.lost.add(moved.number);
    if (moved.name !== 'HEAD' && (await present.valueOf({ root, name: 'HEAD' })) !== moved.name) continue;
    const recorded = new Set(plan.files.map(({ path }) => path));
    const entry = { number, scan, at, operation, evidence };
    const tree = [...(await new Repository(checkout).treeChanges(before, after))];
    const files = tree.flatMap(([path, { from, to }]) =>
      recorded.has(path)
        ? []
        : [{ ...entry, path, before: from && committedVersion(from, root), after: to && committedVersion(to, root) }],
    );
    const entries = tree.map(([path, { from, to }]) => ({
      ...entry,
      root,
      name: INDEX + path,
      before: entryText(from) ?? null,
      after: entryText(to) ?? null,
    }));
    plan.files = [...plan.files, ...files];
    planning.changes = [...planning.changes, ...entries];
  }
}
