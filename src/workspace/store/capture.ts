import * as fs from 'node:fs';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { placeOf } from '../../core/analysis/files/zones';
import { isBuildOutput, isToolOutput } from '../../core/disposable';
import type { EntryKind, Places } from '../../core/places';
import { unlessMissing } from '../../storage/files';
import { entryKind, statOf } from '../disk/disk-view';
import { findCheckout, worktreesOf } from '../disk/locate';
import { walk } from '../disk/walk';
import { runGit } from '../git/git';
import type { DoomedRef } from '../git/history';
import type { Region } from '../journal/scan';
import type { ObjectStore } from './object-store';
import type { SavedFile, SavedRef, SnapshotItem } from './snapshot';

const FILES_BETWEEN_PAUSES = 100;

export function signatureOf({ ino, size, mtimeMs, ctimeMs }: fs.Stats): string {
  return `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
}

/** Copies the content of one snapshot into the store, within a number of bytes. */
export class Capture {
  readonly #files = new Map<string, SavedFile>();
  readonly #earlier: ReadonlyMap<string, SavedFile>;

  /** A file that is untouched since `earlier` saved it is not read again. */
  constructor(
    private readonly objects: ObjectStore,
    private room: number,
    earlier: readonly SavedFile[] = [],
  ) {
    this.#earlier = new Map(earlier.map((file) => [file.path, file]));
  }

  get files(): SavedFile[] {
    return [...this.#files.values()];
  }

  /** Saves the smallest first, and returns whether all fitted. Throws if one cannot be read or stored. */
  async take(wanted: readonly SnapshotItem[]): Promise<boolean> {
    for (const item of wanted.toSorted((a, b) => a.bytes - b.bytes)) {
      if (item.bytes > this.room) return false;
      await this.#save(item);
    }
    return true;
  }

  /** Saves what fits in `maxBytes` and can be read. A fault of the store itself is still thrown. */
  async takeIfPossible(wanted: readonly SnapshotItem[], maxBytes: number): Promise<void> {
    this.room = Math.min(this.room, maxBytes);
    for (const item of wanted) {
      if (item.bytes > this.room) continue;
      await this.#save(item).catch((error: unknown) => {
        if ((error as NodeJS.ErrnoException).path !== item.path) throw error;
      });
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
    this.room -= pack.length;
    return { ...ref, mainFolder: (checkout && worktreesOf(checkout)[0]) ?? ref.folder, pack: this.objects.put(pack) };
  }

  async #save(wanted: SnapshotItem): Promise<void> {
    if (this.#files.has(wanted.path)) return;
    const content = await this.#store(wanted);
    if (!content) return;
    this.room -= content.bytes;
    this.#files.set(wanted.path, { ...content, path: wanted.path, owner: wanted.owner ?? null });
    if (this.#files.size % FILES_BETWEEN_PAUSES === 0) await letOthersRun();
  }

  async #store({ path, from }: SnapshotItem): Promise<Omit<SavedFile, 'path' | 'owner'> | undefined> {
    if (from && 'text' in from) {
      return { kind: 'file', mode: 0o600, signature: null, ...this.objects.put(Buffer.from(from.text)) };
    }
    if (from) {
      const stored = this.objects.put(await runGit(from.folder, ['cat-file', 'blob', from.blob.id]));
      const kind = from.blob.mode === '120000' ? 'link' : 'file';
      return { kind, mode: from.blob.mode === '100755' ? 0o755 : 0o644, signature: null, ...stored };
    }
    const stats = unlessMissing(() => fs.lstatSync(path));
    const kind = stats && entryKind(stats);
    if (!stats || !kind || kind === 'other') return undefined;
    const entry = { kind, mode: stats.mode & 0o7777, signature: signatureOf(stats) };
    if (kind === 'folder') return { ...entry, object: null, bytes: 0 };
    const earlier = this.#earlier.get(path);
    if (earlier?.signature === entry.signature) return earlier;
    if (kind === 'link') return { ...entry, ...this.objects.put(fs.readlinkSync(path, 'buffer')) };
    return { ...entry, ...(await this.objects.putFile(path, stats.size)) };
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
