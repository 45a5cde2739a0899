import { expandGlob } from '../files/globbing';
import { expandHome, hasDrive } from '../paths';
import type { Scope } from '../scope';
import { inherited } from '../shell/state';

/** A variable as Windows would have it. Names ignore case. */
export function windowsVariable(scope: Scope, typed: string): string {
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

export function windowsPath(scope: Scope, typed: string): string {
  const path = expandHome(typed.replaceAll('\\', '/'), scope.places.home);
  // A lone backslash is the root of the present drive, which is what a slip in quoting often leaves.
  return path.startsWith('/') && hasDrive(scope.cwd) ? scope.cwd.slice(0, 2) + path : path;
}

/** Windows programs expand their own wildcards. */
export function windowsPaths(scope: Scope, typed: readonly string[]): string[] {
  return typed.flatMap((each) => {
    const path = windowsPath(scope, each).replace(/(^|\/)\*\.\*$/, '$1*');
    const found = /[*?]/.test(path) ? expandGlob(scope, path, { ignoreCase: true }) : [];
    return found.length > 0 ? found : [path];
  });
}
