import * as fs from 'node:fs';
import { isStrictlyWithin } from '../../../core/analysis/paths';
import { isWithin, type Workspace } from '../../../core/places';
import { onDisk } from '../../../storage/disk/byte-names';
import { isSqlite } from '../../disk/sqlite-file';
import { STASH } from '../../git/checkout-state';
import type { Digests } from '../../objects/digests';
import type { Store } from '../../store';
import { Drafts } from './drafts';
import type { FileStep } from '../plan/file-plan';
import type { GitStep } from '../plan/git-planning';
import type { Plan } from '../plan/plan';
import { PresentGit } from '../plan/present-git';
import type { Left } from '../request';
import { nameOfStep } from '../git-text';
import { CheckoutWriter } from './checkouts';
import { FileWriter } from './files';
import { GitWriter, refreshIndex } from './git';

/** The steps that were taken and then seen to hold, and those that were not. */
export interface Written {
  files: FileStep[];
  git: GitStep[];
  /** The committed files that came back with their repository. */
  checkedOut: string[];
  notes: string[];
  failed: Left[];
}

/**
 * The one way in which Belay changes a workspace. What the plan replaces must have been saved. Before anything is
 * replaced, `onFiltered` is told what git's filters have made of the files that only git had.
 */
export async function writePlan(
  store: Store,
  workspace: Workspace,
  plan: Pick<Plan, 'files' | 'git' | 'checkouts'>,
  onFiltered?: (contents: ReadonlyMap<string, Digests>) => void,
): Promise<Written> {
  const { root } = workspace;
  const state = store.log.state(root);
  const tops = [...workspace.folders, ...plan.checkouts.map((checkout) => checkout.root)];
  // The log has no entry for a folder that is there only for its committed files.
  const isDisposable = (folder: string): boolean =>
    !tops.includes(folder) &&
    tops.some((top) => isStrictlyWithin(folder, top)) &&
    !state.file(folder)?.version &&
    !/\/\.git(?:\/|$)/.test(folder);
  const written = new Set(plan.files.flatMap(({ path, after }) => (after ? [path] : [])));
  const drafts = new Drafts(store.objects, plan.checkouts);
  const git = new GitWriter(plan.checkouts, (path) => written.has(path));
  const checkouts = new CheckoutWriter(store, git, drafts, root);
  const files = new FileWriter(plan.files, drafts, root, isDisposable);
  const drops = plan.git.filter(({ name, after }) => name.startsWith(STASH) && after === null);

  try {
    const rest = await checkouts.write(plan.git.filter((step) => !drops.includes(step)));
    // This is the slow part, and nothing has been replaced until it is over.
    await drafts.make(plan.files);
    if (drafts.filtered.size > 0) onFiltered?.(drafts.filtered);
    await git.write(rest);
    files.write();
  } finally {
    drafts.remove();
  }
  const failed = files.check();
  for (const step of drops) {
    const needed = step.needs?.find((path) => failed.has(path));
    if (needed !== undefined) git.failed.set(step, `it holds ${needed}, which is left`);
  }
  await git.write(drops.filter((step) => !git.failed.has(step)));
  await git.check(plan.git);

  const done = plan.files.filter(({ path }) => !failed.has(path));
  const present = new PresentGit(plan.checkouts);
  for (const top of new Set([...tops, ...plan.git.map((step) => step.root)])) {
    const checkout = present.checkoutAt(top);
    const isTouched = plan.git.some((step) => step.root === top) || done.some(({ path }) => isWithin(path, top));
    if (checkout && isTouched) await refreshIndex(checkout);
  }
  const gitFailures = Array.from(git.failed, ([step, reason]) => ({ path: nameOfStep(step), reason }));
  return {
    files: done,
    git: plan.git.filter((step) => !git.failed.has(step)),
    checkedOut: checkouts.restored,
    notes: [...checkouts.notes, ...done.flatMap((step) => settleDatabase(store, step))],
    failed: [
      ...plan.files.flatMap(({ path, isOptional }) => (isOptional ? [] : (failed.get(path) ?? []))),
      ...new Map(gitFailures.map((left) => [left.path + left.reason, left])).values(),
    ],
  };
}

/** SQLite would apply the old database's journal to the restored one. Gives what the person must do about it. */
function settleDatabase({ objects }: Store, { path, present, after }: FileStep): string[] {
  if (after?.object === undefined || (after.bytes ?? 1) % 512 !== 0 || !isSqlite(objects.sourceOf(after.object)))
    return [];
  for (const suffix of ['-shm', '-journal']) fs.rmSync(onDisk(path + suffix), { force: true });
  return present.version
    ? [`Restart any program that has ${path} open, or it will go on using the replaced database.`]
    : [];
}
