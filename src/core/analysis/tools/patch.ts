import { deletePath } from '../files/deleting';
import { edit, overwrite, rewrite, transfer } from '../files/writing';
import type { AnalysisScope } from '../scope';

const ENVELOPE_LINE = /^[ \t]*\*\*\* (Add File|Delete File|Update File|Move to): (.+)$/gm;
const DIFF_HEADER =
  /^--- (.+)\r?\n\+\+\+ (.+)$|^rename from (.+)\r?\nrename to (.+)$|^diff --git (\S+) \S+\r?\ndeleted file mode/gm;

/** A `*** Begin Patch` envelope or a unified diff. */
export function applyPatch(scope: AnalysisScope, patch: string): void {
  scope.note('FileWrite');
  if (/^[ \t]*\*\*\* Begin Patch/m.test(patch)) applyEnvelope(scope, patch);
  else applyDiff(scope, patch);
}

/** Takes a diff back out. What it had added is then nowhere but in the diff. */
export function revertPatch(scope: AnalysisScope, patch: string): void {
  for (const [, , after] of patch.matchAll(DIFF_HEADER)) if (after !== undefined) rewrite(scope, pathIn(after));
}

function applyEnvelope(scope: AnalysisScope, patch: string): void {
  let updated = '';
  for (const [line, verb, typed = ''] of patch.matchAll(ENVELOPE_LINE)) {
    const [here, path] = [scope.at(line.trim()), typed.trim()];
    if (verb === 'Add File') overwrite(here, path);
    else if (verb === 'Delete File') deletePath(here, path, false);
    else if (verb === 'Move to') transfer(here, [updated], path, { kind: 'move', into: false });
    else edit(here, (updated = path));
  }
}

function applyDiff(scope: AnalysisScope, patch: string): void {
  for (const [lines, before = '', after, renamed, to = '', deleted] of patch.matchAll(DIFF_HEADER)) {
    const here = scope.at(lines);
    if (deleted !== undefined) deletePath(here, pathIn(deleted), false);
    else if (renamed !== undefined) transfer(here, [renamed], to, { kind: 'move', into: false });
    else if (pathIn(after) === '/dev/null') deletePath(here, pathIn(before), false);
    else (pathIn(before) === '/dev/null' ? overwrite : edit)(here, pathIn(after));
  }
}

function pathIn(header = ''): string {
  const [path = ''] = header.split('\t');
  return path
    .trim()
    .replace(/^"(.*)"$/, '$1')
    .replace(/^[ab]\//, '');
}
