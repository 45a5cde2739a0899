import picomatch from 'picomatch';
import { below, isWithin, usualPath, type Places } from '../../places';
import { choicesOf, originOf, type Pattern } from '../../rules/pattern';
import { childOf, expandHome, isAbsolute, isStrictlyWithin, nameOf, relocated, resolvePath } from '../paths';
import type { FileSelection } from '../run';
import { Run } from '../run';
import type { AnalysisScope } from '../scope';
import { isRebuildable, placeOf } from './zones';

const EDITOR_SETTINGS = /\/(?:\.vscode|User(?:\/profiles\/[^/]+)?|Machine)\/settings\.json$|\.code-workspace$/;
const BELAY_SETTING = /"belay\./i;
const BELAY_EXTENSION = /\/\.(?:vscode[\w-]*|cursor|local\/share\/code-server)\/extensions\/belay\./;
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
  for (const protection of protectionsOf(scope)) {
    const { pattern, guards, isGlob } = protection;
    if (!pattern) {
      if (isProtected(scope, protection, path, reach)) scope.match('protected-path', details);
    } else if (guards === 'changes' && !(reach.recursive && isRebuildable(path, places))) {
      // A glob that fits at any depth would otherwise stop the removal of every large folder.
      if (isProtected(scope, protection, path, isGlob ? {} : reach))
        scope.match(pattern.id, { ...details, ...originOf(pattern), alternative: pattern.alternative });
    }
  }
}

/** The patterns that keep this file from being shown. */
export function readPatternsFor(scope: AnalysisScope, path: string): Pattern[] {
  return protectionsOf(scope).flatMap(({ pattern, guards, fits }) =>
    pattern && guards === 'reads' && fits(path) ? pattern : [],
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
  pattern?: Pattern;
  guards: 'reads' | 'changes';
  root: string;
  isGlob: boolean;
  fits: (file: string) => boolean;
}

/** Worked out once for an action, which may change thousands of files. */
const PROTECTIONS = new WeakMap<Run, Protection[]>();

function protectionsOf({ run, places: { home, workspace } }: AnalysisScope): Protection[] {
  const known = PROTECTIONS.get(run);
  if (known) return known;
  const { protectedPaths, customRules } = run.context;
  const wanted = [
    ...protectedPaths.map((typed) => ({ typed, guards: 'changes' as const })),
    ...customRules.flatMap((pattern) =>
      (['reads', 'changes'] as const).flatMap((guards) =>
        choicesOf(pattern[guards]).map((typed) => ({ typed, guards, pattern })),
      ),
    ),
  ];
  const protections = wanted.flatMap(({ typed, ...whose }) => {
    const expanded = expandHome(typed, home);
    const { base, glob } = picomatch.scan(expanded);
    const fitsGlob = glob === '' ? undefined : picomatch([glob, `${glob}/**`], { dot: true });
    const named = (isAbsolute(expanded) ? [workspace.root] : workspace.folders).map((folder) =>
      resolvePath(folder, base),
    );
    return [...new Set([...named, ...named.map((path) => run.disk.realPath(path))])].map((root) => ({
      ...whose,
      root,
      isGlob: glob !== '',
      fits: (file: string) =>
        fitsGlob ? isStrictlyWithin(file, root) && fitsGlob(below(root, file)) : isWithin(file, root),
    }));
  });
  PROTECTIONS.set(run, protections);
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
