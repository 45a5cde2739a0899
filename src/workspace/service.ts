import { readFile } from 'node:fs/promises';
import type { AgentSession } from '../core/action';
import { ancestry } from '../core/analysis/paths';
import type { CallContext } from '../core/call-context';
import type { Effect } from '../core/effect';
import type { RecordedLoss } from '../core/loss';
import type { Policy } from '../core/policy/policy';
import { messageOf } from '../core/text';
import { asideOf, isDamage } from '../storage/damage';
import { debug } from '../storage/debug-log';
import { diskView, statOf, toPortablePath } from '../storage/disk/disk-view';
import { renameWhenFree } from '../storage/files';
import { notCoveredIn, type NotCovered } from './calls/coverage';
import { Journal } from './calls/journal';
import { locateWorkspace } from './disk/locate';
import { signatureOf } from './disk/stamps';
import { Repositories } from './git/repositories';
import { Operations } from './journal/operations';
import { Ownership } from './journal/ownership';
import { WorkspaceState } from './journal/workspace-state';
import { LossRecords } from './losses/actual/loss-records';
import { Assessor, type Assessment } from './losses/assess';
import { NO_JOURNAL, type AssessmentDeps } from './losses/deps';
import { isDue, takeSnapshot, type Occasion } from './losses/take-snapshot';
import { prune, type Pruned, type PruneReach } from './store/prune';
import type { Snapshot, SnapshotSummary } from './store/snapshot';
import { EvictedError, type SnapshotStore } from './store/snapshot-store';
import { StoreFile } from './store/store-file';
import { chooseDefault, chooseForPath, type UndoChoice } from './undo/default-undo';
import { copyAsItWas, type PastCopy } from './undo/past-copy';
import { restoreSnapshot, snapshotOfOperation, type Restoration, type RestoreOptions } from './undo/restore';
import { rewind, type RewindRequest, type Rewound } from './undo/rewind';

export type { Assessment } from './losses/assess';

/** Knows what an action would lose, what it did lose, and how to undo it. Several processes may share one home. */
export class WorkspaceService {
  readonly #file: StoreFile;

  constructor(belayHome: string, now: () => number = Date.now) {
    this.#file = new StoreFile(belayHome, now);
  }

  /** Changes nothing. If Belay's own records cannot be read, everything is taken to be the person's. */
  assess(effects: readonly Effect[], context: CallContext): Promise<Assessment> {
    const limits = context.policy.snapshots;
    return new Assessor({
      context,
      repositories: new Repositories(),
      ownership: this.#ownership(context),
      room: (occasion) =>
        this.#consult((store) => store.room(limits).limitFor(occasion)) ?? limits.maxMegabytes * 2 ** 20,
    }).assess(effects);
  }

