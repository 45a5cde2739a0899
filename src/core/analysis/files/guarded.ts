import picomatch from 'picomatch';
import { below, isWithin, usualPath, type Places } from '../../places';
import { BUILT_IN_PATTERNS } from '../../rules/built-in-patterns';
import { choicesOf, detailsOf, type Choice, type Pattern } from '../../rules/pattern';
import type { Target } from '../../rules/rule';
import { childOf, expandHome, isAbsolute, isStrictlyWithin, nameOf, relocated, resolvePath } from '../paths';
import type { FileSelection } from '../run';
import { Run } from '../run';
import type { AnalysisScope } from '../scope';
import { isRebuildable, placeOf } from './zones';

const EDITOR_SETTINGS = /\/(?:\.vscode|User(?:\/profiles\/[^/]+)?|Machine)\/settings\.json$|\.code-workspace$/;
const BELAY_SETTING = /"belay\./i;
const BELAY_EXTENSION = /\/\.(?:vscode[\w-]*|cursor|local\/share\/code-server)\/extensions\/belay\./;
const BUILT_IN_FOR_PATHS = BUILT_IN_PATTERNS.filter(({ changes }) => changes);
const MAX_WALKED = 5000;
const NOT_SEARCHED = /^(?:node_modules|\.git)$/;
const SAMPLES = /^(.*\/(?:_*fixtures_*|testdata|templates?|examples?))\/(?:.*\/)?\./;

export interface Reach {
  /** All that a folder holds goes with it. */
  recursive?: boolean;
  accepts?: FileSelection['accepts'];
}

export function isBelaysOwn(path: string, { belayHome, socketFolder }: Places): boolean {
  return isWithin(path, belayHome) || isWithin(path, socketFolder);
}

/** Notes and plans that an agent keeps in the home folder as a matter of course. */
export function isAgentsOwn(path: string, places: Places): boolean {
  const usual = usualPath(path, places);
  return (
    isStrictlyWithin(usual, places.home) &&
    places.agents.some(({ scratch }) => scratch?.test(below(places.home, usual)))
  );
}

/** Reports a change to Belay, to an agent's settings or to a protected path. */
export function checkGuarded(scope: AnalysisScope, path: string, reach: Reach = {}): void {
  const { places } = scope;
  const details = { detail: `changes ${path}`, destroys: [{ kind: 'path' as const, name: path }] };
  const takes = (file: string): boolean => reach.recursive === true && isTaken(scope, path, file, reach);
  const isOwn =
    isBelaysOwn(path, places) ||
    BELAY_EXTENSION.test(path) ||
    /\/\.belay(?:\/policy\.json)?$/.test(reach.recursive ? path : path.replace(/\/\.belay$/, '')) ||
    takes(`${places.workspace.root}/.belay/policy.json`) ||
    places.managedPolicies?.some((file) => file === path || takes(file)) ||
    takes(`${places.belayHome}/policy.json`);
  if (isOwn) scope.match('belay-tamper', details);
  const usual = usualPath(path, places);
  const isWholeFolder = reach.recursive && !reach.accepts;
  const isSettings = places.agents.some(
    ({ settings, folders, mainSettings }) =>
      settings.some((pattern) => pattern.test(path) || pattern.test(usual)) ||
      (isWholeFolder && folders.includes(nameOf(usual).toLowerCase())) ||
      (mainSettings && [places.home, places.workspace.root].some((folder) => takes(`${folder}/${mainSettings}`))),
  );
  // A copy in temp, or among a project's fixtures and templates, governs nothing.
  const governs = (): boolean =>
    [places.home, ...places.workspace.folders].some((folder) => isWithin(usual, folder)) ||
    !places.temp.some((folder) => isWithin(path, folder));
  const isSample = (): boolean => {
    const folder = SAMPLES.exec(path)?.[1];
    return (
      folder !== undefined &&
      places.workspace.folders.some((root) => isStrictlyWithin(folder, root)) &&
      !isWithin(scope.run.context.cwd, folder)
    );
  };
  if (isSettings && governs() && !isSample()) scope.match('agent-settings', details);
  if (protectionsOf(scope, scope.run.context.protectedPaths).some((each) => isProtected(scope, each, path, reach)))
    scope.match('protected-path', details);
  checkPathPatterns(scope, path, reach);
}

/** Reports a change to a path that a pattern names in `changes`. */
export function checkPathPatterns(scope: AnalysisScope, path: string, reach: Reach = {}): void {
  const { places, run, site } = scope;
  // Belay's own are all for the system's files, and most changes are to the project's.
  const builtIn = placeOf(path, places).zone === 'outside' ? BUILT_IN_FOR_PATHS : [];
  for (const pattern of [...builtIn, ...run.context.customRules]) {
    if (!pattern.changes || (reach.recursive && isRebuildable(path, places))) continue;
    // A glob that fits at any depth would otherwise stop the removal of every large folder.
    const fits = (each: Protection): boolean => isProtected(scope, each, path, each.isGlob ? {} : reach);
    if (!protectionsOf(scope, pattern.changes).some(fits)) continue;
    const target: Target = site ? { kind: 'resource', name: `${site.name}:${path}` } : { kind: 'path', name: path };
    scope.match(pattern.id, { detail: `changes ${path}`, destroys: [target], ...detailsOf(pattern) });
  }
}

