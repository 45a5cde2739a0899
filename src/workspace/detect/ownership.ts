import type { Stats } from 'node:fs';
import { ancestry, withinAny } from '../../core/analysis/paths';
import type { Owner } from '../../core/loss';
import { HOUR } from '../../core/time';
import { statOf } from '../../storage/disk/disk-view';
import { birthOf, ROUNDING_MS, signatureOf, STAMP_LAG_MS } from '../disk/stamps';
import { versionsIn, type HistoryChange } from '../git/history';
import type { Repository } from '../git/repository';
import type { Log } from '../log/log';
import type { Operation } from '../log/operations';
import { PERSON, type Authorship, type Version } from '../log/version';
import type { WorkspaceState } from '../log/workspace-state';
import { sureAuthorsOf } from './authorship';
import { MAX_OWN_COMMITS } from './own-commits';

const ALL_NAMES = ['HEAD', '--branches', '--tags', '--remotes'];
/** No call is taken to account for a change made longer than this after it started. */
const LONGEST_CALL_MS = HOUR;

/** Says whose work a file is, from one session's point of view. Holds what it has read, so make one for each use. */
export class Ownership {
  readonly #state: WorkspaceState;
  readonly #session: string | undefined;
  readonly #turn: number | undefined;
  readonly #isAtWork = new Map<string, boolean>();
  readonly #callsByHour = new Map<number, Operation[]>();
  readonly #ownCopies = new Map<string, string[]>();
  #movedWork: { files: string[]; holders: Set<string> } | undefined;

  constructor(
    private readonly log: Log,
    root: string,
    session: string | undefined,
  ) {
    this.#state = log.state(root);
    this.#session = session;
    this.#turn = session === undefined ? undefined : log.sessions.currentTurn(session, root);
  }

