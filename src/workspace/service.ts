import { existsSync, renameSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ancestry } from '../core/analysis/paths';
import type { CallContext } from '../core/call-context';
import type { Effect } from '../core/effect';
import { isWithin } from '../core/places';
import { DAY } from '../core/time';
import { asideOf, isDamage } from '../storage/damage';
import { Database } from '../storage/database';
import { attempt, diskView, statOf, toPortablePath } from './disk/disk-view';
import { locateWorkspace } from './disk/locate';
import { Repositories } from './git/repository';
import { Activity, forgetActivity, recordEditorSave } from './journal/activity';
import { checkpoint } from './journal/checkpoint';
import { Moves } from './journal/moves';
import { ownFilesIn } from './journal/own-history';
import { Ownership } from './journal/ownership';
import { Scan } from './journal/scan';
import { Assessor, type Assessment } from './losses/assess';
import type { AssessmentDeps } from './losses/deps';
import { ObjectStore } from './store/object-store';
import { STORE_MIGRATIONS } from './store/schema';
import type { Snapshot, SnapshotSummary } from './store/snapshot';
import { GATED_DAYS, SnapshotStore } from './store/snapshot-store';
import { isDue, takeSnapshot, type Occasion } from './store/take-snapshot';
import { chooseDefault, chooseForPath, type UndoChoice } from './undo/default-undo';
import { restoreSnapshot, type Restoration } from './undo/restore';

export type { Assessment } from './losses/assess';

const MAX_CHECKPOINT_FILES = 5000;

/** Knows what an action would lose, whose work that is, and how to undo it. Several processes may share one home. */
export class WorkspaceService {
  readonly #folder: string;
  #opened: Database | undefined;

  constructor(
    belayHome: string,
    private readonly now: () => number = Date.now,
  ) {
    this.#folder = join(belayHome, 'snapshots');
  }