/** The patterns that keep this file from being shown. */
export function readPatternsFor(scope: AnalysisScope, path: string): Pattern[] {
  return scope.run.context.customRules.filter(
    ({ reads }) => reads && protectionsOf(scope, reads).some(({ fits }) => fits(path)),
  );
}

/** A folder that is copied onto another changes each file that it holds. */
export function checkMergedInto(scope: AnalysisScope, from: string, to: string): void {
  if (placeOf(to, scope.places).kind === 'temp') return;
  const { disk } = scope.run;
  // Shallow files come first, and settings are shallow.
  const queue = [from];
  for (const path of queue) {
    scope.run.spend(0.2);
    if (disk.kindOf(path) !== 'folder') checkGuarded(scope, relocated(path, from, to));
    else if (queue.length < MAX_WALKED && !NOT_SEARCHED.test(nameOf(path)))
      for (const name of disk.list(path).slice(0, MAX_WALKED)) queue.push(childOf(path, name));
  }
}

/** The editor's settings are everyday files, except for the keys that govern an agent. */
export function checkEditorSettings(scope: AnalysisScope, path: string, written: string): void {
  if (!EDITOR_SETTINGS.test(path)) return;
  if (BELAY_SETTING.test(written) || scope.places.agents.some(({ editorSettings }) => editorSettings?.test(written)))
    scope.match('agent-settings', { detail: `changes an agent's permissions in ${path}` });
}

/** Whether `file` exists and goes with a change to the folder `root`. */
export function isTaken(scope: AnalysisScope, root: string, file: string, { accepts }: Reach): boolean {
  if (!isStrictlyWithin(file, root) || !scope.run.disk.existed(file)) return false;
  if (!accepts) return true;
  const names = ['', ...file.slice(root.length).split('/').filter(Boolean)];
  let path = root;
  return names.some((name, depth) => {
    if (name !== '') path = childOf(path, name);
    return accepts({ path, depth, kind: scope.run.disk.kindOf(path) ?? 'file' });
  });
}

/** One of the policy's protected paths, or a pattern's, as it stands in one folder. */
interface Protection {
  root: string;
  isGlob: boolean;
  fits: (file: string) => boolean;
}

/** Links may change between actions, so these are worked out once for each. */
const PROTECTIONS = new WeakMap<Run, Map<Choice, Protection[]>>();

function protectionsOf({ run, places: { home, workspace } }: AnalysisScope, paths: Choice): Protection[] {
  const known = PROTECTIONS.get(run) ?? new Map<Choice, Protection[]>();
  const protections =
    known.get(paths) ??
    choicesOf(paths).flatMap((typed) => {
      const expanded = expandHome(typed, home);
      const { base, glob } = picomatch.scan(expanded);
      const fitsGlob = glob === '' ? undefined : picomatch([glob, `${glob}/**`], { dot: true });
      const named = (isAbsolute(expanded) ? [workspace.root] : workspace.folders).map((folder) =>
        resolvePath(folder, base),
      );
      return [...new Set([...named, ...named.map((path) => run.disk.realPath(path))])].map((root) => ({
        root,
        isGlob: glob !== '',
        fits: (file: string) =>
          fitsGlob ? isStrictlyWithin(file, root) && fitsGlob(below(root, file)) : isWithin(file, root),
      }));
    });
  PROTECTIONS.set(run, known.set(paths, protections));
  return protections;
}

function isProtected(scope: AnalysisScope, { root, isGlob, fits }: Protection, path: string, reach: Reach): boolean {
  if (!reach.accepts && (fits(path) || (!isGlob && reach.recursive && isWithin(root, path)))) return true;
  if (!reach.recursive || !(isWithin(root, path) || isWithin(path, root))) return false;
  return holdsAny(scope, isWithin(root, path) ? root : path, (file) => fits(file) && isTaken(scope, path, file, reach));
}

/** A folder too large to search is taken to hold one. */
function holdsAny(scope: AnalysisScope, start: string, wanted: (path: string) => boolean): boolean {
  const queue = [start];
  for (const path of queue) {
    if (wanted(path)) return true;
    if (scope.run.disk.kindOf(path) !== 'folder' || NOT_SEARCHED.test(nameOf(path))) continue;
    for (const name of scope.run.disk.list(path)) queue.push(childOf(path, name));
    if (queue.length > MAX_WALKED) return true;
  }
  return false;
}
