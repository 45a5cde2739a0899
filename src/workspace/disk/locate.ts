import { basename, resolve } from 'node:path';
import { ancestry, childOf, parentOf } from '../../core/analysis/paths';
import type { GitStore } from '../../core/effect';
import { isWithin, type Workspace } from '../../core/places';
import { diskView, toPortablePath } from '../../storage/disk/disk-view';

const MAX_POINTER_BYTES = 8192;
const MAX_CONFIG_BYTES = 2 ** 20;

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
  const checkout = worktreeOfBare(folder) ?? findCheckout(folder);
  if (checkout) {
    const outer = superprojectOf(checkout);
    const worktrees = worktreesOf(outer);
    // A bare repository has no main worktree, and which of the others sorts first may change.
    const isBare = outer.gitFolder !== outer.commonFolder && basename(outer.commonFolder) !== '.git';
    const folders = isBare ? [outer.commonFolder, ...worktrees] : worktrees;
    return { root: folders[0] ?? checkout.root, folders, isRepository: true };
  }
  const holders = openFolders.map(canonical).filter((open) => isWithin(folder, open));
  const root = holders.sort((a, b) => b.length - a.length)[0] ?? folder;
  return { root, folders: [root], isRepository: false };
}

/** Any worktree of the bare repository that is this folder, or that this folder's `.git` file points to. */
function worktreeOfBare(folder: string): Checkout | undefined {
  const store = followPointer(`${folder}/.git`) ?? folder;
  if (basename(store) === '.git' || !diskView.kindOf(`${store}/worktrees`) || !diskView.kindOf(`${store}/HEAD`))
    return undefined;
  const dotGits = diskView.list(`${store}/worktrees`).map((name) => followPointer(`${store}/worktrees/${name}/gitdir`));
  const found = dotGits.map((dotGit) => (dotGit === undefined ? undefined : checkoutAt(parentOf(dotGit))));
  const isBare = /^\s*bare\s*=\s*true/im.test(diskView.readText(`${store}/config`, MAX_CONFIG_BYTES) ?? '');
  return isBare ? found.find((checkout) => checkout?.commonFolder === store) : undefined;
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
