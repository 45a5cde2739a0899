import { placeOf } from '../../core/analysis/files/zones';
import { parentOf, relocated, withinAny } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import { isWithin } from '../../core/places';
import { statOf } from '../../storage/disk/disk-view';
import { DatabaseScan } from '../databases/follow';
import type { DatabaseRequest } from '../databases/look';
import { isAtWork } from '../detect/evidence';
import { noteOwnCommits } from '../detect/own-commits';
import { findCheckout, type Checkout } from '../disk/locate';
import { companionOf } from '../disk/sqlite-file';
import { identityOf, outwaitRace } from '../disk/stamps';
import { clearFault, freeReserve, isDiskFull, noteFault } from '../faults';
import { isUnchanged } from '../git/checkout-state';
import type { Operation } from '../log/operations';
import type { Version } from '../log/version';
import type { WorkspaceState } from '../log/workspace-state';
import { packNewHistory } from '../objects/packs';
import { makeRoom } from '../objects/room';
import type { Store } from '../store';
import { compare, HOLD_MS, type Difference } from './comparison';
import { locked } from './lock';
import { PathKinds } from './path-kinds';
import { Recording } from './recording';
import { followRename } from './renames';
import { Saver } from './saver';
import { gitInView, narrowView, wholeView, type View } from './view';
import { watcherOf } from './watcher';

/** Up to this many, every scan looks at all the files that it follows, and at their copies. A watcher misses writes through a memory map. */
const FEW_FILES = 300;
/** A larger copy has so many chunks that it is checked only at a prompt, or when a call names its file. */
const MAX_CHECKED_BYTES = 4 * 2 ** 20;

export interface ScanRequest extends DatabaseRequest {
  /**
   * `named` looks only at `paths`, which is enough around a file tool. `changed` finds every change, with the watcher's
   * help if there is one. `whole` lists everything, checks each copy and tries again to save what did not fit.
   */
  depth?: 'named' | 'changed' | 'whole';
  /** Saved and followed whatever they are, even if git holds them or they lie outside the workspace. */
  paths?: readonly string[];
  /** Checkouts outside the workspace to follow too. */
  checkouts?: readonly Checkout[];
  /** The undo or rewind that this scan is made for. Any other that is still open was killed. */
  reverting?: number;
}

export interface ScanResult {
  /** What kept the store from saving some files. */
  fault?: unknown;
}

/** Finds how a workspace differs from the journal's record, saves what is new, and records each change with its evidence. */
export async function scan(store: Store, context: CallContext, request: ScanRequest = {}): Promise<ScanResult> {
  const { root, added } = context.places.workspace;
  const scanner = new Scanner(store, context, { depth: 'changed', ...request });
  const asksMore = [request.paths, request.checkouts, request.databases].some((list) => list?.length);
  const isShareable = request.depth !== 'whole' && !asksMore && !added;
  // The next scan may have begun already. The one after it begins later than now, and so serves as well as our own.
  const enough = store.log.state(root).scans + 2;
  const hasBulk = await locked(store, root, async () =>
    isShareable && store.log.state(root).scans >= enough ? false : scanner.run({ leavesBulk: true }),
  );
  if (hasBulk) {
    await outwaitRace();
    scanner.saveBulk();
    await locked(store, root, () => scanner.run({ leavesBulk: false }));
  }
  return scanner.finish();
}

/** Holds the workspace's lock for as long as `work` takes, so that no other scan comes between its own. */
export function withLockedWorkspace<Result>(
  store: Store,
  context: CallContext,
  work: (scan: (request?: ScanRequest) => Promise<ScanResult>) => Promise<Result>,
): Promise<Result> {
  return locked(store, context.places.workspace.root, () =>
    work(async (request) => {
      const scanner = new Scanner(store, context, { depth: 'whole', isPatient: true, ...request });
      await scanner.run({ leavesBulk: false });
      return scanner.finish();
    }),
  );
}

class Scanner {
  private readonly saver: Saver;
  readonly #kinds: PathKinds;
  readonly #root: string;
  #recorded: Pick<View, 'isWhole' | 'survey'> | undefined;
  #databases: DatabaseScan | undefined;
  #bulk: Difference[] = [];

