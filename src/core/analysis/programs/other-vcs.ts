import { deletePaths } from '../files/deleting';
import { Options } from '../options';
import type { Programs } from '../scope';
import { moveCurrentBranch } from './git/repository';
import { WORKING_TREE } from './git/working-tree';

/** Belay reads no history but git's, so what these discard is judged as if the files were deleted. */
export const OTHER_VCS: Programs = {
  'hg sl svn bzr fossil'(scope, args) {
    const options = new Options(args, '-r|--rev= -n|--dry-run -a|--all -C|--clean|--no-backup -p|--print');
    const [verb = '', ...paths] = options.operands;
    if (options.has('--dry-run', '--print', '--help')) return;
    const cleans = ['purge', 'clean', 'clean-tree'].includes(verb) || options.has('--remove-unversioned');
    const resets = ['update', 'up', 'goto', 'checkout'].includes(verb) && options.has('--no-backup');
    const isWhole = cleans || resets || (verb === 'revert' && (options.has('--all') || paths.includes('.')));
    if (isWhole) scope.match('unresolved-target', { detail: 'discards work in a repository that is not git' });
    else if (verb === 'revert') deletePaths(scope, paths, true);
  },
  // Beside git, jj keeps git's HEAD at the parent of its working copy, which holds every file that is not ignored.
  jj(outer, args) {
    const options = new Options(args, '-R|--repository= -f|--from= -t|--to|--into= -c|--changes-in= -r= -h|--help');
    const [verb, ...operands] = options.operands;
    const scope = outer.in(options.value('--repository'));
    if (options.has('--help') || (options.value('--into', '--changes-in') ?? '@') !== '@') return;
    const discard = (paths: readonly string[]): void => {
      WORKING_TREE.checkout?.(scope, ['HEAD', '--', ...paths]);
      WORKING_TREE.clean?.(scope, ['-fd', '--', ...paths]);
    };
    if (verb === 'restore') discard(operands.length > 0 ? operands : [':/']);
    if (verb !== 'abandon') return;
    const revisions = [...operands, ...options.values('-r')];
    for (const revision of revisions.length > 0 ? revisions : ['@']) {
      if (revision === '@') discard([':/']);
      else if (/^@-+$/.test(revision)) moveCurrentBranch(scope, `HEAD~${revision.length - 1}`);
      else if (/^[\da-f]{4,}$/.test(revision)) moveCurrentBranch(scope, `${revision}^`);
    }
  },
};
