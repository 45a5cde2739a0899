import * as fs from 'node:fs';
import { ancestry, childOf, parentOf } from '../../core/analysis/paths';
import { below, isWithin } from '../../core/places';
import { messageOf } from '../../core/text';
import { onDisk } from '../../storage/disk/byte-names';
import { attempt, statOf } from '../../storage/disk/disk-view';
import { errorCode, renameWhenFree } from '../../storage/files';
import { isSqlite } from '../disk/sqlite-file';
import { birthOf, STAMP_LAG_MS } from '../disk/stamps';
import { runGit } from '../git/git';
import { groupBy } from '../group-by';
import type { Version } from '../journal/version';
import type { ObjectStore } from '../store/object-store';
import { writeIndex } from './apply-git';
import type { RevertStep, Left, RevertPlan } from './plan';

export interface FilesApplied {
  restored: string[];
  removed: string[];
  notes: string[];
  failed: Left[];
}

/** Writes and removes a plan's files. Each is made whole in the store first, so an interruption leaves no stray file. */
export class FileWriter {
  readonly #result: FilesApplied = { restored: [], removed: [], notes: [], failed: [] };
  /** For each checkout, the folder into which git has written what only it holds, or why it could not. */
  readonly #checkedOut = new Map<string, string | Error>();

  /** A folder that is left empty is removed if it was made after `since`. `id` names one that is moved out of the way. */
  constructor(
    private readonly objects: ObjectStore,
    private readonly id: string,
    private readonly since: number,
    private readonly root: string,
  ) {}

