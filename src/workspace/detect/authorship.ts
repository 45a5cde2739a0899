import { placeOf } from '../../core/analysis/files/zones';
import { relocated } from '../../core/analysis/paths';
import { isBuildOutput, isIgnoredOutput } from '../../core/disposable';
import { isWithin, type Places } from '../../core/places';
import { STAMP_LAG_MS } from '../disk/stamps';
import type { Log } from '../log/log';
import type { Operation } from '../log/operations';
import {
  contentKeysOf,
  haveSameContent,
  isCommitted,
  PERSON,
  withAuthors,
  type Authorship,
  type Change,
  type Version,
} from '../log/version';
import type { WorkspaceState } from '../log/workspace-state';
import type { Difference } from '../scan/comparison';
import type { Cause } from './evidence';

export const NOBODY: Authorship = { authors: [] };
export const THE_PERSON: Authorship = { authors: [PERSON] };

/** A server that an agent left running goes on writing these between calls. */
const LOG = /\.(?:log|out|err|pid)$/;

function authorshipOf({ authors, byFileTool, isUncertain, sureAuthors, turn, wasMovedIn }: Authorship): Authorship {
  return { authors, byFileTool, isUncertain, sureAuthors, turn, wasMovedIn };
}

export function withAuthorship(version: Version, authorship: Authorship): Version {
  return { ...version, ...authorshipOf(authorship) };
}

export function combined(a: Authorship, b: Authorship): Authorship {
  const turn = a.turn === undefined || b.turn === undefined ? undefined : Math.min(a.turn, b.turn);
  const [byFileTool, isUncertain] = [a.byFileTool ?? b.byFileTool, a.isUncertain ?? b.isUncertain];
  const sureAuthors = (a.sureAuthors ?? b.sureAuthors) && withAuthors(sureAuthorsOf(b), ...sureAuthorsOf(a));
  return { authors: withAuthors(b.authors, ...a.authors), byFileTool, isUncertain, sureAuthors, turn };
}

export function sureAuthorsOf({ authors, sureAuthors }: Authorship): string[] {
  return sureAuthors ?? authors;
}

/** Whose work a file is after one more write. Work that was in it before still counts, whatever is left of it. */
function afterWrite(
  path: string,
  before: Version | undefined,
  { evidence, operations, isOfEditor }: Cause,
): Authorship {
  const earlier = before && before.authors.length > 0 ? authorshipOf(before) : undefined;
  const sessions = [...new Set(operations.flatMap(({ session }) => session ?? []))];
  if (sessions.length > 0) {
    const isNamed = evidence === 'named';
    return {
      authors: withAuthors(earlier?.authors ?? [], ...sessions),
      byFileTool: (isNamed && operations.some(({ intent }) => intent.isFileTool)) || earlier?.byFileTool,
      isUncertain: !isNamed || earlier?.isUncertain,
      sureAuthors:
        sessions.length > 1
          ? sureAuthorsOf(earlier ?? NOBODY)
          : earlier?.sureAuthors && withAuthors(earlier.sureAuthors, ...sessions),
      turn: earlier ? earlier.turn : (operations.at(-1)?.turn ?? undefined),
    };
  }
  if (earlier && !isOfEditor && LOG.test(path) && !earlier.authors.includes(PERSON)) return earlier;
  return { ...earlier, authors: withAuthors(earlier?.authors ?? [], PERSON) };
}

/** Follows work by its content, so that it stays its author's through a move, a copy, a stash or an undo. */
export class Provenance {
  readonly #gone = new Map<string, Version>();
  readonly #lastReplaced = new Map<string, Version | undefined>();
  readonly #laterCalls = new Map<number, Operation[]>();
  readonly #firstCalls = new Map<string | null, number>();

  constructor(
    private readonly log: Log,
    private readonly state: WorkspaceState,
    private readonly open: readonly Operation[],
    private readonly places: Places,
  ) {}

  /** Notes content that has just left its path, or that a call which is still open took from one. */
  noteGone({ before, after }: Change): void {
    if (!before || before.kind === 'folder' || before.bytes === 0 || (after && haveSameContent(before, after))) return;
    for (const key of contentKeysOf(before)) {
      const known = this.#gone.get(key);
      this.#gone.set(key, known && known.authors.length > 0 ? { ...before, ...combined(known, before) } : before);
    }
  }

