import { deletePaths } from '../files/deleting';
import { Options } from '../options';
import type { Programs } from '../scope';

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
};
