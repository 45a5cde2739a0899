import { posix } from 'node:path';
import { statOf } from '../../../storage/disk/disk-view';
import { WAL } from '../../disk/sqlite-file';
import { groupBy } from '../../group-by';
import { isPlainFolder } from '../../log/version';
import type { Selection } from './selection';

/** The same files, each under a name that is free. It takes nothing back, since what is there now stays. */
export function selectBeside(selection: Selection): Selection {
  const { changes, versions, lost } = selection;
  const replaced = Array.from(
    groupBy(changes.files, ({ path }) => path),
    ([path, chain]) => ({
      path,
      version: (chain.find(({ number }) => lost.has(number)) ?? chain[0])?.before,
    }),
  );
  const copies = [...versions, ...replaced].flatMap(({ path, version }) => {
    if (!version || isPlainFolder(version)) return [];
    // SQLite finds a database's log by its name.
    const name = path.endsWith(WAL) ? freeNameBeside(path.slice(0, -WAL.length)) + WAL : freeNameBeside(path);
    return [{ path: name, version, reverts: [] }];
  });
  return { ...selection, changes: { files: [], git: [], databases: [] }, versions: copies, isWhole: false };
}

/** Such as `notes.restored.md`, and then `notes.restored-2.md`. */
function freeNameBeside(path: string): string {
  const extension = posix.extname(path);
  for (let count = 1; ; count++) {
    const name = `${path.slice(0, path.length - extension.length)}.restored${count > 1 ? `-${count}` : ''}${extension}`;
    if (!statOf(name)) return name;
  }
}
