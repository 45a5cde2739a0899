import type { Stats } from 'node:fs';
import type { AgentSession } from '../../core/action';
import type { FileLoss } from '../../core/loss';
import { isWithin } from '../../core/places';
import { HOUR } from '../../core/time';
import type { Database } from '../../storage/database';
import { statOf } from '../disk/disk-view';
import { stashLogOf } from '../git/history';
import type { Repository } from '../git/repository';
import type { Moves } from './moves';
import type { Uncommitted } from './scan';

export type Owner = FileLoss['owner'];

/** The kernel stamps files from a clock that can lag by one tick, and `Date.now` rounds down. */
const STAMP_LAG_MS = 10;
export const ROUNDING_MS = 1;
/** No call is taken to account for a change made longer than this after it started. */
const LONGEST_CALL_MS = HOUR;
const PERIOD_MS = 10_000;

/** Among the paths that a call writes, stands for a commit or a stash. */
export const RECORDS_HISTORY = 'HEAD';

interface CallRow {
  session: string;
  started: number;
  ended: number;
  /** A JSON list of the paths that it said it would write. */
  writes: string;
}

/** Someone else's content was seen at a path. `blob_id` is that content, where committing it ends the claim. */
export interface Claim {
  owner: Owner;
  changed: number;
  blob_id: string | null;
}

export function sessionKey({ agent, session }: AgentSession): string {
  return JSON.stringify([agent, session]);
}

/** Says whose work a file is, from one session's point of view. Holds what it has read, so make one for each use. */
export class Ownership {
  /** Infinite for a session that was never seen. */
  readonly began: number;
  readonly #session: string;
  readonly #callsByPeriod = new Map<number, CallRow[]>();
  readonly #startedClean = new Map<Repository, boolean>();

