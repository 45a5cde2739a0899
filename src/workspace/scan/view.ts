import { ancestry, parentOf, withinAny } from '../../core/analysis/paths';
import type { Places } from '../../core/places';
import { onDisk, splitAtNul } from '../../storage/disk/byte-names';
import { entryKind, statOf } from '../../storage/disk/disk-view';
import type { Checkout } from '../disk/locate';
import { STAMP_LAG_MS } from '../disk/stamps';
import { isBlob } from '../git/blob-id';
import { blobIn, type CheckoutState, type GitState } from '../git/checkout-state';
import { runGitIn, unlessNone } from '../git/git';
import { IndexListing } from '../git/index-listing';
import type { Blob } from '../git/output';
import { sparsenessOf } from '../git/sparse';
import { groupBy } from '../group-by';
import { isPlainFolder } from '../log/version';
import type { Survey, WorkspaceState } from '../log/workspace-state';
import { compareGit, noGitDifference, type GitDifference } from './git-changes';
import { gitFilesOf, listedAs, listedGitFile, Listing, type Listed } from './listing';
import type { PathKinds } from './path-kinds';

/** The paths that one scan looks at, and where git stands. */
export interface View {
  isWhole: boolean;
  /** A path has nothing here if no listing shows it: it has gone, or lies where only a call's naming it makes Belay look. */
  paths: Map<string, Listed | undefined>;
  survey: Survey;
  git: GitDifference;
}

interface Scope {
  state: WorkspaceState;
  places: Places;
  kinds: PathKinds;
}

/** The part of a survey that this session's scans answer for. Another session may have more folders. */
export function gitInView(
  { survey }: WorkspaceState,
  places: Places,
): { git: GitState; isElsewhere: (path: string) => boolean } {
  const isOurs = withinAny(places.workspace.folders);
  const isTheirs = withinAny(survey.folders.filter((folder) => !isOurs(folder) && statOf(folder)));
  const isElsewhere = (path: string): boolean => isTheirs(path) && !isOurs(path);
  return { git: only(survey, (root) => !isElsewhere(root)), isElsewhere };
}

