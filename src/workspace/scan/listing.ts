import { ancestry, childOf, parentOf } from '../../core/analysis/paths';
import { looksIrreplaceable } from '../../core/disposable';
import { isWithin, type EntryKind, type Places } from '../../core/places';
import { messageOf } from '../../core/text';
import { diskView, isReadable, statOf } from '../../storage/disk/disk-view';
import { checkoutAt, type Checkout } from '../disk/locate';
import { walk } from '../disk/walk';
import { isBlob } from '../git/blob-id';
import { readCheckout, readRepository, type GitState } from '../git/checkout-state';
import type { Blob, StatusEntry } from '../git/output';
import type { Version } from '../log/version';
import type { Gap } from '../log/workspace-state';
import { holdsPackages, type PathKinds, type Tracking } from './path-kinds';

/** Past this, only the source, secrets and databases of an untracked or ignored folder are listed. */
export const MAX_IN_FOLDER = 20_000;
const MAX_LISTED = 60_000;
const MAX_OUTPUT_FILES = 5000;
const MAX_OUTPUT_BYTES = 200e6;
/** A cache is searched this far for a secret or a database. */
const MAX_WALKED_IN_CACHE = 500;
const CHECKOUTS_AT_ONCE = 4;
const USUAL_FOLDER_MODES = [0o755, 0o775, 0o777];

/** What is known of a path without reading it. */
export interface Listed extends Pick<Version, 'checkout' | 'isIgnored' | 'isOutput' | 'unsaved' | 'bytes'> {
  /** What the last commit has there. */
  committed?: Blob;
  /** The last commit has it as it is. */
  isClean?: boolean;
  isUnwatched?: boolean;
  /** A folder of tracked files, which is listed only for its unusual mode. */
  isTrackedFolder?: boolean;
}

/** Every path of a workspace whose content git does not hold, and where git stands. */
export class Listing {
  readonly files = new Map<string, Listed>();
  readonly git: GitState = { checkouts: {}, repositories: {} };
  /** The checkouts that git could not read. */
  readonly failed = new Set<string>();
  readonly gaps: Gap[] = [];
  readonly skipped: string[] = [];
  /** What git named as untracked or ignored. */
  readonly #untracked = new Set<string>();
  readonly #queue = new Map<string, Checkout>();
  readonly #repositories = new Map<string, ReturnType<typeof readRepository>>();

  constructor(
    private readonly places: Places,
    private readonly kinds: PathKinds,
    private readonly earlier: GitState,
  ) {}

