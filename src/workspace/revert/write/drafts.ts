import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { ancestry, childOf, parentOf } from '../../../core/analysis/paths';
import { below } from '../../../core/places';
import { messageOf } from '../../../core/text';
import { logged } from '../../../storage/debug-log';
import { onDisk } from '../../../storage/disk/byte-names';
import { attempt, statOf, toPortablePath } from '../../../storage/disk/disk-view';
import { checkoutAt, findCheckout, type Checkout } from '../../disk/locate';
import { runGitIn } from '../../git/git';
import { groupBy } from '../../group-by';
import { isOnlyInGit, type Version } from '../../log/version';
import { gitIdOf } from '../../objects/contents';
import { digestsOfEntry, formatOf, type Digests } from '../../objects/digests';
import type { ObjectStore } from '../../objects/object-store';
import type { FileStep } from '../plan/file-plan';
import { SLOW } from '../plan/git-objects';
import { writeEntries } from './git';

const HOLE = Buffer.alloc(4096);
/** The store's disk is used only while this much would still be free on it. */
const SPARE_BYTES = 64 * 2 ** 20;

/** Makes files whole away from their places, but on the same disk, so that a rename puts each there. */
export class Drafts {
  /** The checked-out files whose bytes are not their blob's, since a filter has rewritten them. */
  readonly filtered = new Map<string, Digests>();
  /** By device. */
  readonly #folders = new Map<number, string>();
  readonly #made = new Map<string, string | Error>();
  #bytes = 0;
  #count = 0;

  constructor(
    private readonly objects: ObjectStore,
    private readonly checkouts: readonly Checkout[] = [],
  ) {}

