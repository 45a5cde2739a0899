import { randomBytes } from 'node:crypto';
import type { Policy } from '../../core/policy/policy';
import { DAY } from '../../core/time';
import type { Database } from '../../storage/database';
import type { ObjectStore, StoredObject } from './object-store';
import { Room } from './room';
import type { SavedFile, SavedRef, Snapshot, SnapshotSummary } from './snapshot';

export const GATED_DAYS = 30;

const FILE_COLUMNS = 'path, kind, mode, object, bytes, owner, signature';

type Flag = 'gated' | 'personal' | 'complete';
type Row = Omit<SnapshotSummary, Flag> & Record<Flag, number> & { number: number; refs: string };

export function newId(): string {
  return randomBytes(4).toString('hex');
}

/** The list of snapshots, and the objects that they and the journal refer to. */
export class SnapshotStore {
  constructor(
    readonly database: Database,
    readonly objects: ObjectStore,
    readonly now: () => number,
  ) {}

  /** The snapshot exists only once all its content is stored. Returns its id. */
  add(snapshot: Omit<Snapshot, 'id' | 'taken' | 'restored' | 'tried'>): string {
    const { workspace, kind, description, summary, gated, personal, complete, operation } = snapshot;
    const id = newId();
    this.database.transaction(() => {
      this.database.run(
        "INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, '[]', ?, NULL)",
        ...[id, workspace, this.now(), kind, description, summary],
        ...[Number(gated), Number(personal), Number(complete), operation],
      );
      this.extend(id, snapshot);
    });
    return id;
  }

  /** Adds what the snapshot does not hold yet. Throws if an object has been evicted since it was stored. */
  extend(id: string, { files, refs: newRefs, unsaved }: Pick<Snapshot, 'files' | 'refs' | 'unsaved'>): void {
    const { database } = this;
    database.transaction(() => {
      const row = database.get<Row>('SELECT * FROM snapshots WHERE id = ?', id);
      if (!row) throw new Error(`There is no snapshot ${id}.`);
      const refs = [...(JSON.parse(row.refs) as SavedRef[]), ...newRefs];
      database.run('UPDATE snapshots SET refs = ? WHERE id = ?', JSON.stringify(refs), id);
      // A pack is listed among the entries so that one query tells whether an object is still in use.
      const packs = refs.map(({ pack }, at) => ({ ...pack, path: `pack:${at}`, kind: 'pack', mode: 0 }));
      const gaps = unsaved.map((path) => ({ path, kind: 'unsaved', mode: 0, object: null, bytes: 0 }));
      for (const entry of [
        ...files,
        ...[...packs, ...gaps].map((other) => ({ ...other, owner: null, signature: null })),
      ]) {
        const { path, kind, mode, object, bytes, owner, signature } = entry;
        const values = [row.number, path, kind, mode, object, bytes, owner, signature];
        database.run("DELETE FROM entries WHERE snapshot = ? AND path = ? AND kind = 'unsaved'", row.number, path);
        database.run('INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)', ...values);
        if (object !== null && !this.refer({ object, bytes })) throw new EvictedError(path);
      }
    });
  }

  /** Call in the transaction that starts to refer to an object. Eviction takes the same lock, so one that is here stays. */
  refer({ object, bytes }: StoredObject): boolean {
    if (!this.objects.has({ object, bytes })) return false;
    this.database.run('INSERT OR IGNORE INTO objects VALUES (?, ?)', object, bytes);
    return true;
  }

  /** The newest first. */
  list(workspace: string): SnapshotSummary[] {
    const sql = 'SELECT * FROM snapshots WHERE workspace = ? ORDER BY number DESC';
    return this.database.all<Row>(sql, workspace).map(toSummary);
  }

  hasAny(workspace: string): boolean {
    const sql = 'SELECT 1 FROM snapshots WHERE workspace = ? UNION ALL SELECT 1 FROM workspaces WHERE root = ?';
    return this.database.get(sql, workspace, workspace) !== undefined;
  }

  get(id: string): Snapshot | undefined {
    return this.#load(this.database.get('SELECT * FROM snapshots WHERE id = ?', id));
  }

  ofOperation(operation: number): Snapshot | undefined {
    return this.#load(this.database.get('SELECT * FROM snapshots WHERE operation = ?', operation));
  }

  update(id: string, fields: Partial<Omit<SnapshotSummary, 'id'>>): void {
    for (const [column, value] of Object.entries(fields)) {
      const stored = typeof value === 'boolean' ? Number(value) : value;
      this.database.run(`UPDATE snapshots SET ${column} = ? WHERE id = ?`, stored, id);
    }
  }

  room(limits: Policy['snapshots']): Room {
    return new Room(this.database, this.objects, limits, this.settledTime() - GATED_DAYS * DAY);
  }

  /** True at most once a day, which is when the store is tidied. */
  beginsNewDay(): boolean {
    const isSameDay = (last: number | undefined): boolean => last !== undefined && Math.abs(this.now() - last) < DAY;
    if (isSameDay(this.#lastDone('tidy'))) return false;
    return this.database.transaction(() => {
      const last = this.#lastDone('tidy');
      if (isSameDay(last)) return false;
      const sql = "INSERT OR REPLACE INTO upkeep VALUES ('tidy', ?), ('tidy-before', ?)";
      this.database.run(sql, this.now(), last ?? 0);
      return true;
    });
  }

  /** Ages count back from the day of use before this one, so that a clock that jumps ahead makes nothing old. */
  settledTime(): number {
    return Math.min(this.now(), this.#lastDone('tidy-before') ?? 0);
  }

  #lastDone(task: string): number | undefined {
    return this.database.get<{ done: number }>('SELECT done FROM upkeep WHERE task = ?', task)?.done;
  }

  #load(row: Row | undefined): Snapshot | undefined {
    if (!row) return undefined;
    const sql = `SELECT ${FILE_COLUMNS} FROM entries WHERE snapshot = ? AND kind != 'pack' ORDER BY path`;
    const entries = this.database.all<SavedFile | { kind: 'unsaved'; path: string }>(sql, row.number);
    const files = entries.filter((entry) => entry.kind !== 'unsaved');
    const unsaved = entries.filter(({ kind }) => kind === 'unsaved').map(({ path }) => path);
    return { ...toSummary(row), files, unsaved, refs: JSON.parse(row.refs) as SavedRef[] };
  }
}

export class EvictedError extends Error {
  constructor(path: string) {
    super(`the saved copy of ${path} was removed to make room`);
  }
}

function toSummary(row: Row): SnapshotSummary {
  const { id, workspace, taken, kind, description, summary, restored, tried, operation } = row;
  const flags = { gated: !!row.gated, personal: !!row.personal, complete: !!row.complete };
  return { id, workspace, taken, kind, description, summary, ...flags, restored, tried, operation };
}
