import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { ancestry, childOf, parentOf } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import { below, isWithin } from '../../core/places';
import { localTime } from '../../core/time';
import { diskView, statOf, toPortablePath } from '../../storage/disk/disk-view';
import { findCheckout } from '../disk/locate';
import { groupBy } from '../group-by';
import { Operations } from '../journal/operations';
import type { Change } from '../journal/version';
import type { SnapshotStore } from '../store/snapshot-store';
import { FileWriter } from './apply-files';
import { copyRepository } from './past-repository';
import { whyUnavailable, type Left } from './plan';
import { Revert } from './revert';

export interface PastCopy {
  /** The copy's counterpart of the context's folder. */
  folder: string;
  /** What is in the copy as it is now, and not as it was then. The paths are relative. */
  left: Left[];
}

/**
 * Copies the context's checkout into the temp folder, and takes back in the copy all that the journal has seen since
 * `at`, whoever did it. What the journal does not follow, such as dependencies, is copied as it is now.
 */
export async function copyAsItWas(store: SnapshotStore, context: CallContext, at: number): Promise<PastCopy> {
  const { workspace, home, temp } = context.places;
  const checkout = findCheckout(context.cwd);
  const root = checkout?.root ?? workspace.root;
  const [scratch = '/tmp'] = temp;
  if (isWithin(home, root) || isWithin(scratch, root)) throw new Error(`${root} is too wide a folder to copy.`);
  if (!store.database.get('SELECT 1 FROM turns WHERE workspace = ? AND started <= ?', workspace.root, at))
    throw new Error(`The journal of ${root} does not reach back to ${localTime(at)}.`);

  await new Revert(store, context).catchUp();
  const log = new Operations(store.database);
  const since = log.where('workspace = ? AND started > ?', workspace.root, at);
  const began = Date.now();
  const holder = toPortablePath(fs.mkdtempSync(join(scratch, 'belay-copy-')));
  const copy = childOf(holder, basename(root));
  const moved = (path: string): string => copy + path.slice(root.length);
  try {
    await fs.promises.cp(root, copy, { ...EXACT_COPY, filter: isCopied });
    const gitChanges = since.flatMap(({ number }) => log.gitChangesOf(number));
    if (checkout) await copyRepository(checkout, copy, gitChanges);

    const changes = since.flatMap(({ number }) => log.changesOf(number)).filter(({ path }) => isWithin(path, root));
    const left: Left[] = [];
    const files: Change[] = [];
    for (const [path, [first]] of groupBy(changes, (change) => change.path)) {
      const then = first?.before;
      const reason = then && whyUnavailable(then, store.objects);
      if (reason) left.push({ path: moved(path), reason });
      else files.push({ path: moved(path), after: then && { ...then, checkout: copy } });
    }
    for (const { path } of files) clearWay(path, copy);
    files.sort((a, b) => (a.path < b.path ? -1 : 1));
    const { failed } = await new FileWriter(store.objects, 'now', began, copy).apply({ files, folders: [] });
    fs.mkdirSync(moved(context.cwd), { recursive: true });
    return {
      folder: moved(context.cwd),
      left: [...left, ...failed].map(({ path, reason }) => ({ path: below(copy, path), reason })),
    };
  } catch (error) {
    fs.rmSync(holder, { recursive: true, force: true });
    throw error;
  }
}

const EXACT_COPY = {
  recursive: true,
  verbatimSymlinks: true,
  preserveTimestamps: true,
  mode: fs.constants.COPYFILE_FICLONE,
};

/** A `.git` may point at the real repository, which work in the copy must never reach. */
function isCopied(path: string): boolean {
  return basename(path) !== '.git' && diskView.kindOf(toPortablePath(path)) !== 'other';
}

/** A link above a file that changed was a folder then. It goes, since writing through it could land outside the copy. */
function clearWay(path: string, copy: string): void {
  const above = [...ancestry(parentOf(path))].filter((folder) => !isWithin(copy, folder)).reverse();
  const link = above.find((folder) => statOf(folder)?.isSymbolicLink());
  if (link) fs.unlinkSync(link);
}