/** Lists everything. `held` has the checkouts outside the workspace to read too, each with the time that it was asked for. */
export async function wholeView(
  scope: Scope,
  more: Iterable<string>,
  held: ReadonlyMap<Checkout, number>,
): Promise<View> {
  const { state, places, kinds } = scope;
  const { survey: earlier } = state;
  const startedAt = Date.now();
  const { git: ours, isElsewhere } = gitInView(state, places);
  const listing = await new Listing(places, kinds, earlier).listAll([...held.keys()]);
  // A checkout that git cannot read just now keeps its record, and one that is no longer held leaves no trace.
  const isCompared = (root: string): boolean =>
    !listing.failed.has(root) && (earlier.held[root] === undefined || root in listing.git.checkouts);
  const missingIn = (root: string): string[] =>
    [...state.files()].flatMap(([path, file]) =>
      !file.version && file.committed && withinAny([root])(path) ? path : [],
    );
  const git = await compareGit(only(ours, isCompared), listing.git, missingIn);
  const isFirstSight = (root: string): boolean =>
    state.listedAt === 0 || [...held.keys()].some((each) => each.root === root);
  git.changes = git.changes.filter(
    ({ root, before }) =>
      before !== null || root in earlier.checkouts || root in earlier.repositories || !isFirstSight(root),
  );

  const kept = only(earlier, (root) => isElsewhere(root) || listing.failed.has(root));
  const survey: Survey = {
    checkouts: { ...kept.checkouts, ...listing.git.checkouts },
    repositories: { ...kept.repositories, ...listing.git.repositories },
    folders: [...places.workspace.folders, ...earlier.folders.filter(isElsewhere)],
    gaps: [...listing.gaps, ...earlier.gaps.filter(({ path }) => isElsewhere(path))],
    skipped: [...listing.skipped, ...earlier.skipped.filter(isElsewhere)],
    held: Object.fromEntries(Array.from(held, ([{ root }, time]) => [root, time])),
  };

  const paths = new Map<string, Listed | undefined>(listing.files);
  const unlisted = new Set([
    ...[...state.files().keys()].filter((path) => !isElsewhere(path)),
    ...git.tree.keys(),
    ...more,
  ]);
  for (const path of listing.files.keys()) unlisted.delete(path);
  // A sparse checkout never had these on disk.
  for (const { checkout } of git.tree.size > 0 ? Object.values(listing.git.checkouts) : []) {
    const sparseness = await sparsenessOf(checkout);
    for (const [path, change] of sparseness.kind === 'cone' ? git.tree : [])
      if (
        change.checkout === checkout.root &&
        sparseness.kind === 'cone' &&
        sparseness.leavesOut(path) &&
        !state.file(path) &&
        !statOf(path)
      )
        unlisted.delete(path);
  }
  const isFile = (path: string): boolean => statOf(path)?.isDirectory() === false;
  const tracked = await trackedAmong(
    [...unlisted].filter((path) => !git.tree.has(path) && !state.file(path)?.committed && isFile(path)),
    listing.git,
  );
  const isUnknowable = withinAny([...git.vanished, ...listing.failed]);
  for (const path of unlisted) {
    const known = isUnknowable(path) ? undefined : state.file(path)?.committed;
    const committed = git.tree.has(path) ? git.tree.get(path)?.to : (known ?? tracked.get(path)?.committed);
    const checkout = checkoutOf(path, listing.git)?.checkout.root;
    // Git's word does not hold for a file that has changed since it was asked.
    const stats = committed && statOf(path);
    const isClean = !stats || stats.ctimeMs < startedAt - STAMP_LAG_MS || hasContentOf(path, committed);
    paths.set(path, committed && checkout !== undefined ? { committed, checkout, isClean } : undefined);
  }
  return { isWhole: true, paths, survey, git };
}

/** Looks at these paths alone. Git must stand where the latest whole scan found it. */
export async function narrowView({ state, places, kinds }: Scope, wanted: Iterable<string>): Promise<View> {
  const { survey } = state;
  const paths = new Map<string, Listed | undefined>();
  const unknown: string[] = [];
  for (const path of wanted) {
    const { version, committed, heldAt, isUnwatched } = state.file(path) ?? {};
    if (!version) unknown.push(path);
    else if (heldAt !== undefined) paths.set(path, undefined);
    else {
      const { checkout, isIgnored, isOutput, unsaved, bytes } = version;
      const whole = version.kind === 'folder' && !isPlainFolder(version) ? { unsaved, bytes } : {};
      paths.set(path, { committed, checkout, isIgnored, isOutput, isUnwatched, ...whole });
    }
  }
  const tracked = await trackedAmong(unknown, survey);
  const isOutOfSight = withinAny([
    ...survey.skipped,
    ...survey.gaps.flatMap(({ path }) => (path in survey.checkouts ? [] : path)),
  ]);
  const untracked = new Set<string>();
  for (const path of unknown) {
    const listed = tracked.get(path);
    paths.set(path, listed && { ...listed, isClean: hasContentOf(path, listed.committed) });
    const isInView = !kinds.isForeign(path) && !isOutOfSight(path);
    if (listed || !isInView || statOf(path)?.isDirectory() !== false || isLeftOut(path, state, kinds)) continue;
    untracked.add(path);
    // A file tool makes the folders that it needs.
    for (const folder of ancestry(parentOf(path))) {
      if (state.file(folder)?.version || places.workspace.folders.includes(folder)) break;
      if ((statOf(folder)?.birthtimeMs ?? 0) >= state.listedAt - STAMP_LAG_MS) untracked.add(folder);
    }
  }
  for (const [holder, group] of groupBy([...untracked], (path) => checkoutOf(path, survey))) {
    const ignored = holder ? await ignoredAmong(group, holder.checkout) : undefined;
    for (const path of group) {
      const [stats, root] = [
        statOf(path),
        holder?.checkout.root ?? places.workspace.folders.find((top) => withinAny([top])(path)),
      ];
      const tracking = !ignored ? 'unversioned' : ignored.has(path) ? 'ignored' : 'untracked';
      if (stats && root !== undefined) paths.set(path, listedAs(kinds, path, entryKind(stats), tracking, root));
    }
  }
  for (const folder of Object.keys(gitInView(state, places).git.repositories))
    for (const path of gitFilesOf(folder)) paths.set(path, listedGitFile(path));
  return { isWhole: false, paths, survey, git: noGitDifference() };
}

