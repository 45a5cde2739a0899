import { randomBytes } from 'node:crypto';
import type { Policy } from '../../core/policy/policy';
import { DAY, HOUR } from '../../core/time';
import type { Database } from '../../storage/database';
import type { ObjectStore } from './object-store';
import type { SavedFile, SavedRef, Snapshot, SnapshotSummary } from './snapshot';

export const GATED_DAYS = 30;
const MAX_CHECKPOINTS = 100;
const LEFTOVER_AGE_MS = HOUR;

const FILE_COLUMNS = 'path, kind, mode, object, bytes, owner, signature';

type Flag = 'gated' | 'personal' | 'complete';
type Row = Omit<SnapshotSummary, Flag> & Record<Flag, number> & { number: number; refs: string };

/** The list of snapshots, and the limits on it. */
export class SnapshotStore {
  constructor(
    private readonly database: Database,
    readonly objects: ObjectStore,
    private readonly now: () => number,
  ) {}

  /** The snapshot exists only once all its content is stored. Returns its id. */
  add(snapshot: Omit<Snapshot, 'id' | 'taken' | 'restored'>): string {
    const { workspace, kind, description, summary, gated, personal, complete, files, refs } = snapshot;
    const id = randomBytes(4).toString('hex');
    // A pack is listed among the entries so that one query tells whether an object is still in use.
    const packs = refs.map(({ pack }, at) => ({ ...pack, path: `pack:${at}`, kind: 'pack', mode: 0 }));
    this.database.transaction(() => {
      const row = this.database.get<{ number: number }>(
        'INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?) RETURNING number',
        ...[id, workspace, this.now(), kind, description, summary],
        ...[Number(gated), Number(personal), Number(complete), JSON.stringify(refs)],
      );
      for (const entry of [...files, ...packs.map((pack) => ({ ...pack, owner: null, signature: null }))]) {
        const { path, mode, object, bytes, owner, signature } = entry;
        this.database.run(
          'INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
          ...[row?.number ?? null, path, entry.kind, mode, object, bytes, owner, signature],
        );
        if (object === null) continue;
        // Pruning holds the same lock, so an object that is here now stays.
        if (!this.objects.has({ object, bytes })) throw new Error(`the saved copy of ${path} has gone`);
        this.database.run('INSERT OR IGNORE INTO objects VALUES (?, ?)', object, bytes);
      }
    });
    return id;
  }

  /** The newest first. */
  list(workspace: string): SnapshotSummary[] {
    const sql = 'SELECT * FROM snapshots WHERE workspace = ? ORDER BY number DESC';
    return this.database.all<Row>(sql, workspace).map(toSummary);
  }

  hasAny(workspace: string): boolean {
    return this.database.get('SELECT 1 FROM snapshots WHERE workspace = ?', workspace) !== undefined;
  }

  get(id: string): Snapshot | undefined {
    return this.#load(this.database.get('SELECT * FROM snapshots WHERE id = ?', id));
  }

  latestCheckpoint(workspace: string): Snapshot | undefined {
    const sql = "SELECT * FROM snapshots WHERE workspace = ? AND kind = 'checkpoint' ORDER BY number DESC LIMIT 1";
    return this.#load(this.database.get(sql, workspace));
  }

  markRestored(id: string): void {
    this.database.run('UPDATE snapshots SET restored = ? WHERE id = ?', this.now(), id);
  }

  /** Dates an unchanged checkpoint from now, in place of taking its twin. */
  renew(id: string): void {
    this.database.run('UPDATE snapshots SET taken = ? WHERE id = ?', this.now(), id);
  }

  /** True at most once a day, which is when the store is tidied. */
  beginsNewDay(): boolean {
    return this.database.transaction(() => {
      const last = this.#lastDone('tidy');
      if (last !== undefined && Math.abs(this.now() - last) < DAY) return false;
      const sql = "INSERT OR REPLACE INTO upkeep VALUES ('tidy', ?), ('tidy-before', ?)";
      this.database.run(sql, this.now(), last ?? 0);
      return true;
    });
  }

