import { basename, dirname, resolve } from 'node:path';
import { childOf, parentOf } from '../../core/analysis/paths';
import { plural } from '../../core/text';
import { canonicalFolder } from '../../governor/call-context';
import { nearestExisting } from '../../storage/disk/disk-view';
import type { Reverted } from '../../workspace/revert/request';
import { describeReverted, hintsFor } from '../../workspace/revert/revert-text';
import type { Workspaces } from '../../workspace/workspaces';

const MAX_PATHS_SHOWN = 20;

/** The last part may be a link, and then it is the link that was saved. So may a folder above it have become one since. */
export function entryPath(workspaces: Workspaces, path: string, cwd = '.'): string {
  const whole = resolve(cwd, path);
  const spellings: string[] = [];
  for (
    let [folder, rest] = [dirname(whole), basename(whole)];
    ;
    [folder, rest] = [dirname(folder), `${basename(folder)}/${rest}`]
  ) {
    spellings.push(childOf(canonicalFolder(folder), rest));
    if (dirname(folder) === folder) break;
  }
  const [resolved = whole, log] = [spellings[0], workspaces.existing()?.log];
  return spellings.findLast((each) => each !== resolved && log?.changes.ofPath(each).length) ?? resolved;
}

/** Collects an option that may be given several times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** The workspace that has a file's history: its own, or for one outside any, that of the folder. */
export function rootFor(workspaces: Workspaces, path: string | undefined, cwd = '.'): string {
  const own = path === undefined ? undefined : workspaces.rootAt(nearestExisting(parentOf(path)) ?? cwd);
  return own !== undefined && workspaces.existing()?.log.upkeep.has(own) ? own : workspaces.rootAt(cwd);
}

export function revertedLines(result: Reverted, options: { dryRun?: boolean }): string[] {
  return [
    ...describeReverted(result, options).flatMap(({ sentence, paths = [] }) => [
      sentence,
      ...paths.slice(0, MAX_PATHS_SHOWN).map((path) => `  ${path}`),
      ...(paths.length > MAX_PATHS_SHOWN ? [`  and ${plural(paths.length - MAX_PATHS_SHOWN, 'other')}`] : []),
    ]),
    ...hintsFor(result.failed, canonicalFolder('.')),
    ...(result.replaced ? [`What this replaced is saved too: \`belay undo ${result.replaced}\` brings it back.`] : []),
  ];
}
