import { expandGlob } from '../files/globbing';
import { missingMark, transfer } from '../files/writing';
import { matchesGlob } from '../glob';
import { childOf, expandHome, hasDrive, nameOf, parentOf, shareOf, windowsSpelling } from '../paths';
import type { AnalysisScope } from '../scope';
import { inherited } from '../shell/state';

/** A variable as Windows would have it. Names ignore case. */
export function windowsVariable(scope: AnalysisScope, typed: string): string {
  const name = typed.toUpperCase();
  const { home } = scope.places;
  const usual: Record<string, string> = {
    PWD: scope.cwd,
    CD: scope.cwd,
    HOMEPATH: home,
    APPDATA: `${home}/AppData/Roaming`,
    LOCALAPPDATA: `${home}/AppData/Local`,
    SYSTEMDRIVE: 'C:',
    SYSTEMROOT: 'C:/Windows',
    WINDIR: 'C:/Windows',
    PROGRAMFILES: 'C:/Program Files',
  };
  return scope.env.get(name) ?? usual[name] ?? inherited(scope, name);
}

export function windowsPath(scope: AnalysisScope, typed: string): string {
  const path = expandHome(windowsSpelling(typed), scope.places.home);
  // A lone backslash is the root of the present drive, which is what a slip in quoting often leaves.
  return /^\/(?!\/)/.test(path) ? driveOf(scope.cwd) + path : path;
}

function driveOf(folder: string): string {
  return hasDrive(folder) ? folder.slice(0, 2) : (shareOf(folder) ?? '');
}

/** The scope after a command such as `D:`, if this is one. A new shell is at the root of every other drive. */
export function afterDriveChange(scope: AnalysisScope, command: string): AnalysisScope | undefined {
  if (!/^[a-z]:$/i.test(command)) return undefined;
  return command.toUpperCase() === driveOf(scope.cwd) ? scope : scope.in(`${command}/`);
}

/** No real variable has this name. It holds one folder a line. */
const FOLDER_STACK = 'pushed folders';

export function pushFolder(scope: AnalysisScope, folder: string | undefined): AnalysisScope {
  return scope.withVariables([[FOLDER_STACK, `${scope.cwd}\n${scope.env.get(FOLDER_STACK) ?? ''}`]]).in(folder);
}

export function popFolder(scope: AnalysisScope): AnalysisScope {
  const [folder, ...rest] = scope.env.get(FOLDER_STACK)?.split('\n') ?? [];
  return scope.withVariables([[FOLDER_STACK, rest.join('\n')]]).in(folder || undefined);
}

/** Windows programs expand their own wildcards. Only PowerShell also knows classes, such as `[0-9]`. */
export function windowsPaths(scope: AnalysisScope, typed: readonly string[], { hasClasses = false } = {}): string[] {
  return typed.flatMap((each) => {
    const path = windowsPath(scope, each).replace(/(^|\/)\*\.\*$/, '$1*');
    const found = (hasClasses ? /[*?[]/ : /[*?]/).test(path) ? expandGlob(scope, path, { ignoreCase: true }) : [];
    return found.length > 0 ? found : [path];
  });
}

/** The entries of a folder that fit any of the globs, or all of them, as one word. */
export function selectByName(scope: AnalysisScope, root: string, globs: readonly string[], isDeep: boolean): string {
  const names = globs.length === 0 || globs.some((glob) => /^\*(?:\.\*)?$/.test(glob)) ? undefined : globs;
  return scope.run.select({
    root: scope.resolve(root),
    names,
    accepts: ({ path, depth }) => (isDeep ? depth > 0 : depth === 1) && (!names || hasName(path, names)),
  });
}

export function hasName(path: string, globs: readonly string[]): boolean {
  return globs.some((glob) => matchesGlob(glob.toLowerCase(), nameOf(path).toLowerCase()));
}

/** For commands that run only if this file is not there. */
export function whereMissing(scope: AnalysisScope, typed: string): AnalysisScope {
  return scope.withVariables([[missingMark(scope.resolve(windowsPath(scope, typed))), '']]);
}

/** Windows renames within the folder, and never over another file. */
export function rename(scope: AnalysisScope, path: string, name: string): void {
  transfer(scope, [path], childOf(parentOf(path), name), { kind: 'move', into: false, keeps: true });
}
