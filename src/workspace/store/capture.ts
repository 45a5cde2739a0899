import * as fs from 'node:fs';
import { placeOf } from '../../core/analysis/files/zones';
import { isBuildOutput, isToolOutput } from '../../core/disposable';
import type { EntryKind, Places } from '../../core/places';
import { onDisk } from '../../storage/disk/byte-names';
import { entryKind, statOf } from '../../storage/disk/disk-view';
import { unlessMissing } from '../../storage/files';
import { findCheckout, worktreesOf } from '../disk/locate';
import { WAL } from '../disk/sqlite-file';
import { signatureOf } from '../disk/stamps';
import type { Region } from '../disk/walk';
import { walk } from '../disk/walk';
import { runGit } from '../git/git';
import type { DoomedRef } from '../git/history';
import type { ObjectStore } from './object-store';
import type { SavedFile, SavedRef, SnapshotItem } from './snapshot';

/** Copies the content of one snapshot into the store. */
export class Capture {
  readonly #files = new Map<string, SavedFile>();

  /** `fits` takes room for an item, if there is any. `savedAs` names a copy that the store may have already. */
  constructor(
    private readonly objects: ObjectStore,
    private readonly fits: (item: SnapshotItem) => boolean = () => true,
    private readonly savedAs: (path: string, stats: fs.Stats) => string | undefined = () => undefined,
  ) {}

  get files(): SavedFile[] {
    return [...this.#files.values()];
  }

  /** Saves the smallest first, and returns the paths that did not fit. Throws if one cannot be read or stored. */
  async take(wanted: readonly SnapshotItem[]): Promise<string[]> {
    const left: string[] = [];
    for (const item of wanted.toSorted((a, b) => a.bytes - b.bytes))
      if (!(await this.#save(item))) left.push(item.path);
    return left;
  }

  /** Saves what fits in `maxBytes` and can be read. A fault of the store itself is still thrown. */
  async takeIfPossible(wanted: readonly SnapshotItem[], maxBytes: number): Promise<void> {
    for (const item of wanted) {
      if (item.bytes > maxBytes) continue;
      try {
        if (await this.#save(item)) maxBytes -= item.bytes;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).path !== item.path) throw error;
      }
    }
  }

  async takeRef(ref: DoomedRef): Promise<SavedRef> {
    const others = ['for-each-ref', '--format=%(objectname)', 'refs/heads', 'refs/remotes', 'refs/tags'];
    const holders = (await runGit(ref.folder, others)).toString().split('\n');
    const input = [ref.commit, ...holders.filter((id) => id && id !== ref.commit).map((id) => `^${id}`), ''].join('\n');
    // Another name on the very same commit holds all of it, and then the pack is left empty.
    const isHeld = holders.filter((id) => id === ref.commit).length > (ref.kind === 'branch' ? 1 : 0);
    const pack = await runGit(ref.folder, ['pack-objects', '--revs', '--stdout', '-q'], { input: isHeld ? '' : input });
    const checkout = findCheckout(ref.folder);
    const { object, bytes } = this.objects.put(pack);
    return { ...ref, mainFolder: (checkout && worktreesOf(checkout)[0]) ?? ref.folder, pack: { object, bytes } };
  }

  /** False if it did not fit. */
  async #save(item: SnapshotItem): Promise<boolean> {
    const { path, from, owner = null } = item;
    if (this.#files.has(path)) return true;
    const add = (
      entry: Pick<SavedFile, 'kind' | 'mode' | 'signature'>,
      { object, bytes }: Pick<SavedFile, 'object' | 'bytes'>,
    ): true => {
      this.#files.set(path, { ...entry, object, bytes, path, owner });
      return true;
    };
    if (from) {
      if (!this.fits(item)) return false;
      if ('text' in from)
        return add({ kind: 'file', mode: 0o600, signature: null }, this.objects.put(Buffer.from(from.text)));
      const stored = this.objects.put(await runGit(from.folder, ['cat-file', 'blob', from.blob.id]));
      const kind = from.blob.mode === '120000' ? 'link' : 'file';
      return add({ kind, mode: from.blob.mode === '100755' ? 0o755 : 0o644, signature: null }, stored);
    }
    const stats = unlessMissing(() => fs.lstatSync(onDisk(path)));
    const kind = stats && entryKind(stats);
    if (!stats || !kind || kind === 'other') return true;
    const entry = { kind, mode: stats.mode & 0o7777, signature: signatureOf(stats) };
    if (kind === 'folder') return add(entry, { object: null, bytes: 0 });
    const object = this.savedAs(path, stats);
    if (object !== undefined && this.objects.has({ object, bytes: stats.size }))
      add(entry, { object, bytes: stats.size });
    else if (this.fits(item)) add(entry, this.objects.putEntry(path, stats));
    else return false;
    // A database means nothing without its log.
    const log = statOf(path + WAL);
    return !log || this.#save({ path: path + WAL, bytes: log.size, owner: item.owner });
  }
}

/** The folders and files in these regions, build output aside, up to `maxEntries` in all. */
export function contentsOf(regions: readonly Region[], places: Places, maxEntries: number): SnapshotItem[] {
  const contents: SnapshotItem[] = [];
  for (const { path: root, covers } of regions) {
    const visit = (path: string, kind: EntryKind): 'enter' | 'skip' | 'stop' => {
      if (contents.length >= maxEntries) return 'stop';
      const { name } = placeOf(path, places);
      if (path === places.belayHome || isToolOutput(name) || (kind === 'folder' && isBuildOutput(name))) return 'skip';
      if (covers?.(path, kind) ?? true) contents.push({ path, bytes: kind === 'file' ? (statOf(path)?.size ?? 0) : 0 });
      return 'enter';
    };
    const stats = statOf(root);
    if (stats && visit(root, entryKind(stats)) === 'enter' && stats.isDirectory()) walk(root, maxEntries, visit);
  }
  return contents;
}
