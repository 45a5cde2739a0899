import { posix } from 'node:path';
import type { Answer } from '../../core/answer';
import { isOnServer, type ChangedTable } from '../../core/databases';
import type { LostItem } from '../../core/loss';
import type { ChangedFile, SessionRef, TurnLoss } from '../../core/sessions/timeline';
import type { GoneBetweenCalls, RewindPoint } from '../../workspace/history/session-log';
import type { SessionHistory, WholeTurn } from './history';

/** The JSON of `belay report`. Paths are relative to the session's workspace, and times are ISO 8601. */
export interface ReportedSession {
  id: string;
  agent: string;
  workspace: string;
  turns: ReportedTurn[];
}

export interface ReportedTurn {
  id: string;
  prompt: string | null;
  started: string;
  calls: number;
  questions: number;
  rewound: boolean;
  /** An `uncertain` change came while a call ran that did not name the file. */
  changes: (Omit<ChangedFile, 'isUncertain'> & { uncertain: boolean })[];
  /** A `database` is a SQLite file's path, or a URL with no login. */
  tables: ChangedTable[];
  /** The calls that changed files. `belay rewind` takes each `id`. */
  points: RewindPoint[];
  /** What went while no call ran, though a program that the turn had started may have. */
  betweenCalls: GoneBetweenCalls[];
  /** `id` is what `belay undo` takes. */
  losses: (Pick<LostItem, 'path' | 'kind' | 'how' | 'table'> & Pick<TurnLoss, 'id' | 'state'>)[];
  refused: { id: string; action: string; rule: string; answer: Answer['kind'] | null }[];
}

/** The session's turns that were still at work at `since` or later, the oldest first. */
export function reportSession(history: SessionHistory, ref: SessionRef, since: number): ReportedSession {
  const turns = history.turns(ref).filter(({ summary }) => summary.latest >= since);
  const { session: id, agent, workspace } = ref;
  const [gone, points] = [history.goneBetweenCalls(ref), history.points(ref)];
  return {
    id,
    agent,
    workspace,
    turns: turns.map((turn) => ({
      ...reportTurn(history, ref, turn, gone.get(turn.span.number ?? 0) ?? []),
      points: points.get(turn.span.number ?? 0) ?? [],
    })),
  };
}

function reportTurn(
  history: SessionHistory,
  ref: SessionRef,
  { summary, span, changes, losses }: WholeTurn,
  gone: readonly GoneBetweenCalls[],
): Omit<ReportedTurn, 'points'> {
  const relative = (path: string): string =>
    isOnServer(path) ? path : posix.relative(`/${ref.workspace}`, `/${path}`) || '.';
  const { id, prompt, started, calls, questions, isRewound, refusals } = summary;
  const refused = refusals === 0 ? [] : history.calls(ref, span, { result: 'turnedAway' });
  return {
    ...{ id, prompt, started: new Date(started).toISOString(), calls, questions, rewound: isRewound },
    changes: changes.map(({ path, kind, from, isUncertain = false }) => ({
      path: relative(path),
      kind,
      from: from && relative(from),
      uncertain: isUncertain,
    })),
    tables: history.tables(span).map((table) => ({ ...table, database: relative(table.database) })),
    betweenCalls: gone.map(({ path, how }) => ({ path: relative(path), how })),
    losses: losses.flatMap((loss) =>
      loss.items.map(({ path, kind, how, table }) => ({
        path: kind === 'stash' || kind === 'commits' ? path : relative(path),
        ...{ kind, how, table, id: loss.id, state: loss.state },
      })),
    ),
    refused: refused.map((call) => ({ id: call.id, action: call.action, rule: call.decidedBy, answer: call.answer })),
  };
}
