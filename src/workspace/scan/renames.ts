import type { Workspace } from '../../core/places';
import { identityOf } from '../disk/stamps';
import type { Store } from '../store';
import { isBareRepository } from './listing';

/** Gives a workspace that the log does not know the history that it had under another name. */
export function followRename({ log }: Store, { root, folders }: Workspace): void {
  if (log.upkeep.has(root)) return;
  const identity = identityOf(root);
  // A second mount of the same folder is no rename.
  const moved = (identity === undefined ? [] : log.upkeep.rootsWith(identity)).find(
    (old) => identityOf(old) !== identity,
  );
  // A bare repository was filed under one of its worktrees.
  const from = moved ?? (isBareRepository(root) ? folders.find((folder) => log.upkeep.has(folder)) : undefined);
  if (from !== undefined) log.transaction(() => log.upkeep.rename(from, root, { hasMoved: moved !== undefined }));
}
