import { readFile } from 'node:fs/promises';
import { checkoutApart, checkoutAt } from '../disk/locate';
import { GitError, runGit } from '../git/git';
import { listStashes } from '../git/history';
import { Repository } from '../git/repository';
import type { ObjectStore } from '../store/object-store';
import type { SavedRef } from '../store/snapshot';

/** Gives git the ref's commits again, since it may have pruned them. */
export async function unpackRef(ref: SavedRef, objects: ObjectStore): Promise<void> {
  const input = await readFile(objects.verified(ref.pack.object));
  await runGit(repositoryOf(ref).root, ['unpack-objects', '-q'], { input });
}

/** Brings back a branch or stash, and says what it did. Never moves a branch that has gained work since. */
export async function restoreRef(ref: SavedRef, snapshotId: string): Promise<string[]> {
  const { name, commit } = ref;
  const repository = repositoryOf(ref);
  const git = (...args: string[]): Promise<Buffer> => runGit(repository.root, args);
  if (ref.kind === 'stash') {
    if ((await listStashes(repository)).some((stash) => stash.commit === commit)) return [];
    await git('stash', 'store', `--message=${name}`, commit);
    return [`The stash "${name}" is back.`];
  }

  const tip = await repository.commitOf(name === 'HEAD' ? name : `refs/heads/${name}`);
  if (tip === commit) return [];
  if (tip === undefined || tip === ref.movedTo) {
    const isCheckedOut = !repository.checkout.isApart && name === ((await repository.currentBranch()) ?? 'HEAD');
    try {
      // --keep refuses to touch a file that has uncommitted changes.
      await (isCheckedOut ? git('reset', '--quiet', '--keep', commit) : git('branch', '--force', '--', name, commit));
      return [`${name} is back at ${commit.slice(0, 8)}.`];
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
    }
  }
  const spare = `${name.replaceAll('/', '-')}-before-${snapshotId}`;
  if (!(await repository.commitOf(`refs/heads/${spare}`))) await git('branch', '--', spare, commit);
  return [`${name} has changed since, so its old commits are on the new branch ${spare}.`];
}

function repositoryOf({ folder, mainFolder }: SavedRef): Repository {
  const checkout = checkoutAt(folder) ?? checkoutApart({ root: folder, gitFolder: folder }) ?? checkoutAt(mainFolder);
  if (!checkout) throw new Error(`${folder} is no longer a git repository`);
  return new Repository(checkout);
}
