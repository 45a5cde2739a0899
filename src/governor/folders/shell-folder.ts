import type { ToolCall } from '../../core/action';
import { analyse, type AnalysisContext } from '../../core/analysis/analyse';
import { isKnown } from '../../core/analysis/values';
import type { Effect } from '../../core/effect';
import { diskView } from '../../storage/disk/disk-view';
import { findCheckout } from '../../workspace/disk/locate';

// Some agents run each command in the shell of the last, and report only the folder in which that shell began.
// Belay follows their `cd`s. The shell may have been closed since, so it judges by the reported folder too.

const MAX_FOLDERS = 3;

/** Where the call may have left its shell. Nothing if that cannot be told. */
export function foldersAfter(call: ToolCall, context: AnalysisContext): string[] | undefined {
  for (const cwd of [context.cwd, ...(call.mayRunIn ?? [])]) {
    const ends = [...new Set(analyse(call.action, { ...context, cwd }).endFolders)];
    const real = ends.filter((end) => isKnown(end) && diskView.kindOf(diskView.realPath(end)) === 'folder');
    // A `cd` that leads nowhere from here may have worked from the next.
    if (real.some((end) => end !== cwd) || (real.length > 0 && real.length === ends.length))
      return real.slice(0, MAX_FOLDERS);
  }
  return undefined;
}

/** What else the call would change if its shell stood in one of the other folders. */
export function effectsElsewhere(call: ToolCall, context: AnalysisContext, known: readonly Effect[]): Effect[] {
  if (!call.mayRunIn) return [];
  // One git command is not counted twice for a repository, or a single `git stash drop` would drop two stashes.
  const keyOf = (effect: Effect): string =>
    JSON.stringify(
      'folder' in effect && !('pathspecs' in effect)
        ? { ...effect, folder: findCheckout(effect.folder)?.root }
        : effect,
    );
  const seen = new Set(known.map(keyOf));
  return call.mayRunIn
    .flatMap((cwd) => analyse(call.action, { ...context, cwd }).effects)
    .filter((effect) => !seen.has(keyOf(effect)));
}