  /** Whose work the version is that a scan has just read. `isArrival` says that an open call moved or copied work there. */
  of(difference: Difference, after: Version, cause: Cause, isArrival: boolean): Authorship {
    const { path, known, listed, stats, isFirstSight, isUntouched } = difference;
    const before = isFirstSight ? undefined : difference.before;
    if (after.kind === 'folder')
      return after.unsaved === 'too-many' ? (before?.unsaved ? before : afterWrite(path, undefined, cause)) : NOBODY;
    if (isCommitted(after)) return NOBODY;
    const origin = contentKeysOf(after)
      .map((key) => this.#gone.get(key))
      .find(Boolean);
    if (after.isOutput && !known?.isMovedWork && !isArrival && !origin?.authors.length) return NOBODY;
    if (cause.step && 'path' in cause.step && cause.step.after) return cause.step.after;
    if (known?.version && (haveSameContent(known.version, after) || (isUntouched && !known.isRacy))) {
      // A commit that was taken back leaves files that differ from HEAD, though nothing wrote to them.
      const hasBecomeWork = known.version.isOutput === true || (isCommitted(known.version) && listed !== undefined);
      return hasBecomeWork ? (this.returning(after) ?? THE_PERSON) : known.version;
    }
    if (before && haveSameContent(before, after)) return this.returning(after) ?? THE_PERSON;

    const replaced = before && before.authors.length > 0 ? before : undefined;
    if (origin) return replaced && origin.authors.length > 0 ? combined(origin, replaced) : origin;
    // Only a file's birth shows that a call moved it here, and did not write it.
    const born = stats?.birthtimeMs || Infinity;
    const isOlder = !before && born < this.state.listedAt - STAMP_LAG_MS && this.state.listedAt <= Date.now();
    const source = isOlder ? this.#sourceOf(path) : undefined;
    if (source) return this.#ofArrival(source.path, born, { evidence: 'named', operations: [source.operation] });
    if (isFirstSight && !isArrival) return this.#ofFirstSight(difference, after);
    const returning =
      cause.operations.length > 0 && !this.state.hasWorkWith(after.blob) ? this.returning(after) : undefined;
    if (returning && !replaced) return returning;
    if (isOlder && cause.operations.length > 0) return { ...THE_PERSON, wasMovedIn: true };
    const written = afterWrite(path, before, cause);
    if (cause.evidence === 'during' && cause.operations.every((call) => this.#isLikelyOver(call)))
      written.authors = withAuthors(written.authors, PERSON);
    return returning ? combined(written, returning) : written;
  }

  /** Whose this content was when it last went. */
  returning({ blob, bytes }: Pick<Version, 'blob' | 'bytes'>): Authorship | undefined {
    if (blob === undefined || bytes === 0) return undefined;
    if (!this.#lastReplaced.has(blob))
      this.#lastReplaced.set(blob, this.log.changes.lastReplaced(this.state.root, blob));
    const last = this.#lastReplaced.get(blob);
    return last?.authors.length ? authorshipOf(last) : undefined;
  }

  /** Its end was never reported, but its session has since finished a later call. What changes now may well be the person's. */
  #isLikelyOver({ number, session, state, ended, intent }: Operation): boolean {
    if (state !== 'open' || ended !== null || intent.subAgent !== undefined) return false;
    const later =
      this.#laterCalls.get(number) ??
      this.log.operations.callsOf(this.state.root, session ?? '', { number: number + 1 });
    this.#laterCalls.set(number, later);
    return later.some((call) => call.ended !== null && call.intent.subAgent === undefined);
  }

  /** What no listing shows inside the workspace is a tool's. Elsewhere it is the person's, unless a call left it just so. */
  #ofFirstSight({ path, listed }: Difference, after: Version): Authorship {
    if (listed) return (this.state.listedAt === 0 ? undefined : this.returning(after)) ?? THE_PERSON;
    const last = this.log.changes.ofPath(path).findLast((change) => change.path === path)?.after;
    if (last && haveSameContent(last, after)) return last;
    const { kind, name } = placeOf(path, this.places);
    return kind === 'workspace' &&
      (isIgnoredOutput(name) || this.state.survey.skipped.some((folder) => isWithin(path, folder)))
      ? NOBODY
      : THE_PERSON;
  }

  /** Where a move or copy by an open call says that the file came from. */
  #sourceOf(path: string): { path: string; operation: Operation } | undefined {
    for (const operation of this.open.toReversed()) {
      const transfer = operation.intent.transfers?.findLast(({ to }) => isWithin(path, to));
      if (transfer) return { path: relocated(path, transfer.to, transfer.from), operation };
    }
    return undefined;
  }

  /** For an old file that a call has brought in from where no listing looks. */
  #ofArrival(source: string, born: number, cause: Cause): Authorship {
    const { kind, name } = placeOf(source, this.places);
    const session = cause.operations[0]?.session ?? null;
    const firstCall = this.#firstCalls.get(session) ?? this.log.operations.firstStart(this.state.root, session);
    this.#firstCalls.set(session, firstCall);
    // What lay in temp before the session's first call is not its scratch.
    if (kind === 'temp' && born >= firstCall - STAMP_LAG_MS) return afterWrite(source, undefined, cause);
    const isOutput = kind === 'workspace' ? isIgnoredOutput(name) : isBuildOutput(name);
    return isOutput ? NOBODY : { ...THE_PERSON, wasMovedIn: true };
  }
}
