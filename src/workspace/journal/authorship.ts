import { placeOf } from '../../core/analysis/files/zones';
import { relocated } from '../../core/analysis/paths';
import { isBuildOutput, isIgnoredOutput } from '../../core/disposable';
import { isWithin, type Places } from '../../core/places';
import { STAMP_LAG_MS } from '../disk/stamps';
import type { Cause } from './attribution';
import type { Operation, Operations } from './operations';
import { contentKeysOf, haveSameContent, PERSON, withAuthors, type Change, type Version } from './version';
import type { WorkspaceState } from './workspace-state';

/** The part of a version that says whose work it is. */
export type Credit = Pick<Version, 'authors' | 'byFileTool' | 'turn' | 'wasMovedIn'>;

/** A server that an agent left running goes on writing these between calls. */
const LOG = /\.(?:log|out|err|pid)$/;

export function creditOf({ authors, byFileTool, turn, wasMovedIn }: Version): Credit {
  return { authors, byFileTool, turn, wasMovedIn };
}

/** Whose work a file is after one more write. Work that was in it before still counts, whatever is left of it. */
export function creditAfter(path: string, before: Version | undefined, cause: Cause): Credit {
  const earlier = before && before.authors.length > 0 ? creditOf(before) : undefined;
  if (typeof cause !== 'string' && cause.session !== null) {
    const byFileTool = cause.intent.isFileTool === true || earlier?.byFileTool;
    const turn = earlier ? earlier.turn : (cause.turn ?? undefined);
    return { authors: withAuthors(earlier?.authors ?? [], cause.session), byFileTool, turn };
  }
  if (earlier && cause === 'between' && LOG.test(path) && !earlier.authors.includes(PERSON)) return earlier;
  return { ...earlier, authors: withAuthors(earlier?.authors ?? [], PERSON) };
}

export function combined(a: Credit, b: Credit): Credit {
  const turn = a.turn === undefined || b.turn === undefined ? undefined : Math.min(a.turn, b.turn);
  return { authors: withAuthors(b.authors, ...a.authors), byFileTool: a.byFileTool ?? b.byFileTool, turn };
}

/** Follows work by its content, so that it stays its author's through a move, a copy, a stash or an undo. */
export class Provenance {
  readonly #gone = new Map<string, Version>();
  readonly #firstCalls = new Map<string | null, number>();
  readonly #lastReplaced = new Map<string, Version | undefined>();

  constructor(
    private readonly state: WorkspaceState,
    private readonly operations: Operations,
    private readonly open: readonly Operation[],
    private readonly places: Places,
  ) {}

  /** Notes content that has just left its path, or that a call which is still open took from one. */
  noteGone({ before, after }: Change): void {
    if (!before || before.bytes === 0 || (after && haveSameContent(before, after))) return;
    for (const key of contentKeysOf(before)) {
      const known = this.#gone.get(key);
      this.#gone.set(key, known && known.authors.length > 0 ? { ...before, ...combined(known, before) } : before);
    }
  }

  /** The version that this content was a moment ago, at another path. */
  movedFrom(content: Omit<Version, 'authors'>): Version | undefined {
    return contentKeysOf({ ...content, authors: [] })
      .map((key) => this.#gone.get(key))
      .find((version) => version !== undefined);
  }

  /** Whose this content was when it last went. A copy of a file that is still there is the copier's. */
  returning({ blob, bytes }: Pick<Version, 'blob' | 'bytes'>, { isCopy }: { isCopy: boolean }): Credit | undefined {
    if (blob === undefined || bytes === 0) return undefined;
    if (!this.#lastReplaced.has(blob))
      this.#lastReplaced.set(blob, this.operations.lastReplaced(this.state.root, blob));
    const last = this.#lastReplaced.get(blob);
    if (!last?.blob || last.authors.length === 0) return undefined;
    return isCopy && this.state.hasFileWith(last.blob) ? undefined : creditOf(last);
  }

  /** Where a move or copy by an open call says that the file came from. */
  sourceOf(path: string): { path: string; operation: Operation } | undefined {
    for (const operation of this.open.toReversed()) {
      const transfer = operation.intent.transfers?.findLast(({ to }) => isWithin(path, to));
      if (transfer) return { path: relocated(path, transfer.to, transfer.from), operation };
    }
    return undefined;
  }

  /** For an old file that a call has brought in from where no listing looks. */
  creditOfArrival(source: string, operation: Operation, born: number): Credit {
    const { kind, name } = placeOf(source, this.places);
    if (kind === 'temp' && born >= this.#firstCallOf(operation) - STAMP_LAG_MS)
      return creditAfter(source, undefined, operation);
    const isOutput = kind === 'workspace' ? isIgnoredOutput(name) : isBuildOutput(name);
    return isOutput ? { authors: [] } : { authors: [PERSON], wasMovedIn: true };
  }

  /** What lay in temp before the session's first call is not its scratch. */
  #firstCallOf({ session }: Operation): number {
    const started = this.#firstCalls.get(session) ?? this.operations.firstStart(this.state.root, session);
    this.#firstCalls.set(session, started);
    return started;
  }
}
