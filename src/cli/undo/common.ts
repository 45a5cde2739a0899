import { accessSync, constants } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { childOf, parentOf } from '../../core/analysis/paths';
import { canonicalFolder } from '../../governor/call-context';
import { nearestExisting } from '../../storage/disk/disk-view';
import { errorCode } from '../../storage/files';
import type { Home } from '../../storage/home';
import type { Workspaces } from '../../workspace/workspaces';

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

export function isStoreWritable({ folder }: Home): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch (error) {
    return errorCode(error) === 'ENOENT';
  }
}

/** SQLite's own words for this would not name the cause. */
export function requireWritableStore(home: Home): void {
  if (isStoreWritable(home)) return;
  throw new Error(
    `Nothing was changed, because this command cannot write to ${home.folder}. If it runs in an agent's sandbox, only the exact command from a loss notice works there. The person can run any other in a terminal.`,
  );
}
