import { placeOf } from '../../core/analysis/files/zones';
import { ancestry } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import {
  isBuildOutput,
  isIgnoredOutput,
  isToolOutput,
  isTransient,
  looksIrreplaceable,
  looksLikeSource,
} from '../../core/disposable';
import { below, isWithin, type EntryKind, type Places } from '../../core/places';
import { messageOf } from '../../core/text';
import { isReadable, statOf } from '../../storage/disk/disk-view';
import { checkoutAt, type Checkout } from '../disk/locate';
import { WAL } from '../disk/sqlite-file';
import { walk } from '../disk/walk';
import { isBlob } from '../git/blob-id';
import { readCheckout, type CheckoutState } from '../git/checkout-state';
import type { Blob, StatusEntry } from '../git/output';
import { ProtectedPaths } from './protected-paths';

/** Past this, only the source, secrets and databases of an untracked or ignored folder are listed. */
export const MAX_IN_FOLDER = 20_000;
const MAX_LISTED = 60_000;
/** An output folder is searched this far for a secret or a database. */
const MAX_WALKED_IN_OUTPUT = 500;
const CHECKOUTS_AT_ONCE = 4;

/** A part of the workspace that could not be listed. */
export interface Gap {
  path: string;
  why: string;
}

export interface ListedFile {
  /** What the last commit has there. */
  committed?: Blob;
  checkout?: string;
  /** It is a folder that holds too many files to list, of which these are some. */
  sample?: string[];
}

/** `unversioned` is outside any repository that git can read. */
type Standing = 'untracked' | 'ignored' | 'unversioned';

/** Every path of a workspace whose content git does not hold, less build output and tool folders. */
export class Listing {
  readonly startedAt = Date.now();
  readonly files = new Map<string, ListedFile>();
  readonly checkouts = new Map<string, CheckoutState>();
  /** The checkouts that git could not read. */
  readonly failed = new Set<string>();
  /** Checkouts that were listed for a session with more folders than this one has. Their records are left as they are. */
  readonly elsewhere = new Set<string>();
  readonly gaps: Gap[] = [];
  /** The folders that hold too many files to list. */
  readonly crowded: string[] = [];
  /** What git named as untracked or ignored, listed here or not. */
  readonly #untracked = new Set<string>();
  readonly #queue = new Map<string, Checkout>();

  private constructor(
    private readonly places: Places,
    private readonly protectedPaths: ProtectedPaths,
    private readonly earlier: Readonly<Record<string, CheckoutState>>,
  ) {}

  static async of(context: CallContext, earlier: Readonly<Record<string, CheckoutState>>): Promise<Listing> {
    const listing = new Listing(context.places, new ProtectedPaths(context), earlier);
    await listing.#listAll();
    return listing;
  }

  /** The checkout that answers for the path, unless git called it untracked or ignored. */
  checkoutTracking(path: string): string | undefined {
    for (const folder of ancestry(path)) {
      if (this.checkouts.has(folder)) return folder;
      if (this.#untracked.has(folder) || this.failed.has(folder)) return undefined;
    }
    return undefined;
  }

  async #listAll(): Promise<void> {
    for (const folder of this.places.workspace.folders) {
      if (isWithin(this.places.home, folder)) this.gaps.push({ path: folder, why: 'it is, or holds, the home folder' });
      else if (!this.#enqueue(folder) && statOf(folder)) this.#listUnversioned(folder);
    }
    for (const root of Object.keys(this.earlier)) {
      if (!this.places.workspace.folders.some((folder) => isWithin(root, folder)) && checkoutAt(root))
        this.elsewhere.add(root);
    }
    const hasRefs = new Set<string>();
    for (let done = 0; done < this.#queue.size;) {
      const batch = [...this.#queue.values()].slice(done, done + CHECKOUTS_AT_ONCE);
      done += batch.length;
      await Promise.all(
        batch.map((checkout) => {
          const isFirst = !hasRefs.has(checkout.commonFolder);
          hasRefs.add(checkout.commonFolder);
          return this.#listCheckout(checkout, isFirst);
        }),
      );
    }
  }

  #enqueue(folder: string): boolean {
    const checkout = checkoutAt(folder);
    if (checkout) this.#queue.set(folder, checkout);
    return checkout !== undefined;
  }

  async #listCheckout(checkout: Checkout, hasRefs: boolean): Promise<void> {
    const { root } = checkout;
    const read = await readCheckout(checkout, this.earlier[root], hasRefs).catch((error: unknown) => {
      this.failed.add(root);
      this.gaps.push({ path: root, why: `its branches and index are not watched, because ${messageOf(error)}` });
    });
    if (!read) {
      this.#listUnversioned(root);
      return;
    }
    this.checkouts.set(root, read.state);
    for (const { path, mode, id, hidden } of read.state.overlooked) {
      const stats = statOf(path);
      if (!hidden) this.#enqueue(path);
      else if (stats && !isBlob(path, stats, id)) this.files.set(path, { committed: { id, mode }, checkout: root });
    }
    this.#takeStatus(read.entries, root);
  }

