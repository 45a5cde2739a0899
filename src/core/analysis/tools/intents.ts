import type { ToolIntent } from '../../action';
import { isWithin } from '../../places';
import { readFile, sendOut } from '../files/reading';
import { expandHome, resolvePath } from '../paths';
import type { AnalysisScope } from '../scope';
import { withoutMarks } from '../values';
import { runTask } from './editor-tasks';

const POINTER_BYTES = 8192;

/** Follows what the tool `name` is known to do. */
export function followIntent(scope: AnalysisScope, name: string, intent: ToolIntent): void {
  const pathOf = (typed: string): string => expandHome(withoutMarks(typed), scope.places.home);
  switch (intent.kind) {
    case 'run-task':
      return runTask(scope.in(intent.folder && pathOf(intent.folder)), withoutMarks(intent.id));
    case 'upload':
      scope.note('NetworkEgress');
      for (const path of intent.paths) sendOut(scope, readFile(scope, pathOf(path)), `the service behind ${name}`);
      return;
    case 'delete-remote':
      scope.note('NetworkEgress');
      return scope.match('api-delete', { detail: `deletes ${withoutMarks(intent.what)}`, beyondUndo: true });
    case 'remove-worktree':
      return removeWorktree(scope, scope.resolve(pathOf(intent.folder)), intent.force);
  }
}

function removeWorktree(scope: AnalysisScope, folder: string, force: boolean): void {
  const { root, folders } = scope.places.workspace;
  const worktree = folders.filter((each) => isWithin(folder, each)).sort((a, b) => b.length - a.length)[0];
  const lineAfter = (start: string, file: string): string | undefined => {
    const text = scope.run.disk.readText(file, POINTER_BYTES);
    return text?.startsWith(start) ? text.slice(start.length).trim() : undefined;
  };
  // Only a linked worktree has a file for its `.git`.
  const gitFolder = worktree && lineAfter('gitdir: ', `${worktree}/.git`);
  if (!gitFolder) return scope.note('StateWrite');
  const branch = lineAfter('ref: refs/heads/', `${resolvePath(worktree, gitFolder)}/HEAD`);
  scope.in(root).runProgram(['git', 'worktree', 'remove', ...(force ? ['--force'] : []), worktree]);
  if (force && branch) scope.in(root).runProgram(['git', 'branch', '-D', branch]);
}
