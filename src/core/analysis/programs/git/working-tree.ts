import { isWithin } from '../../../places';
import { deletePaths } from '../../files/deleting';
import { readFiles } from '../../files/reading';
import { transfer } from '../../files/writing';
import { GNU, Options } from '../../options';
import type { AnalysisScope } from '../../scope';
import { applyPatch, revertPatch } from '../../tools/patch';
import { isKnown } from '../../values';
import {
  arriveAt,
  bookmark,
  bringIn,
  change,
  moveBranch,
  moveCurrentBranch,
  pathspecsOf,
  stateOf,
  unstage,
  type Subcommand,
} from './repository';
import { submodulesOf } from './submodules';

const COMMON = '-h|--help --version --conflict= -U|--unified= --inter-hunk-context= --pathspec-from-file= -p|--patch';
/** `git reset WORD` takes a path too. */
const SURELY_A_COMMIT = /[~^]|@\{|^(?:origin|upstream)\/|^(?:main|master|[\da-f]{7,})$/;

function discard(scope: AnalysisScope, typed: readonly string[] | undefined, source?: string): void {
  const pathspecs = typed && pathspecsOf(scope, typed);
  const { index, added, rewoundTo } = stateOf(scope);
  // Once the index has been reset, it no longer holds the edits that were staged.
  const fromIndex = index === 'reset' ? 'HEAD' : undefined;
  const known = source === undefined ? fromIndex : isKnown(source) ? source : 'HEAD';
  change(scope, {
    kind: 'git-discard',
    ...(pathspecs && { pathspecs }),
    ...(known !== undefined && { source: known }),
    ...(source !== undefined && added && { added }),
  });
  // The files were all that was left of the commits that an earlier reset took off the branch.
  if (rewoundTo !== undefined && (typed?.includes('.') ?? true)) moveCurrentBranch(scope, rewoundTo);
}

/** A file with no conflict is simply put back to what is staged. */
function pickSide(scope: AnalysisScope, typed: readonly string[]): void {
  const pathspecs = pathspecsOf(scope, typed);
  if (typed.length > 0) change(scope, { kind: 'git-discard', picksSide: true, ...(pathspecs && { pathspecs }) });
}

/** With `pathspecs`, only in the submodules that they name. */
function discardInSubmodules(scope: AnalysisScope, pathspecs: readonly string[] = []): void {
  const isNamed = ({ cwd }: AnalysisScope): boolean =>
    pathspecs.some((pathspec) => isWithin(cwd, scope.resolve(pathspec)));
  for (const inner of submodulesOf(scope))
    if (pathspecs.length === 0 || isNamed(inner)) discard(inner, undefined, 'HEAD');
}

/** For the commands that leave submodules alone unless they are told otherwise. */
function recursing(subcommand: Subcommand, discards: readonly string[]): Subcommand {
  return (scope, args) => {
    subcommand(scope, args);
    if (args.includes('--recurse-submodules') && args.some((arg) => discards.includes(arg))) discardInSubmodules(scope);
  };
}

const checkout: Subcommand = (scope, args) => {
  const options = new Options(args, `-f|--force -b= -B= --orphan= -2|--ours -3|--theirs ${COMMON}`, GNU);
  const { operands, dashesAt } = options;
  const [first, ...rest] = operands;
  if (options.has('--help') || (options.has('--patch') && scope.input === undefined)) return;
  if (options.has('--ours', '--theirs')) return pickSide(scope, operands);
  if (options.has('--pathspec-from-file')) return discard(scope, undefined, first);
  if (dashesAt !== undefined && dashesAt < operands.length) {
    return discard(scope, operands.slice(dashesAt), dashesAt > 0 ? first : undefined);
  }
  const exists = (word: string): boolean => word === '.' || scope.run.disk.kindOf(scope.resolve(word)) !== undefined;
  const makesBranch = options.has('-b', '-B', '--orphan');
  if (first !== undefined && !makesBranch && rest.length > 0) {
    return exists(first) ? discard(scope, operands) : discard(scope, rest, first);
  }
  const isPath = first !== undefined && !makesBranch && (exists(first) || /[*?]|^:/.test(first));
  if (options.has('--force') && !isPath) discard(scope, undefined, first === '-' ? '@{-1}' : (first ?? 'HEAD'));
  else if (first === '.' || (first !== undefined && scope.run.selection(first))) discard(scope, [first]);
  else if (first !== undefined && isKnown(first) && first !== '-' && !makesBranch && dashesAt === undefined) {
    if (isPath && !options.has('--detach'))
      change(scope, { kind: 'git-discard', pathspecs: [first], unlessRevision: first });
  }
  if (first !== undefined && first !== '.' && !options.has('--force')) bringIn(scope, first);
  const arrival = options.value('-b', '-B', '--orphan') ?? (isPath ? undefined : first);
  for (const name of options.values('-b')) bookmark(scope, name, first);
  if (arrival !== undefined) arriveAt(scope, arrival);
  if (options.has('-B')) moveBranch(scope, options.value('-B'), first);
};

const switchBranch: Subcommand = (scope, args) => {
  const options = new Options(args, `-f|--force|--discard-changes -c|--create= -C|--force-create= ${COMMON}`, GNU);
  const [target = 'HEAD'] = options.operands;
  if (options.has('--help')) return;
  for (const name of options.values('--create')) bookmark(scope, name, target);
  arriveAt(scope, options.value('--create', '--force-create') ?? target);
  if (options.has('--discard-changes')) discard(scope, undefined, target === '-' ? '@{-1}' : target);
  else bringIn(scope, target);
  if (options.has('--force-create')) moveBranch(scope, options.value('--force-create'), target);
};

const restore: Subcommand = (scope, args) => {
  const options = new Options(args, `-s|--source= -S|--staged -W|--worktree -2|--ours -3|--theirs ${COMMON}`, GNU);
  const namesPlace = options.given.some(({ name }) => /^--(?:no-)?(?:staged|worktree)$/.test(name));
  if (options.has('--staged')) stateOf(scope).index = 'reset';
  if (options.has('--staged') && !options.has('--worktree')) unstage(scope, options.operands);
  if (options.has('--help', '--version') || (namesPlace && !options.has('--worktree'))) return;
  if (options.has('--ours', '--theirs')) return pickSide(scope, options.operands);
  if (options.has('--patch') && scope.input === undefined) return;
  const source = options.value('--source') ?? (options.has('--staged') ? 'HEAD' : undefined);
  if (options.has('--pathspec-from-file')) discard(scope, undefined, source);
  else if (options.operands.length > 0) discard(scope, options.operands, source);
};

const reset: Subcommand = (scope, args) => {
  const options = new Options(args, `--hard --keep --merge ${COMMON}`, GNU);
  const [target] = options.operands;
  if (options.has('--help')) return;
  if (!options.has('--soft')) stateOf(scope).index = 'reset';
  if (options.has('--hard')) discard(scope, undefined, target ?? 'HEAD');
  // The first operand may be a commit or a path, so the whole index is looked at.
  else if (!options.has('--soft')) unstage(scope);
  if (options.has('--merge')) change(scope, { kind: 'git-abort', always: true });
  if (target === undefined || target === 'HEAD') return;
  if (options.has('--keep', '--merge')) bringIn(scope, target);
  if (options.has('--hard', '--keep', '--merge')) moveCurrentBranch(scope, target);
  else if (options.operands.length === 1 && SURELY_A_COMMIT.test(target)) stateOf(scope).rewoundTo = target;
};

const clean: Subcommand = (scope, args) => {
  const options = new Options(args, '-n|--dry-run -f|--force -e|--exclude= -i|--interactive -h|--help', GNU);
  if (options.has('--dry-run', '--help') || (options.has('--interactive') && scope.input === undefined)) return;
  change(scope, {
    kind: 'git-clean',
    pathspecs: pathspecsOf(scope, options.operands) ?? [],
    folders: options.has('-d'),
    ...(options.given.filter(({ name }) => name === '--force').length > 1 && { repositories: true }),
    ignored: options.has('-X') ? 'only' : options.has('-x') ? 'also' : 'keep',
    excludes: options.values('--exclude').filter(isKnown),
  });
  // The files that the commits added are untracked after a reset.
  const { rewoundTo } = stateOf(scope);
  if (rewoundTo !== undefined && !options.has('-X')) moveCurrentBranch(scope, rewoundTo);
};

const worktree: Subcommand = (scope, args) => {
  const options = new Options(args, '-f|--force -b= -B=', GNU);
  const [verb, path] = options.operands;
  if (path === undefined || scope.site) return;
  if (verb === 'add') scope.run.disk.plan(scope.resolve(path), { kind: 'folder' });
  if (verb !== 'remove') return;
  const unforced = !options.has('--force');
  if (isKnown(path)) change(scope, { kind: 'git-remove-worktree', worktree: path, ...(unforced && { unforced }) });
  else if (!unforced && !scope.inScript) scope.match('unresolved-target', { detail: `removes the worktree ${path}` });
};

export const WORKING_TREE: Record<string, Subcommand> = {
  checkout: recursing(checkout, ['-f', '--force']),
  switch: recursing(switchBranch, ['-f', '--force', '--discard-changes']),
  restore: recursing(restore, ['.']),
  reset: recursing(reset, ['--hard']),
  clean,
  worktree,
  rm(scope, args) {
    const options = new Options(args, '-f|--force -n|--dry-run --cached', GNU);
    if (options.has('--cached') && !options.has('--dry-run')) unstage(scope, options.operands, { untracks: true });
    if (!options.has('--cached', '--dry-run') && options.operands.length > 0)
      change(scope, {
        kind: 'git-remove',
        pathspecs:
          pathspecsOf(
            scope,
            options.operands.filter((word) => isKnown(word) || scope.run.selection(word)),
          ) ?? [],
      });
    // Without force, git removes only what it can bring back.
    if (!options.has('--force') || options.has('--cached', '--dry-run')) return;
    discard(scope, options.operands, 'HEAD');
    if (options.operands.length > 0) discardInSubmodules(scope, options.operands);
  },
  mv(scope, args) {
    const { operands } = new Options(args);
    const keeps = !args.some((arg) => arg === '-f' || arg === '--force');
    if (!args.includes('-n')) transfer(scope, operands.slice(0, -1), operands.at(-1) ?? '', { kind: 'move', keeps });
  },
  apply(scope, args) {
    const options = new Options(args, '-R|--reverse -p=');
    if (options.has('--check', '--stat', '--cached')) return;
    const patch = readFiles(scope, options.operands, true);
    const isJustMade = options.operands.every((file) => scope.run.disk.planned(scope.resolve(file)));
    if (!options.has('--reverse')) applyPatch(scope, patch);
    else if (isJustMade && !isKnown(patch)) discard(scope, undefined);
    else revertPatch(scope, patch);
  },
  'checkout-index'(scope, args) {
    const options = new Options(args, '-f|--force -a|--all --prefix=');
    if (options.has('--force') && !options.has('--prefix'))
      discard(scope, options.has('--all') ? undefined : options.operands);
  },
  'read-tree'(scope, args) {
    const options = new Options(args);
    if (options.has('-u') && options.has('--reset')) discard(scope, undefined, options.operands[0]);
    else if (options.has('-u')) change(scope, { kind: 'git-abort', always: true });
    else unstage(scope);
  },
  submodule(scope, args) {
    const options = new Options(args, '-f|--force', { stopAtOperand: args.includes('foreach') });
    const [verb, ...rest] = options.operands;
    if (verb === 'foreach') {
      // With no list of submodules to read, the checkout itself stands in for them.
      const modules = submodulesOf(scope);
      const command = rest.filter((word) => !/^--(?:recursive|quiet)$/.test(word)).join(' ');
      for (const inner of modules.length > 0 ? modules : [scope]) inner.runCode('bash', command);
    }
    if (verb === 'update' && options.has('--force')) discardInSubmodules(scope, rest);
    if (verb === 'deinit' && options.has('--force')) deletePaths(scope, rest, true);
  },
};
