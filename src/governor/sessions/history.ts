import type { ChangedTable } from '../../core/databases';
import type { RecordedLoss } from '../../core/loss';
import type {
  ReviewedFile,
  SessionRef,
  SessionSummary,
  SessionTotals,
  Stretch,
  TurnLoss,
  TurnSummary,
} from '../../core/sessions/timeline';
import type { Ledger } from '../../ledger/ledger';
import { countedCalls, refusalCounts, sessionSpans, type CountedCall } from '../../ledger/queries/sessions';
import { listVerdicts, type VerdictQuery, type VerdictRow } from '../../ledger/queries/verdicts';
import { ResilientLedger } from '../../ledger/resilient-ledger';
import { uncoveredDatabases } from '../../workspace/databases/coverage';
import { groupBy } from '../../workspace/group-by';
import { openLosses } from '../../workspace/history/loss-states';
import { netChanges, type NetChange } from '../../workspace/history/net-changes';
import { describeRefChanges } from '../../workspace/history/ref-changes';
import { countLines, diffsOf, type Sides } from '../../workspace/history/review';
import { SessionLog, type GoneBetweenCalls, type RewindPoint } from '../../workspace/history/session-log';
import { notCoveredIn, type NotCovered } from '../../workspace/scan/coverage';
import { StoreFile } from '../../workspace/store';

/** A turn, and the time in which its session's verdicts belong to it. */
export interface TurnSpan extends Pick<TurnSummary, 'id' | 'prompt' | 'started'> {
  /** Absent if the journal has no such turn in this workspace. */
  number?: number;
  since: number;
  until: number;
}

export interface WholeTurn {
  summary: TurnSummary;
  span: TurnSpan;
  changes: NetChange[];
  losses: TurnLoss[];
}

const MAX_COUNTED_FILES = 200;

/** Sessions as turns. The journal has the turns and what they changed, and the ledger has every call. Changes nothing. */
export class SessionHistory {
  readonly #ledger: ResilientLedger;
  readonly #store: StoreFile;

  constructor(belayHome: string) {
    this.#ledger = new ResilientLedger(belayHome);
    this.#store = new StoreFile(belayHome);
  }

  /** Those at or below `folder`, or else all. The latest first. */
  sessions(folder?: string): SessionSummary[] {
    const found = new Map<string, SessionSummary>();
    for (const span of this.#read((ledger) => sessionSpans(ledger, folder)))
      found.set(keyOf(span), { ...span, turns: 1, prompt: null });
    for (const session of this.#log()?.sessions(folder) ?? []) {
      const { calls = 0, started = Infinity, latest = 0 } = found.get(keyOf(session)) ?? {};
      const times = { started: Math.min(started, session.started), latest: Math.max(latest, session.latest) };
      found.set(keyOf(session), { ...session, ...times, calls });
    }
    return [...found.values()].sort((a, b) => b.latest - a.latest);
  }

  withTotals(sessions: readonly SessionSummary[]): (SessionSummary & SessionTotals)[] {
    const log = this.#log();
    const counts = this.#read((ledger) =>
      refusalCounts(
        ledger,
        sessions.map(({ session }) => session),
      ),
    );
    const refusals = new Map(counts.map((row) => [keyOf(row), row.refusals]));
    return sessions.map((session) => {
      const losses = log?.losses(session) ?? [];
      return {
        ...session,
        files: netChanges(log?.changes(session) ?? []).length,
        losses: losses.length,
        openLosses: losses.filter(({ state }) => state === 'open').length,
        refusals: refusals.get(keyOf(session)) ?? 0,
      };
    });
  }

