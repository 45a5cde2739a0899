import { ancestry } from '../../core/analysis/paths';
import type { Effect } from '../../core/effect';
import { nearestExisting, statOf } from '../../storage/disk/disk-view';
import { ExactPaths } from '../disk/exact-paths';
import { isBlob } from '../git/blob-id';
import type { Pathspecs } from '../git/pathspecs';
import type { Repository } from '../git/repository';

/** Git replaces even an untracked or ignored file when the commit that it goes to has one of that name. */
export async function filesInTheWay(
  repository: Repository,
  revision: string,
  selection?: Pathspecs,
): Promise<string[]> {
  const [head, target] = await Promise.all([repository.commitOf('HEAD'), commitMeantBy(revision, repository)]);
  if (!head || !target || head === target) return [];
  const exact = new ExactPaths([repository.root]);
  return [...(await repository.additions(head, target, selection))].flatMap(([path, id]) => {
    const stats = statOf(path);
    if (stats)
      return isBlob(path, stats, id, 'any') ? [] : [exact.has(path) ? path : (exact.otherSpellingOf(path) ?? path)];
    // A file also gives way to a folder.
    const nearest = nearestExisting(path);
    return nearest !== undefined && !statOf(nearest)?.isDirectory() ? [nearest] : [];
  });
}

/** What a checkout, merge or the like would replace that the last commit does not have. */
export async function filesBroughtOver(
  { target, since }: Extract<Effect, { kind: 'git-checkout' }>,
  repository: Repository,
): Promise<string[]> {
  const files = await filesInTheWay(repository, target);
  if (files.length === 0 || since === undefined) return files;
  const [base] = await repository.lines('merge-base', '--', since, target);
  if (base === undefined) return files;
  const changed = new Set([...(await repository.changes(base, target)).keys()].flatMap((path) => [...ancestry(path)]));
  return files.filter((path) => changed.has(path));
}

/** A checkout takes a name that only a remote has for that remote's branch. */
export async function commitMeantBy(revision: string, repository: Repository): Promise<string | undefined> {
  return (
    (await repository.commitOf(revision)) ??
    (await repository.lines('for-each-ref', '--format=%(objectname)', `refs/remotes/*/${revision}`))[0]
  );
}