  constructor(
    private readonly store: Store,
    private readonly context: CallContext,
    private readonly request: ScanRequest,
  ) {
    this.#root = context.places.workspace.root;
    this.#kinds = new PathKinds(context);
    this.saver = new Saver(store, context.policy.snapshots, this.#kinds);
  }

  /** Call under the lock. With `leavesBulk`, it records nothing if there is much to save, and says so. */
  async run({ leavesBulk }: { leavesBulk: boolean }): Promise<boolean> {
    const { store, context, request } = this;
    const { places } = context;
    followRename(store, places.workspace);
    const state = store.log.state(this.#root);
    const open = store.log.operations.unclosed(this.#root).filter((each) => each.kind !== 'call' || isAtWork(each));
    const isNamedOnly =
      request.depth === 'named' &&
      open.every(({ intent }) => intent.scope === 'named') &&
      this.#canBeNarrow(state, open);
    const watcher = isNamedOnly ? undefined : watcherOf(places.workspace.folders);
    const changed = await watcher?.take(this.#kinds);
    let isRecorded = false;
    try {
      const startedAt = Date.now();
      const editorChanges = store.log.editorChanges
        .all()
        .filter(({ path }) => placeOf(path, places).kind === 'workspace');
      const arrivals = arrivalsOf(open, state);
      const held = new Set([...this.#heldBy(open), ...arrivals]);
      const few = state.files().size <= FEW_FILES;
      const scope = { state, places, kinds: this.#kinds };
      const { isElsewhere } = gitInView(state, places);
      const always = (): string[] =>
        [...(few ? state.files().keys() : state.restless())].filter((path) => !isElsewhere(path));
      const edited = editorChanges.map(({ path }) => path);
      const view = isNamedOnly
        ? await narrowView(scope, held)
        : changed && request.depth !== 'whole' && this.#canBeNarrow(state, open)
          ? await narrowView(scope, new Set([...changed, ...always(), ...held, ...edited]))
          : await wholeView(scope, held, this.#heldCheckouts(state, open));
      const differences = compare({
        state,
        places,
        view,
        held,
        isDue: (version, isHeld) => this.#isDue(version, isHeld || (few && (version.bytes ?? 0) <= MAX_CHECKED_BYTES)),
      });
      if (leavesBulk && this.saver.isBulk(differences)) {
        this.#bulk = differences;
        return true;
      }
      this.saver.readAll(differences, state);
      const databases = (this.#databases = isNamedOnly ? undefined : new DatabaseScan(store, context, request));
      await databases?.read(state, differences, {
        isWhole: view.isWhole,
        isBetweenCalls: open.length === 0,
        saver: this.saver,
      });

      const earlier = state.survey;
      const seen = editorChanges.filter(({ path }) => !isNamedOnly || view.paths.has(path));
      const recording = this.#withReserve(() => {
        const unclosed = store.log.operations.unclosed(this.#root);
        const sources = { log: store.log, state, places, view, saver: this.saver, unclosed, arrivals };
        // The editor may have told of a save while the disk was being read.
        const made = new Recording({ ...sources, editorChanges: store.log.editorChanges.all() }, differences);
        const scans = state.scans + Number(!isNamedOnly);
        made.write(scans, databases?.changes ?? []);
        databases?.save();
        for (const change of seen) store.log.editorChanges.remove(change);
        const summary = isNamedOnly ? {} : { scans, listedAt: startedAt, survey: view.survey };
        state.save(made.updates, { ...summary, identity: view.isWhole ? (identityOf(this.#root) ?? null) : null });
        for (const each of unclosed)
          if (each.kind !== 'call' && each.number !== request.reverting && !isNamedOnly)
            store.log.operations.close(each);
        return made;
      });
      [isRecorded, this.#recorded] = [true, { isWhole: view.isWhole, survey: view.survey }];
      await noteOwnCommits(store.log, recording, earlier, view.survey);
      return false;
    } finally {
      if (!isRecorded) watcher?.giveBack(changed);
    }
  }

  /** Needs no lock, and makes the next run quick. */
  saveBulk(): void {
    this.saver.readAll(this.#bulk.splice(0), this.store.log.state(this.#root));
  }

  /** What needs no lock. */
  async finish(): Promise<ScanResult> {
    const { store, saver } = this;
    const limits = this.context.policy.snapshots;
    if (this.#recorded?.isWhole) await packNewHistory(store, this.#root, this.#recorded.survey, limits);
    await this.#databases?.finish();
    makeRoom(store, limits);
    if (saver.fault !== undefined) noteFault(store.folder, this.#root, saver.fault);
    else if (this.#recorded && this.request.depth !== 'named') clearFault(store.folder, this.#root);
    return { fault: saver.fault };
  }

  /** A full disk must not keep the log from saying what has gone. */
  #withReserve<Result>(work: () => Result): Result {
    try {
      return this.store.log.transaction(work);
    } catch (error) {
      if (!isDiskFull(error) || !freeReserve(this.store.folder)) throw error;
      this.saver.fault ??= error;
      return this.store.log.transaction(work);
    }
  }

  #canBeNarrow(state: WorkspaceState, open: readonly Operation[]): boolean {
    const { places } = this.context;
    const { survey, listedAt } = state;
    if (listedAt === 0 || open.some(({ kind }) => kind !== 'call')) return false;
    if (Object.keys(survey.held).length + this.#heldCheckouts(state, open).size > 0) return false;
    const { git, isElsewhere } = gitInView(state, places);
    const ours = survey.folders.filter((folder) => !isElsewhere(folder));
    if (
      ours.length !== places.workspace.folders.length ||
      !places.workspace.folders.every((each) => ours.includes(each))
    )
      return false;
    const isInKnownCheckout = (path: string): boolean => {
      const root = state.file(path) ? undefined : findCheckout(parentOf(path))?.root;
      return root === undefined || root in survey.checkouts || placeOf(root, places).kind !== 'workspace';
    };
    return isUnchanged(git) && (this.request.depth !== 'named' || (this.request.paths ?? []).every(isInKnownCheckout));
  }

  /** A database means nothing without its log. */
  #heldBy(open: readonly Operation[]): string[] {
    const { places } = this.context;
    const named = open.flatMap(({ intent }) => intent.named).filter((path) => placeOf(path, places).kind !== 'temp');
    const extra = open.flatMap(({ intent }) => [
      ...(intent.extraPaths ?? []),
      ...(intent.writes?.files ?? []).map(({ path }) => path),
    ]);
    const paths = [...(this.request.paths ?? []), ...named, ...extra];
    return [
      ...paths,
      ...paths.map(companionOf).filter((path) => /\.(?:db|sqlite3?)(?:-wal)?$/.test(path) && statOf(path)),
    ];
  }

  #heldCheckouts({ survey }: WorkspaceState, open: readonly Operation[]): Map<Checkout, number> {
    const byRoot = new Map<string, [Checkout, number]>();
    for (const [root, time] of Object.entries(survey.held)) {
      const checkout = survey.checkouts[root]?.checkout;
      if (checkout && Math.abs(Date.now() - time) < HOLD_MS) byRoot.set(root, [checkout, time]);
    }
    const isListed = withinAny(this.context.places.workspace.folders);
    for (const checkout of [
      ...(this.request.checkouts ?? []),
      ...open.flatMap(({ intent }) => intent.extraCheckouts ?? []),
    ])
      if (!isListed(checkout.root)) byRoot.set(checkout.root, [checkout, Date.now()]);
    return new Map(byRoot.values());
  }

  #isDue({ object, unsaved, isOutput }: Version, isChecked: boolean): boolean {
    const isThorough = this.request.depth === 'whole';
    if (unsaved === 'not-yet' || unsaved === 'disk-full') return true;
    if (unsaved) return (isThorough || (isChecked && !isOutput)) && unsaved !== 'too-large';
    return (isThorough || (isChecked && !isOutput)) && !this.store.objects.has(object);
  }
}

/** Where the open calls' moves and copies have put uncommitted work. No listing may show it, or it may pass for output. */
function arrivalsOf(open: readonly Operation[], state: WorkspaceState): Set<string> {
  const transfers = open.flatMap(({ intent }) => intent.transfers ?? []);
  if (transfers.length === 0) return new Set();
  const isWork = (path: string): boolean => !!state.file(path)?.version?.authors.length;
  let work: string[] | undefined;
  const arrivals = new Set<string>();
  for (const { from, to } of transfers) {
    const sources = statOf(to)?.isFile()
      ? [from].filter((path) => arrivals.has(path) || isWork(path))
      : [...(work ??= [...state.files().keys()].filter(isWork)), ...arrivals];
    for (const path of sources) if (isWithin(path, from)) arrivals.add(relocated(path, from, to));
  }
  return new Set([...arrivals].filter((path) => statOf(path)));
}
