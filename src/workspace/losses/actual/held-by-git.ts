import type { LostItem } from '../../../core/loss';
import { logged } from '../../../storage/debug-log';
import { tipsOf, type CheckoutState } from '../../git/checkout-state';
import { runGit } from '../../git/git';
import { Repository } from '../../git/repository';
import type { RecordedGitChange } from '../../journal/operations';
import type { Change, Version } from '../../journal/version';

const MAX_COMMITS_READ = 200;

type Suspect = Change & { before: Version; how: LostItem['how'] };

/** The paths whose old content a commit or a stash holds. If git cannot tell, none does. */
export async function heldByGit(
  suspects: readonly Suspect[],
  checkouts: Readonly<Record<string, CheckoutState>>,
  gitChanges: readonly RecordedGitChange[],
  since: number,
): Promise<Set<string>> {
  const held = await Promise.all(
    Object.entries(checkouts).map(async ([root, state]) => {
      const inside = suspects.filter(({ before }) => before.checkout === root);
      const related = Object.values(checkouts).filter(
        ({ checkout }) => checkout.commonFolder === state.checkout.commonFolder,
      );
      return inside.length === 0
        ? []
        : heldIn(state, related, inside, gitChanges, since).catch(logged('Git could not say what it holds', []));
    }),
  );
  return new Set(held.flat());
}

async function heldIn(
  state: CheckoutState,
  related: readonly CheckoutState[],
  suspects: readonly Suspect[],
  gitChanges: readonly RecordedGitChange[],
  since: number,
): Promise<string[]> {
  const repository = new Repository(state.checkout, state.filters);
  const [tips, paths] = [tipsOf(related), suspects.map(({ path }) => path)];
  const moved = gitChanges.filter(
    ({ root, name }) => /^(?:refs\/|stash )/.test(name) && related.some(({ checkout }) => checkout.root === root),
  );
  const tipAt = (side: 'before' | 'after'): string[] =>
    tipsOf(moved.map((change) => ({ refs: change[side] === null ? {} : { [change.name]: change[side] } })));
  const [left, made] = [tipAt('before'), tipAt('after')];
  // Searching history is slow, and needless for content that git has never been given.
  const known = await blobsKnownTo(
    repository,
    suspects.flatMap(({ before }) => [before.blob ?? [], before.lfBlob ?? []].flat()),
  );
  const limit = `--max-count=${MAX_COMMITS_READ}`;
  const madeByCall = [...made, ...[...left, ...tips.filter((tip) => !made.includes(tip))].map((tip) => `^${tip}`)];
  const [all, recent] = await Promise.all([
    known.size > 0 && tips.length > 0 ? repository.versionsLogged([limit], tips, paths) : [],
    made.length > 0
      ? repository.versionsLogged([limit, `--since=@${Math.floor(since / 1000) - 1}`], madeByCall, paths)
      : [],
  ]);
  const blobs = new Set(all.flatMap(([, { to }]) => to?.id ?? []));
  const recorded = new Map(recent.filter(([, { to }]) => to).map(([path, { to }]) => [path, to?.id]));
  // A hook or a formatter may have touched it on its way into a commit or a stash that this very call made.
  const wasRecorded = ({ path, before, how }: Suspect): boolean =>
    recorded.has(path) && recorded.get(path) !== before.committed && (how === 'reverted' || how === 'deleted');
  return suspects
    .filter(
      (suspect) =>
        blobs.has(suspect.before.blob ?? '') || blobs.has(suspect.before.lfBlob ?? '') || wasRecorded(suspect),
    )
    .map(({ path }) => path);
}

async function blobsKnownTo({ root }: Repository, blobs: readonly string[]): Promise<Set<string>> {
  if (blobs.length === 0) return new Set();
  const output = await runGit(root, ['cat-file', '--batch-check'], { input: `${blobs.join('\n')}\n` });
  return new Set(Array.from(output.toString().matchAll(/^(\S+) blob/gm), ([, id = '']) => id));
}
