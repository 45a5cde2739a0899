import { hasWildcard, matchesGlob, unescapeGlob } from '../glob';
import { LIMITS } from '../run';
import type { AnalysisScope } from '../scope';
import { isKnown } from '../values';

export interface GlobOptions {
  /** `*` also finds names that start with a dot. */
  dots?: boolean;
  ignoreCase?: boolean;
  /** `**` crosses folders. */
  deep?: boolean;
}

/** The paths that a pattern finds, spelt as the shell would. Too many, or a deep search, come as one selection. */
export function expandGlob(scope: AnalysisScope, pattern: string, options: GlobOptions = {}): string[] {
  const { run } = scope;
  if (scope.site || !isKnown(pattern) || !isKnown(scope.cwd)) return [];
  const parts = pattern.split('/');
  const fits = (part: string, name: string): boolean =>
    (options.dots === true || !name.startsWith('.') || part.startsWith('.')) &&
    (options.ignoreCase ? matchesGlob(part.toLowerCase(), name.toLowerCase()) : matchesGlob(part, name));
  if (options.deep && parts.includes('**')) return [selectGlob(scope, parts, fits)];
  let found = [''];
  for (const [at, part] of parts.entries()) {
    const slash = at < parts.length - 1 ? '/' : '';
    if (!hasWildcard(part)) {
      found = found.map((prefix) => prefix + unescapeGlob(part) + slash);
      continue;
    }
    found = found.flatMap((prefix) => {
      const names = run.disk.list(scope.resolve(prefix));
      if (part === '*') run.starred.add(scope.resolve(prefix));
      run.spend(0.2 + Math.min(names.length / 100, 100));
      const fitting = names.filter((name) => fits(part, name)).sort();
      return fitting.map((name) => prefix + name + slash);
    });
    if (found.length > LIMITS.words) return [selectGlob(scope, parts, fits)];
  }
  if (hasWildcard(parts.at(-1) ?? '')) return found;
  return found.filter((typed) => {
    const path = scope.resolve(typed);
    return typed.endsWith('/') ? run.disk.isFolder(path) : run.disk.kindOf(path) !== undefined;
  });
}

function selectGlob(
  scope: AnalysisScope,
  parts: readonly string[],
  fits: (part: string, name: string) => boolean,
): string {
  const first = parts.findIndex(hasWildcard);
  const root = scope.run.disk.realPath(
    scope.resolve(
      parts
        .slice(0, first)
        .map((part) => `${unescapeGlob(part)}/`)
        .join(''),
    ),
  );
  const rest = parts.slice(first).filter(Boolean);
  const last = rest.at(-1) ?? '*';
  const deepAt = rest.indexOf('**');
  return scope.run.select({
    root,
    isExact: true,
    names: /^\*+$/.test(last) ? undefined : [last],
    accepts({ path, depth }) {
      const names = path.split('/').slice(-depth);
      if (depth === 0) return false;
      if (deepAt < 0) return depth === rest.length && rest.every((part, at) => fits(part, names[at] ?? ''));
      const isVisible = names.slice(deepAt, -1).every((name) => fits('*', name));
      return (
        isVisible &&
        fits(last, names.at(-1) ?? '') &&
        rest.slice(0, deepAt).every((part, at) => fits(part, names[at] ?? ''))
      );
    },
  });
}
