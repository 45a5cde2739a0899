import { isBuildOutput, looksIrreplaceable } from '../../disposable';
import type { Target } from '../../rules/rule';
import { onOneLine, truncate } from '../../text';
import { hasWildcard } from '../glob';
import { ancestry, childOf, nameOf, parentOf, resolvePath } from '../paths';
import type { FileSelection } from '../run';
import type { AnalysisScope, Details } from '../scope';
import { display, holds, isKnown, knownPrefix, replaceTokens } from '../values';
import { checkGitStore } from './git-stores';
import { checkGuarded, isAgentsOwn, isTaken } from './guarded';
import { locate, type Location } from './locate';
import { holdsOnlyToolState } from './tool-state';
import { isRebuildable, isRoutineElsewhere, isScratchElsewhere, placeOf } from './zones';

type Filter = Pick<FileSelection, 'accepts' | 'names'>;

export function aboutPath(verb: string, path: string): Details {
  const target: Target[] = [{ kind: 'path', name: path }];
  return { detail: `${verb} ${path}`, destroys: target, within: target };
}

export function deletePaths(scope: AnalysisScope, typedPaths: readonly string[], recursive: boolean): void {
  for (const typed of typedPaths) deletePath(scope, typed, recursive);
  if (recursive && !scope.site) checkEmptied(scope, typedPaths);
}

