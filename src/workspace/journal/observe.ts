import { lstatSync, type Stats } from 'node:fs';
import { isWithin } from '../../core/places';
import { onDisk } from '../../storage/disk/byte-names';
import { statOf } from '../../storage/disk/disk-view';
import { errorCode } from '../../storage/files';
import { birthOf, signatureOf, STAMP_LAG_MS } from '../disk/stamps';
import { walk } from '../disk/walk';
import type { Blob } from '../git/output';
import type { GitDifference } from './git-changes';
import { MAX_IN_FOLDER, type Listing } from './listing';
import { committedVersion, type Version } from './version';
import type { KnownFile, WorkspaceState } from './workspace-state';

/** A path at which something may be different from what the journal knows. */
export interface Observation {
  path: string;
  known: KnownFile | undefined;
  /** Absent if no file or link is there. */
  stats: Stats | undefined;
  /** What the last commit has there now. */
  committed: Blob | undefined;
  checkout: string | undefined;
  /** What was there at the previous scan. */
  before: Version | undefined;
  /** Git says that the last commit has it as it is. */
  isClean: boolean;
  /** The journal goes on following it. */
  isFollowed: boolean;
  /** The file on disk is as it was when last seen. */
  isUntouched: boolean;
  /** It is seen for the first time, but it was there all along. */
  isOld: boolean;
  /** It is a folder that holds too many files to list, of which these are some. */
  sample?: string[];
}

export interface View {
  state: WorkspaceState;
  /** Absent in a scan of only some paths. */
  whole?: { listing: Listing; git: GitDifference };
  /** Paths to follow even while they are clean, or lie where no listing looks. */
  held: ReadonlySet<string>;
  /** Whether to try again to save what did not fit. */
  retries: boolean;
}

/** Nothing if the journal's record of the path still holds, or the path cannot be reached just now. */
export function observe(path: string, { state, whole, held, retries }: View): Observation | undefined {
  const known = state.file(path);
  const listed = whole?.listing.files.get(path);
  const moved = whole?.git.tree.get(path);
  const entry = entryAt(path);
  if (entry === 'unreachable') return undefined;
  if (listed?.sample ?? known?.version?.kind === 'folder')
    return observeCrowded(path, known, entry, listed?.sample, state, whole);

  const stats = entry?.isFile() || entry?.isSymbolicLink() ? entry : undefined;
  const committed = listed ? listed.committed : moved ? moved.to : known?.committed;
  const tracker = listed ? undefined : whole?.listing.checkoutTracking(path);
  const checkout = listed?.checkout ?? tracker ?? moved?.checkout ?? known?.version?.checkout;
  // Git's answer is no longer to be trusted for a file that has changed since it was asked.
  const isSettled = whole !== undefined && (stats?.ctimeMs ?? 0) < whole.listing.startedAt - STAMP_LAG_MS;
  const isClean = tracker !== undefined && isSettled;
  const isUntouched = known !== undefined && known.signature === (stats && signatureOf(stats));
  const isUnlistedWork =
    !isClean &&
    (known?.isStray === true || !whole || tracker !== undefined || isUnseenWork(known, whole.listing, path));
  const isFollowed = stats
    ? listed !== undefined || held.has(path) || isUnlistedWork
    : committed !== undefined && !isClean;

  const unsaved = known?.version?.unsaved;
  const isDue =
    known?.isRacy === true || unsaved === 'not-yet' || (retries && unsaved !== undefined && unsaved !== 'too-large');
  const isStillWork = !isClean || known?.version?.authors.length === 0;
  if (isUntouched && isFollowed && !isDue && isStillWork && known.committed?.id === committed?.id) return undefined;

  const earlier = moved ? moved.from : committed;
  const before = known ? known.version : earlier && committedVersion(earlier, checkout);
  if (!known && !stats && !before && !isFollowed) return undefined;
  const lastTouched = stats && (before ? stats.ctimeMs : birthOf(stats));
  const isUnknowable = state.listedAt === 0 || whole?.git.unknown.some((root) => isWithin(path, root)) === true;
  const isOld = !known && (isUnknowable || (lastTouched ?? Infinity) < state.listedAt - STAMP_LAG_MS);
  return { path, known, stats, committed, checkout, before, isClean, isFollowed, isUntouched, isOld };
}

/** Work does not cease to be followed because its folder has grown too crowded, or could not be read. */
function isUnseenWork(known: KnownFile | undefined, listing: Listing, path: string): boolean {
  return (
    known !== undefined &&
    [...listing.crowded, ...listing.gaps.map((gap) => gap.path)].some((folder) => isWithin(path, folder))
  );
}

/** Such a folder is followed as a whole, so that Belay can at least say when it has been deleted or emptied. */
function observeCrowded(
  path: string,
  known: KnownFile | undefined,
  entry: Stats | undefined,
  sample: string[] | undefined,
  state: WorkspaceState,
  whole: View['whole'],
): Observation | undefined {
  const isThere =
    entry?.isDirectory() === true && (sample !== undefined || holdsAtLeast(path, whole ? MAX_IN_FOLDER / 20 : 1));
  const isFollowed = isThere && (sample !== undefined || !whole);
  if (known && isFollowed) return undefined;
  const isOld = !known && (state.listedAt === 0 || !entry || birthOf(entry) < state.listedAt - STAMP_LAG_MS);
  const nothing = { committed: undefined, checkout: undefined, isClean: false };
  return {
    ...nothing,
    path,
    known,
    stats: isThere ? entry : undefined,
    before: known?.version,
    isFollowed,
    isUntouched: isThere && !!known,
    isOld,
    sample,
  };
}

function holdsAtLeast(folder: string, count: number): boolean {
  return !walk(folder, count - 1, () => 'enter');
}

/** A path that cannot be looked at must not pass for one that was deleted. */
function entryAt(path: string): Stats | 'unreachable' | undefined {
  const stats = statOf(path);
  if (stats) return stats;
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch (error) {
    return errorCode(error) === 'ENOTDIR' ? undefined : 'unreachable';
  }
}