  async make(steps: readonly FileStep[]): Promise<void> {
    const wanted = steps.flatMap(({ path, present, after, movedFrom }) =>
      after && after.kind !== 'folder' && movedFrom === undefined
        ? [{ path, after, mode: modeFor(after, present.version) }]
        : [],
    );
    this.#bytes = wanted.reduce((sum, { after }) => sum + (after.bytes ?? 0), 0);
    const isSaved = groupBy(wanted, ({ after }) => this.objects.has(after.object));
    for (const { path, after } of isSaved.get(true) ?? []) this.#attempt(path, () => this.#fromStore(path, after));
    for (const [root, files] of groupBy(isSaved.get(false) ?? [], ({ after }) => after.checkout ?? '')) {
      const tree = await this.#checkOut(root, files).catch((error: unknown) => new Error(messageOf(error)));
      for (const { path, after, mode } of files) {
        this.#attempt(path, () => {
          if (tree instanceof Error) throw tree;
          const draft = childOf(tree, below(root, path));
          if (!statOf(draft)) throw new Error('git no longer has that version');
          if (after.kind === 'file' && mode !== undefined) fs.chmodSync(onDisk(draft), mode);
          const digests = digestsOfEntry(draft, fs.lstatSync(onDisk(draft)), formatOf(after.blob));
          if (![digests.blob, digests.lfBlob].includes(after.blob)) this.filtered.set(path, digests);
          return draft;
        });
      }
    }
  }

  /** The draft of what is to be at this path, or why there is none. */
  of(path: string): string | Error | undefined {
    return this.#made.get(path);
  }

  /** A free name on the disk that holds `path`. */
  nameNear(path: string): string {
    const near = [...ancestry(parentOf(path))].find((folder) => statOf(folder)?.isDirectory()) ?? parentOf(path);
    const device = statOf(near)?.dev ?? 0;
    const folder = this.#folders.get(device) ?? this.#makeFolder(near, device);
    this.#folders.set(device, folder);
    return childOf(folder, String(this.#count++));
  }

  remove(): void {
    for (const folder of this.#folders.values())
      attempt(() => fs.rmSync(onDisk(folder), { recursive: true, force: true }));
    this.#folders.clear();
  }

  /** In the store if it can be, since what a killed process leaves there is swept away. */
  #makeFolder(near: string, device: number): string {
    const name = `.belay-drafts-${randomUUID()}`;
    const inStore =
      this.objects.freeSpace() > this.#bytes + SPARE_BYTES
        ? attempt(() => toPortablePath(this.objects.newDraft()))
        : undefined;
    const gitFolder = findCheckout(near)?.gitFolder;
    for (const folder of [inStore, gitFolder && childOf(gitFolder, name)]) {
      if (
        folder &&
        statOf(parentOf(folder))?.dev === device &&
        attempt(() => (fs.mkdirSync(onDisk(folder), 0o700), true))
      )
        return folder;
    }
    fs.mkdirSync(onDisk(childOf(near, name)), 0o700);
    return childOf(near, name);
  }

  #fromStore(path: string, { kind, object = '', mode, hasHoles }: Version): string {
    const draft = this.nameNear(path);
    if (kind === 'link') {
      fs.symlinkSync(this.objects.read(object), onDisk(draft));
      return draft;
    }
    const descriptor = fs.openSync(onDisk(draft), 'wx', 0o600);
    try {
      let size = 0;
      for (const block of this.objects.blocks(object)) {
        for (let at = 0; at < block.length;) {
          const length = Math.min(block.length - at, hasHoles ? HOLE.length - (size % HOLE.length) : Infinity);
          const isHole = hasHoles && block.subarray(at, at + length).equals(HOLE.subarray(0, length));
          const written = isHole ? length : fs.writeSync(descriptor, block, at, length, size);
          [at, size] = [at + written, size + written];
        }
      }
      fs.ftruncateSync(descriptor, size);
      fs.fchmodSync(descriptor, mode);
    } finally {
      fs.closeSync(descriptor);
    }
    return draft;
  }

  /** Through the repository's own filters, as any checkout is, so that line ends and large files come out right. */
  async #checkOut(root: string, files: readonly { path: string; after: Version }[]): Promise<string> {
    const checkout = this.checkouts.find((each) => each.isApart && each.root === root) ?? checkoutAt(root);
    if (!checkout) throw new Error(`only git had it, and ${root} is no longer a repository`);
    const draft = this.nameNear(files[0]?.path ?? root);
    const [indexFile, tree] = [`${draft}/index`, `${draft}/tree`];
    fs.mkdirSync(tree, { recursive: true });
    const modeOf = ({ kind, mode }: Version): string =>
      kind === 'link' ? '120000' : mode & 0o100 ? '100755' : '100644';
    await writeEntries(
      checkout,
      files.map(({ path, after }) => [path, `${modeOf(after)} ${gitIdOf(after)}`]),
      indexFile,
    );
    // One missing blob fails the command, and the files that it did write are still good.
    await runGitIn(checkout, ['checkout-index', '--all', `--prefix=${tree}/`], { indexFile, ...SLOW }).catch(
      (error: unknown) => {
        if ((error as { exitCode?: number }).exitCode === undefined) throw error;
        logged('Not every file could be checked out')(error);
      },
    );
    return tree;
  }

  #attempt(path: string, make: () => string): void {
    try {
      this.#made.set(path, make());
    } catch (error) {
      const lacksPrivilege = process.platform === 'win32' && (error as NodeJS.ErrnoException).syscall === 'symlink';
      const hint = lacksPrivilege ? '. Windows makes a link only in Developer Mode, or for an administrator' : '';
      this.#made.set(path, new Error(messageOf(error) + hint));
    }
  }
}

/** Git knows only whether a file is executable, so a private file stays private. Nothing leaves the mode to git. */
function modeFor(version: Version, present: Version | undefined): number | undefined {
  if (!isOnlyInGit(version)) return version.mode;
  if (present?.kind !== 'file' || isOnlyInGit(present)) return undefined;
  return version.mode & 0o100 ? present.mode | ((present.mode & 0o444) >> 2) : present.mode & ~0o111;
}
