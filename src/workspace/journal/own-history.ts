import { childOf } from '../../core/analysis/paths';
import { below } from '../../core/places';
import { statOf } from '../disk/disk-view';
import { worktreesOf } from '../disk/locate';
import { versionsIn, type HistoryChange } from '../git/history';
import type { Repository } from '../git/repository';
import type { Ownership } from './ownership';

const MAX_COMMITS = 30;
const MAX_REFLOG_ENTRIES = 500;
const ALL_NAMES = ['HEAD', '--branches', '--tags', '--remotes'];

interface Commit {
  id: string;
  /** In seconds. A rebase or an amend keeps it. */
  authored: number;
}

/** The files in the commits or the stash that would go, if all of that is this session's own work. */
export async function ownFilesIn(
  { ref, rule, holders = ALL_NAMES }: HistoryChange,
  repository: Repository,
  ownership: Ownership,
): Promise<string[] | undefined> {
  const list = async (...range: string[]): Promise<Commit[]> => {
    const entries = await repository.log('%at', `-${MAX_COMMITS + 1}`, ...range);
    return entries.map(({ commit, value }) => ({ id: commit, authored: Number(value) }));
  };
  const isOwn = ({ id, authored }: Commit): boolean => {
    // A commit's own times are whole seconds, in which the person may have committed too.
    const stats = statOf(`${repository.checkout.commonFolder}/objects/${id.slice(0, 2)}/${id.slice(2)}`);
    return !!stats && ownership.creatorOf(repository.root, stats) === 'agent' && ownership.wasRecordingIn(authored);
  };
  const isStash = ref.kind === 'stash';
  const lost = await (isStash ? list('-1', ref.commit) : list(ref.commit, '--not', ...holders));
  if (lost.length > MAX_COMMITS || !lost.every(isOwn)) return undefined;

  // A squash or an amend carries the work of a commit that it leaves behind into a new one.
  const visited = await headsSince(ownership.began, repository);
  const left = visited && (await list(...visited, '--not', ...holders));
  if (!left || left.length > MAX_COMMITS || !left.every(isOwn)) return undefined;

  const worktrees = worktreesOf(repository.checkout);
  if (worktrees.some((root) => ownership.claimOn(root))) return undefined;
  const files = new Set<string>();
  for (const { id } of lost) {
    const changes = [...(await (isStash ? versionsIn(id, repository) : repository.changes(`${id}^`, id)))];
    const before = await repository.blobsIn(
      `${id}^`,
      changes.map(([path]) => path),
    );
    for (const [path, blob] of changes) {
      // A commit leaves each file's times as they were, so they still tell whose content it took in. A branch that
      // is not checked out has no files to ask, and is never asked about.
      if (rule && !isStash && blob !== undefined && !ownership.isOwnChange(path, before.get(path), repository))
        return undefined;
      const names = worktrees.map((root) => childOf(root, below(repository.root, path)));
      if (names.some((name) => ownership.wasOthers(name, before.get(path)))) return undefined;
      files.add(path);
    }
  }
  return [...files];
}

/** Each commit that has been checked out since then. Nothing if the reflog does not tell. */
async function headsSince(time: number, repository: Repository): Promise<string[] | undefined> {
  const entries = await repository.log('%gd', '-g', '--date=unix', `-${MAX_REFLOG_ENTRIES}`, 'HEAD');
  const earlier = entries.findIndex(({ value }) => Number(/\{(\d+)\}$/.exec(value)?.[1]) < Math.floor(time / 1000));
  if (entries.length === 0 || (earlier < 0 && entries.length === MAX_REFLOG_ENTRIES)) return undefined;
  return [...new Set(entries.slice(0, earlier < 0 ? undefined : earlier + 1).map(({ commit }) => commit))];
}
