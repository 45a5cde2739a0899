import type { Stats } from 'node:fs';
import type { AgentSession } from '../../core/action';
import type { Effect } from '../../core/effect';
import { isWithin } from '../../core/places';
import { MINUTE } from '../../core/time';
import type { Database } from '../../storage/database';
import { digest } from '../../storage/home';
import { statOf } from '../disk/disk-view';
import { blobIdOf } from '../git/blob-id';
import { stashedFiles } from '../git/history';
import type { Absorbed } from '../store/snapshot';
import { Moves } from './moves';
import { Ownership, RECORDS_HISTORY, ROUNDING_MS, sessionKey, type Owner } from './ownership';
import type { Scan } from './scan';

/** How long a call is taken to run when its finish is never reported and nothing else is heard. */
const UNFINISHED_CALL_MS = 10 * MINUTE;
/** Keeps the cost of a call bounded, however many paths a glob gave it. */
const MAX_NOTED_PATHS = 200;

/** Records when one agent session is at work, and what it finds of other people's. `Ownership` reads it back. */
export class Activity {
  readonly #session: string;

  constructor(
    private readonly database: Database,
    private readonly who: AgentSession,
    private readonly workspace: string,
  ) {
    this.#session = sessionKey(who);
  }

  /** A call still unfinished when the person speaks was refused or interrupted, and they may have been editing. */
  turnBegan(now: number): void {
    this.database.transaction(() => {
      this.#register(now);
      this.database.run("UPDATE calls SET state = 'abandoned' WHERE session = ? AND state = 'running'", this.#session);
    });
  }

  /** Claims each file that is not this session's, so that a later edit by the agent does not make it so. */
  async recordBaseline(scan: Scan, owners: ReadonlyMap<string, Owner>): Promise<void> {
    const ownership = this.#ownership();
    const known = ownership.baselines();
    const newcomers = [...scan.examined].filter(({ root }) => !known.includes(root));
    const stashed = (await Promise.all(newcomers.map(stashedFiles))).flat();
    this.database.transaction(() => {
      for (const { path, stats } of scan.files.values()) {
        const owner = owners.get(path) ?? 'person';
        if (!stats || owner === 'agent') continue;
        this.#claim(ownership, path, stats, owner, stats.ctimeMs <= ownership.began + ROUNDING_MS);
      }
      for (const { path, stash } of stashed) {
        this.database.run('INSERT OR IGNORE INTO stashed VALUES (?, ?, ?)', this.#session, path, stash);
      }
      for (const { root } of newcomers) {
        this.database.run('INSERT OR IGNORE INTO baselines VALUES (?, ?)', this.#session, root);
      }
    });
  }

  /** So that the stash that takes these in does not pass for this session's own. */
  claimAbsorbed(files: readonly Absorbed[]): void {
    const ownership = this.#ownership();
    this.database.transaction(() => {
      for (const { path, owner } of files) {
        const stats = statOf(path);
        if (stats) this.#claim(ownership, path, stats, owner, false);
      }
    });
  }

  /** Only a digest of the key is kept, since it may hold the call's whole input, secrets included. */
  callStarted(callKey: string, effects: readonly Effect[], now: number): void {
    const paths = effects.flatMap(pathsWritten).slice(0, MAX_NOTED_PATHS);
    const writes = effects.some(({ kind }) => kind === 'git-commit-or-stash' || kind === 'git-merge')
      ? [...paths, RECORDS_HISTORY]
      : paths;
    this.database.transaction(() => {
      this.#register(now);
      this.database.run(
        "UPDATE calls SET state = 'overtaken', ended = min(ended, ?) WHERE session = ? AND state = 'running'",
        now,
        this.#session,
      );
      this.#claimBeforeWriting(paths);
      for (const { from, to } of movesIn(effects)) {
        Moves.record(this.database, { source: from, destination: to, moved: now });
      }
      this.database.run(
        "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, 'running')",
        ...[this.#session, this.workspace, digest(callKey), JSON.stringify(writes), now, now + UNFINISHED_CALL_MS],
      );
    });
  }

  callFinished(callKey: string, now: number): void {
    this.database.run(
      `UPDATE calls SET state = 'finished', ended = ?
       WHERE rowid = (SELECT max(rowid) FROM calls WHERE session = ? AND call_key = ? AND state != 'finished')`,
      ...[now, this.#session, digest(callKey)],
    );
  }

  #register(now: number): void {
    this.database.run('INSERT OR IGNORE INTO sessions VALUES (?, ?)', this.#session, now);
  }

  /** The write is about to hide the time of the last change, which is the only sign of who made it. */
  #claimBeforeWriting(paths: readonly string[]): void {
    if (paths.length === 0) return;
    const ownership = this.#ownership();
    for (const path of paths) {
      const stats = statOf(path);
      if (!stats || stats.isDirectory() || ownership.isAsAtBaseline(path, stats)) continue;
      const owner = ownership.writerAt(stats.ctimeMs, path);
      if (owner !== 'agent') this.#claim(ownership, path, stats, owner, false);
    }
  }

  #ownership(): Ownership {
    return new Ownership(this.database, this.who, this.workspace, () => new Moves(undefined));
  }

  /** A claim on what was there before the session began lasts as long as the session. */
  #claim(ownership: Ownership, path: string, stats: Stats, owner: Owner, isLasting: boolean): void {
    const known = ownership.claimOn(path);
    if (known && (known.blob_id === null || known.changed === stats.ctimeMs)) return;
    const blobId = isLasting ? null : (blobIdOf(path, stats) ?? null);
    const sql = 'INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?, ?)';
    this.database.run(sql, this.#session, path, owner, stats.ctimeMs, blobId);
  }
}

export function recordEditorSave(database: Database, path: string, now: number): void {
  const stats = statOf(path);
  const blobId = stats && blobIdOf(path, stats);
  database.run('INSERT OR REPLACE INTO editor_saves VALUES (?, ?, ?)', path, now, blobId ?? null);
}

/** Drops the record of sessions that have been idle since `cutoff`. Their files become the person's. */
export function forgetActivity(database: Database, cutoff: number): void {
  database.run('DELETE FROM calls WHERE started < ?', cutoff);
  database.run('DELETE FROM sessions WHERE began < ? AND session NOT IN (SELECT session FROM calls)', cutoff);
  for (const table of ['claims', 'baselines', 'stashed']) {
    database.run(`DELETE FROM ${table} WHERE session NOT IN (SELECT session FROM sessions)`);
  }
  database.run('DELETE FROM editor_saves WHERE saved < coalesce((SELECT min(began) FROM sessions), ?)', cutoff);
  database.run('DELETE FROM moves WHERE moved < ?', cutoff);
}

function pathsWritten(effect: Effect): string[] {
  if (effect.kind === 'edit' || effect.kind === 'overwrite') return [effect.path];
  if (effect.kind === 'move') return [effect.from, effect.to];
  return effect.kind === 'copy' ? [effect.to] : [];
}

/** A copy counts as a move when the same action goes on to destroy its source. */
function movesIn(effects: readonly Effect[]): { from: string; to: string }[] {
  const lastDiscard = effects.findLastIndex(({ kind }) => kind === 'git-discard' || kind === 'git-clean');
  const removals = effects.flatMap((effect, at) => (effect.kind === 'delete' ? [{ path: effect.path, at }] : []));
  const isDestroyed = (path: string, after: number): boolean =>
    lastDiscard > after ||
    removals.some((removal) => removal.at > after && (isWithin(path, removal.path) || isWithin(removal.path, path)));
  return effects.flatMap((effect, at) =>
    effect.kind === 'move' || (effect.kind === 'copy' && isDestroyed(effect.from, at)) ? [effect] : [],
  );
}
