import { placeOf } from '../../core/analysis/files/zones';
import { relocated, withinAny } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import { isWithin } from '../../core/places';
import { statOf } from '../../storage/disk/disk-view';
import { STAMP_LAG_MS } from '../disk/stamps';
import { refsSignatureOf } from '../git/checkout-state';
import type { SnapshotStore } from '../store/snapshot-store';
import { Attribution, type Cause, type EditorSave } from './attribution';
import { Provenance } from './authorship';
import { Comparison } from './comparison';
import { compareCheckouts, INDEX } from './git-changes';
import { Listing } from './listing';
import { observe, type View } from './observe';
import { Operations, type Operation } from './operations';
import { noteOwnCommits } from './own-commits';
import { Saver } from './saver';
import { PERSON, withAuthors } from './version';
import { WorkspaceState } from './workspace-state';

/** Another process may record its own scan first, and then this one compares again. */
const MAX_TRIES = 10;
/** Where a whole scan takes longer than this, a call does not wait for one. */
export const SLOW_SCAN_MS = 100;
const LARGE_FROM_FILES = 15_000;
const INDEX_BYTES_A_FILE = 80;
/** Starting git costs about as much as looking at this many files. */
const FILES_A_CHECKOUT = 2000;

export interface ScanRequest {
  /** `named` looks only at `paths`, and `known` also at the files that the journal follows. Either becomes whole if it must. */
  depth: 'named' | 'known' | 'whole';
  /** The paths that a call is about to write, or has written. They are saved even if they are clean. */
  paths?: readonly string[];
  /** The operation whose end this scan is for. */
  finishing?: number;
  /** Try again to save what did not fit. */
  retries?: boolean;
}

/** Finds how a workspace differs from the journal's record, saves what is new, and records who changed it. */
export class Scan {
  readonly #operations: Operations;
  readonly #saver: Saver;
  readonly #root: string;

  constructor(
    private readonly store: SnapshotStore,
    private readonly context: CallContext,
    private readonly request: ScanRequest,
  ) {
    this.#operations = new Operations(store.database);
    this.#saver = new Saver(store, context);
    this.#root = context.places.workspace.root;
  }

