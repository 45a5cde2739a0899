import { Database } from '../../storage/database';
import { Changes } from './changes';
import { Databases } from './databases';
import { EditorChanges } from './editor-changes';
import { Losses } from './losses';
import { ObjectIndex } from './object-index';
import { Operations } from './operations';
import { STORE_MIGRATIONS } from './schema';
import { Sessions } from './sessions';
import { Upkeep } from './upkeep';
import { WorkspaceState } from './workspace-state';

/** Reading thousands of rows at each scan would cost more than the scan, so this many workspaces stay in memory. */
const MAX_STATES = 4;

/** One thread's connection to the journal's database. All of its SQL is in this folder. */
export class Log {
  readonly operations: Operations;
  readonly changes: Changes;
  readonly databases: Databases;
  readonly losses: Losses;
  readonly sessions: Sessions;
  readonly editorChanges: EditorChanges;
  readonly objects: ObjectIndex;
  readonly upkeep: Upkeep;
  readonly #database: Database;
  readonly #states = new Map<string, WorkspaceState>();

  constructor(file: string, now: () => number) {
    const database = (this.#database = new Database(file, STORE_MIGRATIONS));
    this.operations = new Operations(database);
    this.changes = new Changes(database);
    this.databases = new Databases(database);
    this.losses = new Losses(database);
    this.sessions = new Sessions(database, now);
    this.editorChanges = new EditorChanges(database);
    this.objects = new ObjectIndex(database);
    this.upkeep = new Upkeep(database, now);
  }

  get wasReplaced(): boolean {
    return this.#database.wasReplaced;
  }

  state(root: string): WorkspaceState {
    const state = this.#states.get(root) ?? new WorkspaceState(this.#database, root);
    this.#states.delete(root);
    this.#states.set(root, state);
    for (const oldest of [...this.#states.keys()].slice(0, -MAX_STATES)) this.#states.delete(oldest);
    return state.refresh();
  }

  transaction<Result>(work: () => Result): Result {
    return this.#database.transaction(work);
  }

  /** As `transaction`, and it outlasts a power cut, as does all that was written before. */
  durably<Result>(work: () => Result): Result {
    return this.#database.durably(work);
  }

  close(): void {
    this.#database.close();
  }
}
