import { ancestry } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import type { Analysis } from '../../core/effect';
import { checkoutAt, locateWorkspace } from '../../workspace/disk/locate';

const MAX_PATHS = 5;

/**
 * The repository that a call works in, where that is not its session's workspace. It only labels the call: trust, the
 * policy and the journal stay those of the workspace.
 */
export function repositoryWorkedIn(
  { effects, endFolders, resources }: Analysis,
  { cwd, places }: CallContext,
): string | undefined {
  const { root, folders, isRepository } = places.workspace;
  // This runs for every call, and the workspace has just been looked at.
  const isCheckout = (folder: string): boolean => (isRepository && folder === root) || checkoutAt(folder) !== undefined;
  const changed = effects.map((effect) =>
    'path' in effect ? effect.path : 'to' in effect ? effect.to : 'into' in effect ? effect.into : effect.folder,
  );
  // What it changes says most, then where it goes, and then what it reads.
  for (const paths of [changed, endFolders.filter((folder) => folder !== cwd), resources, [cwd]]) {
    const roots = paths.slice(0, MAX_PATHS).flatMap((path) => {
      const checkout = [...ancestry(path)].find(isCheckout);
      return checkout === undefined ? [] : [folders.includes(checkout) ? root : locateWorkspace(checkout).root];
    });
    if (roots.length > 0) return roots.includes(root) ? undefined : roots[0];
  }
  return undefined;
}
