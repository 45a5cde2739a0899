import { resolvePath } from '../../core/analysis/paths';
import { isWithin } from '../../core/places';

/** Pathspecs as typed in a folder. None means the whole tree. */
export interface Pathspecs {
  folder: string;
  pathspecs: readonly string[];
}

/** Starts no git, so it errs towards yes for a pathspec that is more than a path. */
export function isSelected(
  file: string,
  { folder, pathspecs = [] }: { folder: string; pathspecs?: string[] },
): boolean {
  const fits = (pathspec: string): boolean =>
    /^:|[*?[]/.test(pathspec) || isWithin(file, resolvePath(folder, pathspec));
  return pathspecs.length === 0 || pathspecs.some(fits);
}
