import { ancestry, parentOf } from '../../core/analysis/paths';
import { isWithin } from '../../core/places';
import { attempt, entryKind, statOf } from '../../storage/disk/disk-view';
import { companionOf, isSqlite, WAL } from '../disk/sqlite-file';
import { signatureOf, stampOf } from '../disk/stamps';
import { groupBy } from '../group-by';
import type { RecordedGitChange } from '../journal/operations';
import { MAX_FILE_BYTES } from '../journal/saver';
import {
  contentKeysOf,
  isOnlyInGit,
  isSameVersion,
  PERSON,
  UNSAVED_BECAUSE,
  type Change,
  type Version,
} from '../journal/version';
import type { WorkspaceState } from '../journal/workspace-state';
import { digestsOfEntry } from '../store/digests';
import type { ObjectStore } from '../store/object-store';
import type { SavedFile } from '../store/snapshot';

/** Something that is not put back, and why. */
export interface Left {
  path: string;
  reason: string;
  /** Leaving it as it is loses nothing. */
  isHarmless?: boolean;
  /** Writing it failed, as when git's index is locked, so a second run may succeed. */
  canRetry?: boolean;
}

export interface RevertStep extends Change {
  /** Belay has no copy, but the file is still there under this other name, which another step removes. */
  movedFrom?: string;
}

/** What it takes to put a workspace back. In each step, `before` is what is there now. */
export interface RevertPlan {
  files: RevertStep[];
  git: RecordedGitChange[];
  /** Folders to make, with their modes. */
  folders: SavedFile[];
  /** How many files already are as they should be. */
  unchanged: number;
  left: Left[];
}

export const CHANGED_SINCE = 'someone else has changed it too';
const MOVED_IN = 'it was moved here from a place that Belay does not watch, and may be the only copy';

/** Follows a path's changes back from its present state. Nothing if someone else's change stands in the way. */
export function walkBack<Value>(
  chain: readonly { before: Value; after: Value }[],
  current: Value,
  isSame: (a: Value, b: Value) => boolean,
): { to: Value } | undefined {
  let state = current;
  for (let at = chain.length - 1; at >= 0; at--) {
    // Part of the way may have been gone already, by an earlier undo.
    const earliest = chain.findIndex(({ before }, index) => index <= at && isSame(before, state));
    const step = chain[at];
    if (earliest === 0) return { to: chain[0]?.before as Value };
    if (step && isSame(step.after, state)) state = step.before;
    else if (earliest > 0) at = earliest;
    else return undefined;
  }
  return { to: state };
}

/** Why a version cannot be had, from the store or from git, if it cannot. */
export function whyUnavailable(version: Version, objects: ObjectStore): string | undefined {
  const { object, bytes = 0, unsaved, blob, committed } = version;
  if (isOnlyInGit(version) || (object !== undefined && objects.has({ object, bytes }))) return undefined;
  if (blob !== undefined && blob === committed && version.checkout !== undefined) return undefined;
  return unsaved ? `Belay had no copy, because ${UNSAVED_BECAUSE[unsaved]}` : 'its saved copy was removed to make room';
}

/** Works out which files to write and remove. Changes nothing. */
export class FilePlanner {
  readonly #targets = new Map<string, Version | undefined>();
  readonly #left = new Map<string, string>();
  readonly #added = new Set<string>();
  readonly #current = new Map<string, Version | undefined>();

  constructor(
    private readonly state: WorkspaceState,
    private readonly objects: ObjectStore,
  ) {}