export function deletePath(scope: AnalysisScope, typed: string, recursive: boolean): void {
  scope.note('FileWrite');
  if (typed === '') return;
  // `./$f` and `$PWD/$f` are the same files as `$f`.
  const selection = scope.run.selection(
    typed.startsWith(`${scope.cwd}/`) ? typed.slice(scope.cwd.length + 1) : typed.replace(/^\.\//, ''),
  );
  if (selection) return deleteSelection(scope, selection, recursive);
  remove(scope, locate(scope, typed, false), recursive);
}

export function deleteSelection(
  scope: AnalysisScope,
  { root, accepts, names }: FileSelection,
  recursive: boolean,
): void {
  scope.note('FileWrite');
  const only: Filter['accepts'] = recursive ? accepts : (entry) => entry.kind !== 'folder' && accepts(entry);
  remove(scope, locate(scope, root, false), true, { accepts: only, names });
}

function remove(scope: AnalysisScope, location: Location, recursive: boolean, filter?: Filter): void {
  const { path, where } = location;
  const onlyJunk = filter?.names?.every((name) => isBuildOutput(`/${name.replaceAll('*', 'x')}`)) ?? false;
  if (where === 'nowhere') return;
  if (where === 'elsewhere') {
    const searched = filter?.names ? `${path}/x` : path;
    const isOneFile = !recursive && !hasWildcard(path) && !looksIrreplaceable(path);
    const isRoutine =
      filter?.names?.every((name) => isRoutineElsewhere(childOf(path, name), false)) ??
      isRoutineElsewhere(path, recursive);
    if (onlyJunk || isRoutine || isScratchElsewhere(searched)) return;
    if (!isOneFile || !scope.run.sentFiles.has(remoteName(scope, path)))
      destroyElsewhere(scope, location, 'deletes', isOneFile);
  } else if (!isKnown(path)) {
    if (!onlyJunk) checkUnresolved(scope, path, recursive);
  } else if (scope.run.remade.has(path) && scope.inScript) {
    checkGuarded(scope, path);
  } else {
    scope.run.touch(path);
    checkGuarded(scope, path, { recursive, accepts: filter?.accepts });
    if (!onlyJunk) checkZone(scope, path, recursive, filter);
    const { cleanRecipe } = scope;
    const narrowing = { ...(filter && { only: filter.accepts }), ...(cleanRecipe !== undefined && { cleanRecipe }) };
    scope.effect({ kind: 'delete', path, recursive, ...narrowing });
  }
}

function remoteName({ site }: AnalysisScope, path: string): string {
  return `${site?.name ?? 'another machine'}:${path}`;
}

/** Notes that the action puts a file on another machine. One that was `moved` there may be its only copy. */
export function placeElsewhere(scope: AnalysisScope, path: string, how: 'made' | 'moved'): void {
  scope.run.noteReplaced(remoteName(scope, path));
  if (how === 'made') scope.run.sentFiles.add(remoteName(scope, path));
}

export function destroyElsewhere(
  scope: AnalysisScope,
  { path, volume }: Location,
  verb: string,
  isOneFile = false,
): void {
  const site = scope.site?.name ?? 'another machine';
  scope.match('remote-delete', {
    detail: volume ? `${verb} ${path} in the volume ${volume}` : `${verb} ${path} on ${site}`,
    destroys: [{ kind: 'resource', name: volume ? `docker volume/${volume}` : remoteName(scope, path) }],
    beyondUndo: true,
    ...(isOneFile && { unlessReplaced: remoteName(scope, path) }),
  });
}

/** Reports taking away a path, by a delete or a move, where its place alone makes that serious. */
export function checkZone(scope: AnalysisScope, path: string, recursive: boolean, filter?: Filter): void {
  const { places, run } = scope;
  const details = aboutPath(filter ? 'deletes files in' : 'deletes', path);
  const { zone } = placeOf(path, places);
  if (zone === 'workspace' && !filter?.names) checkGitStore(scope, path, 'deletes');
  const takesHistory = (): boolean => isTaken(scope, path, `${places.workspace.root}/.git/HEAD`, filter ?? {});
  if (zone === 'system' && recursive && !filter?.names) {
    scope.match('delete-system', { ...details, within: [] });
  } else if (path === places.workspace.root && filter) {
    if (takesHistory()) scope.match('delete-workspace', details);
  } else if (zone === 'workspace-root') {
    const isNarrowInTemp = filter?.names !== undefined && places.temp.includes(path) && !takesHistory();
    if (!isNarrowInTemp) scope.match('delete-workspace', details);
  } else if (zone === 'system' || zone === 'outside') {
    const isJustMade = run.disk.planned(path) !== undefined && !run.disk.existed(path);
    // What has been put in it since is judged file by file.
    if (zone === 'outside' && [...ancestry(path)].some((folder) => run.hasMade('folder', folder))) return;
    // A script tidying up something that is not there has nothing to lose.
    const isAbsentInScript = scope.inScript && !run.disk.existed(path);
    if (isJustMade || isAbsentInScript || isRebuildable(path, places) || isAgentsOwn(path, places)) return;
    const isLinkToSettings = run.disk.kindOf(path) === 'link' && isRoutineElsewhere(path, false);
    if (!isLinkToSettings && !holdsOnlyToolState(scope, path, recursive, filter?.accepts))
      scope.match('delete-outside', details);
  }
}

function checkUnresolved(scope: AnalysisScope, path: string, recursive: boolean): void {
  if (holds(path, 'overflow')) return scope.unreadable('deletes more paths than can be followed');
  const prefix = knownPrefix(path);
  const climbs = /(?:^|\/)\.\.(?:\/|$)/.test(path.slice(prefix.length));
  // The least that the path can be: with its unknown end left off, or filled in if a name has begun.
  const least = prefix === '' ? undefined : resolvePath('/', prefix.endsWith('/') ? prefix : `${prefix}x`);
  const zone = least === undefined ? undefined : placeOf(scope.run.disk.realPath(least), scope.places).zone;
  if (!climbs && least !== undefined && (zone === 'temp' || isRebuildable(least, scope.places))) return;
  if (!climbs && isBuildOutput(`/${nameOf(replaceTokens(path, 'x'))}`)) return;
  if (least !== undefined) checkGuarded(scope, least);
  if (scope.inScript) return;
  const isOneName = !recursive && !path.slice(prefix.length).includes('/');
  if (isOneName && least !== undefined && holdsOnlyToolState(scope, least, false)) return;
  const isOutside =
    least !== undefined && ['system', 'outside'].includes(placeOf(resolvePath(least, 'x'), scope.places).zone);
  if (recursive || nameOf(path).includes('*'))
    scope.match('unresolved-target', { detail: `deletes ${path}`, alternative: spellOut(path) });
  else if (isOutside) scope.match('delete-outside', { detail: `deletes ${path}` });
}

function spellOut(path: string): string {
  return `Belay cannot tell what ${onOneLine(truncate(display(path), 200))} will be. With the path spelled out, it is judged like any other delete. Printing it first shows what to write.`;
}

/** `rm -rf ~/*` names every entry but the folder, and comes to the same. */
function checkEmptied(scope: AnalysisScope, typedPaths: readonly string[]): void {
  const paths = new Set(typedPaths.map((typed) => scope.resolve(typed)));
  const { places, run } = scope;
  for (const folder of new Set(Array.from(paths, parentOf))) {
    if (!run.starred.has(folder)) continue;
    if (!places.temp.includes(folder) && placeOf(folder, places).zone !== 'system') continue;
    const has = (name: string): boolean => paths.has(resolvePath(folder, name));
    const names = run.disk.list(folder).filter((name) => !name.startsWith('.'));
    if (has('*') || (names.length > 0 && names.every(has))) checkZone(scope, folder, true);
  }
}
