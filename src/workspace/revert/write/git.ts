import { below } from '../../../core/places';
import { messageOf } from '../../../core/text';
import { logged } from '../../../storage/debug-log';
import { onDisk } from '../../../storage/disk/byte-names';
import { statOf } from '../../../storage/disk/disk-view';
import type { Checkout } from '../../disk/locate';
import { blobIn, BRANCH, CONFIG, FLAG, INDEX, STASH } from '../../git/checkout-state';
import { runGitIn, unlessNone } from '../../git/git';
import { listStashes } from '../../git/history';
import { Repository } from '../../git/repository';
import { sparsenessOf } from '../../git/sparse';
import { groupBy } from '../../group-by';
import { SLOW } from '../plan/git-objects';
import type { GitStep } from '../plan/git-planning';
import { isShared, PresentGit, QUIT, repositoryAt } from '../plan/present-git';
import { entryPathIn } from '../select/selection';

const REFLOG_MESSAGE = ['-m', 'belay: put back'];
/** In a sparse index, an entry would be added beside the one that stands for its folder. */
const WHOLE_INDEX = ['index.sparse=false'];

/** Takes a plan's steps in git. No file is checked out, and no hook runs. */
export class GitWriter {
  /** Why each step failed, if it did. */
  readonly failed = new Map<GitStep, string>();

  /** `willHaveFile` says whether the plan writes a file at this path. */
  constructor(
    private readonly checkouts: readonly Checkout[],
    private readonly willHaveFile: (path: string) => boolean,
  ) {}

  async write(steps: readonly GitStep[]): Promise<void> {
    const present = new PresentGit(this.checkouts);
    const isEntry = groupBy(steps, ({ name }) => entryPathIn(name) !== undefined);
    const repositoryOf = ({ root, name }: GitStep): string =>
      isShared(name) ? root : (present.checkoutAt(root)?.commonFolder ?? root);
    const stuck = new Set<string>();
    const expectUnchanged = async (step: GitStep): Promise<void> => {
      if (stuck.has(repositoryOf(step))) throw new Error('the branch that it goes with could not be put back');
      if ((await present.valueOf(step)) !== step.before) throw new Error('someone changed it just now');
    };

    for (const step of inOrder(isEntry.get(false) ?? [])) {
      await this.attempt([step], async () => {
        await expectUnchanged(step);
        const checkout = isShared(step.name) ? repositoryAt(step.root) : present.checkoutAt(step.root);
        if (!checkout) throw new Error('git can no longer read it');
        await setName(checkout, step);
      });
      if (this.failed.has(step) && step.after !== null && (step.name === 'HEAD' || step.name.startsWith(BRANCH)))
        stuck.add(repositoryOf(step));
    }
    for (const [root, entries] of groupBy(isEntry.get(true) ?? [], (step) => step.root)) {
      const checkout = present.checkoutAt(root);
      const before = checkout && (await present.indexOf(checkout).catch(logged('The index could not be read')));
      await this.attempt(entries, async () => {
        if (!checkout || !before) throw new Error('git can no longer read it');
        if (stuck.has(checkout.commonFolder)) throw new Error('the branch that it goes with could not be put back');
        const valueOf = ({ name }: GitStep): string | undefined =>
          before.get(entryPathIn(name) ?? '')?.[name.startsWith(INDEX) ? 'text' : 'hidden'];
        for (const step of entries)
          if ((valueOf(step) ?? null) !== step.before) this.failed.set(step, 'someone changed it just now');
        const due = entries.filter((step) => !this.failed.has(step));
        await this.writeIndex(checkout, due, (path) =>
          before.has(path) ? (before.get(path)?.hidden ?? null) : undefined,
        );
      });
    }
  }

  /** Writing an entry clears its flag, so that is set again. `flagOf` gives nothing for a path that had no entry. */
  async writeIndex(
    checkout: Checkout,
    steps: readonly GitStep[],
    flagOf: (path: string) => string | null | undefined,
  ): Promise<void> {
    const entries = steps.filter(({ name }) => name.startsWith(INDEX));
    if (entries.length > 0)
      await writeEntries(
        checkout,
        entries.map(({ name, after }) => [name.slice(INDEX.length), after]),
      );
    const sparse = await sparsenessOf(checkout);
    const flags = new Map<string, string>();
    const mark = (path: string, option: string): unknown => flags.set(`${option.replace(/^no-/, '')} ${path}`, option);
    for (const { name, after } of entries) {
      const path = name.slice(INDEX.length);
      const isLeftOut =
        sparse.kind === 'cone' ? sparse.leavesOut(path) : sparse.kind === 'patterns' && flagOf(path) === undefined;
      const flag = isLeftOut && !statOf(path) && !this.willHaveFile(path) ? 'skip-worktree' : flagOf(path);
      if (flag && after !== null) mark(path, flag);
    }
    const removed = new Set(entries.flatMap(({ name, after }) => (after === null ? [name.slice(INDEX.length)] : [])));
    for (const { name, before, after } of steps.filter((step) => step.name.startsWith(FLAG))) {
      const path = name.slice(FLAG.length);
      if (before !== null && !removed.has(path)) mark(path, `no-${before}`);
      if (after !== null && !removed.has(path)) mark(path, after);
    }
    for (const [option, marks] of groupBy([...flags], ([, each]) => each)) {
      const input = namesIn(
        checkout,
        marks.map(([key]) => key.slice(key.indexOf(' ') + 1)),
      );
      await runGitIn(checkout, ['update-index', `--${option}`, '-z', '--stdin'], { input, settings: WHOLE_INDEX });
    }
  }

