import * as fs from 'node:fs';
import { setImmediate as nextRound } from 'node:timers/promises';
import { childOf, nameOf, parentOf } from '../../core/analysis/paths';
import { isWithin } from '../../core/places';
import { debug } from '../../storage/debug-log';
import { nameFromBytes, onDisk } from '../../storage/disk/byte-names';
import { statOf } from '../../storage/disk/disk-view';
import { errorCode } from '../../storage/files';
import { findCheckout } from '../disk/locate';
import { identityOf } from '../disk/stamps';
import { walk } from '../disk/walk';
import { IndexListing } from '../git/index-listing';
import { decidesSkipping, HISTORY_FOLDERS, isVenv, type PathKinds } from './path-kinds';

/** The kernel drops events from 16,384 on, and Node does not say so. */
const MAX_EVENTS = 4000;
const MAX_WORKSPACES = 4;
/** The editor and other tools need watches too. */
const SHARE_OF_WATCHES = 1 / 16;
/** ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS. A shared or remote disk may change with no event. */
const LOCAL_DISKS = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010];
/** These change what other paths are. */
const FAR_REACHING = new Set(['.gitignore', '.gitattributes', ...HISTORY_FOLDERS]);

/** By their folders. Absent where a process does not live long enough to gain from them. */
let watchers: Map<string, Watcher> | undefined;
/** Of all this thread's watchers, which share one queue. */
let events = 0;

/** Only Linux queues an event before the write that causes it returns, so only there can silence be trusted. */
export function startWatching(): void {
  if (process.platform === 'linux') watchers ??= new Map();
}

export function watcherOf(folders: readonly string[]): Watcher | undefined {
  if (!watchers) return undefined;
  const key = folders.join('\0');
  const watcher = watchers.get(key) ?? new Watcher(folders);
  watchers.delete(key);
  watchers.set(key, watcher);
  for (const [oldKey, oldest] of [...watchers].slice(0, -MAX_WORKSPACES)) {
    oldest.close();
    watchers.delete(oldKey);
  }
  return watcher;
}

/** Knows which paths of a workspace may have changed, so that a scan need not list them all. */
export class Watcher {
  readonly #watches = new Map<string, fs.FSWatcher>();
  #changed = new Set<string>();
  #eventsAtLastTake = 0;
  /** Of the top folders, as they were when they were last walked. */
  #identity = '';
  #isBehind = false;
  #hasGivenUp = false;

  constructor(private readonly folders: readonly string[]) {}

  /** The files that changed since it was last asked. Nothing if only a whole listing can tell. */
  async take(kinds: PathKinds): Promise<Set<string> | undefined> {
    if (this.#hasGivenUp) return undefined;
    // The second round comes after the event loop has read the kernel's queue.
    await nextRound();
    await nextRound();
    const [changed, identity, wasBehind] = [this.#changed, this.folders.map(identityOf).join(), this.#isBehind];
    const startsAfresh = identity !== this.#identity || events - this.#eventsAtLastTake > MAX_EVENTS;
    [this.#changed, this.#identity, this.#eventsAtLastTake, this.#isBehind] = [new Set(), identity, events, false];
    const folders = startsAfresh
      ? this.folders
      : [...changed].flatMap((path) => {
          if (decidesSkipping(path)) return parentOf(path);
          return this.#watches.has(path) || statOf(path)?.isDirectory() ? path : [];
        });
    try {
      for (const folder of folders) await this.#watchAnew(folder, kinds);
    } catch (error) {
      debug(`Every scan of ${this.folders.join(', ')} will list it whole`, error);
      this.close();
      return undefined;
    }
    const isEnough = !wasBehind && folders.length === 0 && ![...changed].some((path) => FAR_REACHING.has(nameOf(path)));
    return isEnough ? changed : undefined;
  }

  /** For a scan that did not record what `take` gave it. */
  giveBack(changed: ReadonlySet<string> | undefined): void {
    this.#isBehind ||= !changed;
    for (const path of changed ?? []) this.#changed.add(path);
  }

  close(): void {
    this.#hasGivenUp = true;
    for (const watch of this.#watches.values()) watch.close();
    this.#watches.clear();
  }

  async #watchAnew(top: string, kinds: PathKinds): Promise<void> {
    for (const [folder, watch] of this.#watches.has(top) ? this.#watches : []) {
      if (!isWithin(folder, top)) continue;
      watch.close();
      this.#watches.delete(folder);
    }
    const limit = Number(fs.readFileSync('/proc/sys/fs/inotify/max_user_watches', 'utf8')) * SHARE_OF_WATCHES;
    const skipped: string[] = [];
    // A folder is watched before it is read, so that nothing comes in between.
    const visit = (path: string, kind: string): 'enter' | 'skip' => {
      if (kind !== 'folder' || (!this.folders.includes(path) && kinds.isForeign(path))) return 'skip';
      if (this.#watches.size >= limit) throw new Error('it has too many folders to watch');
      if (!this.#watch(path)) return 'skip';
      return kinds.isSkipped(path) && skipped.push(path) ? 'skip' : 'enter';
    };
    if (statOf(top)?.isDirectory() && visit(top, 'folder') === 'enter') walk(top, Infinity, visit);
    for (const folder of skipped) {
      const checkout = findCheckout(folder);
      const isTracked = checkout && (await IndexListing.of(checkout)).tracksAnyIn(folder);
      if (isTracked || this.folders.includes(folder)) walk(folder, Infinity, visit);
      // A project may yet be started beside a virtual environment's own folders.
      else if (!isVenv(folder)) {
        this.#watches.get(folder)?.close();
        this.#watches.delete(folder);
      }
    }
  }

  /** False if the folder has gone or cannot be read. */
  #watch(folder: string): boolean {
    if (this.#watches.has(folder)) return true;
    try {
      if (!LOCAL_DISKS.includes(fs.statfsSync(onDisk(folder)).type))
        throw new Error(`${folder} is not on a local disk`);
      const watch = fs.watch(onDisk(folder), { persistent: false, encoding: 'buffer' }, (_type, name) => {
        if (++events - this.#eventsAtLastTake <= MAX_EVENTS)
          this.#changed.add(name ? childOf(folder, nameFromBytes(name)) : folder);
      });
      this.#watches.set(
        folder,
        watch.on('error', () => this.close()),
      );
      return true;
    } catch (error) {
      if (['ENOENT', 'ENOTDIR', 'EACCES'].includes(errorCode(error) ?? '')) return false;
      throw error;
    }
  }
}