  /** `changes` are in the order they happened. A forced path gets its old content back even if it has changed since. */
  revert(changes: readonly Change[], isForced: (path: string) => boolean = () => false): void {
    const chains = groupBy(changes, ({ path }) => path);
    const returning = new Set(
      [...chains.values()].flatMap(([first]) => (first?.before ? contentKeysOf(first.before) : [])),
    );
    const isOnlyCopy = ({ after }: Change): boolean =>
      after?.wasMovedIn === true && !contentKeysOf(after).some((key) => returning.has(key));
    for (const [path, chain] of chains) {
      const first = chain[0]?.before;
      if (!first) this.#added.add(path);
      const steps = chain.map(({ before, after }) => ({ before, after }));
      const found =
        first && isForced(path) ? { to: first } : walkBack(steps, this.#read(path, chain[0]), isSameVersion);
      if (found && !found.to && statOf(path) && chain.some(isOnlyCopy)) this.#left.set(path, MOVED_IN);
      else if (found && (!path.endsWith(WAL) || chains.has(companionOf(path)) || !statOf(companionOf(path))))
        this.#targets.set(path, found.to);
      else this.#left.set(path, CHANGED_SINCE);
    }
    for (const [path, reason] of [...this.#left]) {
      if (this.#targets.delete(companionOf(path))) this.#left.set(companionOf(path), reason);
    }
  }

  /** These come back whatever is there now. */
  restore(files: readonly SavedFile[]): void {
    for (const { path, kind, mode, object, bytes, owner } of files) {
      if (object === null) continue;
      const journaled = this.#targets.get(path);
      this.#targets.set(
        path,
        journaled?.object === object ? journaled : { kind, mode, object, bytes, authors: owner ? [PERSON] : [] },
      );
      for (const name of [path, companionOf(path)]) this.#left.delete(name);
    }
  }

  plan(): Pick<RevertPlan, 'files' | 'unchanged' | 'left'> {
    const steps = new Map<string, RevertStep>();
    const leaving = this.#leavingByStamp();
    let unchanged = 0;
    for (const [path, after] of this.#targets) {
      const obstacle = after && this.#obstacleAbove(path);
      const before = obstacle ? undefined : this.#read(path);
      const lack = after && whyUnavailable(after, this.objects);
      const movedFrom = lack && after.kind === 'file' ? leaving.get(after.stamp) : undefined;
      const problem = movedFrom === undefined ? lack : undefined;
      if (isSameVersion(before, after)) unchanged += Number(after !== undefined);
      else if (problem ?? before?.kind === 'folder') this.#left.set(path, problem ?? UNSAVED_BECAUSE['too-many']);
      else steps.set(path, { path, before, after, movedFrom });
      if (obstacle && !problem) steps.set(obstacle, { path: obstacle, before: this.#read(obstacle) });
    }
    // SQLite would apply a newer log to the restored database, and so undo the restore.
    for (const { path, after } of [...steps.values()]) {
      const before = after?.object && !this.#targets.has(path + WAL) ? this.#read(path + WAL) : undefined;
      if (before && after?.object && isSqlite(this.objects.pathOf(after.object)))
        steps.set(path + WAL, { path: path + WAL, before });
    }
    const files = [...steps.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
    return {
      files,
      unchanged,
      left: Array.from(this.#left, ([path, reason]) => ({ path, reason, isHarmless: this.#added.has(path) })),
    };
  }

  /** The files that are to be removed. A stamp stays the same when a file is renamed. */
  #leavingByStamp(): Map<string | undefined, string> {
    const leaving = new Map<string | undefined, string>();
    for (const [path, after] of this.#targets) {
      const stamp = after ? undefined : this.#read(path)?.stamp;
      if (stamp !== undefined) leaving.set(stamp, path);
    }
    return leaving;
  }

  /** A file or link that stands where the path needs a folder. Writing through such a link would land elsewhere. */
  #obstacleAbove(path: string): string | undefined {
    const folders = [...ancestry(parentOf(path))].filter((folder) => !isWithin(this.state.root, folder));
    return folders.reverse().find((folder) => statOf(folder)?.isDirectory() === false);
  }

  #read(path: string, recorded?: Change): Version | undefined {
    if (!this.#current.has(path)) this.#current.set(path, this.#readDisk(path, recorded?.after ?? recorded?.before));
    return this.#current.get(path);
  }

  #readDisk(path: string, like: Version | undefined): Version | undefined {
    const [stats, known] = [statOf(path), this.state.file(path)];
    if (known?.version?.kind === 'folder') return stats && known.version;
    const kind = stats && entryKind(stats);
    if (!stats || (kind !== 'file' && kind !== 'link')) return undefined;
    if (known?.version && known.signature === signatureOf(stats) && !known.isRacy) return known.version;
    const format = like?.blob?.length === 64 ? 'sha256' : 'sha1';
    const digests = stats.size > MAX_FILE_BYTES ? undefined : attempt(() => digestsOfEntry(path, stats, format));
    const { authors = [], checkout = like?.checkout } = known?.version ?? {};
    return { kind, mode: stats.mode & 0o7777, bytes: stats.size, stamp: stampOf(stats), ...digests, authors, checkout };
  }
}
