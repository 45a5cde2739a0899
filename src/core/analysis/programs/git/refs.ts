import { GNU, Options } from '../../options';
import type { AnalysisScope } from '../../scope';
import { isKnown } from '../../values';
import { bookmark, change, moveBranch, pathspecsOf, stateOf, type Subcommand } from './repository';

const stash: Subcommand = (scope, args) => {
  const options = new Options(
    args,
    '-m|--message= -u|--include-untracked -a|--all -k|--keep-index -S|--staged -p|--patch -h|--help',
    GNU,
  );
  const [verb = 'push', ...operands] = options.dashesAt === 0 ? ['push', ...options.operands] : options.operands;
  const [entry] = operands;
  if (options.has('--help')) return;
  if (verb === 'clear' || (verb === 'drop' && !isKnown(entry ?? ''))) change(scope, { kind: 'git-drop-stash' });
  else if (verb === 'drop') change(scope, { kind: 'git-drop-stash', entry: entry ?? 'stash@{0}' });
  const { folders, added = [] } = scope.places.workspace;
  const isShared = folders.length - added.flatMap((other) => other.folders).length > 1;
  if (['pop', 'apply'].includes(verb) && isShared && /^(?:0|stash@\{0\})$/.test(entry ?? '0'))
    scope.match('bare-stash-pop');
  if (['pop', 'apply'].includes(verb)) {
    const commit = (entry ?? '0').replace(/^\d+$/, 'stash@{$&}');
    const target = isKnown(commit) ? commit : 'stash@{0}';
    change(scope, { kind: 'git-checkout', target, since: `${target}^`, ...(verb === 'pop' && { pops: true }) });
  }
  if (verb !== 'push' && verb !== 'save') return;
  const named = verb === 'push' ? operands : [];
  const pathspecs = pathspecsOf(scope, named);
  const reach = options.has('--all') ? 'all' : options.has('--include-untracked') ? 'unignored' : 'tracked';
  const state = stateOf(scope);
  change(scope, {
    kind: 'git-commit-or-stash',
    stash: { reach, added: state.added, ...(pathspecs?.length && { pathspecs }) },
  });
  const isWhole = named.length === 0 && !options.has('--staged', '--patch');
  if (isWhole) state.added = undefined;
  if (isWhole && scope.isPrecondition) change(scope, { kind: 'git-backup', untracked: reach !== 'tracked' });
};

const branch: Subcommand = (scope, args) => {
  const options = new Options(
    args,
    '-d|--delete -f|--force -m|--move -c|--copy -r|--remotes -u|--set-upstream-to= --contains= --merged? --sort= --format= -l|--list',
    GNU,
  );
  const [name, target] = options.operands;
  if (name === undefined || options.has('--list', '--remotes', '--help')) return;
  scope.note('FileWrite');
  if (options.has('-D', '--delete')) Object.assign(stateOf(scope), { isBookmarked: false, bookmarks: [] });
  if (options.has('-D') || (options.has('--delete') && options.has('--force'))) {
    if (!options.operands.every(isKnown) && !scope.inScript)
      scope.match('unresolved-target', { detail: 'force-deletes branches that are not named' });
    for (const each of options.operands.filter(isKnown)) change(scope, { kind: 'git-delete-branch', branch: each });
  } else if (options.has('-M', '-C') || (options.has('--force') && options.has('--move', '--copy'))) {
    moveBranch(scope, target ?? name, target === undefined ? 'HEAD' : name);
  } else if (options.has('--force')) {
    moveBranch(scope, name, target);
    bookmark(scope, name, target, true);
  } else if (options.given.every((option) => /^(?:-q|--quiet|--no-track)$/.test(option.name))) {
    giveName(scope, name, target);
  }
};

function giveName(scope: AnalysisScope, name: string, target = 'HEAD'): void {
  bookmark(scope, name, target);
  if (target === 'HEAD' && scope.isPrecondition) stateOf(scope).isBookmarked = true;
}

const updateRef: Subcommand = (scope, args) => {
  const options = new Options(args, '-m|--message=');
  const [ref = '', target] = options.operands;
  const name = /^refs\/heads\/(.+)/.exec(ref)?.[1];
  if (options.has('-d') && ref === 'refs/stash') change(scope, { kind: 'git-drop-stash' });
  else if (name && options.has('-d') && isKnown(name)) change(scope, { kind: 'git-delete-branch', branch: name });
  else if (name) moveBranch(scope, name, target);
};

export const REFS: Record<string, Subcommand> = {
  stash,
  branch,
  tag(scope, args) {
    const options = new Options(args, '-a|--annotate -m|--message=', GNU);
    const creates = options.given.every(({ name }) => name === '--annotate' || name === '--message');
    const [name, target] = options.operands;
    if (creates && name !== undefined) giveName(scope, name, target);
    else if (options.has('-d', '--delete')) Object.assign(stateOf(scope), { isBookmarked: false, bookmarks: [] });
  },
  'update-ref': updateRef,
  refs(scope, [verb, ...args]) {
    if (verb === 'delete' || verb === 'update') updateRef(scope, verb === 'delete' ? ['-d', ...args] : args);
  },
};
