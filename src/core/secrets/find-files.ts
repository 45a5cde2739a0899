import { childOf } from '../analysis/paths';
import { isBuildOutput } from '../disposable';
import type { DiskView } from '../places';

const MAX_DEPTH = 4;
const MAX_FOLDERS = 100;

/** The files below a folder that have a wanted name, nearest first. It looks only so far, to keep judging quick. */
export function findFiles(
  disk: DiskView,
  root: string,
  isWanted: (name: string) => boolean,
  maxDepth = MAX_DEPTH,
): string[] {
  const found: string[] = [];
  const folders = [{ path: root, depth: 0 }];
  for (const { path, depth } of folders) {
    for (const name of disk.list(path)) {
      // A name with an extension is taken for a file's, which saves asking the disk about each.
      const mayEnter = depth < maxDepth && folders.length < MAX_FOLDERS && !name.includes('.', 1) && name !== '.git';
      const wanted = isWanted(name);
      if (!wanted && (!mayEnter || isBuildOutput(name))) continue;
      const child = childOf(path, name);
      const kind = disk.kindOf(child);
      if (kind === 'folder' && mayEnter) folders.push({ path: child, depth: depth + 1 });
      else if (kind !== 'folder' && wanted) found.push(child);
    }
  }
  return found;
}
