import { below } from '../../core/places';
import { messageOf } from '../../core/text';
import { onDisk } from '../../storage/disk/byte-names';
import { checkoutAt } from '../disk/locate';
import { STASH } from '../git/checkout-state';
import { runGit } from '../git/git';
import { listStashes } from '../git/history';
import { Repository } from '../git/repository';
import { groupBy } from '../group-by';
import { INDEX } from '../journal/git-changes';
import type { RecordedGitChange } from '../journal/operations';
import { BRANCH, QUIT } from './git-plan';
import type { Left } from './plan';

const REFLOG_MESSAGE = ['-m', 'belay: put back'];

/** What the steps do, a sentence each. */
export function describeGitSteps(steps: readonly RecordedGitChange[]): string[] {
  const sentences = steps.map(({ name, before, after }) => {
    if (name.startsWith(INDEX)) return 'The index is put back.';
    if (name.startsWith(QUIT)) return `The ${before ?? ''} that was under way is given up.`;
    if (name.startsWith(STASH))
      return after === null ? `The stash "${before ?? ''}" is dropped.` : `The stash "${after}" is back.`;
    if (name === 'HEAD')
      return `HEAD is back on ${after?.startsWith(BRANCH) ? after.slice(BRANCH.length) : (after ?? '').slice(0, 8)}.`;
    const branch = name.slice(BRANCH.length);
    return after === null
      ? `The branch ${branch} is removed. It was at ${(before ?? '').slice(0, 8)}.`
      : `${branch} is back at ${after.slice(0, 8)}.`;
  });
  return [...new Set(sentences)];
}

/** Moves refs and writes the index. No file is checked out, and no hook runs. */
export async function applyGit(
  steps: readonly RecordedGitChange[],
): Promise<{ done: RecordedGitChange[]; failed: Left[] }> {
  const result = { done: [] as RecordedGitChange[], failed: [] as Left[] };
  const attempt = async (
    group: readonly RecordedGitChange[],
    path: string,
    work: () => Promise<unknown>,
  ): Promise<void> => {
    try {
      await work();
      for (const step of group) result.done.push(step);
    } catch (error) {
      result.failed.push({ path, reason: messageOf(error) });
    }
  };
  // A branch must exist before HEAD names it, and HEAD must have left one before it goes.
  const order = ({ name, after }: RecordedGitChange): number => (name === 'HEAD' ? 1 : after === null ? 2 : 0);
  // Stashes are recorded newest first, and each one that is stored goes on top.
  const refs = steps.filter(({ name }) => !name.startsWith(INDEX)).reverse();
  for (const step of refs.toSorted((a, b) => order(a) - order(b)))
    await attempt([step], step.name, () => moveRef(step));
  for (const [root, entries] of groupBy(
    steps.filter(({ name }) => name.startsWith(INDEX)),
    (step) => step.root,
  )) {
    const info = entries.map(
      ({ name, before, after }) =>
        [name.slice(INDEX.length), after ?? `0 ${'0'.repeat(before?.length === 71 ? 64 : 40)}`] as const,
    );
    await attempt(entries, `the index of ${root}`, () => writeIndex(root, info));
  }
  return result;
}

/** Each entry is a path with its mode and id. A mode of zero removes the path. */
export function writeIndex(
  root: string,
  entries: readonly (readonly [string, string])[],
  indexFile?: string,
): Promise<Buffer> {
  const removalsFirst = entries.toSorted(([, a], [, b]) => Number(b.startsWith('0 ')) - Number(a.startsWith('0 ')));
  const input = Buffer.concat(
    removalsFirst.map(([path, entry]) => Buffer.from(onDisk(`${entry}\t${below(root, path)}\0`))),
  );
  return runGit(root, ['update-index', '--add', '--replace', '-z', '--index-info'], { input, indexFile });
}

async function moveRef({ root, name, before, after }: RecordedGitChange): Promise<unknown> {
  const git = (...args: string[]): Promise<Buffer> => runGit(root, args);
  if (name.startsWith(QUIT)) return git(name.slice(QUIT.length), '--quit');
  if (name === 'HEAD' && after?.startsWith(BRANCH)) return git('symbolic-ref', ...REFLOG_MESSAGE, 'HEAD', after);
  if (name === 'HEAD') return git('update-ref', ...REFLOG_MESSAGE, '--no-deref', 'HEAD', after ?? '');
  if (name.startsWith(BRANCH))
    return git('update-ref', ...REFLOG_MESSAGE, ...(after === null ? ['-d', name] : [name, after]), before ?? '');
  const commit = name.slice(STASH.length);
  if (after !== null) return git('stash', 'store', `--message=${after}`, commit);
  const checkout = checkoutAt(root);
  const at = checkout
    ? (await listStashes(new Repository(checkout))).findIndex((stash) => stash.commit === commit)
    : -1;
  return at >= 0 && git('stash', 'drop', '--quiet', `stash@{${at}}`);
}
