import * as fs from 'node:fs';
import { childOf, nameOf, parentOf } from '../../../core/analysis/paths';
import { messageOf } from '../../../core/text';
import { splitAtNul } from '../../../storage/disk/byte-names';
import { attempt, diskView, statOf } from '../../../storage/disk/disk-view';
import { checkoutAt, type Checkout } from '../../disk/locate';
import { BRANCH, blobIn, CHECKOUT, commitIn, CONFIG, INDEX } from '../../git/checkout-state';
import { runGit, runGitIn } from '../../git/git';
import { absolute } from '../../git/output';
import { Repository } from '../../git/repository';
import { groupBy } from '../../group-by';
import type { Store } from '../../store';
import { checkoutIn } from '../plan/checkout-plan';
import type { Drafts } from './drafts';
import { missingIn, SLOW, unpackInto } from '../plan/git-objects';
import { GONE_FROM_GIT, type GitStep } from '../plan/git-planning';
import { obstacleAbove } from '../plan/present-files';
import { repositoryAt } from '../plan/present-git';
import { inOrder, namesIn, setName, type GitWriter } from './git';

interface Return {
  step: GitStep;
  checkout: Checkout;
  /** Those of its HEAD and its index. */
  steps: GitStep[];
}

/** Brings back repositories and worktrees that were deleted, from the packs and from their remotes. */
export class CheckoutWriter {
  /** The committed files that were checked out again. */
  readonly restored: string[] = [];
  readonly notes: string[] = [];

  constructor(
    private readonly store: Store,
    private readonly git: GitWriter,
    private readonly drafts: Drafts,
    private readonly root: string,
  ) {}

  /** Gives the steps that are of other repositories. */
  async write(steps: readonly GitStep[]): Promise<GitStep[]> {
    const returns = steps.flatMap((step): Return[] => {
      const { checkout } = step.name === CHECKOUT ? checkoutIn(step.after) : {};
      return checkout
        ? [{ step, checkout, steps: steps.filter((other) => other.root === step.root && other !== step) }]
        : [];
    });
    // A submodule's history lies in that of the repository around it.
    returns.sort((a, b) => a.checkout.gitFolder.length - b.checkout.gitFolder.length);
    for (const [folder, group] of groupBy(returns, ({ checkout }) => checkout.commonFolder)) {
      const shared = steps.filter(({ root }) => root === folder);
      const main = repositoryAt(folder) ? undefined : group.find(({ checkout }) => checkout.gitFolder === folder);
      const all = [...shared, ...group.flatMap((each) => [each.step, ...each.steps])];
      const repository = repositoryAt(folder);
      await this.git.attempt(all, () =>
        repository ? this.#refill(repository, shared, group) : this.#makeRepository(folder, shared, main, group),
      );
      for (const each of group) {
        if (each !== main && !this.git.failed.has(each.step))
          await this.git.attempt([each.step, ...each.steps], () => this.#attach(each));
      }
    }
    const done = new Set(returns.flatMap(({ checkout }) => [checkout.root, checkout.commonFolder]));
    return steps.filter(({ root }) => !done.has(root));
  }

  /** For a repository that is there, though it may be a new one in the old one's place. */
  async #refill(repository: Checkout, shared: readonly GitStep[], group: readonly Return[]): Promise<void> {
    const settings = groupBy(shared, ({ name }) => name.startsWith(CONFIG));
    const refs = settings.get(false) ?? [];
    const wanted = [...refs, ...group.flatMap(({ steps }) => steps)].flatMap(objectsOf);
    const isLacking = async (): Promise<boolean> => (await missingIn(repository, wanted)).size > 0;
    await this.git.write(settings.get(true) ?? []);
    if (await isLacking()) await unpackInto(this.store, repository.root, repository);
    const main = group.find(({ checkout }) => checkout.gitFolder === repository.root)?.checkout;
    const lack = main && (await isLacking()) ? await this.#fetch(main) : GONE_FROM_GIT;
    await this.git.write(this.#withHistory(refs, group, await missingIn(repository, wanted), lack));
  }

  /** Gives the reason for whatever is still missing afterwards. */
  async #fetch(checkout: Checkout): Promise<string> {
    try {
      const args = ['fetch', '--all', '--quiet', '--no-tags', '--no-recurse-submodules'];
      await runGitIn(checkout, args, { mayFetch: true, ...SLOW });
      return GONE_FROM_GIT;
    } catch (error) {
      this.notes.push(`The remote of ${checkout.root} could not be fetched.`);
      return `its remote has part of its history, and could not be fetched (${messageOf(error)})`;
    }
  }

