import * as fs from 'node:fs';
import { randomUUID } from 'node:crypto';
import { logged } from '../../../storage/debug-log';
import type { Checkout } from '../../disk/locate';
import { describeObjects } from '../../git/blobs';
import { GitError, runGitIn } from '../../git/git';
import type { Store } from '../../store';

/** Unpacking, fetching and checking out a whole repository take far longer than a question to git may. */
export const SLOW = { timeoutMs: 600_000 };

/** Those of the commits and blobs that git does not have whole. */
export async function missingIn(repository: Checkout, ids: readonly string[]): Promise<Set<string>> {
  const found = await describeObjects(repository.gitFolder, ids);
  const missing = new Set(ids.filter((id) => !found.has(id)));
  const commits = [...found].flatMap(([id, { type }]) => (type === 'blob' ? [] : [id]));
  if (commits.length === 0 || (await isConnected(repository, commits))) return missing;
  for (const commit of commits) if (!(await isConnected(repository, [commit]))) missing.add(commit);
  return missing;
}

/** Gives git again what Belay has packed of a repository. No ref leads to it yet, so nothing is seen to change. */
export async function unpackInto({ log, objects }: Store, folder: string, target: Checkout): Promise<void> {
  const inputFile = `${target.commonFolder}/objects/tmp_belay_${randomUUID()}`;
  for (const { object } of log.objects.packsOf(folder, { all: true })) {
    if (object === null) continue;
    const unpack = async (): Promise<unknown> => {
      await fs.promises.writeFile(inputFile, objects.blocks(object));
      return runGitIn(target, ['index-pack', '--stdin', '--fix-thin'], { inputFile, ...SLOW });
    };
    // The caller finds out what is still missing, and says so.
    await unpack().catch(logged('A pack of history could not be read'));
    fs.rmSync(inputFile, { force: true });
  }
}

async function isConnected(repository: Checkout, commits: readonly string[]): Promise<boolean> {
  const args = ['rev-list', '--objects', '--quiet', '--missing=allow-promisor', '--stdin', '--not', '--all'];
  try {
    await runGitIn(repository, args, { input: `${commits.join('\n')}\n`, ...SLOW });
    return true;
  } catch (error) {
    if (error instanceof GitError && error.exitCode !== undefined) return false;
    throw error;
  }
}