  /** Looks at git again, and notes the steps whose result is not there. */
  async check(steps: readonly GitStep[]): Promise<void> {
    const present = new PresentGit(this.checkouts);
    for (const step of steps.filter((each) => !this.failed.has(each))) {
      await this.attempt([step], async () => {
        const value = await present.valueOf(step);
        const isThere = step.skips ? value !== null : value === step.after;
        if (!isThere) throw new Error('git does not show it as it should be');
      });
    }
  }

  async attempt(steps: readonly GitStep[], work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      for (const step of steps) if (!this.failed.has(step)) this.failed.set(step, messageOf(error));
    }
  }
}

/** A branch must exist before HEAD names it, and HEAD must have left one before it goes. */
export function inOrder(steps: readonly GitStep[]): GitStep[] {
  const rank = ({ name, after }: GitStep): number => (name === 'HEAD' ? 1 : after === null ? 2 : 0);
  // Stashes are recorded newest first, and each one that is stored goes on top.
  const stashes = steps.filter(({ name }) => name.startsWith(STASH)).reverse();
  return [...steps.filter(({ name }) => !name.startsWith(STASH)), ...stashes].sort((a, b) => rank(a) - rank(b));
}

/** Each is a path, with its mode and id, or with nothing if it is to go. */
export async function writeEntries(
  checkout: Checkout,
  entries: readonly (readonly [string, string | null])[],
  indexFile?: string,
): Promise<void> {
  const known = entries.map(([, entry]) => blobIn(entry)?.id.length).find(Boolean);
  const format = known ? '' : String(await runGitIn(checkout, ['rev-parse', '--show-object-format']));
  const absent = `0 ${'0'.repeat(known ?? (format.startsWith('sha256') ? 64 : 40))}`;
  const removalsFirst = entries.toSorted(([, a], [, b]) => Number(b === null) - Number(a === null));
  const input = Buffer.concat(
    removalsFirst.map(([path, entry]) => Buffer.from(onDisk(`${entry ?? absent}\t${below(checkout.root, path)}\0`))),
  );
  await runGitIn(checkout, ['update-index', '--add', '--replace', '-z', '--index-info'], {
    input,
    indexFile,
    settings: WHOLE_INDEX,
  });
}

/** Git takes a file that it has not looked at since it was written for changed, if a filter would have to say. */
export async function refreshIndex(checkout: Checkout): Promise<void> {
  const args = ['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh'];
  await unlessNone(runGitIn(checkout, args, SLOW)).catch(logged('The index could not be refreshed'));
}

export function namesIn({ root }: Checkout, paths: readonly string[]): Buffer {
  return Buffer.concat(paths.map((path) => Buffer.from(onDisk(`${below(root, path)}\0`))));
}

/** Gives HEAD, a ref, a stash or a setting its value. */
export async function setName(
  checkout: Checkout,
  { name, before, after }: Omit<GitStep, 'root' | 'reverts'>,
): Promise<void> {
  const git = async (...args: string[]): Promise<void> => {
    await runGitIn(checkout, args);
  };
  if (name.startsWith(QUIT)) return git(name.slice(QUIT.length), '--quit');
  if (name === 'HEAD' && after?.startsWith(BRANCH)) return git('symbolic-ref', ...REFLOG_MESSAGE, 'HEAD', after);
  if (name === 'HEAD') return git('update-ref', ...REFLOG_MESSAGE, '--no-deref', 'HEAD', after ?? '');
  if (name.startsWith('refs/'))
    return git('update-ref', ...REFLOG_MESSAGE, ...(after === null ? ['-d', name] : [name, after]), before ?? '');
  if (name.startsWith(CONFIG)) {
    const [key, [first, ...rest]] = [name.slice(CONFIG.length), JSON.parse(after ?? '[]') as string[]];
    await git(
      'config',
      '--local',
      ...(first === undefined ? ['--unset-all', '--', key] : ['--replace-all', '--', key, first]),
    );
    for (const value of rest) await git('config', '--local', '--add', '--', key, value);
    return;
  }
  const commit = name.slice(STASH.length);
  if (after !== null) return git('stash', 'store', `--message=${after}`, commit);
  const at = (await listStashes(new Repository(checkout))).findIndex((stash) => stash.commit === commit);
  if (at >= 0) await git('stash', 'drop', '--quiet', `stash@{${at}}`);
}
