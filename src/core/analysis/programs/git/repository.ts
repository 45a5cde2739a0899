import type { GitChange } from '../../../effect';
import { destroyElsewhere } from '../../files/deleting';
import { checkGuarded } from '../../files/guarded';
import { locate } from '../../files/locate';
import type { GitState } from '../../run';
import type { AnalysisScope } from '../../scope';
import { isKnown } from '../../values';

type WithoutFolder<Change> = Change extends unknown ? Omit<Change, 'folder'> : never;

const MAX_COMMITTED = 8;

const MAX_BOOKMARKS = 8;

export type Subcommand = (scope: AnalysisScope, args: readonly string[]) => void;

export function stateOf({ run, cwd }: AnalysisScope): GitState {
  const state = run.gitStates.get(cwd) ?? {};
  run.gitStates.set(cwd, state);
  return state;
}

/** Reports a change to the repository that git would find from the scope's folder. */
export function change(scope: AnalysisScope, what: WithoutFolder<GitChange>): void {
  const location = locate(scope, '.', true);
  const discards = what.kind === 'git-discard' ? what.unlessRevision === undefined : what.kind === 'git-clean';
  const isSerious = discards || what.kind === 'git-push';
  if (location.where === 'elsewhere' && isSerious) destroyElsewhere(scope, location, 'discards git work in');
  if (location.where !== 'local') return;
  if (isKnown(location.path)) {
    scope.run.touch(location.path);
    const pathspecs = what.kind === 'git-discard' ? (what.pathspecs ?? []) : [];
    for (const pathspec of pathspecs) checkGuarded(scope, scope.resolve(pathspec));
    scope.effect({ ...what, folder: location.path, ...(scope.gitStore && { store: scope.gitStore }) });
  } else if (isSerious && !scope.inScript) {
    scope.match('unresolved-target', { detail: `discards git work in ${location.path}` });
  }
}

/** Pathspecs that cannot be worked out may be anything, so they stand for the whole tree. */
export function pathspecsOf(scope: AnalysisScope, typed: readonly string[]): string[] | undefined {
  const pathspecs = typed.flatMap((word) => {
    const selection = scope.run.selection(word);
    return selection ? (selection.names ?? ['']).map((name) => `${selection.root}/${name && '*'}${name}`) : [word];
  });
  return pathspecs.every(isKnown) ? pathspecs : undefined;
}

/** No pathspec at all stands for the whole tree. */
export function unstage(scope: AnalysisScope, typed: readonly string[] = [], how: { untracks?: true } = {}): void {
  const pathspecs = pathspecsOf(scope, typed);
  change(scope, { kind: 'git-unstage', ...how, ...(pathspecs?.length && { pathspecs }) });
}

export function noteAdded(scope: AnalysisScope, typed: readonly string[], isForced: boolean): void {
  const state = stateOf(scope);
  const pathspecs = (typed.length > 0 ? pathspecsOf(scope, typed) : undefined) ?? [':/'];
  scope.run.spend((state.added?.pathspecs.length ?? 0) / 100);
  state.added = {
    pathspecs: [...new Set([...(state.added?.pathspecs ?? []), ...pathspecs])],
    reach: isForced ? 'all' : (state.added?.reach ?? 'unignored'),
  };
}

export function noteCommitted(scope: AnalysisScope, typed: readonly string[], takesAll: boolean): void {
  const state = stateOf(scope);
  const named = typed.length > 0 ? pathspecsOf(scope, typed) : undefined;
  const takesTracked = takesAll || typed.length > 0 || state.hasUpdated;
  const tracked = takesTracked ? [{ pathspecs: named ?? [':/'], reach: 'tracked' as const }] : [];
  state.committed = [...(state.committed ?? []), ...(state.added ? [state.added] : []), ...tracked].slice(
    -MAX_COMMITTED,
  );
}

export function bringIn(scope: AnalysisScope, typed: string, since?: string): void {
  const target = typed === '-' ? '@{-1}' : typed;
  if (isKnown(target) && target !== 'HEAD') change(scope, { kind: 'git-checkout', target, ...(since && { since }) });
}

export function bookmark(scope: AnalysisScope, name: string, typed = 'HEAD', isSure = scope.isPrecondition): void {
  const state = stateOf(scope);
  if (typed === 'HEAD' && state.mayHaveStayed) return;
  const start = typed === 'HEAD' ? (state.branch ?? typed) : typed;
  if (isKnown(start)) state.bookmarks = [...(state.bookmarks ?? []).slice(-MAX_BOOKMARKS), { name, start, isSure }];
}

export function arriveAt(scope: AnalysisScope, branch: string): void {
  Object.assign(stateOf(scope), { branch, mayHaveStayed: !scope.isPrecondition, isBookmarked: false });
}

export function moveBranch(scope: AnalysisScope, branch: string | undefined, target = 'HEAD'): void {
  if (isKnown(target + (branch ?? ''))) change(scope, { kind: 'git-move-branch', target, ...(branch && { branch }) });
}

/** Moves the branch that is checked out by this point in the action. */
export function moveCurrentBranch(scope: AnalysisScope, target: string): void {
  if (target === 'HEAD' || !isKnown(target)) return;
  const { branch, mayHaveStayed, isBookmarked } = stateOf(scope);
  const bookmarks = stateOf(scope).bookmarks?.filter(({ name }) => name !== branch);
  const move = {
    kind: 'git-move-branch',
    ...(isBookmarked && { isKept: true }),
    ...(bookmarks?.length && { bookmarks }),
  } as const;
  const isNamed = branch !== undefined && isKnown(branch) && !/^(?:-|HEAD|@.*)$/.test(branch);
  if (!isNamed || mayHaveStayed) change(scope, { ...move, target });
  if (!isNamed) return;
  const fromThere = target.replace(/^(?:HEAD|@)(?=[~^]|@\{u)|^(?=@\{u)/, () => branch);
  change(scope, { ...move, branch, target: fromThere, isCheckedOut: true });
}
