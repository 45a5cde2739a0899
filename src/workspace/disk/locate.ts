import { basename, resolve } from 'node:path';
import { ancestry, childOf, parentOf } from '../../core/analysis/paths';
import type { GitStore } from '../../core/effect';
import { isWithin, type Workspace } from '../../core/places';
import { diskView, toPortablePath } from '../../storage/disk/disk-view';

const MAX_POINTER_BYTES = 8192;

/** One working tree of a repository. */
export interface Checkout {
  root: string;
  gitFolder: string;
  /** Holds the objects and refs that all worktrees share. */
  commonFolder: string;
  /** The tree has no `.git` that leads to this history, as with dotfiles that are kept in a bare repository. */
  isApart?: true;
}

/** The checkout whose top folder is `root`, if it is one. */
export function checkoutAt(root: string): Checkout | undefined {
  const dotGit = childOf(root, '.git');
  if (!diskView.kindOf(dotGit)) return undefined;
  return withHistory(root, dotGit);
}

export function checkoutApart({ root, gitFolder }: GitStore): Checkout | undefined {
  const checkout = withHistory(root, gitFolder);
  return checkout && { ...checkout, isApart: true };
}

function withHistory(root: string, store: string): Checkout | undefined {
  const gitFolder = followPointer(store) ?? diskView.realPath(store);
  if (!diskView.kindOf(`${gitFolder}/HEAD`)) return undefined;
  return { root, gitFolder, commonFolder: followPointer(`${gitFolder}/commondir`) ?? gitFolder };
}

/** The innermost checkout that holds `folder`. */
export function findCheckout(folder: string): Checkout | undefined {
  for (const candidate of ancestry(folder)) {
    const checkout = checkoutAt(candidate);
    if (checkout) return checkout;
  }
  return undefined;
}

/** The top folder of every worktree of the checkout's repository, the main one first. */
export function worktreesOf({ root, gitFolder, commonFolder }: Checkout): string[] {
  const main = gitFolder === commonFolder ? [root] : basename(commonFolder) === '.git' ? [parentOf(commonFolder)] : [];
  const linked = diskView.list(`${commonFolder}/worktrees`).flatMap((name) => {
    const dotGit = followPointer(`${commonFolder}/worktrees/${name}/gitdir`);
    // A stale entry may name a folder that something else has taken since.
    return dotGit && checkoutAt(parentOf(dotGit))?.commonFolder === commonFolder ? [parentOf(dotGit)] : [];
  });
  return [...new Set([...main, ...linked.sort(), root])];
}

/** The workspace that an agent in `cwd` works in. Reads git's files and starts no program. */
export function locateWorkspace(cwd: string, openFolders: readonly string[] = []): Workspace {
  const folder = canonical(cwd);
  const checkout = findCheckout(folder);
  if (checkout) {
    const folders = worktreesOf(superprojectOf(checkout));
    return { root: folders[0] ?? checkout.root, folders, isRepository: true };
  }
  const holders = openFolders.map(canonical).filter((open) => isWithin(folder, open));
  const root = holders.sort((a, b) => b.length - a.length)[0] ?? folder;
  return { root, folders: [root], isRepository: false };
}

/** A submodule belongs to the workspace of the repository that keeps its history. */
function superprojectOf(checkout: Checkout): Checkout {
  const above = parentOf(checkout.root);
  const outer = above === checkout.root ? undefined : findCheckout(above);
  return outer && isWithin(checkout.gitFolder, `${outer.gitFolder}/modules`) ? superprojectOf(outer) : checkout;
}

/** The path that one of git's one-line files names. */
function followPointer(file: string): string | undefined {
  const target = diskView
    .readText(file, MAX_POINTER_BYTES)
    ?.replace(/^gitdir: /, '')
    .replace(/[\r\n]+$/, '');
  return target ? canonical(resolve(parentOf(file), target)) : undefined;
}

function canonical(path: string): string {
  return diskView.realPath(toPortablePath(resolve(path)));
}
