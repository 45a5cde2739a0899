import type { TrustMark } from '../../core/arbiter/trust-mark';
import { CATEGORIES, type Category } from '../../core/category';
import type { Ledger } from '../ledger';
import { ACTION_START } from './verdicts';

interface Subject {
  agent: string;
  workspace: string;
  since?: number;
  until: number;
}

interface Point {
  at: number;
  trust: number;
}

interface History {
  /** Oldest first. The first point may be from before the period, to say where the line enters it. */
  lines: Record<Category, Point[]>;
  /** Newest first. */
  marks: TrustMark[];
  /** Whether older history has been pruned. */
  isPruned: boolean;
}

const SAMPLES = 300;
const MAX_MARKS = 200;
const OF_LINE = 'agent = ?1 AND workspace = ?2 AND category = ?3';

export function trustHistory(ledger: Ledger, subject: Subject): History {
  const { agent, workspace, since = 0 } = subject;
  const marks = ledger.database.all<TrustMark>(
    `SELECT marks.seq, marks.at, kind, level, verdicts.id AS verdictId, ${ACTION_START}
     FROM marks LEFT JOIN verdicts ON verdicts.id = verdict_id LEFT JOIN actions ON actions.seq = verdicts.seq
     WHERE ifnull(marks.agent = ?, TRUE) AND ifnull(marks.workspace = ?, TRUE) AND marks.at >= ?
     ORDER BY marks.seq DESC LIMIT ?`,
    ...[agent, workspace, since, MAX_MARKS],
  );
  const lines = CATEGORIES.map((category) => [category, lineOf(ledger, subject, category, marks)]);
  return {
    lines: Object.fromEntries(lines) as History['lines'],
    marks,
    isPruned: ledger.database.get('SELECT 1 FROM chain WHERE checkpoint_seq > 0') !== undefined,
  };
}

/** Seeks the value at evenly spaced moments and at each mark, so the cost does not grow with the history. */
function lineOf({ database }: Ledger, subject: Subject, category: Category, marks: TrustMark[]): Point[] {
  const { agent, workspace, since = 0, until } = subject;
  const line = [agent, workspace, category];
  const first = database.get<Point>(`SELECT at FROM trust_history WHERE ${OF_LINE} ORDER BY at LIMIT 1`, ...line);
  if (!first) return [];
  const from = Math.max(since, first.at);
  const moments = Array.from({ length: SAMPLES + 1 }, (_, step) => from + ((until - from) * step) / SAMPLES);
  return database.all<Point>(
    `SELECT at, trust FROM trust_history WHERE category = ?3 AND seq IN (
       SELECT (SELECT seq FROM trust_history WHERE ${OF_LINE} AND at <= value ORDER BY at DESC, seq DESC LIMIT 1)
       FROM json_each(?4)
     ) ORDER BY at, seq`,
    ...[...line, JSON.stringify([...moments, ...marks.flatMap(({ at }) => [at - 1, at])])],
  );
}