  /** Returns the snapshot's id, or nothing if there was nothing to save. Only an approved action may be saved in part. */
  async save(assessment: Assessment, context: CallContext, occasion: Occasion): Promise<string | undefined> {
    const { plan } = assessment;
    if (!isDue(plan, occasion) && plan.extras.length === 0) return undefined;
    const take = async (): Promise<string | undefined> =>
      takeSnapshot(this.#file.open(), assessment, context, occasion, this.#ownership(context));
    try {
      return await take().catch((error: unknown) =>
        error instanceof EvictedError ? take() : Promise.reject(error as Error),
      );
    } catch (error) {
      if (isDue(plan, occasion)) throw error;
      debug('Output could not be saved', error);
      return undefined;
    }
  }

  /** Runs work on the journal of the context's session and workspace. A failure is noted there too, for `status`. */
  async withJournal<Result>(
    context: CallContext,
    work: (journal: Journal) => Result | Promise<Result>,
  ): Promise<{ result: Result; fault: unknown }> {
    const journal = new Journal(this.#file.open(), context);
    try {
      return { result: await work(journal), fault: journal.fault };
    } catch (error) {
      journal.fault = error;
      throw error;
    } finally {
      const { root } = context.places.workspace;
      if (journal.fault !== undefined)
        this.#consult(({ database }) => new WorkspaceState(database, root).noteFault(messageOf(journal.fault)));
    }
  }

  /** Says whether a call is running, in which case a scan should tell this save from that call's changes. */
  editorSaved(nativePath: string): boolean {
    // With no store there has been no session, and the first scan will take the file for the person's.
    const database = this.#file.existing()?.database;
    const path = diskView.realPath(toPortablePath(nativePath));
    const stats = statOf(path);
    if (!database || !stats) return false;
    const calls = database.all<{ intent: string }>(
      "SELECT intent FROM operations INDEXED BY operations_open WHERE state != 'closed' AND state != 'ended'",
    );
    // An agent that works inside the editor saves through it.
    if (calls.some(({ intent }) => (JSON.parse(intent) as { named: string[] }).named.includes(path))) return false;
    database.run('INSERT OR REPLACE INTO editor_saves VALUES (?, ?, ?)', path, Date.now(), signatureOf(stats));
    return calls.length > 0;
  }

  /** The root under which a folder's snapshots are kept. With no repository left to mark it, the snapshots do. */
  workspaceAt(folder: string, openFolders: readonly string[] = []): string {
    const { root, isRepository } = locateWorkspace(folder, openFolders);
    const store = isRepository ? undefined : this.#file.existing();
    return [...ancestry(root)].find((candidate) => store?.hasAny(candidate)) ?? root;
  }

  /** The newest first. `workspace` is a workspace's root. */
  listSnapshots(workspace: string): SnapshotSummary[] {
    return this.#file.existing()?.list(workspace) ?? [];
  }

  /** The id may also be that of an operation, or of a call's verdict. Throws if there is none. */
  getSnapshot(id: string): Snapshot {
    const store = this.#file.existing();
    const log = store && new Operations(store.database);
    const operation = log?.where('id = ? OR verdict_id = ?', id, id)[0];
    const snapshot =
      store?.get(id) ??
      (log && operation && (store.ofOperation(operation.number) ?? snapshotOfOperation(log, operation)));
    if (!snapshot) throw new Error(`There is no snapshot ${id}. \`belay undo --list\` shows the ones that are kept.`);
    return snapshot;
  }

  /** The id of the snapshot that the latest undo or rewind took. */
  latestUndo(workspace: string): string | undefined {
    const sql = "SELECT id, max(number) FROM snapshots WHERE workspace = ? AND kind IN ('undo', 'rewind')";
    return this.#file.existing()?.database.get<{ id: string | null }>(sql, workspace)?.id ?? undefined;
  }

  pathsChangedBy(id: string): string[] {
    const { operation } = this.getSnapshot(id);
    return operation === null
      ? []
      : new Operations(this.#file.open().database).changesOf(operation).map(({ path }) => path);
  }

  /** A saved file's content, or a saved link's target. */
  async readSaved(id: string, path: string): Promise<Buffer> {
    const object = this.getSnapshot(id).files.find((file) => file.path === path)?.object;
    if (!object) throw new Error(`Snapshot ${id} does not hold the file ${path}.`);
    return readFile(this.#file.open().objects.verified(object));
  }

  /** What an undo that names no snapshot should restore. */
  chooseUndo(workspace: string, path?: string): UndoChoice | undefined {
    const store = this.#file.existing();
    return store && (path === undefined ? chooseDefault(store, workspace) : chooseForPath(store, workspace, path));
  }

  /** `context` must be that of the snapshot's workspace. */
  async restore(id: string, context: CallContext, options: RestoreOptions = {}): Promise<Restoration> {
    const snapshot = this.getSnapshot(id);
    return restoreSnapshot(this.#file.open(), context, snapshot, options);
  }

  rewind(context: CallContext, request: RewindRequest): Promise<Rewound> {
    return rewind(this.#file.open(), context, request);
  }

  copyAsItWas(context: CallContext, at: number): Promise<PastCopy> {
    return copyAsItWas(this.#file.open(), context, at);
  }

  /** Nothing before the first session. */
  get losses(): LossRecords | undefined {
    const store = this.#file.existing();
    return store && new LossRecords(store);
  }

  /** Whether the id is that of a loss which this session caused, and which nobody has restored yet. */
  wasCausedBy(id: string, { agent, session }: Pick<AgentSession, 'agent' | 'session'>): boolean {
    const loss = this.#consult((store) =>
      store.get(id)?.restored === null ? new LossRecords(store).get(id) : undefined,
    );
    return loss?.agent === agent && loss.session === session;
  }

  /** What the action with this digest destroyed before, and is there again. */
  atRiskAgain(workspace: string, action: string): string[] {
    return this.#consult((store) => new LossRecords(store).atRiskAgain(workspace, action)) ?? [];
  }

  /** What needs the person in a workspace: its open losses, the newest first, and what Belay could not put back. */
  protectionOf(workspace: string): { losses: RecordedLoss[]; notCovered: NotCovered[] } {
    const store = this.#file.existing();
    return {
      losses: this.losses?.open(workspace) ?? [],
      notCovered: store ? notCoveredIn(new WorkspaceState(store.database, workspace)) : [],
    };
  }

  prune(limits: Policy['snapshots'], reach: PruneReach): Pruned {
    const store = this.#file.existing();
    return store ? prune(store, limits, reach) : { freedBytes: 0, keptBytes: 0 };
  }

  /** If the error shows that the store is damaged, sets it aside whole and says where. */
  recoverFrom(error: unknown): string | undefined {
    if (!isDamage(error)) return undefined;
    try {
      const aside = asideOf(this.#file.folder);
      // Windows moves no folder that holds an open file.
      if (process.platform === 'win32') this.close();
      renameWhenFree(this.#file.folder, aside);
      this.close();
      return aside;
    } catch (cause) {
      debug('The damaged snapshot store could not be set aside', cause);
      return undefined;
    }
  }

  close(): void {
    this.#file.close();
  }

  #ownership(context: CallContext): AssessmentDeps['ownership'] {
    return this.#consult((store) => new Ownership(store, context)) ?? NO_JOURNAL;
  }

  /** Judging goes on without the records. Their fault is reported by whatever next tries to write them. */
  #consult<Answer>(read: (store: SnapshotStore) => Answer): Answer | undefined {
    try {
      const store = this.#file.existing();
      return store && read(store);
    } catch (error) {
      debug('The snapshot store could not be read', error);
      return undefined;
    }
  }
}
