import type { CallContext } from '../../core/call-context';
import type { Analysis } from '../../core/effect';
import { findCheckout, locateWorkspace } from '../../workspace/disk/locate';

const MAX_PATHS = 5;

/**
 * The repository that a call works in, where that is not its session's workspace. It only labels the call: trust, the
 * policy and the journal stay those of the workspace.
 */
export function repositoryWorkedIn(
  { effects, endFolders, resources }: Analysis,
  { cwd, places }: CallContext,
): string | undefined {
  const { root, folders } = places.workspace;
  const changed = effects.map((effect) =>
    'path' in effect ? effect.path : 'to' in effect ? effect.to : 'into' in effect ? effect.into : effect.folder,
  );
  // What it changes says most, then where it goes, and then what it reads.
  for (const paths of [changed, endFolders.filter((folder) => folder !== cwd), resources, [cwd]]) {
    const roots = paths.slice(0, MAX_PATHS).flatMap((path) => {
      const checkout = findCheckout(path)?.root;
      return checkout === undefined ? [] : [folders.includes(checkout) ? root : locateWorkspace(checkout).root];
    });
    if (roots.length > 0) return roots.includes(root) ? undefined : roots[0];
  }
  return undefined;
}