  /** The oldest first. */
  turns(ref: SessionRef): WholeTurn[] {
    const log = this.#log();
    const calls = this.#read((ledger) => countedCalls(ledger, selectionOf(ref))).sort((a, b) => a.at - b.at);
    const changes = groupBy(log?.changes(ref) ?? [], ({ turn }) => String(turn));
    const [states, allLosses] = [log?.states(ref), log?.losses(ref) ?? []];
    const spans = this.#spans(ref, calls[0]);
    const lastToRewind = spans.findIndex(({ number }) => number !== undefined && number === states?.lastInEffect);
    let next = 0;
    return spans.flatMap((span, index) => {
      const first = next;
      while ((calls[next]?.at ?? Infinity) < span.until) next++;
      const own = calls.slice(first, next);
      if (span.number === undefined && own.length === 0) return [];
      const files = netChanges(changes.get(String(span.number)) ?? []);
      const losses = allLosses.filter(({ at }) => at >= span.since && at < span.until);
      const summary: TurnSummary = {
        id: span.id,
        prompt: span.prompt,
        started: span.started,
        latest: Math.max(span.started, own.at(-1)?.at ?? 0),
        calls: own.length,
        questions: own.filter(({ prompted }) => prompted).length,
        refusals: own.filter(({ refused }) => refused).length,
        files: files.length,
        losses: losses.length,
        isRewound: states?.rewound.has(span.number ?? 0) ?? false,
        canRewind: index <= lastToRewind,
      };
      return [{ summary, span, changes: files, losses }];
    });
  }

  /** By turn, the calls that changed a file, the oldest first. Each id is a point to rewind to. */
  points(ref: SessionRef): Map<number, RewindPoint[]> {
    return this.#log()?.points(ref) ?? new Map<number, RewindPoint[]>();
  }

  /** By turn, what went while no call ran, though a program that the turn had started may have. */
  goneBetweenCalls(ref: SessionRef): Map<number, GoneBetweenCalls[]> {
    return this.#log()?.goneBetweenCalls(ref) ?? new Map<number, GoneBetweenCalls[]>();
  }

