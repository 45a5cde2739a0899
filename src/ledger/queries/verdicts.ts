import type { Answer } from '../../core/answer';
import type { Decision } from '../../core/arbiter/levels';
import type { Outcome } from '../../core/arbiter/session';
import type { Category } from '../../core/category';
import { HOUR } from '../../core/time';
import type { SqlValue } from '../../storage/database';
import type { Ledger } from '../ledger';

export interface Selection {
  /** Found anywhere in the action, whatever the case of its ASCII letters. */
  text?: string;
  agent?: string;
  /** A decision, or what came of one. */
  result?: keyof typeof RESULTS;
  category?: Category;
  rule?: string;
  since?: number;
  /** Only verdicts that were recorded before this one. */
  before?: number;
}

export interface Row {
  seq: number;
  id: string;
  at: number;
  agent: string;
  workspace: string;
  decision: Decision;
  risk: number;
  decidedBy: string;
  answer: Answer['kind'] | null;
  outcome: Outcome | null;
  snapshot: string | null;
  action: string;
}

export const ROW = `seq, id, verdicts.at, agent, workspace, decision, risk, decided_by AS decidedBy, answer, outcome,
  snapshot_id AS snapshot, action`;

/** SQLite uses the index of stopped verdicts only for a query that repeats its condition. */
const STOPPED = "decision <> 'pass' AND";

const RESULTS = {
  pass: "decision = 'pass'",
  confirm: `${STOPPED} decision = 'confirm'`,
  code: `${STOPPED} decision = 'code'`,
  deny: `${STOPPED} decision = 'deny'`,
  prompted: `${STOPPED} prompted`,
  refused: `${STOPPED} refused`,
  missed: `${STOPPED} +answer IN ('unanswered', 'away', 'nobody')`,
  saved: 'snapshot_id IS NOT NULL',
};

const HAS_TEXT = `iif(is_cut, (SELECT body ->> '$.verdict.action' FROM events WHERE events.seq = verdicts.seq), action)
  LIKE ? ESCAPE '\\'`;

/** No verdict from `since` on was recorded before this one. */
export function firstSeqSince({ database }: Ledger, since: number): number {
  const sql = 'SELECT min(first_seq) AS seq FROM hours WHERE hour >= ?';
  return database.get<{ seq: number | null }>(sql, Math.floor(since / HOUR))?.seq ?? Number.MAX_SAFE_INTEGER;
}

/** The newest first. */
export function listVerdicts(ledger: Ledger, selection: Selection & { limit: number }): Row[] {
  const { text, agent, result, category, rule, since, before, limit } = selection;
  const conditions = ['TRUE'];
  const values: SqlValue[] = [];
  const where = (condition: string, ...given: SqlValue[]): void => {
    conditions.push(condition);
    values.push(...given);
  };
  const hasNarrowerIndex = rule !== undefined || (result !== undefined && result !== 'pass');
  if (before !== undefined) where('seq < ?', before);
  if (since !== undefined) where('seq >= ? AND verdicts.at >= ?', firstSeqSince(ledger, since), since);
  if (rule !== undefined) where('rule = ?', rule);
  if (result !== undefined) where(RESULTS[result]);
  if (category !== undefined) where(hasNarrowerIndex ? '+category = ?' : 'category = ?', category);
  if (agent !== undefined) where('agent = ?', agent);
  if (text) where(HAS_TEXT, `%${text.replace(/[\\%_]/g, '\\$&')}%`);
  const tables = rule === undefined ? 'verdicts' : 'verdict_rules CROSS JOIN verdicts USING (seq)';
  const sql = `SELECT ${ROW} FROM ${tables} WHERE ${conditions.join(' AND ')} ORDER BY seq DESC LIMIT ?`;
  return ledger.database.all<Row>(sql, ...values, limit);
}

/** One batch of whole verdicts as JSON Lines, and where the next batch begins. */
export function exportVerdicts(
  ledger: Ledger,
  selection: Selection & { limit: number },
): { lines: string; count: number; next: number | undefined } {
  const rows = listVerdicts(ledger, selection);
  const verdicts = rows.flatMap(({ id }) => ledger.verdict(id) ?? []);
  return {
    lines: verdicts.map((verdict) => `${JSON.stringify(verdict)}\n`).join(''),
    count: verdicts.length,
    next: rows.length === selection.limit ? rows.at(-1)?.seq : undefined,
  };
}

/** The values that there are to filter by. */
export function listFacets({ database }: Ledger): { agents: string[]; rules: string[] } {
  const names = (sql: string): string[] => database.all<{ name: string }>(sql).map(({ name }) => name);
  return {
    agents: names('SELECT DISTINCT agent AS name FROM hours ORDER BY agent'),
    rules: names('SELECT DISTINCT rule AS name FROM verdict_rules ORDER BY rule'),
  };
}
