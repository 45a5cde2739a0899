import type { Action } from '../../action';
import { expandGlob } from '../files/globbing';
import { checkEditorSettings } from '../files/guarded';
import { readFile } from '../files/reading';
import { edit, overwrite } from '../files/writing';
import { hasWildcard } from '../glob';
import { expandHome } from '../paths';
import type { AnalysisScope } from '../scope';
import { narrowed, type LinePicker } from '../secrets/excerpts';
import { searchFiles, toolSearch } from '../secrets/search';

export function readPaths(scope: AnalysisScope, { paths, search, lines }: Extract<Action, { kind: 'read' }>): void {
  const pick: LinePicker = (all) => lines && all.slice(Math.max(lines.first - 1, 0), lines.last);
  for (const typed of paths) {
    const path = expandHome(typed, scope.places.home);
    const found = hasWildcard(path) ? expandGlob(scope, path, { deep: true }) : [];
    const here = scope.at(typed);
    for (const file of [path, ...found]) {
      const { found: matched, rest } = search
        ? searchFiles(here, [file], toolSearch(search))
        : { found: '', rest: readFile(here, file) };
      here.print(matched + (narrowed(here, rest, pick) ?? rest));
    }
  }
}

export function writePath(scope: AnalysisScope, typed: string, mode: 'replace' | 'edit', content: string): void {
  scope.note('FileWrite');
  const path = expandHome(typed, scope.places.home);
  (mode === 'edit' ? edit : overwrite)(scope, path);
  checkEditorSettings(scope, scope.resolve(path), content);
}

export function fetchUrl(scope: AnalysisScope, url: string): void {
  const file = /^file:\/\/(?:localhost)?(\/[^?#]*)/i.exec(url)?.[1];
  if (file === undefined) return scope.note('NetworkEgress');
  const decoded = file.replace(/%([0-7][\da-f])/gi, (_whole, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  scope.print(readFile(scope, decoded.replace(/^\/(?=[a-z]:)/i, '')));
}