export function checkoutOf(path: string, { checkouts }: Pick<GitState, 'checkouts'>): CheckoutState | undefined {
  for (const folder of ancestry(parentOf(path))) if (folder in checkouts) return checkouts[folder];
  return undefined;
}

/** Of a folder that is too large to save, only what is essential is followed. */
function isLeftOut(path: string, state: WorkspaceState, kinds: PathKinds): boolean {
  const holder = [...ancestry(parentOf(path))]
    .map((folder) => state.file(folder)?.version)
    .find((each) => each?.unsaved);
  return (
    holder?.kind === 'folder' &&
    (!kinds.isEssential(path) || (!!holder.isOutput && kinds.isOutput(path, holder.checkout ?? state.root, 'ignored')))
  );
}

async function trackedAmong(paths: readonly string[], git: GitState): Promise<Map<string, Listed>> {
  const tracked = new Map<string, Listed>();
  for (const [holder, group] of groupBy(paths, (path) => checkoutOf(path, git))) {
    if (!holder) continue;
    const { checkout, staged } = holder;
    const entries = (await IndexListing.of(checkout)).entriesAt(group);
    for (const path of group) {
      const entry = entries.get(path);
      const isOutsideCone =
        entry?.hidden === 'skip-worktree' && !statOf(path) && !holder.overlooked.some((each) => each.path === path);
      const committed = path in staged ? blobIn(staged[path]?.committed) : entry && { id: entry.id, mode: entry.mode };
      if ((entry ?? committed) && entry?.mode !== '160000' && !isOutsideCone)
        tracked.set(path, { committed, checkout: checkout.root });
    }
  }
  return tracked;
}

function hasContentOf(path: string, committed: Blob | undefined): boolean {
  const stats = statOf(path);
  if (!stats || !committed || stats.isSymbolicLink() !== (committed.mode === '120000')) return false;
  const isSameMode =
    !stats.isFile() || process.platform === 'win32' || !!(stats.mode & 0o100) === (committed.mode === '100755');
  return isSameMode && isBlob(path, stats, committed.id);
}

async function ignoredAmong(paths: readonly string[], checkout: Checkout): Promise<Set<string>> {
  // The dot keeps a name that begins with a colon from being read as a pathspec's magic.
  const names = paths.map((path) => `./${path.slice(checkout.root.length + 1)}`);
  const input = Buffer.from(onDisk(`${names.join('\0')}\0`));
  const asking = unlessNone(runGitIn(checkout, ['check-ignore', '--no-index', '--stdin', '-z'], { input }));
  // Git refuses a path that leads through a link. The next whole scan settles it.
  const output = await asking.catch(() => undefined);
  return new Set((output ? splitAtNul(output) : []).map((name) => checkout.root + name.slice(1)));
}

function only({ checkouts, repositories }: GitState, isKept: (root: string) => boolean): GitState {
  const kept = Object.entries(checkouts).filter(([root]) => isKept(root));
  const folders = new Set(kept.map(([, { checkout }]) => checkout.commonFolder));
  return {
    checkouts: Object.fromEntries(kept),
    repositories: Object.fromEntries(Object.entries(repositories).filter(([folder]) => folders.has(folder))),
  };
}
