import picomatch from 'picomatch';
import { ancestry } from '../analysis/paths';
import { below, isWithin, type Places } from '../places';
import { canBeDisposable, expandPath } from './policy';

/** Tells whether the person named a path, or a folder above it, as disposable. A relative name holds in every worktree. */
export function namedDisposable(typedPaths: readonly string[], places: Places): (path: string) => boolean {
  if (typedPaths.length === 0) return () => false;
  const { workspace, home } = places;
  const patterns = workspace.folders.flatMap((root) =>
    typedPaths.map((typed) => expandPath(typed, { ...places, workspace: { ...workspace, root } })),
  );
  const bases = [...workspace.folders, home].sort((a, b) => b.length - a.length);
  const tests = [...new Set(patterns)].map((pattern) =>
    matcher(pattern, bases.find((base) => isWithin(pattern, base)) ?? ''),
  );
  return (path) => [...ancestry(path)].some((at) => tests.some((test) => test(at)) && canBeDisposable(at, places));
}

/** The base stays out of the glob, since a folder's name may hold `[` or `*`. */
function matcher(pattern: string, base: string): (path: string) => boolean {
  const rest = (path: string): string => (base === '' ? path : below(base, path));
  const glob = picomatch(rest(pattern) || '.', { dot: true });
  return (path) => path === pattern || ((base === '' || isWithin(path, base)) && glob(rest(path)));
}