  async apply({ files, folders }: Pick<RevertPlan, 'files' | 'folders'>): Promise<FilesApplied> {
    await this.#checkOut(files);
    const removals = files.filter(({ after }) => !after);
    const made = new Set(removals.flatMap(({ path }) => this.#foldersMadeFor(path)));
    // A file that is to be moved back has no copy, so it is never removed, even if the move fails.
    const sources = new Set(files.map(({ movedFrom }) => movedFrom));
    for (const { path } of removals) if (!sources.has(path)) this.#attempt(path, () => this.#remove(path));
    for (const { path, movedFrom } of files) if (movedFrom) this.#attempt(path, () => this.#moveBack(movedFrom, path));
    for (const folder of [...made].sort().reverse()) attempt(() => fs.rmdirSync(onDisk(folder)));
    for (const { path } of folders) this.#attempt(path, () => fs.mkdirSync(onDisk(path), { recursive: true }));
    for (const { path, after, movedFrom } of files)
      if (after && !movedFrom) this.#attempt(path, () => this.#write(path, after));
    // A folder gets its mode last, since that may forbid writing to it.
    for (const { path, mode } of folders.toReversed()) this.#attempt(path, () => fs.chmodSync(onDisk(path), mode));
    for (const folder of this.#checkedOut.values())
      if (typeof folder === 'string') fs.rmSync(parentOf(folder), { recursive: true, force: true });
    return this.#result;
  }

  /** Through the repository's own filters, as any checkout is, so that line ends and large files come out right. */
  async #checkOut(files: readonly RevertStep[]): Promise<void> {
    const wanted = files.filter(({ after, movedFrom }) => after && !movedFrom && !this.#isSaved(after));
    for (const [root, changes] of groupBy(wanted, ({ after }) => after?.checkout ?? '')) {
      try {
        const draft = this.objects.newDraft();
        const [indexFile, tree] = [`${draft}/index`, `${draft}/tree`];
        fs.mkdirSync(tree, { recursive: true });
        const modeOf = ({ kind, mode }: Version): string =>
          kind === 'link' ? '120000' : mode & 0o100 ? '100755' : '100644';
        await writeIndex(
          root,
          changes.map(({ path, after }) => [path, `${after ? modeOf(after) : ''} ${after?.blob ?? ''}`]),
          indexFile,
        );
        this.#checkedOut.set(root, tree);
        // One missing blob fails the command, and the files that it did write are still good.
        await runGit(root, ['checkout-index', '--all', `--prefix=${tree}/`], { indexFile }).catch(() => undefined);
      } catch (error) {
        this.#checkedOut.set(root, new Error(messageOf(error)));
      }
    }
  }

  #isSaved({ object, bytes = 0 }: Version): boolean {
    return object !== undefined && this.objects.has({ object, bytes });
  }

  #draftOf(path: string, version: Version): string | Buffer {
    if (version.object !== undefined && this.#isSaved(version)) {
      const [source, draft] = [this.objects.verified(version.object), this.objects.newDraft()];
      if (version.kind === 'link') fs.symlinkSync(fs.readFileSync(source), draft);
      else {
        fs.copyFileSync(source, draft, fs.constants.COPYFILE_FICLONE);
        fs.chmodSync(draft, version.mode);
      }
      return draft;
    }
    const tree = this.#checkedOut.get(version.checkout ?? '');
    if (tree instanceof Error) throw tree;
    const draft = childOf(tree ?? '', below(version.checkout ?? '', path));
    if (tree === undefined || !statOf(draft)) throw new Error('git no longer has that version');
    return onDisk(draft);
  }

  #write(path: string, version: Version): void {
    const [draft, target] = [this.#draftOf(path, version), onDisk(path)];
    fs.mkdirSync(onDisk(parentOf(path)), { recursive: true });
    const standing = statOf(path);
    if (standing?.isDirectory() && attempt(() => (fs.rmdirSync(target), true)) === undefined) {
      const aside = `${path}.displaced-${this.id}`;
      renameWhenFree(target, onDisk(aside));
      this.#result.notes.push(`A folder was in the way, and is now ${aside}.`);
    }
    // Windows does not rename over a file that is read-only.
    if (process.platform === 'win32' && standing?.isFile()) fs.chmodSync(target, 0o666);
    try {
      renameWhenFree(draft, target);
    } catch (error) {
      if (errorCode(error) !== 'EXDEV') throw error;
      fs.rmSync(target, { force: true });
      if (version.kind === 'link') fs.symlinkSync(fs.readlinkSync(draft, 'buffer'), target);
      else fs.copyFileSync(draft, target);
      fs.rmSync(draft);
    }
    this.#result.restored.push(path);
    if (version.kind !== 'file' || (version.bytes ?? 1) % 512 !== 0 || !isSqlite(path)) return;
    for (const suffix of ['-shm', '-journal']) fs.rmSync(onDisk(path + suffix), { force: true });
    if (standing)
      this.#result.notes.push(
        `Restart any program that has ${path} open, or it will go on using the replaced database.`,
      );
  }

  #moveBack(from: string, to: string): void {
    fs.mkdirSync(onDisk(parentOf(to)), { recursive: true });
    renameWhenFree(onDisk(from), onDisk(to));
    this.#result.restored.push(to);
    this.#result.removed.push(from);
  }

  #remove(path: string): void {
    fs.rmSync(onDisk(path), { force: true });
    this.#result.removed.push(path);
  }

  /** The folders above a file that are to go with it, if they are then empty. */
  #foldersMadeFor(file: string): string[] {
    const isNew = (path: string): boolean => {
      const stats = statOf(path);
      return stats !== undefined && birthOf(stats) >= this.since - STAMP_LAG_MS;
    };
    // An old file was moved there, perhaps with its folders, which then look old too.
    const wasMoved = !isNew(file);
    const folders = [...ancestry(parentOf(file))];
    const kept = folders.findIndex(
      (folder) => isWithin(this.root, folder) || !(isNew(folder) || (wasMoved && isWithin(folder, this.root))),
    );
    return folders.slice(0, kept);
  }

  #attempt(path: string, work: () => unknown): void {
    try {
      work();
    } catch (error) {
      const lacksPrivilege = process.platform === 'win32' && (error as NodeJS.ErrnoException).syscall === 'symlink';
      const hint = lacksPrivilege ? '. Windows makes a link only in Developer Mode, or for an administrator' : '';
      this.#result.failed.push({ path, reason: messageOf(error) + hint });
    }
  }
}
