import type { Policy } from '../../core/policy/policy';
import type { Database } from '../../storage/database';
import type { ObjectStore, StoredObject } from './object-store';

/** What a saved copy is worth. When the store is full, the least worth goes first. */
export const WORTH = {
  /** An earlier version of what an agent's command made. */
  oldScratch: 0,
  scratch: 1,
  /** An earlier version of someone's work. */
  oldWork: 2,
  bulkData: 3,
  /** Source, secrets, databases and protected paths. */
  work: 4,
  /** Work that a call destroyed, and that is not yet restored. */
  onlyCopy: 5,
  /** Saved for an action that the person approved. These have an allowance of their own. */
  pinned: 6,
} as const;
export type Worth = (typeof WORTH)[keyof typeof WORTH];

/** Among these the oldest gives way to the newest. A file that is on disk now never gives way to its equal. */
const REPLACEABLE: readonly number[] = [WORTH.oldScratch, WORTH.oldWork, WORTH.onlyCopy];
/** Freed beyond what is needed, so that a full store is not searched at every call. */
const HEADROOM = 0.02;
/** Left on the disk for everything else. */
const DISK_RESERVE_BYTES = 64 * 2 ** 20;

/** Every object with its greatest worth and its latest use, the first to go first. Takes the start of the pinned time. */
const RANKED = `
  SELECT object, bytes, ifnull(worth, -1) AS worth FROM objects LEFT JOIN (
    SELECT object, max(worth) AS worth, max(at) AS at FROM (
      SELECT object, worth, 0 AS at FROM files
      UNION ALL SELECT before_object, iif(state = 'closed' OR worth < ${WORTH.oldWork}, worth, ${WORTH.onlyCopy}), started
        FROM changes JOIN operations ON number = operation
      UNION ALL SELECT after_object, ${WORTH.oldScratch}, started FROM changes JOIN operations ON number = operation
      UNION ALL SELECT object, CASE
          WHEN gated AND taken > ? THEN ${WORTH.pinned}
          WHEN owner IS 'agent' AND id NOT IN (SELECT snapshot FROM losses) OR NOT personal THEN ${WORTH.oldScratch}
          WHEN restored IS NOT NULL OR snapshots.kind = 'checkpoint' THEN ${WORTH.oldWork}
          ELSE ${WORTH.onlyCopy} END, taken
        FROM entries JOIN snapshots ON number = snapshot
    ) GROUP BY object
  ) USING (object) ORDER BY worth, at`;

/** Keeps the store within its size. Holds what it has read, so make one for each scan or snapshot. */
export class Room {
  readonly #maxBytes: number;
  /** The most that is known to be obtainable, for each worth that has been refused. */
  readonly #obtainable = new Map<Worth, number>();
  #left: { pinned: number; rest: number; disk: number } | undefined;

  constructor(
    private readonly database: Database,
    private readonly objects: ObjectStore,
    { maxMegabytes }: Policy['snapshots'],
    private readonly pinnedSince: number,
  ) {
    this.#maxBytes = maxMegabytes * 2 ** 20;
  }

  /** The most that one snapshot could take. */
  limitFor({ gated }: { gated: boolean }): number {
    return gated ? Math.max(0, this.#measure().pinned) : this.#maxBytes;
  }

  /** Takes room for new content, evicting what is worth less if that is enough. False if it does not fit. */
  take(bytes: number, worth: Worth): boolean {
    const left = this.#measure();
    const allowance = worth === WORTH.pinned ? 'pinned' : 'rest';
    const missing = Math.max(bytes - left[allowance], bytes - left.disk);
    if (bytes > 0 && missing > 0 && (allowance === 'pinned' || !this.#evict(missing, worth))) return false;
    left[allowance] -= bytes;
    left.disk -= bytes;
    return true;
  }

  /** Removes each copy that is worth no more than this. Nothing refers to one of worth -1. Returns the bytes freed. */
  evictUpTo(worth: Worth | -1): number {
    return this.database.transaction(() => this.#remove(this.#ranked().filter((row) => row.worth <= worth)));
  }

  /** For a limit that was lowered, or a snapshot that is no longer pinned. */
  enforceLimit(): void {
    const { rest } = this.#measure();
    if (rest < 0) this.#evict(-rest, WORTH.onlyCopy);
  }

  #measure(): { pinned: number; rest: number; disk: number } {
    if (this.#left) return this.#left;
    const { used = 0, pinned = 0 } =
      this.database.get<{ used: number; pinned: number }>(
        `SELECT (SELECT bytes FROM usage) AS used, total(bytes) AS pinned FROM objects WHERE object IN (
           SELECT object FROM entries WHERE snapshot IN (SELECT number FROM snapshots WHERE gated AND taken > ?))`,
        this.pinnedSince,
      ) ?? {};
    const disk = this.objects.freeSpace() - DISK_RESERVE_BYTES;
    return (this.#left = { pinned: this.#maxBytes - pinned, rest: this.#maxBytes - (used - pinned), disk });
  }

  #evict(missing: number, worth: Worth): boolean {
    if (missing > (this.#obtainable.get(worth) ?? Infinity)) return false;
    return this.database.transaction(() => {
      const lesser = this.#ranked().filter(
        (row) => row.worth < worth || (row.worth === worth && REPLACEABLE.includes(worth)),
      );
      const obtainable = lesser.reduce((sum, { bytes }) => sum + bytes, 0);
      this.#obtainable.set(worth, obtainable);
      if (obtainable < missing) return false;
      let taken = 0;
      const victims = lesser.filter((row) => {
        const isTaken = taken < missing + (row.worth <= WORTH.oldScratch ? HEADROOM * this.#maxBytes : 0);
        if (isTaken) taken += row.bytes;
        return isTaken;
      });
      const [left, freed] = [this.#measure(), this.#remove(victims)];
      left.rest += freed;
      left.disk += freed;
      return true;
    });
  }

  #ranked(): (StoredObject & { worth: number })[] {
    return this.database.all(RANKED, this.pinnedSince);
  }

  /** Runs under the write lock, as does whatever starts to refer to an object, so the two cannot race. */
  #remove(victims: readonly StoredObject[]): number {
    if (victims.length === 0) return 0;
    const { database } = this;
    const names = JSON.stringify(victims.map(({ object }) => object));
    const isVictim = 'object IN (SELECT value FROM json_each(?))';
    database.run(`DELETE FROM objects WHERE ${isVictim}`, names);
    if (database.get(`UPDATE files SET object = NULL WHERE ${isVictim} RETURNING 1`, names))
      database.run('UPDATE workspaces SET generation = generation + 1');
    const holders = `SELECT snapshot FROM entries WHERE ${isVictim}`;
    database.run(`UPDATE snapshots SET complete = 0 WHERE number IN (${holders})`, names);
    database.run(
      `DELETE FROM snapshots WHERE number IN (${holders}) AND NOT personal AND id NOT IN (SELECT snapshot FROM losses)`,
      names,
    );
    database.run('DELETE FROM entries WHERE snapshot NOT IN (SELECT number FROM snapshots)');
    for (const { object } of victims) this.objects.remove(object);
    return victims.reduce((sum, { bytes }) => sum + bytes, 0);
  }
}
