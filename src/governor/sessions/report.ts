import { posix } from 'node:path';
import type { Answer } from '../../core/answer';
import type { LostItem } from '../../core/loss';
import type { ChangedFile, SessionRef, TurnLoss } from '../../core/sessions/timeline';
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
  changes: ChangedFile[];
  /** `id` is what `belay undo` takes. */
  losses: (Pick<LostItem, 'path' | 'kind' | 'how'> & Pick<TurnLoss, 'id' | 'state'>)[];
  refused: { id: string; action: string; rule: string; answer: Answer['kind'] | null }[];
}

/** The session's turns that were still at work at `since` or later, the oldest first. */
export function reportSession(history: SessionHistory, ref: SessionRef, since: number): ReportedSession {
  const turns = history.turns(ref).filter(({ summary }) => summary.latest >= since);
  const { session: id, agent, workspace } = ref;
  return { id, agent, workspace, turns: turns.map((turn) => reportTurn(history, ref, turn)) };
}

function reportTurn(
  history: SessionHistory,
  ref: SessionRef,
  { summary, span, changes, losses }: WholeTurn,
): ReportedTurn {
  const relative = (path: string): string => posix.relative(`/${ref.workspace}`, `/${path}`) || '.';
  const { id, prompt, started, calls, questions, isRewound, refusals } = summary;
  const refused = refusals === 0 ? [] : history.calls(ref, span, { result: 'turnedAway' });
  return {
    ...{ id, prompt, started: new Date(started).toISOString(), calls, questions, rewound: isRewound },
    changes: changes.map(({ path, kind, from }) => ({ path: relative(path), kind, from: from && relative(from) })),
    losses: losses.flatMap((loss) =>
      loss.items.map(({ path, kind, how }) => ({
        path: kind === 'stash' || kind === 'commits' ? path : relative(path),
        ...{ kind, how, id: loss.id, state: loss.state },
      })),
    ),
    refused: refused.map((call) => ({ id: call.id, action: call.action, rule: call.decidedBy, answer: call.answer })),
  };
}
