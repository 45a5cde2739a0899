// The remote branches that the session's own pushes made.
import type { PushedRef } from '../../../effect';
import { findUpwards } from '../../files/locate';
import { childOf, parentOf } from '../../paths';
import type { AnalysisScope } from '../../scope';

const MAX_PACKED_REFS = 8 * 2 ** 20;

function fullName(gitFolder: string, remote: string, branch: string): string {
  return `${parentOf(gitFolder)} ${remote}/${branch}`;
}

/** The folder that holds the refs, also for a linked worktree. */
function gitFolderOf(scope: AnalysisScope): string | undefined {
  const found = scope.gitStore ? undefined : findUpwards(scope, ['.git']);
  const link = found === undefined ? undefined : scope.run.disk.readText(found, 4096);
  return link === undefined ? found : /^gitdir: (.+)\/worktrees\/[^/]+$/.exec(link.trim())?.[1];
}

export function isOwnBranch(scope: AnalysisScope, remote = 'origin', branch: string): boolean {
  const folder = gitFolderOf(scope);
  return folder !== undefined && scope.run.hasMade('branch', fullName(folder, remote, branch));
}

/** A push without force to a branch that the clone has never seen either makes it, or fails, or keeps all that it held. */
export function notePushed(scope: AnalysisScope, remote = 'origin', { name, mode }: PushedRef): void {
  const folder = gitFolderOf(scope);
  if (folder === undefined || !/^[\w.-]+$/.test(remote)) return;
  const { disk } = scope.run;
  const head = (): string => disk.readText(childOf(findUpwards(scope, ['.git']) ?? folder, 'HEAD'), 4096) ?? '';
  const branch = name ?? /^ref: refs\/heads\/(.+)/.exec(head())?.[1];
  if (branch === undefined) return;
  const made = { kind: 'branch', name: fullName(folder, remote, branch) } as const;
  if (mode === 'delete') return scope.run.noteMade({ ...made, isGone: true });
  const ref = `refs/remotes/${remote}/${branch}`;
  const packed = childOf(folder, 'packed-refs');
  const isSeen =
    ['reftable', ref].some((path) => disk.existed(childOf(folder, path))) ||
    (disk.existed(packed) && (disk.readText(packed, MAX_PACKED_REFS)?.includes(` ${ref}\n`) ?? true));
  if (mode === 'plain' && !isSeen && scope.decidesOutcome) scope.run.noteMade(made);
}
