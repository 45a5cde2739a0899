import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { ancestry, childOf, parentOf } from '../../core/analysis/paths';
import { isWithin } from '../../core/places';
import { messageOf, plural } from '../../core/text';
import { entryKind, statOf } from '../disk/disk-view';
import { Capture, signatureOf } from '../store/capture';
import { hashOf, hashOfFile, type ObjectStore } from '../store/object-store';
import type { SavedFile, Snapshot } from '../store/snapshot';
import type { SnapshotStore } from '../store/snapshot-store';
import { restoreRef } from './restore-ref';

export interface Restoration {
  id: string;
  /** The files and links that were written. */
  restored: string[];
  /** How many already had the saved content. */
  unchanged: number;
  /** What was done to branches, stashes and folders that were in the way, a sentence each. */
  notes: string[];
  failed: { path: string; reason: string }[];
  /** The snapshot of what this replaced. */
  replaced?: string;
}

/** Whether the disk already has what was saved. */
export async function isIntact(file: SavedFile): Promise<boolean> {
  const stats = statOf(file.path);
  if (!stats || entryKind(stats) !== file.kind) return false;
  if (file.kind === 'folder' || signatureOf(stats) === file.signature) return true;
  if (file.kind === 'link') return hashOf(fs.readlinkSync(file.path, 'buffer')) === file.object;
  if (stats.size !== file.bytes || (stats.mode & 0o7777) !== file.mode) return false;
  return (await hashOfFile(file.path).catch(() => undefined)) === file.object;
}

/** Brings back a snapshot, or only what lies at `paths`. What it replaces is saved first, or nothing is written. */
export async function restoreSnapshot(
  store: SnapshotStore,
  snapshot: Snapshot,
  paths?: readonly string[],
): Promise<Restoration> {
  const chosen = new Set(paths);
  const files = snapshot.files.filter(({ path }) => !paths || [...ancestry(path)].some((at) => chosen.has(at)));
  if (paths && files.length === 0) throw new Error(`Snapshot ${snapshot.id} does not hold ${paths.join(', ')}.`);
  const result: Restoration = { id: snapshot.id, restored: [], unchanged: 0, notes: [], failed: [] };

  // Branches go first: moving one changes the files, and the saved edits belong on top.
  for (const ref of paths ? [] : snapshot.refs.toReversed()) {
    try {
      result.notes.push(...(await restoreRef(ref, await store.objects.verified(ref.pack.object), snapshot.id)));
    } catch (error) {
      result.failed.push({ path: ref.name, reason: messageOf(error) });
    }
  }

  const obstacles = new Obstacles(snapshot.workspace);
  const due: SavedFile[] = [];
  for (const file of files) {
    if (obstacles.above(file.path) !== undefined || !(await isIntact(file))) due.push(file);
    else if (file.kind !== 'folder') result.unchanged++;
  }
  result.replaced = await saveReplaced(store, snapshot, new Set(due.map(({ path }) => obstacles.above(path) ?? path)));

  const attempt = async ({ path }: SavedFile, work: () => void | Promise<void>): Promise<void> => {
    try {
      await work();
    } catch (error) {
      result.failed.push({ path, reason: messageOf(error) });
    }
  };
  for (const file of due) {
    await attempt(file, async () => {
      obstacles.clearAbove(file.path);
      await write(file, store.objects, result);
    });
  }
  // A folder gets its mode last, since that may forbid writing to it.
  for (const folder of due.filter(({ kind }) => kind === 'folder').reverse()) {
    await attempt(folder, () => fs.chmodSync(folder.path, folder.mode));
  }
  if (!paths && result.failed.length === 0) store.markRestored(snapshot.id);
  return result;
}

/** Files and links that now stand where a saved file had a folder. Writing through such a link would land elsewhere. */
class Obstacles {
  readonly #byFolder = new Map<string, string | undefined>();

  constructor(private readonly workspace: string) {}

  above(path: string): string | undefined {
    const folder = parentOf(path);
    if (folder === path || isWithin(this.workspace, folder)) return undefined;
    if (!this.#byFolder.has(folder)) {
      this.#byFolder.set(folder, this.above(folder) ?? (statOf(folder)?.isDirectory() === false ? folder : undefined));
    }
    return this.#byFolder.get(folder);
  }

  clearAbove(path: string): void {
    const obstacle = this.above(path);
    if (obstacle !== undefined && statOf(obstacle)?.isDirectory() === false) fs.unlinkSync(obstacle);
  }
}

/** This snapshot is exempt from the size limit, so that a full store cannot prevent an undo. */
async function saveReplaced(
  store: SnapshotStore,
  { id, workspace }: Snapshot,
  paths: ReadonlySet<string>,
): Promise<string | undefined> {
  const wanted = [...paths].flatMap((path) => {
    const stats = statOf(path);
    return stats && !stats.isDirectory() ? [{ path, bytes: stats.size, owner: 'person' } as const] : [];
  });
  if (wanted.length === 0) return undefined;
  const capture = new Capture(store.objects, Infinity);
  await capture.take(wanted);
  const about = { description: `Replaced by undoing ${id}`, summary: plural(wanted.length, 'file') };
  const flags = { gated: false, personal: true, complete: true };
  return store.add({ workspace, kind: 'undo', ...about, ...flags, files: capture.files, refs: [] });
}

async function write(file: SavedFile, objects: ObjectStore, result: Restoration): Promise<void> {
  const { path, object } = file;
  if (object === null) {
    if (statOf(path)?.isDirectory() === false) fs.unlinkSync(path);
    fs.mkdirSync(path, { recursive: true });
    return;
  }
  const source = await objects.verified(object);
  const draft = childOf(parentOf(path), `.belay-${randomUUID()}`);
  fs.mkdirSync(parentOf(path), { recursive: true });
  try {
    if (file.kind === 'link') fs.symlinkSync(fs.readFileSync(source), draft);
    else {
      await fs.promises.copyFile(source, draft);
      fs.chmodSync(draft, file.mode);
    }
    if (statOf(path)?.isDirectory()) {
      const aside = `${path}.displaced-${result.id}`;
      fs.renameSync(path, aside);
      result.notes.push(`A folder was in the way, and is now ${aside}.`);
    }
    fs.renameSync(draft, path);
    result.restored.push(path);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}