  /** Changes nothing. If Belay's own records cannot be read, everything is taken to be the person's. */
  assess(effects: readonly Effect[], context: CallContext): Promise<Assessment> {
    return new Assessor(this.#deps(context)).assess(effects);
  }

  /** Returns the snapshot's id, or nothing if there was nothing to save. Only an approved action may be saved in part. */
  async save(assessment: Assessment, context: CallContext, occasion: Occasion): Promise<string | undefined> {
    const { plan } = assessment;
    const { absorbed, extras } = plan;
    if (absorbed.length > 0) this.#consult(() => this.#activity(context)?.claimAbsorbed(absorbed));
    const take = async (): Promise<string | undefined> =>
      takeSnapshot(this.#store(), assessment, context, occasion, this.now());
    if (isDue(plan, occasion)) return take();
    return extras.length > 0 ? take().catch(() => undefined) : undefined;
  }

  /** At the start of a session and at each user prompt: notes what is not the agent's, and checkpoints. */
  async beginTurn(context: CallContext): Promise<void> {
    const { places, policy } = context;
    const { root, folders } = places.workspace;
    const activity = this.#activity(context);
    activity?.turnBegan(this.now());

    const { repositories, moves, ownerOf } = this.#deps(context);
    const scan = new Scan(places, repositories, moves, MAX_CHECKPOINT_FILES);
    // An agent started in a home, or above one, has no project to checkpoint.
    await scan.examine(folders.filter((path) => !isWithin(places.home, path)).map((path) => ({ path })));
    const files = [...scan.files.values()];
    const owners = new Map(files.map((file) => [file.path, ownerOf(file)]));
    await activity?.recordBaseline(scan, owners);

    const store = this.#store();
    const id = await checkpoint(store, context, files, owners);
    if (id) store.prune(policy.snapshots, root, id);
    this.#tidyDaily(context);
  }

  /** Just before an action runs. Starts no git. */
  callStarted(context: CallContext, callKey: string, effects: readonly Effect[]): void {
    this.#activity(context)?.callStarted(callKey, effects, this.now());
  }

  callFinished(context: CallContext, callKey: string): void {
    this.#activity(context)?.callFinished(callKey, this.now());
  }

  editorSaved(path: string): void {
    // With no store there has been no session, and the next one's baseline will see the file.
    const database = this.#existingDatabase();
    if (database) recordEditorSave(database, diskView.realPath(toPortablePath(path)), this.now());
  }

  /** The root under which a folder's snapshots are kept. With no repository left to mark it, the snapshots do. */
  workspaceAt(folder: string, openFolders: readonly string[] = []): string {
    const { root, isRepository } = locateWorkspace(folder, openFolders);
    const store = isRepository ? undefined : this.#existingStore();
    return [...ancestry(root)].find((candidate) => store?.hasAny(candidate)) ?? root;
  }

  /** The newest first. `workspace` is a workspace's root. */
  listSnapshots(workspace: string): SnapshotSummary[] {
    return this.#existingStore()?.list(workspace) ?? [];
  }

  /** Throws if there is none with that id. */
  getSnapshot(id: string): Snapshot {
    const snapshot = this.#existingStore()?.get(id);
    if (!snapshot) throw new Error(`There is no snapshot ${id}. \`belay undo --list\` shows the ones that are kept.`);
    return snapshot;
  }

  /** A saved file's content, or a saved link's target. */
  async readSaved(id: string, path: string): Promise<Buffer> {
    const object = this.getSnapshot(id).files.find((file) => file.path === path)?.object;
    if (!object) throw new Error(`Snapshot ${id} does not hold the file ${path}.`);
    return readFile(await this.#store().objects.verified(object));
  }

  /** What an undo that names no snapshot should restore. */
  async chooseUndo(workspace: string, path?: string): Promise<UndoChoice | undefined> {
    const store = this.#existingStore();
    if (!store) return undefined;
    if (path !== undefined) return chooseForPath(store, workspace, path);
    return chooseDefault(store, workspace, new Moves(this.#database()), this.now());
  }

  /** Restores a whole snapshot, or only the files at or below `paths`. */
  async restore(id: string, paths?: readonly string[]): Promise<Restoration> {
    const snapshot = this.getSnapshot(id);
    return restoreSnapshot(this.#store(), snapshot, paths);
  }

  /** If the error shows that the store is damaged, sets it aside whole and says where. */
  recoverFrom(error: unknown): string | undefined {
    if (!isDamage(error)) return undefined;
    try {
      const aside = asideOf(this.#folder);
      renameSync(this.#folder, aside);
      this.close();
      return aside;
    } catch {
      return undefined;
    }
  }

  close(): void {
    this.#opened?.close();
    this.#opened = undefined;
  }

  #deps(context: CallContext): AssessmentDeps {
    const { who, places, policy } = context;
    const getMoves = once(() => this.#consult((database) => new Moves(database)) ?? new Moves(undefined));
    const getOwnership = once(() =>
      this.#consult((database) => who && new Ownership(database, who, places.workspace.root, getMoves)),
    );
    const ask = <Answer>(question: (ownership: Ownership) => Answer): Answer | undefined => {
      const ownership = getOwnership();
      return ownership && attempt(() => question(ownership));
    };
    return {
      context,
      repositories: new Repositories(),
      moves: getMoves,
      ownerOf: (file) => ask((known) => known.ownerOf(file)) ?? 'person',
      ownerOfHistory: (repository) => ask((known) => known.ownerOfHistory(repository)) ?? 'person',
      ownFilesIn: async (change, repository) =>
        ask((known) => ownFilesIn(change, repository, known))?.catch(() => undefined),
      mayBeOthersWork: (path, stats) => ask((known) => known.mayBeOthersWork(path, stats)) ?? false,
      wroteLast: (path) => ask((known) => known.writerAt(statOf(path)?.ctimeMs ?? 0, path)) === 'agent',
      room: () => this.#consult(() => this.#store().room(policy.snapshots)) ?? policy.snapshots.maxMegabytes * 2 ** 20,
    };
  }

  /** Judging goes on without the records. Their fault is reported by whatever next tries to write them. */
  #consult<Answer>(read: (database: Database) => Answer): Answer | undefined {
    return attempt(() => {
      const database = this.#existingDatabase();
      return database && read(database);
    });
  }

  #tidyDaily({ policy, places }: CallContext): void {
    const [database, store] = [this.#database(), this.#store()];
    if (!store.beginsNewDay()) return;
    database.transaction(() => forgetActivity(database, store.settledTime() - GATED_DAYS * DAY));
    store.prune(policy.snapshots, places.workspace.root, '');
    store.sweepLeftovers();
  }

  #activity({ who, places }: CallContext): Activity | undefined {
    return who && new Activity(this.#database(), who, places.workspace.root);
  }

  #store(): SnapshotStore {
    return new SnapshotStore(this.#database(), new ObjectStore(join(this.#folder, 'objects')), this.now);
  }

  #existingStore(): SnapshotStore | undefined {
    return this.#existingDatabase() && this.#store();
  }

  #database(): Database {
    if (this.#opened?.wasReplaced) this.close();
    return (this.#opened ??= new Database(this.#file, STORE_MIGRATIONS));
  }

  #existingDatabase(): Database | undefined {
    return existsSync(this.#file) ? this.#database() : undefined;
  }

  get #file(): string {
    return join(this.#folder, 'index.db');
  }
}

function once<Value>(make: () => Value): () => Value {
  let made: { value: Value } | undefined;
  return () => (made ??= { value: make() }).value;
}