  constructor(
    private readonly database: Database,
    who: AgentSession,
    private readonly workspace: string,
    private readonly moves: () => Moves,
  ) {
    this.#session = sessionKey(who);
    const row = database.get<{ began: number }>('SELECT began FROM sessions WHERE session = ?', this.#session);
    this.began = row?.began ?? Infinity;
  }

  ownerOf({ path, stats, status, repository }: Uncommitted): Owner {
    if (!stats) return this.claimOn(path)?.owner ?? 'person';
    if (!status?.committedBlob && this.#isOwnLog(path, stats)) return 'agent';
    const lastWriter = this.writerAt(stats.ctimeMs, path);
    if (lastWriter === 'person') return 'person';

    const committed = status?.committedBlob;
    const origins = this.moves().originsOf(path);
    const claims = [path, ...origins.map((origin) => origin.path)].flatMap((name) => this.#claimsOn(name));
    const standing = claims.filter((claim) => committed === undefined || claim.blob_id !== committed);
    if (standing.some(({ owner }) => owner === 'person')) return 'person';
    if (repository && this.#cameFromStash(path, repository)) return 'person';
    if (standing.length > 0 || lastWriter !== 'agent') return 'other-session';

    // A move or a change of mode renews only the change time. An archive or `cp -p` sets an old modification time.
    const keepsOldTime = origins.length === 0 && stats.mtimeMs < this.began;
    const author = keepsOldTime ? 'agent' : this.writerAt(stats.mtimeMs, path);
    if (author !== 'agent' || origins.length > 0) return author;
    if (committed === undefined || !repository) return this.creatorOf(path, stats);
    return claims.length > 0 || this.#wasSeenAtStart(repository) ? 'agent' : 'person';
  }

  /** Whether the file would be this session's work, if `committedBlob` were still its last commit. */
  isOwnChange(path: string, committedBlob: string | undefined, repository: Repository): boolean {
    const kind = committedBlob === undefined ? 'untracked' : 'modified';
    const status = { kind, path, committedBlob, differsFromIndex: true } as const;
    return this.ownerOf({ path, kind, stats: statOf(path), repository, status }) === 'agent';
  }

  /** Whose commits a repository holds: the agent's only if it made both the folder and the repository. */
  ownerOfHistory({ checkout }: Repository): Owner {
    const makers = [checkout.root, checkout.commonFolder].map((folder) => this.creatorOf(folder, statOf(folder)));
    return makers.find((maker) => maker !== 'agent') ?? 'agent';
  }

  /** Who was at work at that moment. Where sessions overlap, the call that named the path, else the latest. */
  writerAt(time: number, path: string): Owner {
    const running = this.#callsAround(time).filter(
      ({ started, ended }) => time >= started - STAMP_LAG_MS && time <= ended + ROUNDING_MS,
    );
    const names = (call: CallRow): boolean => (JSON.parse(call.writes) as string[]).some((at) => isWithin(path, at));
    const call = (running.length > 1 ? running.findLast(names) : undefined) ?? running.at(-1);
    if (!call) return 'person';
    return call.session === this.#session ? 'agent' : 'other-session';
  }

  claimOn(path: string): Claim | undefined {
    return this.database.get('SELECT * FROM claims WHERE session = ? AND path = ?', this.#session, path);
  }

  creatorOf(path: string, stats: Stats | undefined): Owner {
    // A file system that keeps no birth time reports zero.
    return stats ? this.writerAt(stats.birthtimeMs || stats.mtimeMs, path) : 'person';
  }

  /** Whether the file is as it was when the session began, in a checkout whose dirty files were claimed then. */
  isAsAtBaseline(path: string, stats: Stats): boolean {
    return stats.ctimeMs < this.began && this.baselines().some((checkout) => isWithin(path, checkout));
  }

  /** The checkouts whose dirty files are on record for this session. */
  baselines(): string[] {
    return this.database
      .all<{ checkout: string }>('SELECT checkout FROM baselines WHERE session = ?', this.#session)
      .map(({ checkout }) => checkout);
  }

  /** Without asking git: whether someone else wrote the file last, and it is not known to be clean. */
  mayBeOthersWork(path: string, stats: Stats): boolean {
    if (this.writerAt(stats.ctimeMs, path) === 'agent') return false;
    return !this.isAsAtBaseline(path, stats) || this.claimOn(path) !== undefined;
  }

  /** Whether this session has met someone else's content at the path, other than the `committed` blob. */
  wasOthers(path: string, committed: string | undefined): boolean {
    const names = [
      path,
      ...this.moves()
        .originsOf(path)
        .map((origin) => origin.path),
    ];
    const isStashed = (name: string): boolean =>
      !!this.database.get('SELECT 1 FROM stashed WHERE session = ? AND path = ?', this.#session, name);
    return names.some((name) => isStashed(name) || this.#claimsOn(name).some((claim) => claim.blob_id !== committed));
  }

  /** Whether, in that second, this session was running a commit or a stash that Belay had examined. */
  wasRecordingIn(second: number): boolean {
    const time = second * 1000;
    return this.#callsAround(time).some(
      ({ session, started, ended, writes }) =>
        session === this.#session &&
        started - STAMP_LAG_MS < time + 1000 &&
        ended >= time &&
        (JSON.parse(writes) as string[]).includes(RECORDS_HISTORY),
    );
  }

  /** A server that the agent left running goes on writing its log between calls. */
  #isOwnLog(path: string, stats: Stats): boolean {
    if (!/\.(?:log|out|err|pid)$/.test(path) || this.moves().originsOf(path).length > 0) return false;
    return this.creatorOf(path, stats) === 'agent' && !this.#wasSavedInEditor(path);
  }

  #wasSavedInEditor(path: string): boolean {
    return (
      this.database.get('SELECT 1 FROM editor_saves WHERE path = ? AND saved >= ?', path, this.began) !== undefined
    );
  }

  #claimsOn(path: string): Claim[] {
    const save = this.database.get<Claim>(
      "SELECT 'person' AS owner, saved AS changed, blob_id FROM editor_saves WHERE path = ? AND saved >= ?",
      path,
      Math.min(this.began, Number.MAX_SAFE_INTEGER),
    );
    return [this.claimOn(path), save].filter((claim) => claim !== undefined);
  }

  /** Whether a stash that held this path when the session began has been popped since. */
  #cameFromStash(path: string, repository: Repository): boolean {
    return this.database
      .all<{ stash: string }>('SELECT stash FROM stashed WHERE session = ? AND path = ?', this.#session, path)
      .some(({ stash }) => !stashLogOf(repository).includes(stash));
  }

  /** Whether any edits that the checkout had before this session worked in it are on record. */
  #wasSeenAtStart(repository: Repository): boolean {
    let known = this.#startedClean.get(repository);
    if (known === undefined) {
      const { root, gitFolder } = repository.checkout;
      const sql = 'SELECT 1 FROM baselines WHERE session = ? AND checkout = ?';
      known = !!this.database.get(sql, this.#session, root) || this.creatorOf(gitFolder, statOf(gitFolder)) === 'agent';
      this.#startedClean.set(repository, known);
    }
    return known;
  }

  #callsAround(time: number): CallRow[] {
    const from = Math.floor(time / PERIOD_MS) * PERIOD_MS;
    let calls = this.#callsByPeriod.get(from);
    if (!calls) {
      calls = this.database.all<CallRow>(
        `SELECT session, started, ended, writes FROM calls
         WHERE started BETWEEN ? AND ? AND ended >= ? AND state != 'abandoned' AND (session = ? OR workspace = ?)
         ORDER BY started`,
        from - LONGEST_CALL_MS,
        from + PERIOD_MS + STAMP_LAG_MS,
        from - ROUNDING_MS,
        this.#session,
        this.workspace,
      );
      this.#callsByPeriod.set(from, calls);
    }
    return calls;
  }
}