  /** Ages count back from the day of use before this one, so that a clock that jumps ahead makes nothing old. */
  settledTime(): number {
    return Math.min(this.now(), this.#lastDone('tidy-before') ?? 0);
  }

  /** The bytes that a new snapshot may take: all but what recent approved actions hold. */
  room({ maxMegabytes }: Policy['snapshots']): number {
    const pinned = this.database.get<{ bytes: number }>(
      `SELECT total(bytes) AS bytes FROM objects WHERE object IN (
         SELECT object FROM entries WHERE snapshot IN (SELECT number FROM snapshots WHERE gated AND taken > ?))`,
      this.settledTime() - GATED_DAYS * DAY,
    );
    return Math.max(0, maxMegabytes * 2 ** 20 - (pinned?.bytes ?? 0));
  }

  /** Enforces the limits, and never drops the snapshot `keep` to meet the one on size. */
  prune({ maxMegabytes, maxDays }: Policy['snapshots'], workspace: string, keep: string): void {
    const settled = this.settledTime();
    const pinnedSince = settled - GATED_DAYS * DAY;
    const select = (where: string, ...values: (string | number)[]): number[] =>
      this.database.all<Row>(`SELECT number FROM snapshots WHERE ${where}`, ...values).map((row) => row.number);
    const used = (): number => this.database.get<{ sum: number }>('SELECT total(bytes) AS sum FROM objects')?.sum ?? 0;
    const unpinned = 'id != ? AND NOT (gated AND taken > ?)';
    this.database.transaction(() => {
      const expired = select(`${unpinned} AND taken < ?`, keep, pinnedSince, settled - maxDays * DAY);
      const surplus = select(
        "workspace = ? AND kind = 'checkpoint' ORDER BY number DESC LIMIT -1 OFFSET ?",
        ...[workspace, MAX_CHECKPOINTS],
      );
      for (const number of [...expired, ...surplus]) this.#drop(number);
      let excess = used() - maxMegabytes * 2 ** 20;
      if (excess <= 0) return;
      const routineFirst = "ORDER BY personal AND kind != 'checkpoint', number";
      for (const number of select(`${unpinned} ${routineFirst}`, keep, pinnedSince)) {
        if (excess > 0) excess -= this.#drop(number);
      }
    });
  }

  sweepLeftovers(): void {
    const isKnown = (object: string): boolean => !!this.database.get('SELECT 1 FROM objects WHERE object = ?', object);
    this.objects.sweep(isKnown, this.now() - LEFTOVER_AGE_MS);
  }

  #lastDone(task: string): number | undefined {
    return this.database.get<{ done: number }>('SELECT done FROM upkeep WHERE task = ?', task)?.done;
  }

  /** Returns the bytes freed. */
  #drop(number: number): number {
    const orphans = this.database.all<{ object: string; bytes: number }>(
      `DELETE FROM objects WHERE object IN (SELECT object FROM entries WHERE snapshot = ?)
       AND NOT EXISTS (SELECT 1 FROM entries WHERE entries.object = objects.object AND snapshot != ?) RETURNING *`,
      ...[number, number],
    );
    this.database.run('DELETE FROM entries WHERE snapshot = ?', number);
    this.database.run('DELETE FROM snapshots WHERE number = ?', number);
    for (const { object } of orphans) this.objects.remove(object);
    return orphans.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  #load(row: Row | undefined): Snapshot | undefined {
    if (!row) return undefined;
    const sql = `SELECT ${FILE_COLUMNS} FROM entries WHERE snapshot = ? AND kind != 'pack' ORDER BY path`;
    const files = this.database.all<SavedFile>(sql, row.number);
    return { ...toSummary(row), files, refs: JSON.parse(row.refs) as SavedRef[] };
  }
}

function toSummary(row: Row): SnapshotSummary {
  const { id, workspace, taken, kind, description, summary, restored } = row;
  const flags = { gated: !!row.gated, personal: !!row.personal, complete: !!row.complete };
  return { id, workspace, taken, kind, description, summary, ...flags, restored };
}
