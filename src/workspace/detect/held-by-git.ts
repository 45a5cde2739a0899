import { logged } from '../../storage/debug-log';
import { describeObjects } from '../git/blobs';
import { checkoutsOf, commitIn, tipsOf, type CheckoutState } from '../git/checkout-state';
import { Repository } from '../git/repository';
import type { CallChanges, Destruction } from './call-changes';

const MAX_COMMITS_READ = 200;

/** The changes whose old content a commit or a stash holds. If git cannot tell, none does. */
export async function heldByGit(suspects: readonly Destruction[], changes: CallChanges): Promise<Set<Destruction>> {
  const held = await Promise.all(
    Object.entries(changes.state.survey.checkouts).map(async ([root, state]) => {
      const inside = suspects.filter(({ before }) => before.checkout === root);
      return inside.length === 0
        ? []
        : heldIn(state, inside, changes).catch(logged('Git could not say what it holds', []));
    }),
  );
  return new Set(held.flat());
}

async function heldIn(
  { checkout, filters }: CheckoutState,
  suspects: readonly Destruction[],
  { state: { survey }, git, call }: CallChanges,
): Promise<Destruction[]> {
  const repository = new Repository(checkout, filters);
  const [tips, paths] = [tipsOf(survey, checkout.commonFolder), suspects.map(({ path }) => path)];
  const roots = [
    checkout.commonFolder,
    ...checkoutsOf(survey, checkout.commonFolder).map((each) => each.checkout.root),
  ];
  const tipsAt = (side: 'before' | 'after'): string[] =>
    git.flatMap((change) => (roots.includes(change.root) ? (commitIn(change.name, change[side]) ?? []) : []));
  const [left, made] = [tipsAt('before'), tipsAt('after')];
  // Searching history is slow, and needless for content that git has never been given.
  const known = await describeObjects(
    repository.folder,
    suspects.flatMap(({ before }) => [before.blob ?? [], before.lfBlob ?? []].flat()),
  );
  const limit = `--max-count=${MAX_COMMITS_READ}`;
  const madeByCall = [...made, ...[...left, ...tips.filter((tip) => !made.includes(tip))].map((tip) => `^${tip}`)];
  const [all, recent] = await Promise.all([
    known.size > 0 && tips.length > 0 ? repository.versionsLogged([limit], tips, paths) : [],
    made.length > 0
      ? repository.versionsLogged(
          [limit, '--ignore-missing', `--since=@${Math.floor(call.started / 1000) - 1}`],
          madeByCall,
          paths,
        )
      : [],
  ]);
  const blobs = new Set(all.flatMap(([, { to }]) => to?.id ?? []));
  const recorded = new Map(recent.filter(([, { to }]) => to).map(([path, { to }]) => [path, to?.id]));
  // A hook or a formatter may have touched it on its way into a commit or a stash that this very call made.
  const wasRecorded = ({ path, before, how }: Destruction): boolean =>
    recorded.has(path) && recorded.get(path) !== before.committed && (how === 'reverted' || how === 'deleted');
  return suspects.filter(
    (suspect) => blobs.has(suspect.before.blob ?? '') || blobs.has(suspect.before.lfBlob ?? '') || wasRecorded(suspect),
  );
}