  #takeStatus(entries: readonly StatusEntry[], checkout: string): void {
    for (const { path, kind, committed } of entries) {
      if (kind === 'modified') this.files.set(path, { committed, checkout });
      else this.#untracked.add(path);
    }
    for (const { path, kind, isFolder } of entries) {
      if (kind === 'modified') {
        // Git does not mention a folder that has taken a tracked file's place.
        if (statOf(path)?.isDirectory()) this.#listFolder(path, 'untracked', checkout);
      } else if (isFolder) this.#listFolder(path, kind, checkout);
      else if (!this.files.has(path) && this.#isWatched(path, checkout, kind)) this.files.set(path, { checkout });
    }
  }

  #listUnversioned(root: string): void {
    const folders: string[] = [];
    const files: string[] = [];
    const isWhole = walk(root, MAX_IN_FOLDER, (path, kind) => {
      if (kind === 'folder') folders.push(path);
      else if (kind !== 'other' && this.#isWatched(path, root, 'unversioned')) files.push(path);
      return 'skip';
    });
    for (const path of files) this.files.set(path, {});
    if (!isWhole) this.gaps.push({ path: root, why: 'it holds too many files to list, or cannot be read' });
    for (const folder of folders) this.#listFolder(folder, 'unversioned', root);
  }

  #listFolder(top: string, standing: Standing, root: string): void {
    const found: string[] = [];
    const visit = (path: string, kind: EntryKind): 'enter' | 'skip' => {
      // Git names what is ignored inside an untracked folder by itself.
      if (path !== top && this.#untracked.has(path)) return 'skip';
      const name = below(root, path);
      if (kind !== 'folder') {
        if (kind !== 'other' && this.#isWatched(path, root, standing)) found.push(path);
        return 'skip';
      }
      const isProtected = this.protectedPaths.reaches(path);
      if (/(?:^|\/)\.git$/.test(name) || (isToolOutput(name) && !isProtected) || this.#isForeign(path)) return 'skip';
      if (isProtected || isWatched(`${name}/_`, standing)) {
        if (isReadable(path)) return this.#enqueue(path) ? 'skip' : 'enter';
        this.gaps.push({ path, why: 'it cannot be read' });
      } else {
        walk(path, MAX_WALKED_IN_OUTPUT, (inner, innerKind) => {
          if (innerKind === 'file' && this.#isWatched(inner, root, standing)) found.push(inner);
          return isToolOutput(below(root, inner)) ? 'skip' : 'enter';
        });
      }
      return 'skip';
    };
    if (visit(top, 'folder') === 'enter') {
      let seen = 0;
      walk(top, Infinity, (path, kind) => (++seen > MAX_IN_FOLDER ? 'stop' : visit(path, kind)));
      if (seen > MAX_IN_FOLDER || this.files.size + found.length > MAX_LISTED) this.files.set(top, { sample: found });
    }
    const checkout = standing === 'unversioned' ? undefined : root;
    const isCrowded = this.files.get(top)?.sample !== undefined;
    if (isCrowded) this.crowded.push(top);
    for (const path of found) {
      if (isCrowded && !(looksIrreplaceable(path) || (looksLikeSource(path) && this.files.size < MAX_LISTED))) continue;
      if (!this.files.has(path)) this.files.set(path, { checkout });
    }
  }

  #isWatched(path: string, root: string, standing: Standing): boolean {
    return isWatched(below(root, path), standing) || (this.protectedPaths.keepsAsWork(path) && !isTransient(path));
  }

  #isForeign(folder: string): boolean {
    return folder === this.places.belayHome || placeOf(folder, this.places).kind !== 'workspace';
  }
}

/** `name` is the path below its checkout. */
function isWatched(name: string, standing: Standing): boolean {
  if (isToolOutput(name) || isTransient(name) || name === '.git') return false;
  const subject = name.endsWith(WAL) ? name.slice(0, -WAL.length) : name;
  return standing === 'untracked' || !(standing === 'ignored' ? isIgnoredOutput(subject) : isBuildOutput(subject));
}