  /** Says whether the scan was whole. `fault` is what kept the store from saving some files. */
  async run(): Promise<{ isWhole: boolean; fault?: unknown }> {
    let listing: Listing | undefined;
    let needsListing = this.request.depth === 'whole';
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      let state = new WorkspaceState(this.store.database, this.#root);
      // A listing that began later has been recorded meanwhile, and is the better one.
      if (listing && listing.startedAt < state.listedAt && state.listedAt <= Date.now()) listing = undefined;
      if (!listing && (needsListing || !this.#canBePartial(state))) {
        listing = await Listing.of(this.context, state.checkouts);
        needsListing = false;
        state = new WorkspaceState(this.store.database, this.#root);
        if (listing.startedAt < state.listedAt && state.listedAt <= Date.now()) continue;
      }
      const whole = listing && { listing, git: await compareCheckouts(state.checkouts, listing) };
      const afterwards = this.#compareAndRecord(state, whole);
      if (!afterwards) continue;
      await afterwards();
      return { isWhole: whole !== undefined || this.request.depth === 'whole', fault: this.#saver.fault };
    }
    throw new Error('other scans of the workspace kept getting ahead of this one');
  }

  /** Without git, Belay can judge only files that it follows, or that are as they were at the last whole scan. */
  #canBePartial(state: WorkspaceState): boolean {
    if (state.listedAt === 0 || state.listedAt > Date.now()) return false;
    const checkouts = Object.values(state.checkouts);
    if (checkouts.some(({ checkout, signatures }) => refsSignatureOf(checkout) !== signatures.refs)) return false;
    const expected = new Set(this.#operations.open(this.#root).flatMap(({ intent }) => intent.named));
    const saves = this.request.depth === 'named' ? [] : this.#editorSaves().keys();
    return [...(this.request.paths ?? []), ...saves].every((path) => {
      const stats = statOf(path);
      if (!stats || stats.isDirectory() || stats.ctimeMs < state.listedAt - STAMP_LAG_MS) return true;
      return expected.has(path) || !!state.file(path) || placeOf(path, this.context.places).kind !== 'workspace';
    });
  }

  /** Nothing if another scan was recorded first. Otherwise, what is left to do once the write lock is free again. */
  #compareAndRecord(state: WorkspaceState, whole: View['whole']): (() => Promise<void>) | undefined {
    const { depth, paths = [], finishing, retries = false } = this.request;
    const { places } = this.context;
    const open = this.#operations.open(this.#root);
    const isNarrow = depth === 'named' && !whole;
    const saves = this.#editorSaves(isNarrow ? paths : undefined);
    const strays = isNarrow ? new Set<string>() : this.#straysOf(open, state, whole?.listing);
    const named = [...paths, ...open.filter(({ state }) => state !== 'ended').flatMap(({ intent }) => intent.named)];
    const held = new Set([...named.filter((path) => placeOf(path, places).kind !== 'temp'), ...strays]);

    const all = new Set(
      isNarrow ? paths.filter((path) => held.has(path)) : [...held, ...state.files().keys(), ...saves.keys()],
    );
    const isElsewhere = withinAny([...(whole?.listing.elsewhere ?? [])]);
    for (const path of all) if (isElsewhere(path) && !held.has(path)) all.delete(path);
    for (const listed of whole ? [whole.listing.files, whole.git.tree] : [])
      for (const path of listed.keys()) all.add(path);
    const view = { state, whole, held, retries };
    const observations = [...all].map((path) => observe(path, view)).filter((found) => found !== undefined);

    const provenance = new Provenance(state, this.#operations, open, places);
    if (observations.some(({ known, stats }) => stats && !known))
      for (const { number } of open)
        for (const change of this.#operations.changesOf(number)) provenance.noteGone(change);
    const attribution = new Attribution(open, finishing, saves, places);
    const spentBefore = this.#saver.spentMs;
    const comparison = new Comparison(
      view,
      { attribution, provenance, saver: this.#saver, places, strays },
      observations,
    );
    for (const path of saves.keys()) {
      if (attribution.wasSavedByPerson(path))
        comparison.recredit(path, (credit) => ({ ...credit, authors: withAuthors(credit.authors, PERSON) }));
    }
    const gitChanges = (state.listedAt === 0 ? [] : (whole?.git.changes ?? [])).map((change) => {
      const file = state.file(change.name.slice(INDEX.length))?.version;
      const isInFile = [file?.blob, file?.lfBlob].some((blob) => blob && change.before?.endsWith(blob));
      return { ...change, wasOnlyStaged: change.wasOnlyStaged && !isInFile, cause: attribution.causeOfGit(change) };
    });
    if (!whole && comparison.updates.size + saves.size === 0 && state.fault === undefined)
      return () => Promise.resolve();

    const { database } = this.store;
    const isRecorded = database.transaction(() => {
      if (!state.isCurrent) return false;
      const numberOf = this.#numbering();
      for (const [path, file] of comparison.updates) {
        const { object, bytes = 0 } = file?.version ?? {};
        if (!file?.version || object === undefined || this.store.refer({ object, bytes })) continue;
        comparison.updates.set(path, { ...file, version: { ...file.version, object: undefined, unsaved: 'not-yet' } });
      }
      for (const change of comparison.changes) this.#operations.recordChange(numberOf(change.cause), change);
      for (const change of gitChanges) this.#operations.recordGitChange(numberOf(change.cause), change);
      for (const { path, saved } of saves.values())
        database.run('DELETE FROM editor_saves WHERE path = ? AND saved = ?', path, saved);
      state.save(comparison.updates, whole && this.#summaryOf(whole.listing, state, this.#saver.spentMs - spentBefore));
      for (const { number, state: stage, ended } of open) {
        if (whole && stage === 'ended' && (ended ?? 0) <= whole.listing.startedAt)
          this.#operations.setState(number, 'closed', ended);
      }
      return true;
    });
    if (!isRecorded) return undefined;
    return async () => {
      if (whole)
        await noteOwnCommits(database, gitChanges, state.checkouts, whole.listing.checkouts, comparison.absorbed);
    };
  }

  #summaryOf(listing: Listing, state: WorkspaceState, savingMs: number): Parameters<WorkspaceState['save']>[1] {
    const unread = Object.entries(state.checkouts).filter(
      ([root]) => listing.failed.has(root) || listing.elsewhere.has(root),
    );
    const indexBytes = [...listing.checkouts.values()].map(
      ({ checkout }) => statOf(`${checkout.gitFolder}/index`)?.size ?? 0,
    );
    const size =
      listing.files.size + indexBytes.reduce((sum, bytes) => sum + bytes / INDEX_BYTES_A_FILE + FILES_A_CHECKOUT, 0);
    // A slow scan on a busy machine does not make a workspace large, and nor does one slow scan among quick ones.
    const mostMs = [size < LARGE_FROM_FILES ? SLOW_SCAN_MS : Infinity, state.listingMs * 1.5 || Infinity];
    return {
      listedAt: listing.startedAt,
      listingMs: Math.min(Date.now() - listing.startedAt - savingMs, ...mostMs),
      checkouts: Object.fromEntries([...unread, ...listing.checkouts]),
      gaps: listing.gaps,
    };
  }

  /** The person's changes get an operation of their own, made when the first of them is recorded. */
  #numbering(): (cause: Cause) => number {
    const made = new Map<string, number>();
    return (cause) => {
      if (typeof cause !== 'string') return cause.number;
      const fields = { workspace: this.#root, kind: cause, state: 'closed', ended: Date.now() } as const;
      const number = made.get(cause) ?? this.#operations.add(fields).number;
      made.set(cause, number);
      return number;
    };
  }

  #editorSaves(only?: readonly string[]): Map<string, EditorSave> {
    const { folders } = this.context.places.workspace;
    const isWanted = ({ path }: EditorSave): boolean =>
      only?.includes(path) ?? folders.some((folder) => isWithin(path, folder));
    const saves = this.store.database.all<EditorSave>('SELECT * FROM editor_saves').filter(isWanted);
    return new Map(saves.map((save) => [save.path, save]));
  }

  /** Where the open calls' moves and copies have put uncommitted work that no listing would show. */
  #straysOf(open: readonly Operation[], state: WorkspaceState, listing: Listing | undefined): Set<string> {
    const transfers = open.flatMap(({ intent }) => intent.transfers ?? []);
    if (transfers.length === 0) return new Set();
    const work = [...state.files()].filter(([, { version }]) => version?.authors.length).map(([path]) => path);
    const arrivals = new Set<string>();
    for (const { from, to } of transfers) {
      const sources = statOf(to)?.isFile()
        ? [from].filter((path) => arrivals.has(path) || state.file(path)?.version?.authors.length)
        : [...work, ...arrivals];
      for (const path of sources) if (isWithin(path, from)) arrivals.add(relocated(path, from, to));
    }
    const isUnlisted = (path: string): boolean =>
      listing
        ? !listing.files.has(path) && listing.checkoutTracking(path) === undefined
        : placeOf(path, this.context.places).kind !== 'workspace';
    return new Set([...arrivals].filter((path) => isUnlisted(path) && statOf(path)));
  }
}
