import type { LostItem } from '../../../core/loss';
import { isWithin } from '../../../core/places';
import type { Database } from '../../../storage/database';
import { STASH } from '../../git/checkout-state';
import { isInWorkingTree, versionsIn, type DoomedRef } from '../../git/history';
import { Repository } from '../../git/repository';
import { CHECKOUT } from '../../journal/git-changes';
import type { RecordedGitChange } from '../../journal/operations';
import { isOwnCommit } from '../../journal/own-commits';
import { isOnlyInGit } from '../../journal/version';
import type { Aftermath } from './aftermath';

export interface LostHistory {
  item: LostItem;
  /** Absent if there is nothing left to save. */
  ref?: DoomedRef;
}

const ITEM = { how: 'deleted', owner: 'person', bytes: 0 } as const;

/** The stashes that a call dropped, the commits that it reset away and the repositories that it deleted. */
export async function findLostHistory(
  aftermath: Aftermath,
  database: Database,
  session: string,
): Promise<LostHistory[]> {
  const lost: LostHistory[] = [];
  const isOwn = (commit: string): boolean => isOwnCommit(database, commit, session);
  for (const change of aftermath.gitChanges) {
    const checkout = aftermath.state.checkouts[change.root];
    const repository = checkout && new Repository(checkout.checkout, checkout.filters);
    const found =
      change.name === CHECKOUT
        ? deletedRepository(change, aftermath, database)
        : repository &&
          (await (change.name.startsWith(STASH) ? droppedStash : resetCommits)(change, repository, aftermath, isOwn));
    if (found) lost.push(found);
  }
  return lost;
}

function deletedRepository(
  { root, before }: RecordedGitChange,
  { gitChanges, intent }: Aftermath,
  database: Database,
): LostHistory | undefined {
  const wasMoved = gitChanges.some(({ name, before }) => name === CHECKOUT && before === null);
  const wasForeseen = intent.removes?.some((path) => isWithin(`${root}/.git`, path));
  const sql = `SELECT 1 FROM git_changes JOIN operations ON number = operation
               WHERE root = ? AND name = ? AND before IS NULL AND kind = 'call'`;
  if (before !== 'unpushed' || wasMoved || wasForeseen || database.get(sql, root, CHECKOUT)) return undefined;
  return {
    item: {
      ...ITEM,
      path: `${root}/.git`,
      kind: 'repository',
      unsaved: "Belay keeps no copy of a repository's history",
    },
  };
}

async function droppedStash(
  { name, before, after }: RecordedGitChange,
  repository: Repository,
  { changes }: Aftermath,
  isOwn: (commit: string) => boolean,
): Promise<LostHistory | undefined> {
  const commit = name.slice(STASH.length);
  if (before === null || after !== null || isOwn(commit)) return undefined;
  const stashed = new Set((await versionsIn(commit, repository)).map(([path]) => path));
  if (changes.some(({ path }) => stashed.has(path)) || (await isInWorkingTree(commit, repository))) return undefined;
  return {
    item: { ...ITEM, path: before, kind: 'stash' },
    ref: { kind: 'stash', folder: repository.root, name: before, commit },
  };
}

/** Only a hard reset to an ancestor. A rebase, an amend and a squash leave commits behind too, but keep their work. */
async function resetCommits(
  { name, before, after }: RecordedGitChange,
  repository: Repository,
  { changes }: Aftermath,
  isOwn: (commit: string) => boolean,
): Promise<LostHistory | undefined> {
  if (!name.startsWith('refs/heads/') || before === null || after === null) return undefined;
  if (!changes.some((change) => change.before && isOnlyInGit(change.before) && !change.after?.authors.length))
    return undefined;
  if ((await repository.countCommits(after, '--not', before)) > 0) return undefined;
  const commits = await repository.lines('rev-list', before, '--not', '--branches', '--tags', '--remotes', '--');
  if (commits.every(isOwn)) return undefined;
  const branch = name.slice('refs/heads/'.length);
  const ref = { kind: 'branch', folder: repository.root, name: branch, commit: before, movedTo: after } as const;
  return { item: { ...ITEM, path: branch, kind: 'commits', how: 'reverted' }, ref };
}
