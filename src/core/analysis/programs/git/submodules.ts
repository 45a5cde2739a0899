import { isWithin } from '../../../places';
import { childOf } from '../../paths';
import type { AnalysisScope } from '../../scope';

const MAX_DEPTH = 3;

/** A scope in each submodule of the scope's checkout that is checked out, nested ones too. */
export function submodulesOf(scope: AnalysisScope, depth = 0): AnalysisScope[] {
  if (scope.site || depth >= MAX_DEPTH) return [];
  const { disk } = scope.run;
  const isTop = disk.existed(childOf(scope.cwd, '.git'));
  const top = isTop ? scope.cwd : scope.places.workspace.folders.findLast((folder) => isWithin(scope.cwd, folder));
  const listing = top === undefined ? '' : (disk.readText(childOf(top, '.gitmodules'), 64 * 1024) ?? '');
  return Array.from(listing.matchAll(/^[ \t]*path[ \t]*=[ \t]*"?(.+?)"?\s*$/gm), ([, path = '']) =>
    scope.in(top).in(path),
  )
    .filter((inner) => disk.existed(childOf(inner.cwd, '.git')))
    .flatMap((inner) => [inner, ...submodulesOf(inner, depth + 1)]);
}
