import { isWithin } from '../../../places';
import { findUpwards, locate } from '../../files/locate';
import { Options } from '../../options';
import { childOf, expandHome, nameOf, parentOf, resolvePath } from '../../paths';
import type { AnalysisScope } from '../../scope';

/** A scope in each checkout that a git command may work on, once `--git-dir`, `--work-tree` and their variables are heeded. */
export function checkoutsMeantBy(scope: AnalysisScope, options: Options): AnalysisScope[] {
  const named = (option: string, variable: string): string | undefined => {
    const typed = options.value(option) ?? scope.env.get(variable);
    return typed ? locate(scope, expandHome(typed, scope.places.home), true).path : undefined;
  };
  const [store, tree] = [named('--git-dir', 'GIT_DIR'), named('--work-tree', 'GIT_WORK_TREE')];
  if (store === undefined && tree === undefined) return [scope];
  const { disk } = scope.run;
  const gitFolder = store ?? findUpwards(scope, ['.git']);
  if (scope.site || gitFolder === undefined || !disk.existed(gitFolder)) return [scope.in(tree)];

  const configured = /^\s*worktree\s*=\s*"?(.+?)"?\s*$/m.exec(
    disk.readText(childOf(gitFolder, 'config'), 64 * 1024) ?? '',
  )?.[1];
  const root = tree ?? disk.realPath(configured === undefined ? scope.cwd : resolvePath(gitFolder, configured));
  const inTree = isWithin(scope.cwd, root) ? scope : scope.in(root);
  if (gitFolder === childOf(root, '.git')) return [inTree];
  // With no tree named, git takes the current folder for it, though the store's own was most likely meant.
  const beside = tree === undefined && nameOf(gitFolder) === '.git' ? [scope.in(parentOf(gitFolder))] : [];
  // A tree inside the store's own checkout shares its index, so that checkout is at stake too.
  const around = tree !== undefined && nameOf(gitFolder) === '.git' && isWithin(tree, parentOf(gitFolder));
  return [inTree.with({ gitStore: { gitFolder, root } }), ...beside, ...(around ? [scope.in(tree)] : [])];
}
