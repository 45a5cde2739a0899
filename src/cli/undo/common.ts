import { basename, dirname, resolve } from 'node:path';
import { childOf } from '../../core/analysis/paths';
import { plural } from '../../core/text';
import { canonicalFolder } from '../../governor/call-context';
import type { Reverted } from '../../workspace/undo/revert';
import { describeReverted } from '../../workspace/undo/undo-text';

const MAX_PATHS_SHOWN = 20;

/** The last part may be a link, and then it is the link that was saved. */
export function entryPath({ cwd = '.', path }: { cwd?: string; path?: string }): string | undefined {
  const whole = path === undefined ? undefined : resolve(cwd, path);
  return whole && childOf(canonicalFolder(dirname(whole)), basename(whole));
}

export function revertedLines(result: Reverted, place: { workspace: string }, options: { dryRun?: boolean }): string[] {
  const lines = describeReverted(result, place, options).flatMap(({ sentence, paths = [] }) => [
    sentence,
    ...paths.slice(0, MAX_PATHS_SHOWN).map((path) => `  ${path}`),
    ...(paths.length > MAX_PATHS_SHOWN ? [`  and ${plural(paths.length - MAX_PATHS_SHOWN, 'other')}`] : []),
  ]);
  return result.replaced
    ? [...lines, `What this replaced is saved too: \`belay undo ${result.replaced}\` brings it back.`]
    : lines;
}