  /** What a session left when it ended may be removed by the next, though only by name. */
  ownerAmong(authorship: Authorship): Owner {
    if (this.#session === undefined || authorship.authors.includes(PERSON)) return 'person';
    return this.#others(authorship).some((author) => this.#atWork(author)) ? 'other-session' : 'agent';
  }

  /** Whether an ended session's work is in it. */
  isInherited(authorship: Authorship): boolean {
    return this.ownerAmong(authorship) === 'agent' && this.#others(authorship).length > 0;
  }

  ownerOf(path: string, stats: Stats | undefined): Owner {
    const version = this.versionOf(path, stats);
    if (version) return this.ownerAmong(version);
    return stats && !this.#state.file(path) ? this.#ownerByTimes(path, stats) : 'person';
  }

  /** Whether the file passes for this session's without being known to be, so that no sweep may take it. */
  isDoubtful(path: string, stats: Stats | undefined): boolean {
    const version = this.versionOf(path, stats);
    return !!version && (version.isUncertain === true || this.isInherited(version));
  }

  /** The journal's record of the file, if the file has not changed since. */
  versionOf(path: string, stats: Stats | undefined): Version | undefined {
    const known = this.#state.file(path);
    return stats && known?.signature === signatureOf(stats) ? known.version : undefined;
  }

  /** Whether all that is uncommitted in the file was made in this session's current turn. */
  isOfThisTurn(path: string, stats: Stats | undefined): boolean {
    const version = this.versionOf(path, stats);
    if (version)
      return version.turn !== undefined && version.turn === this.#turn && this.ownerAmong(version) === 'agent';
    const maker = stats && !this.#state.file(path) ? this.#callAt(birthOf(stats), path) : undefined;
    return maker !== undefined && maker.turn === this.#turn && this.ownerOf(path, stats) === 'agent';
  }

  wroteLast(path: string): boolean {
    const stats = statOf(path);
    const writer = this.versionOf(path, stats)?.authors.at(-1) ?? (stats && this.#callAt(stats.ctimeMs, path)?.session);
    return this.#session !== undefined && writer === this.#session;
  }

  /** The files that this session made, and that have the same content as this one now. */
  ownCopiesOf(path: string, stats: Stats | undefined): string[] {
    const blob = this.versionOf(path, stats)?.blob;
    if (blob === undefined) return [];
    const isOwn = (copy: string): boolean => {
      const authors = this.versionOf(copy, statOf(copy))?.authors;
      return authors?.length === 1 && authors[0] === this.#session;
    };
    const copies = this.#ownCopies.get(blob) ?? [...this.#state.holdersOf(blob).keys()].filter(isOwn);
    this.#ownCopies.set(blob, copies);
    return copies.filter((copy) => copy !== path);
  }

  /** Uncommitted work that was moved into temp or among build output, and the folders that hold it. */
  movedWork(): { files: readonly string[]; holders: ReadonlySet<string> } {
    if (this.#movedWork) return this.#movedWork;
    const files = this.#state.movedWork();
    return (this.#movedWork = { files, holders: new Set(files.flatMap((path) => [...ancestry(path)])) });
  }

  /** Whose commits a repository holds: the agent's only if it made both the folder and the repository. */
  ownerOfHistory({ root, commonFolder }: Repository['checkout']): Owner {
    const makers = [root, commonFolder].map((folder) => {
      const stats = statOf(folder);
      return (stats && this.#callAt(birthOf(stats), folder)?.session) ?? PERSON;
    });
    return this.ownerAmong({ authors: makers });
  }

  /** The files in the commits or the stash that would go, if all of that is this session's own work. */
  async ownFilesIn({ ref, holders = ALL_NAMES }: HistoryChange, repository: Repository): Promise<string[] | undefined> {
    const range =
      ref.kind === 'stash' ? ['-1', ref.commit] : [`-${MAX_OWN_COMMITS + 1}`, ref.commit, '--not', ...holders];
    const lost = await repository.lines('rev-list', ...range, '--');
    const isOwn = (id: string): boolean => this.log.sessions.isOwnCommit(id, this.#session ?? '');
    if (lost.length > MAX_OWN_COMMITS || !lost.every(isOwn)) return undefined;
    const files = lost.map(async (id) => [
      ...(await (ref.kind === 'stash' ? versionsIn(id, repository) : repository.changes(`${id}^`, id))),
    ]);
    return [...new Set((await Promise.all(files)).flat().map(([path]) => path))];
  }

  /** For what no scan looks at, such as a file in the home: it is an agent's if its calls both made it and changed it last. */
  #ownerByTimes(path: string, stats: Stats): Owner {
    const authors = [birthOf(stats), stats.ctimeMs].map((time) => this.#callAt(time, path)?.session ?? PERSON);
    return this.ownerAmong({ authors });
  }

  #callAt(time: number, path: string): Operation | undefined {
    const hour = Math.floor(time / HOUR) * HOUR;
    const calls =
      this.#callsByHour.get(hour) ??
      this.log.operations.endedCalls(this.#state.root, hour - LONGEST_CALL_MS, hour + HOUR + STAMP_LAG_MS);
    this.#callsByHour.set(hour, calls);
    return calls.findLast(
      ({ started, ended, intent }) =>
        time >= started - STAMP_LAG_MS &&
        time <= (ended ?? 0) + ROUNDING_MS &&
        (intent.scope === 'tree' || withinAny(intent.named)(path)),
    );
  }

  /** What appeared while several sessions' calls ran counts as the work of each. */
  #others(authorship: Authorship): string[] {
    const authors = authorship.authors.includes(this.#session ?? '') ? sureAuthorsOf(authorship) : authorship.authors;
    return authors.filter((author) => author !== this.#session);
  }

  #atWork(session: string): boolean {
    const isAtWork = this.#isAtWork.get(session) ?? this.log.sessions.isAtWork(session);
    this.#isAtWork.set(session, isAtWork);
    return isAtWork;
  }
}