  /** Of the checkouts in `outside`, only git's own state and the tracked files are read. */
  async listAll(outside: readonly Checkout[]): Promise<this> {
    for (const folder of this.places.workspace.folders) {
      if (isWithin(this.places.home, folder)) this.gaps.push({ path: folder, why: 'it is, or holds, the home folder' });
      else if (!this.#enqueue(folder) && statOf(folder) && !isBareRepository(folder)) this.#listUnversioned(folder);
    }
    for (let done = 0; done < this.#queue.size;) {
      const batch = [...this.#queue.values()].slice(done, done + CHECKOUTS_AT_ONCE);
      done += batch.length;
      await Promise.all(batch.map((checkout) => this.#listCheckout(checkout, 'folders')));
    }
    for (const checkout of outside)
      if (!this.#queue.has(checkout.root) && statOf(checkout.gitFolder)) await this.#listCheckout(checkout, 'tracked');
    this.#listUnusualFolders();
    return this;
  }

  #enqueue(folder: string): boolean {
    const checkout = checkoutAt(folder);
    if (checkout) this.#queue.set(folder, checkout);
    return checkout !== undefined;
  }

  async #listCheckout(checkout: Checkout, reach: 'folders' | 'tracked'): Promise<void> {
    const { root, commonFolder } = checkout;
    const reading =
      this.#repositories.get(commonFolder) ?? readRepository(checkout, this.earlier.repositories[commonFolder]);
    this.#repositories.set(commonFolder, reading);
    const read = await Promise.all([readCheckout(checkout, this.earlier.checkouts[root], reach), reading]).catch(
      (error: unknown) => {
        this.failed.add(root);
        this.gaps.push({ path: root, why: `its branches and index are not watched, because ${messageOf(error)}` });
        if (reach === 'folders') this.#listUnversioned(root);
      },
    );
    if (!read) return;
    const [{ state, entries }, repository] = read;
    this.git.checkouts[root] = state;
    this.git.repositories[commonFolder] = repository;
    for (const { path, mode, id, hidden } of state.overlooked) {
      const stats = statOf(path);
      if (!hidden && reach === 'folders') this.#enqueue(path);
      else if (hidden && stats && !isBlob(path, stats, id))
        this.files.set(path, { committed: { id, mode }, checkout: root });
    }
    for (const { path, mode, id } of state.filtered)
      if (statOf(path)) this.files.set(path, { committed: { id, mode }, checkout: root });
    this.#takeStatus(entries, root, reach);
    if (reach === 'folders') for (const path of gitFilesOf(commonFolder)) this.files.set(path, listedGitFile(path));
  }

  #takeStatus(entries: readonly StatusEntry[], checkout: string, reach: 'folders' | 'tracked'): void {
    for (const { path, kind, committed } of entries) {
      if (kind === 'modified') this.files.set(path, { committed, checkout });
      else this.#untracked.add(path);
    }
    for (const { path, kind, isFolder } of reach === 'folders' ? entries : []) {
      // Git does not mention a folder that has taken a tracked file's place.
      if (kind === 'modified' && statOf(path)?.isDirectory()) this.#listFolder(path, 'untracked', checkout);
      else if (kind !== 'modified' && isFolder) this.#listFolder(path, kind, checkout);
      else if (kind !== 'modified' && !this.kinds.isForeign(path)) this.#add(path, 'file', kind, checkout);
    }
  }

  #listUnversioned(root: string): void {
    const entries: [string, EntryKind][] = [];
    const isWhole = walk(root, MAX_IN_FOLDER, (path, kind) => (entries.push([path, kind]), 'skip'));
    if (!isWhole) this.gaps.push({ path: root, why: 'it holds too many files to list, or cannot be read' });
    for (const [path, kind] of entries) {
      if (kind === 'folder') this.#listFolder(path, 'unversioned', root);
      else if (kind !== 'other' && !this.kinds.isForeign(path)) this.#add(path, kind, 'unversioned', root);
    }
  }

  #listFolder(top: string, tracking: Tracking, root: string): void {
    if (!this.#mayEnter(top, tracking, root)) return;
    const isOutputFolder = (folder: string): boolean => this.kinds.isOutput(`${folder}/_`, root, tracking);
    const isOutput = isOutputFolder(top);
    const found: [string, EntryKind][] = [[top, 'folder']];
    let [files, bytes] = [0, 0];
    const isTooMuch = (): boolean => isOutput && (files > MAX_OUTPUT_FILES || bytes > MAX_OUTPUT_BYTES);
    walk(top, Infinity, (path, kind) => {
      if (found.length > MAX_LISTED || isTooMuch()) return 'stop';
      // Git names what is ignored inside an untracked folder by itself.
      if (kind === 'other' || this.#untracked.has(path)) return 'skip';
      if (kind === 'folder' && !isOutput && isOutputFolder(path)) this.#listFolder(path, tracking, root);
      else if (kind !== 'folder' || this.#mayEnter(path, tracking, root)) {
        found.push([path, kind]);
        if (kind !== 'folder') [files, bytes] = [files + 1, bytes + (isOutput ? (statOf(path)?.size ?? 0) : 0)];
        return 'enter';
      }
      return 'skip';
    });
    const isTooMany = found.length > MAX_IN_FOLDER || this.files.size + found.length > MAX_LISTED;
    const unsaved = isTooMuch() || (isOutput && isTooMany) ? 'too-much-output' : isTooMany ? 'too-many' : undefined;
    const isKept = (path: string): boolean =>
      !this.kinds.isOutput(path, root, tracking) &&
      this.kinds.isEssential(path) &&
      (this.files.size < MAX_LISTED || looksIrreplaceable(path));
    for (const [path, kind] of found) {
      if (!unsaved || path === top || (kind !== 'folder' && isKept(path))) this.#add(path, kind, tracking, root);
      else if (!isOutput) bytes += statOf(path)?.size ?? 0;
    }
    if (unsaved) this.files.set(top, { ...this.files.get(top), unsaved, bytes });
  }

  #mayEnter(folder: string, tracking: Tracking, root: string): boolean {
    if (this.kinds.isForeign(folder)) return false;
    if (this.kinds.isSkipped(folder)) {
      this.skipped.push(folder);
      if (!holdsPackages(folder)) this.#searchCache(folder, tracking, root);
      return false;
    }
    if (isReadable(folder)) return !this.#enqueue(folder);
    this.gaps.push({ path: folder, why: 'it cannot be read' });
    return false;
  }

  #searchCache(folder: string, tracking: Tracking, root: string): void {
    walk(folder, MAX_WALKED_IN_CACHE, (path, kind) => {
      if (kind === 'file' && looksIrreplaceable(path) && !this.kinds.isOutput(path, root, tracking))
        this.files.set(path, { ...listedAs(this.kinds, path, kind, tracking, root), isUnwatched: true });
      return /\/(?:site-packages|node_modules)$/.test(path) ? 'skip' : 'enter';
    });
  }

  #add(path: string, kind: EntryKind, tracking: Tracking, root: string): void {
    if (!this.files.has(path)) this.files.set(path, listedAs(this.kinds, path, kind, tracking, root));
  }

  /** Git keeps no folder's mode, so a private folder would come back readable by all. */
  #listUnusualFolders(): void {
    const seen = new Set<string>();
    for (const [path, { checkout }] of [...this.files]) {
      for (const folder of checkout === undefined ? [] : ancestry(parentOf(path))) {
        if (seen.has(folder) || this.files.has(folder) || folder.length <= (checkout?.length ?? 0)) break;
        seen.add(folder);
        const stats = statOf(folder);
        if (stats?.isDirectory() && !USUAL_FOLDER_MODES.includes(stats.mode & 0o7777) && process.platform !== 'win32')
          this.files.set(folder, { checkout, isTrackedFolder: true });
      }
    }
  }
}

export function listedAs(kinds: PathKinds, path: string, kind: EntryKind, tracking: Tracking, root: string): Listed {
  return {
    checkout: tracking === 'unversioned' ? undefined : root,
    isIgnored: tracking === 'ignored' || undefined,
    isOutput: kinds.isOutput(kind === 'folder' ? `${path}/_` : path, root, tracking) || undefined,
  };
}

/** What people write in a git folder, and no git command brings back. */
export function gitFilesOf(commonFolder: string): string[] {
  const hooks = `${commonFolder}/hooks`;
  const names = statOf(hooks)?.isDirectory() ? diskView.list(hooks).filter((name) => !name.endsWith('.sample')) : [];
  return [...names.map((name) => childOf(hooks, name)), `${commonFolder}/info/exclude`].filter(
    (path) => statOf(path)?.isDirectory() === false,
  );
}

export function listedGitFile(path: string): Listed {
  return { isIgnored: true, isUnwatched: true, isOutput: path.endsWith('/info/exclude') || undefined };
}

export function isBareRepository(folder: string): boolean {
  return ['HEAD', 'objects', 'worktrees'].every((name) => statOf(childOf(folder, name)));
}