  /** The refs whose commits are all there. It throws if those that are to be checked out are not. */
  #withHistory(
    refs: readonly GitStep[],
    group: readonly Return[],
    missing: ReadonlySet<string>,
    lack: string,
  ): GitStep[] {
    const isLacking = (step: GitStep | undefined): boolean => !!step && objectsOf(step).some((id) => missing.has(id));
    const head = group[0]?.steps.find(({ name }) => name === 'HEAD');
    if (isLacking(head) || isLacking(refs.find(({ name }) => name === head?.after))) throw new Error(lack);
    for (const step of refs.filter(isLacking)) this.git.failed.set(step, lack);
    return refs.filter((step) => !isLacking(step));
  }

  /** It is made whole as a draft, so that one which was interrupted can simply be made again. */
  async #makeRepository(
    folder: string,
    shared: readonly GitStep[],
    main: Return | undefined,
    group: readonly Return[],
  ): Promise<void> {
    const root = main?.checkout.root ?? parentOf(folder);
    this.#makeFolder(root);
    const gitFolder = this.drafts.nameNear(folder);
    const draft: Checkout = { root, gitFolder, commonFolder: gitFolder, isApart: true };
    const settings = groupBy(shared, ({ name }) => name.startsWith(CONFIG));
    const settingOf = (key: string): string | undefined =>
      (JSON.parse(shared.find(({ name }) => name === CONFIG + key)?.after ?? '[]') as string[])[0];
    const formats = {
      'object-format': settingOf('extensions.objectformat'),
      'ref-format': settingOf('extensions.refstorage'),
    };
    const options = Object.entries(formats).flatMap(([option, value]) => (value ? [`--${option}=${value}`] : []));
    await runGit(parentOf(gitFolder), ['init', '--quiet', '--bare', '--template=', ...options, gitFolder]);
    await runGitIn(draft, ['config', '--local', 'core.bare', String(!main)]);
    for (const step of settings.get(true) ?? []) await setName(draft, step);
    await unpackInto(this.store, folder, draft);

    const lack = await this.#fetch(draft);
    const refs = settings.get(false) ?? [];
    const missing = await missingIn(draft, [...refs, ...group.flatMap(({ steps }) => steps)].flatMap(objectsOf));
    for (const step of inOrder(this.#withHistory(refs, group, missing, lack)))
      await this.git.attempt([step], () => setName(draft, step));
    if (main) await this.#fill(draft, main, { hasIndex: false });

    this.#makeFolder(parentOf(folder));
    if (!attempt(() => (fs.renameSync(gitFolder, folder), true))) {
      // What is left of the old one stays. It counts as a repository once it has a HEAD.
      const head = childOf(gitFolder, 'HEAD');
      fs.cpSync(gitFolder, folder, { recursive: true, force: false, filter: (path) => path !== head });
      fs.copyFileSync(head, childOf(folder, 'HEAD'), fs.constants.COPYFILE_EXCL);
    }
    if (main) point(main.checkout);
  }

  /** A worktree or a submodule, of a repository that is there. */
  async #attach(wanted: Return): Promise<void> {
    const { root, gitFolder, commonFolder } = wanted.checkout;
    const [isReplaced, repository] = [checkoutAt(root) !== undefined, repositoryAt(commonFolder)];
    if (!repository) throw new Error('its repository is gone');
    this.#makeFolder(root);
    const head = wanted.steps.find(({ name }) => name === 'HEAD')?.after ?? 'HEAD';
    const owner = diskView.readText(`${gitFolder}/gitdir`, 8192)?.trim();
    const isOwn = gitFolder === commonFolder || (owner !== undefined && (owner === `${root}/.git` || !statOf(owner)));
    if (!isReplaced && isOwn) point(wanted.checkout);
    else if (!isReplaced) {
      // Git adds a worktree only in an empty folder.
      const empty = childOf(this.drafts.nameNear(root), nameOf(root));
      await runGitIn(repository, ['worktree', 'add', '--quiet', '--detach', '--no-checkout', empty, head]);
      const added = checkoutAt(empty)?.gitFolder ?? gitFolder;
      fs.writeFileSync(`${added}/gitdir`, `${root}/.git\n`);
      point({ ...wanted.checkout, gitFolder: added });
    }
    const checkout = wanted.checkout.isApart ? wanted.checkout : checkoutAt(root);
    if (!checkout) throw new Error('something else is in its place');
    await this.#fill(checkout, wanted, { hasIndex: !isReplaced && isOwn });
  }

  /** Sets HEAD and the index, and checks out the tracked files that are gone. It replaces no file. */
  async #fill(checkout: Checkout, { step, steps }: Return, { hasIndex }: { hasIndex: boolean }): Promise<void> {
    const repository = new Repository(checkout);
    const head = steps.find(({ name }) => name === 'HEAD');
    if (head) await setName(checkout, head);
    const commit = await repository.commitOf('HEAD');
    if (
      !commit &&
      head?.after?.startsWith(BRANCH) &&
      (await repository.lines('for-each-ref', '--count=1', BRANCH)).length > 0
    )
      this.notes.push(`${checkout.root} is on ${head.after.slice(BRANCH.length)}, which has no commits now.`);
    if (!hasIndex) await runGitIn(checkout, ['read-tree', commit ?? '--empty'], SLOW);
    const entries = steps.filter((each) => each !== head);
    const missing = await missingIn(checkout, entries.flatMap(objectsOf));
    for (const each of entries)
      if (objectsOf(each).some((id) => missing.has(id))) this.git.failed.set(each, GONE_FROM_GIT);
    await this.git.writeIndex(
      checkout,
      entries.filter((each) => !this.git.failed.has(each)),
      () => null,
    );

    const skipped = new Set(step.skips);
    const deleted = splitAtNul(await runGitIn(checkout, ['ls-files', '--deleted', '--full-name', '-z'], SLOW));
    const files = deleted
      .map((name) => absolute(checkout.root, name))
      .filter((path) => !skipped.has(path) && !obstacleAbove(path, checkout.root));
    await runGitIn(checkout, ['checkout-index', '--index', '-z', '--stdin'], {
      input: namesIn(checkout, files),
      ...SLOW,
    });
    for (const path of files) if (statOf(path)?.isDirectory() === false) this.restored.push(path);
  }

  #makeFolder(folder: string): void {
    const obstacle = obstacleAbove(childOf(folder, '.git'), this.root);
    if (obstacle !== undefined) throw new Error(`${obstacle} is in the way`);
    fs.mkdirSync(folder, { recursive: true });
  }
}

/** Writes the `.git` file of a checkout whose history lies elsewhere. */
function point({ root, gitFolder, isApart }: Checkout): void {
  if (!isApart && gitFolder !== childOf(root, '.git'))
    fs.writeFileSync(childOf(root, '.git'), `gitdir: ${gitFolder}\n`, { flag: 'wx' });
}

function objectsOf({ name, after }: GitStep): string[] {
  const blob = name.startsWith(INDEX) ? blobIn(after) : undefined;
  const id = blob ? (blob.mode === '160000' ? undefined : blob.id) : commitIn(name, after);
  return id === undefined ? [] : [id];
}
