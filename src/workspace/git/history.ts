import type { Bookmark, Effect } from '../../core/effect';
import type { HistoryLoss } from '../../core/loss';
import type { LossRuleId } from '../../core/rules/loss-rules';
import { statOf } from '../../storage/disk/disk-view';
import { isBlob } from './blob-id';
import type { Repository } from './repository';
import { isSquashedInto } from './squashed';

const MAX_VISITS_READ = 100;

/** A name for commits that an action takes away, and that undo can give back. */
export interface DoomedRef {
  kind: 'branch' | 'stash';
  /** The checkout in which the action runs. */
  folder: string;
  /** The branch, `HEAD` if detached, or the stash's message. */
  name: string;
  commit: string;
  /** Where the branch points afterwards. */
  movedTo?: string;
}

export interface HistoryChange {
  ref: DoomedRef;
  /** Absent if something else holds all of it. */
  loss?: HistoryLoss;
  /** Absent if a snapshot is enough. */
  rule?: LossRuleId;
  /** Revisions that stay, as `git rev-list --not` takes them. */
  holders?: string[];
}

/** What a git command takes from branches and the stash. `gone` holds the branches that the action already took. */
export async function historyChangesOf(
  effect: Effect,
  repository: Repository,
  gone: readonly string[],
): Promise<HistoryChange[]> {
  if (effect.kind === 'git-drop-stash') return droppedStashes(effect.entry, repository);
  if (effect.kind === 'git-remove-worktree') return detachedCommits(repository);
  if (effect.kind !== 'git-move-branch' && effect.kind !== 'git-delete-branch') return [];
  const move = effect.kind === 'git-move-branch' ? effect : undefined;
  const target = move?.target;
  if (target === 'HEAD' && effect.branch === undefined) return [];

  const current = await repository.currentBranch();
  const name = effect.branch ?? current ?? 'HEAD';
  const [commit, movedTo] = await Promise.all([
    repository.commitOf(name === 'HEAD' ? name : `refs/heads/${name}`),
    target === undefined ? undefined : repository.commitOf(target),
  ]);
  if (!commit || commit === movedTo) return [];
  // An unknown target may be fetched first, but one counted back from HEAD only makes git fail.
  if (!movedTo && target !== undefined && /^(HEAD|@)[~^]/.test(target)) return [];

  const otherBranches = [...[name, ...gone].map((branch) => `--exclude=${branch}`), '--branches'];
  const bookmarked = await commitsBookmarked(move?.bookmarks ?? [], repository);
  const holders = [...(movedTo ? [movedTo] : []), ...bookmarked, ...otherBranches, '--tags', '--remotes'];
  const count = await repository.countCommits(commit, '--not', ...holders);
  const ref = { kind: 'branch', folder: repository.folder, name, commit, movedTo } as const;
  if (count === 0 || move?.isKept) return [{ ref }];
  const isReset = move && (move.isCheckedOut ?? name === (current ?? 'HEAD'));
  if (isReset && movedTo && (await isSquashedInto(repository, commit, movedTo))) return [{ ref }];
  return [{ ref, loss: { kind: 'commits', name, count }, rule: isReset ? 'lose-commits' : undefined, holders }];
}

async function commitsBookmarked(bookmarks: readonly Bookmark[], repository: Repository): Promise<string[]> {
  const commits = bookmarks.map(async ({ name, start, isSure }) =>
    isSure || !(await repository.commitOf(name)) ? repository.commitOf(start) : undefined,
  );
  return (await Promise.all(commits)).filter((commit) => commit !== undefined);
}

/** A worktree's reflog goes with it, so nothing holds what was committed there on no branch. */
async function detachedCommits(worktree: Repository): Promise<HistoryChange[]> {
  const commit = (await worktree.currentBranch()) === undefined ? await worktree.commitOf('HEAD') : undefined;
  if (!commit) return [];
  const holders = ['--branches', '--tags', '--remotes', ...(await commitsOnlyVisited(worktree))];
  const count = await worktree.countCommits(commit, '--not', ...holders);
  if (count === 0) return [];
  const name = `worktree-${commit.slice(0, 8)}`;
  const ref = { kind: 'branch', folder: worktree.root, name, commit } as const;
  return [{ ref, loss: { kind: 'commits', name: worktree.root, count }, rule: 'lose-commits', holders }];
}

/** Such as a pull request that was fetched to be looked at. They were not made here, so they are somewhere else. */
async function commitsOnlyVisited(worktree: Repository): Promise<string[]> {
  const entries = await worktree.log('%gs', '-g', `-${MAX_VISITS_READ}`, 'HEAD');
  const made = new Set(
    entries.filter(({ value }) => !/^(?:$|checkout:|reset:)/.test(value)).map(({ commit }) => commit),
  );
  return entries.map(({ commit }) => commit).filter((commit) => !made.has(commit));
}

/** What goes when a repository's `.git` folder does. */
export async function wholeHistoryOf(repository: Repository): Promise<HistoryLoss[]> {
  const [commits, stashes] = await Promise.all([
    repository.countCommits('--exclude=refs/stash', '--all', '--not', '--remotes'),
    listStashes(repository),
  ]);
  const losses: HistoryLoss[] = [
    { kind: 'commits', name: repository.root, count: commits },
    { kind: 'stash', name: repository.root, count: stashes.length },
  ];
  return losses.filter(({ count }) => count > 0);
}

/** The newest first. */
export async function listStashes(repository: Repository): Promise<{ commit: string; message: string }[]> {
  if (!(await repository.commitOf('refs/stash'))) return [];
  return (await repository.log('%gs', '-g', 'refs/stash')).map(({ commit, value }) => ({ commit, message: value }));
}

async function droppedStashes(entry: string | undefined, repository: Repository): Promise<HistoryChange[]> {
  const stashes = await listStashes(repository);
  const named = entry === undefined ? undefined : await repository.commitOf(entry.replace(/^\d+$/, 'stash@{$&}'));
  const changes: HistoryChange[] = [];
  for (const [at, { commit, message }] of stashes.entries()) {
    if (entry !== undefined && commit !== named) continue;
    const ref = { kind: 'stash', folder: repository.folder, name: message, commit } as const;
    const loss = { kind: 'stash', name: `stash@{${at}}`, count: 1 } as const;
    // One lost stash already makes the question, so the rest of a long list need not be compared.
    const isApplied = !changes.some(({ rule }) => rule) && (await isInWorkingTree(commit, repository));
    changes.push(isApplied ? { ref } : { ref, loss, rule: 'drop-stash' });
  }
  return changes;
}

/** The edited, staged and untracked files of a stash, each with its id. A deleted file has none. */
export async function versionsIn(stash: string, repository: Repository): Promise<[string, string | undefined][]> {
  const untracked = await repository.commitOf(`${stash}^3`);
  const versions = await Promise.all([
    repository.changes(`${stash}^1`, stash),
    repository.changes(`${stash}^1`, `${stash}^2`),
    untracked ? repository.blobsIn(untracked, []) : [],
  ]);
  return versions.flatMap((files) => [...files]);
}

/** Whether the files already hold all that the stash does, as after `git stash apply`. */
export async function isInWorkingTree(stash: string, repository: Repository): Promise<boolean> {
  return (await versionsIn(stash, repository)).every(([path, id]) => {
    const stats = statOf(path);
    return stats ? isBlob(path, stats, id, 'any') : id === undefined;
  });
}
