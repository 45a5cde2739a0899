import { runGit } from './git';
import { Repository } from './repository';

const MAX_COMMITS_COMPARED = 300;
const PATCH = [
  '--patch',
  '--unified=0',
  '--full-index',
  '--no-renames',
  '--no-ext-diff',
  '--no-textconv',
  '--no-color',
];

/**
 * Whether `base` has all the changes of `tip` under other commits, as after a squash or a rebase on a code host. Nothing
 * is merged to find out, since that would write into the repository.
 */
export async function isSquashedInto(repository: Repository, tip: string, base: string): Promise<boolean> {
  const [fork] = await repository.lines('merge-base', tip, base);
  if (fork === undefined || fork === base) return false;
  const files = [...(await repository.changes(fork, tip)).keys()];
  // Commits that come to nothing in the end may still hold work.
  if (files.length === 0) return false;
  const differing = await repository.changes(base, tip);
  if (!files.some((file) => differing.has(file))) return true;
  if ((await repository.countCommits('--cherry-pick', '--right-only', `${base}...${tip}`)) === 0) return true;

  // The base has changed those files again since, so look for the one commit that made the same change.
  const patchIds = async (...args: string[]): Promise<string[]> => {
    const input = await runGit(repository.folder, [...args, '--', ...repository.select(files).pathspecs]);
    const ids = await runGit(repository.folder, ['patch-id', '--stable'], { input });
    return ids.toString().match(/^\w+/gm) ?? [];
  };
  const [[wanted], landed] = await Promise.all([
    patchIds('diff-tree', '-r', ...PATCH, fork, tip),
    patchIds(
      'log',
      '--format=commit %H',
      '--no-show-signature',
      `-${MAX_COMMITS_COMPARED}`,
      ...PATCH,
      `${fork}..${base}`,
    ),
  ]);
  return wanted !== undefined && landed.includes(wanted);
}
