import { isWithin } from '../../places';
import { ancestry, childOf, isAbsolute, MAX_PATH, resolvePath } from '../paths';
import type { AnalysisScope } from '../scope';
import { isKnown } from '../values';

export interface Location {
  path: string;
  /** `nowhere` is a file of a container that is about to be thrown away. */
  where: 'local' | 'elsewhere' | 'nowhere';
  volume?: string;
}

/** Where a typed path leads. A final link is followed if the program would, or if the path ends in a slash. */
export function locate(scope: AnalysisScope, typed: string, follow: boolean): Location {
  const { site, run } = scope;
  if (!site) {
    const path = physically(scope, typed);
    // Each folder above the path may be looked up.
    if (path.length <= MAX_PATH) run.spend((path.length / 200) ** 2);
    const follows = follow || /\/\.?$|^\.$/.test(typed);
    return { path: follows ? run.disk.realPath(path) : run.disk.realParent(path), where: 'local' };
  }
  const path = scope.resolve(typed);
  const mount = site.mounts?.findLast(({ at }) => isWithin(path, at));
  if (!mount) return { path, where: site.isThrowaway ? 'nowhere' : 'elsewhere' };
  if (mount.isVolume) return { path, where: 'elsewhere', volume: mount.source };
  return { path: run.disk.realParent(resolvePath(mount.source, `.${path.slice(mount.at.length)}`)), where: 'local' };
}

/** The system takes `link/..` to the parent of the link's target. */
function physically(scope: AnalysisScope, typed: string): string {
  const whole = isAbsolute(typed) ? typed : `${scope.cwd}/${typed}`;
  const at = whole.search(/\/\.\.(?:\/|$)/);
  if (at <= 0 || !isKnown(whole)) return scope.resolve(typed);
  return resolvePath(scope.run.disk.realPath(scope.resolve(whole.slice(0, at))), whole.slice(at + 1));
}

/** The nearest file with one of these names, in the scope's folder or one above it. */
export function findUpwards(scope: AnalysisScope, names: readonly string[]): string | undefined {
  if (scope.site || !isKnown(scope.cwd)) return undefined;
  for (const folder of ancestry(scope.cwd)) {
    const found = findIn(scope, folder, names);
    if (found !== undefined) return found;
  }
  return undefined;
}

export function findIn(scope: AnalysisScope, folder: string, names: readonly string[]): string | undefined {
  scope.run.spend(names.length / 10);
  return scope.site
    ? undefined
    : names.map((name) => childOf(folder, name)).find((path) => scope.run.disk.kindOf(path));
}
