import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { childOf, isStrictlyWithin, parentOf } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import { below, isWithin } from '../../core/places';
import { localTime } from '../../core/time';
import { onDisk } from '../../storage/disk/byte-names';
import { diskView, statOf, toPortablePath } from '../../storage/disk/disk-view';
import { findCheckout } from '../disk/locate';
import { groupBy } from '../group-by';
import type { Version } from '../log/version';
import { whyUnavailable } from '../objects/contents';
import { withLockedWorkspace } from '../scan/scan';
import type { Store } from '../store';
import { fileIn, type FileStep } from './plan/file-plan';
import { copyRepository } from './past-repository';
import { obstacleAbove } from './plan/present-files';
import type { Left } from './request';
import { writePlan } from './write/writer';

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
export async function copyAsItWas(store: Store, context: CallContext, at: number): Promise<PastCopy> {
  const { workspace, home, temp } = context.places;
  const checkout = findCheckout(context.cwd);
  const root = checkout?.root ?? workspace.root;
  const [scratch = '/tmp'] = temp;
  if (isWithin(home, root) || isWithin(scratch, root)) throw new Error(`${root} is too wide a folder to copy.`);
  if (!store.log.sessions.reachesBackTo(workspace.root, at))
    throw new Error(`The journal of ${root} does not reach back to ${localTime(at)}.`);

  await withLockedWorkspace(store, context, (scan) => scan());
  const since = store.log.changes.since(workspace.root, { time: at });
  const holder = toPortablePath(fs.mkdtempSync(join(scratch, 'belay-copy-')));
  const copy = childOf(holder, basename(root));
  const moved = (path: string): string => copy + path.slice(root.length);
  try {
    await fs.promises.cp(root, copy, { ...EXACT_COPY, filter: isCopied });
    if (checkout) await copyRepository(checkout, copy, since.git);

    const changes = since.files.filter(({ path }) => isStrictlyWithin(path, root) && !isWithin(path, `${root}/.git`));
    const left: Left[] = [];
    const files: FileStep[] = [];
    for (const [original, [first]] of [...groupBy(changes, ({ path }) => path)].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const [path, then] = [moved(original), first?.before];
      const reason = then && whyUnavailable(then, store.objects);
      if ((then ?? first?.after)?.isOutput && (reason ?? statOf(path))) continue;
      if (reason) left.push({ path, reason });
      else {
        clearWay(path, then, copy);
        if (then) files.push({ path, present: {}, after: { ...then, checkout: copy }, reverts: [] });
      }
    }
    for (const { path } of files) fs.mkdirSync(onDisk(parentOf(path)), { recursive: true });
    const place = { root: copy, folders: [copy], isRepository: checkout !== undefined };
    const { failed } = await writePlan(store, place, { files, git: [], checkouts: [] });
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

/** Removes what is in the copy and was not there then. A link above the path goes too, since it could lead outside. */
function clearWay(path: string, then: Version | undefined, copy: string): void {
  const obstacle = obstacleAbove(path, copy);
  if (obstacle !== undefined && !then) return;
  const isFolderStill = obstacle === undefined && then && !fileIn(then) && statOf(path)?.isDirectory();
  if (!isFolderStill) fs.rmSync(onDisk(obstacle ?? path), { recursive: true, force: true });
}
