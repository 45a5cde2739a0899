import { ancestry } from '../paths';
import type { AnalysisScope } from '../scope';
import { GIT_LEFTOVER, isRebuildable, placeOf } from './zones';

const HISTORY = /\/(?:HEAD|packed-refs|(?:objects|reftable|logs)(?:\/.*)?|refs(?:\/stash|\/(?:heads|tags)(?:\/.*)?)?)$/;
const JJ_STORE = /\/\.jj(?:\/repo(?:\/.*)?)?$/;

/** Reports a change, other than by git, to the files that hold a repository's history. The repository may be bare. */
export function checkGitStore(scope: AnalysisScope, path: string, verb: string): void {
  const { run, places } = scope;
  if (!(HISTORY.test(path) || JJ_STORE.test(path)) || GIT_LEFTOVER.test(path) || !run.disk.existed(path)) return;
  const isStore = (folder: string): boolean =>
    HISTORY.exec(path.slice(folder.length))?.index === 0 &&
    ['HEAD', 'objects', 'refs'].every((name) => run.disk.existed(`${folder}/${name}`));
  const folders = [...ancestry(path)];
  if (!JJ_STORE.test(path) && !folders.some(isStore)) return;
  const isScratch = placeOf(path, places).kind === 'temp' || folders.some((folder) => run.hasMade('folder', folder));
  const store = folders.find(isStore) ?? path;
  if (isScratch || isRebuildable(store, places)) return;
  const within = [{ kind: 'path' as const, name: path }];
  scope.match('git-rewrite-history', { detail: `${verb} ${path}`, within, beyondUndo: true });
}
