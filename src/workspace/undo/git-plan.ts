import { below } from '../../core/places';
import { messageOf } from '../../core/text';
import { statOf } from '../../storage/disk/disk-view';
import { CONFLICT, entryText, STASH, type CheckoutState } from '../git/checkout-state';
import { Repository } from '../git/repository';
import { groupBy } from '../group-by';
import { CHECKOUT, headOf, INDEX } from '../journal/git-changes';
import type { RecordedGitChange } from '../journal/operations';
import { walkBack, type Left } from './plan';

export const BRANCH = 'refs/heads/';
/** Followed by a verb, names the step that ends a merge or the like, and leaves the files as they are. */
export const QUIT = 'quit ';
const UNDER_WAY = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

export interface GitPlan {
  /** In each step, `before` is what is there now. */
  steps: RecordedGitChange[];
  left: Left[];
  /** The checkouts whose HEAD cannot go back. Their committed files stay as that HEAD has them. */
  stuck: Set<string>;
}

/** Works out how to put back branches, HEAD, the index and the stash. Changes nothing. */
export async function planGit(
  changes: readonly RecordedGitChange[],
  checkouts: Readonly<Record<string, CheckoutState>>,
): Promise<GitPlan> {
  const plan: GitPlan = { steps: [], left: [], stuck: new Set() };
  const byRoot = groupBy(changes, ({ root }) => root);
  const keptBranches = new Set<string>();
  for (const [root, ofRoot] of byRoot) {
    const state = checkouts[root];
    const [first, last] = [ofRoot.find(isCheckout), ofRoot.findLast(isCheckout)];
    if (first?.before === null && state)
      plan.left.push({ path: root, reason: 'a new repository or worktree is not removed', isHarmless: true });
    else if (last && first?.before !== null)
      plan.left.push({
        path: `${root}/.git`,
        reason: "Belay keeps no copy of a repository's history",
        isHarmless: first?.before === 'pushed',
      });
    else if (!state && !last) plan.left.push({ path: root, reason: 'git can no longer read it' });
    if (!state || last) continue;
    try {
      await planRefs(state, ofRoot, Object.values(checkouts), plan, keptBranches);
    } catch (error) {
      plan.stuck.add(root);
      plan.left.push({ path: root, reason: messageOf(error) });
    }
  }
  for (const [root, ofRoot] of byRoot) {
    const state = checkouts[root];
    if (state && !ofRoot.some(isCheckout) && !plan.stuck.has(root))
      await planHeadAndIndex(state, ofRoot, plan, keptBranches);
  }
  // A branch that stays checked out cannot go.
  const stuckOn = [...plan.stuck].map((root) => checkouts[root]).map((state) => state && headOf(state));
  plan.steps = plan.steps.filter(({ name, after }) => after !== null || !stuckOn.includes(name));
  return plan;
}

const isCheckout = ({ name }: RecordedGitChange): boolean => name === CHECKOUT;
const isEqual = (a: string | null, b: string | null): boolean => a === b;

async function planRefs(
  state: CheckoutState,
  changes: readonly RecordedGitChange[],
  all: readonly CheckoutState[],
  plan: GitPlan,
  kept: Set<string>,
): Promise<void> {
  const { root, commonFolder } = state.checkout;
  const repository = new Repository(state.checkout, state.filters);
  const refs = changes.filter(({ name }) => name.startsWith(BRANCH) || name.startsWith(STASH));
  const chains = groupBy(refs, ({ name }) => name);
  // What was there before the changes began, so that only the commits made since are looked at.
  const older = [...chains].flatMap(([name, [first]]) =>
    name.startsWith(BRANCH) && first?.before ? [first.before] : [],
  );
  const untouched = Object.entries(state.refs).flatMap(([name, commit]) =>
    name.startsWith(BRANCH) && !chains.has(name) ? [commit] : [],
  );
  for (const [name, chain] of chains) {
    const current = state.refs[name] ?? null;
    const found = walkBack(chain, current, isEqual);
    if (found?.to === current) continue;
    const isElsewhere = all.some(
      (other) => other !== state && other.checkout.commonFolder === commonFolder && headOf(other) === name,
    );
    const base = found?.to ? [found.to] : [...older, ...untouched.slice(0, 200)];
    let reason: string | undefined;
    if (!found) reason = 'it has moved since';
    else if (found.to === null && isElsewhere) reason = 'a worktree has it checked out';
    else if (name.startsWith(BRANCH) && current !== null && (await hasPushed(repository, current, base)))
      reason = 'a remote has its newer commits';
    if (found && !reason) plan.steps.push({ root, name, before: current, after: found.to });
    else {
      kept.add(`${commonFolder} ${name}`);
      plan.left.push({
        path: name.startsWith(BRANCH) ? `branch ${name.slice(BRANCH.length)}` : name,
        reason: reason ?? '',
        isHarmless: found !== undefined || chain[0]?.before === null,
      });
    }
  }
}

async function hasPushed(repository: Repository, tip: string, base: readonly string[]): Promise<boolean> {
  const [all, local] = await Promise.all(
    [[], ['--remotes']].map((more) => repository.countCommits(tip, '--not', ...base, ...more)),
  );
  return all !== local;
}

async function planHeadAndIndex(
  state: CheckoutState,
  changes: readonly RecordedGitChange[],
  plan: GitPlan,
  kept: ReadonlySet<string>,
): Promise<void> {
  const { root, gitFolder, commonFolder } = state.checkout;
  const current = headOf(state);
  const head = walkBack(
    changes.filter(({ name }) => name === 'HEAD'),
    current,
    isEqual,
  );
  if (!head) plan.left.push({ path: 'HEAD', reason: 'another branch has been checked out since', isHarmless: true });
  if (!head || kept.has(`${commonFolder} ${head.to ?? ''}`)) return void plan.stuck.add(root);
  if (head.to !== current) plan.steps.push({ root, name: 'HEAD', before: current, after: head.to });

  const chains = groupBy(
    changes.filter(({ name }) => name.startsWith(INDEX)),
    ({ name }) => name.slice(INDEX.length),
  );
  if (chains.size === 0) return;
  const repository = new Repository(state.checkout, state.filters);
  const entries = await repository.indexEntries({ folder: root, pathspecs: [] }, new Set(chains.keys()));
  const indexed = new Map(entries.map((entry) => [entry.path, entryText(entry)]));
  const leftBefore = plan.left.length;
  for (const [path, chain] of chains) {
    const before = state.staged[path]?.indexed === CONFLICT ? CONFLICT : (indexed.get(path) ?? null);
    const found = walkBack(chain, before, isEqual);
    if (found?.to === before) continue;
    if (found && found.to !== CONFLICT) plan.steps.push({ root, name: INDEX + path, before, after: found.to });
    else
      plan.left.push({
        path: `what is staged of ${below(root, path)}`,
        reason: found ? 'it was in conflict' : 'it has been staged again since',
      });
  }
  const hadConflict = [...chains.values()].some(([first]) => first?.before === CONFLICT);
  const verb = Object.entries(UNDER_WAY).find(([marker]) => statOf(`${gitFolder}/${marker}`))?.[1];
  const beganIt = changes.some(({ after }) => after === CONFLICT);
  if (!verb || hadConflict) return;
  // Otherwise the next commit would claim to have merged what the rewind took out.
  if (beganIt && plan.left.length === leftBefore)
    plan.steps.push({ root, name: QUIT + verb, before: verb, after: null });
  else
    plan.left.push({
      path: `a ${verb}`,
      reason: `it is still under way, and \`git ${verb} --quit\` ends it`,
      isHarmless: true,
    });
}
