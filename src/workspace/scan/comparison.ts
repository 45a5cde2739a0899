import type { Stats } from 'node:fs';
import { ancestry, parentOf, withinAny } from '../../core/analysis/paths';
import type { Places } from '../../core/places';
import { entryKind, statOf } from '../../storage/disk/disk-view';
import { entryAt, ExactPaths } from '../disk/exact-paths';
import { birthOf, signatureOf, slimStats, STAMP_LAG_MS } from '../disk/stamps';
import { walk } from '../disk/walk';
import { committedVersion, isPlainFolder, type Version } from '../log/version';
import type { KnownFile, WorkspaceState } from '../log/workspace-state';
import { MAX_IN_FOLDER, type Listed } from './listing';
import { checkoutOf, type View } from './view';

/** A call is judged between the scan that saves what it names and the start that goes on holding that. */
export const HOLD_MS = 10_000;

/** A path at which something may be different from what the journal knows. */
export interface Difference {
  path: string;
  known: KnownFile | undefined;
  listed: Listed | undefined;
  /** Absent if no file, link or folder is there. */
  stats: Stats | undefined;
  /** What was there at the previous scan. */
  before: Version | undefined;
  /** What is there now, once it has been read. Whose work it is is worked out last. */
  after?: Version;
  /** It may have been there all along, since no scan has looked there before. */
  isFirstSight: boolean;
  /** Nothing has been done to it since it was last seen. */
  isUntouched: boolean;
  /** A call has named it, so it is saved even if git holds it. */
  isHeld: boolean;
  isFollowed: boolean;
  /** Its content must be read and saved. */
  needsReading: boolean;
}

export interface Comparing {
  state: WorkspaceState;
  places: Places;
  view: View;
  held: ReadonlySet<string>;
  /** Whether a copy that is missing should be made again. */
  isDue: (version: Version, isHeld: boolean) => boolean;
}

/** The one comparison of the disk with the journal's record of it. */
export function compare(comparing: Comparing): Difference[] {
  const exact = new ExactPaths(comparing.places.workspace.folders);
  const wasInView = viewOfLastScan(comparing);
  const differences: Difference[] = [];
  for (const [path, listed] of comparing.view.paths) {
    const difference = differenceAt(path, listed, comparing, exact, wasInView);
    if (difference) differences.push(difference);
  }
  return differences;
}

/** What comes and goes in a folder is no change of the folder. */
export function signatureOfEntry(stats: Stats): string {
  return stats.isDirectory() ? `${stats.ino}:${stats.mode}` : signatureOf(stats);
}

function differenceAt(
  path: string,
  listed: Listed | undefined,
  { state, view, held, isDue }: Comparing,
  exact: ExactPaths,
  wasInView: (path: string) => boolean,
): Difference | undefined {
  const [known, entry] = [state.file(path), entryAt(path)];
  if (entry === 'unreachable') return undefined;
  const isSame = known !== undefined && known.signature === (entry && signatureOfEntry(entry));
  const isWalked = view.isWhole && listed !== undefined && listed.committed === undefined;
  // A folder that `git mv` gave another case leaves its files' signatures as they were.
  const isStaged = view.survey.checkouts[listed?.checkout ?? '']?.staged[path] !== undefined;
  const isThere =
    entry && entryKind(entry) !== 'other' && (isWalked || (isSame && listed && !isStaged) || exact.has(path));
  const stats = isThere ? entry : undefined;
  const isUntouched = isSame && stats === entry;
  const isHeld = held.has(path);
  const { version, heldAt } = known ?? {};

  const isStillHeld = isHeld || (heldAt !== undefined && Math.abs(Date.now() - heldAt) < HOLD_MS);
  const isWork = heldAt === undefined && version?.kind !== 'folder' && !!version?.authors.length;
  const isFollowed = listed
    ? listed.isClean
      ? isHeld && !!stats
      : !!(stats ?? listed.committed)
    : isStillHeld || (isWork && !!stats);
  const isFile = stats !== undefined && !stats.isDirectory();
  const needsCopy = isFile && isFollowed && !!version && (known?.isRacy === true || isDue(version, isHeld));
  const isRenewed = isHeld && heldAt !== undefined && Math.abs(Date.now() - heldAt) > HOLD_MS / 2;
  if (isUntouched && isFollowed && !needsCopy && !isRenewed && isPlacedAlike(known, listed)) return undefined;

  const moved = view.git.tree.get(path);
  const earlier = moved ? moved.from : listed?.committed;
  const before = known ? version : earlier && committedVersion(earlier, moved?.checkout ?? listed?.checkout);
  // A sparse checkout leaves files out, and git calls them clean.
  if (!known && !stats && (listed?.isClean ?? (!before && !isFollowed))) return undefined;
  const isFirstSight = !known && !moved && (!listed || listed.isTrackedFolder === true || !wasInView(path));
  const needsReading = isFile && (isFollowed ? !isUntouched || needsCopy : !isUntouched && !listed?.isClean && !!known);
  return {
    path,
    known,
    listed,
    stats: stats && slimStats(stats),
    after: undefined,
    before,
    isFirstSight,
    isUntouched,
    isHeld,
    isFollowed,
    needsReading,
  };
}

function isPlacedAlike({ version, committed, heldAt, isMovedWork }: KnownFile, listed: Listed | undefined): boolean {
  if (!listed) return true;
  if (heldAt !== undefined || committed?.id !== listed.committed?.id) return false;
  if (!version) return true;
  if (version.kind === 'folder' && version.unsaved !== listed.unsaved) return false;
  return (
    version.checkout === listed.checkout &&
    version.isIgnored === listed.isIgnored &&
    (isMovedWork === true || version.isOutput === listed.isOutput) &&
    !(listed.isClean && version.authors.length > 0)
  );
}

/** A file that the last scan would have seen, and did not, is new. */
function viewOfLastScan({ state, places, view }: Comparing): (path: string) => boolean {
  if (state.listedAt === 0) return () => false;
  const { folders, gaps, skipped, held } = state.survey;
  const isNew = (path: string): boolean => {
    const stats = statOf(path);
    return !!stats && birthOf(stats) >= state.listedAt - STAMP_LAG_MS;
  };
  const newFolders = places.workspace.folders.filter((folder) => !folders.includes(folder) && isNew(folder));
  const repositories = Object.keys(state.survey.repositories);
  const wasListed = withinAny([...folders, ...newFolders, ...Object.keys(held), ...repositories]);
  const isUnsure = withinAny([
    ...gaps.map(({ path }) => path),
    ...skipped,
    ...view.git.vanished,
    ...view.survey.gaps.map(({ path }) => path),
  ]);
  const liesInUnsavedFolder = (path: string): boolean =>
    [...ancestry(parentOf(path))].some((folder) => {
      const version = state.file(folder)?.version;
      return version?.kind === 'folder' && !isPlainFolder(version);
    });
  // A repository that was made or cloned just now brings its own files.
  const isInNewRepository = (path: string): boolean => {
    const checkout = checkoutOf(path, view.survey)?.checkout;
    return !!checkout && !(checkout.root in state.survey.checkouts) && view.paths.get(path)?.committed !== undefined;
  };
  return (path) =>
    wasListed(path) && (!(isUnsure(path) || liesInUnsavedFolder(path) || isInNewRepository(path)) || isNew(path));
}

/** A folder that stands for all that it holds has gone once nearly all of that has. */
export function wasEmptied({ path, before, listed }: Difference): boolean {
  return before?.unsaved === 'too-many' && !listed?.unsaved && walk(path, MAX_IN_FOLDER / 20, () => 'enter');
}