  tables({ number }: TurnSpan): ChangedTable[] {
    return number === undefined ? [] : (this.#log()?.tables(number) ?? []);
  }

  /** A turn's latest calls, the oldest first. */
  calls(
    ref: SessionRef,
    { since, until }: TurnSpan,
    more: Pick<VerdictQuery, 'result'> & { limit?: number },
  ): VerdictRow[] {
    return this.#read((ledger) => listVerdicts(ledger, { ...selectionOf(ref), since, until, ...more })).reverse();
  }

  /** What the Sessions page shows of an open turn, beside its files. */
  turn(
    stretch: Required<Stretch>,
    limit: number,
  ): { calls: VerdictRow[]; stopped: VerdictRow[]; losses: TurnLoss[]; tables: ChangedTable[] } {
    const span = this.#span(stretch);
    return {
      calls: this.calls(stretch, span, { limit }),
      tables: this.tables(span),
      stopped: this.calls(stretch, span, { limit, result: 'stopped' }),
      losses: (this.#log()?.losses(stretch) ?? []).filter(({ at }) => at >= span.since && at < span.until),
    };
  }

  /** Lines are counted for the first files only. */
  async files(stretch: Stretch, { countsLines = true } = {}): Promise<ReviewedFile[]> {
    const [store, changes] = [this.#store.existing(), this.#changes(stretch)];
    if (!store) return [];
    const log = new SessionLog(store);
    const lines = countsLines ? await countLines(store.objects, changes.slice(0, MAX_COUNTED_FILES)) : [];
    return changes.map((change, at) => {
      const { path, kind, from, isUncertain } = change;
      return {
        path,
        kind,
        from,
        isUncertain,
        key: keyOfChange(change),
        isReverted: log.isReverted(change),
        lines: lines[at],
      };
    });
  }

  /** The `key` that the file has in each turn that changed it. */
  keysInTurns(ref: SessionRef, path: string): string[] {
    return this.turns(ref).flatMap(({ changes }) => changes.filter((change) => change.path === path).map(keyOfChange));
  }

  /** What a turn did to branches, tags and stashes, a sentence each. */
  async git(stretch: Required<Stretch>): Promise<string[]> {
    const [store, { number }] = [this.#store.existing(), this.#span(stretch)];
    return store && number !== undefined ? describeRefChanges(store, number) : [];
  }

  /** For each of these files that the stretch changed, its diffs or why it has none. */
  async diffs(stretch: Stretch, paths: readonly string[]): Promise<Map<string, Sides[] | string>> {
    const [store, wanted] = [this.#store.existing(), new Set(paths)];
    const changes = this.#changes(stretch).filter(({ path }) => wanted.has(path));
    const diffs = store ? await diffsOf(store.objects, changes) : [];
    return new Map(changes.map(({ path }, at) => [path, diffs[at] ?? []]));
  }

  /** The open losses, the newest first, and what is not covered, in each workspace at or below `folder`. */
  protection(folder?: string): { losses: RecordedLoss[]; notCovered: (NotCovered & { workspace: string })[] } {
    const store = this.#store.existing();
    if (!store) return { losses: [], notCovered: [] };
    const roots = store.log.upkeep.workspaces(folder);
    return {
      losses: roots.flatMap((root) => openLosses(store, root)).sort((a, b) => b.at - a.at),
      notCovered: roots.flatMap((workspace) =>
        [...uncoveredDatabases(store.log, workspace), ...notCoveredIn(store.log.state(workspace))].map((item) => ({
          ...item,
          workspace,
        })),
      ),
    };
  }

  close(): void {
    this.#ledger.close();
    this.#store.close();
  }

  #changes(stretch: Stretch): NetChange[] {
    const { turn } = stretch;
    const number = turn === undefined ? undefined : (this.#span({ ...stretch, turn }).number ?? 0);
    return netChanges(this.#log()?.changes(stretch, number) ?? []);
  }

  #span(stretch: Required<Stretch>): TurnSpan {
    const find = (spans: TurnSpan[]): TurnSpan | undefined => spans.find(({ id }) => id === stretch.turn);
    const span = find(this.#spans(stretch)) ?? find(this.turns(stretch).map((turn) => turn.span));
    if (!span) throw new Error('That turn is no longer kept.');
    return span;
  }

  /** Calls from before the first turn make one of their own: the agent reports no prompts, or the turns have expired. */
  #spans(ref: SessionRef, firstCall?: CountedCall): TurnSpan[] {
    const copies = groupBy(this.#log()?.turns(ref) ?? [], ({ started }) => String(started));
    const spans = [...copies.values()].flatMap((group) => {
      const here = group.filter(({ workspace }) => workspace === ref.workspace);
      return (here.length > 0 ? here : group.slice(0, 1)).map(({ id, number, prompt, started }) => ({
        ...{ id, prompt, started },
        number: here.length > 0 ? number : undefined,
      }));
    });
    const [first] = spans;
    // A turn with no prompt is made by its first writing call, just after that call's verdict.
    if (firstCall && firstCall.at < (first?.started ?? Infinity) && first?.prompt !== null)
      spans.unshift({ id: firstCall.id, prompt: null, started: firstCall.at, number: undefined });
    return spans.map((span, at) => ({
      ...span,
      since: at === 0 && span.prompt === null ? 0 : span.started,
      until: spans[at + 1]?.started ?? Number.MAX_SAFE_INTEGER,
    }));
  }

  #log(): SessionLog | undefined {
    const store = this.#store.existing();
    return store && new SessionLog(store);
  }

  #read<Row>(query: (ledger: Ledger) => Row[]): Row[] {
    return this.#ledger.readOrThrow(query) ?? [];
  }
}

function keyOf({ agent, session, workspace }: SessionRef): string {
  return JSON.stringify([agent, session, workspace]);
}

function keyOfChange({ call, path }: NetChange): string {
  return `${call} ${path}`;
}

function selectionOf({ agent, session, workspace }: SessionRef): VerdictQuery {
  return { agent, session, workspace };
}
