import type { Answer } from '../../core/answer';
import type { Decision } from '../../core/arbiter/levels';
import type { CallOutcome } from '../../core/arbiter/session';
import type { Category } from '../../core/category';
import { HOUR } from '../../core/time';
import type { SqlValue } from '../../storage/database';
import type { Ledger } from '../ledger';

export interface VerdictQuery {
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

export interface VerdictRow {
  seq: number;
  id: string;
  at: number;
  agent: string;
  workspace: string;
  decision: Decision;
  risk: number;
  decidedBy: string;
  answer: Answer['kind'] | null;
  outcome: CallOutcome | null;
  snapshot: string | null;
  action: string;
}

/** Enough of an action for a row of a list. */
export const ACTION_START = "iif(length(action) > 300, substr(action, 1, 299) || '…', action) AS action";

export const ROW = `seq, id, verdicts.at, agent, workspace, decision, risk, decided_by AS decidedBy, answer, outcome,
  snapshot_id AS snapshot, ${ACTION_START}`;

/** SQLite uses the index of stopped verdicts only for a query that repeats its condition. */
const STOPPED = "decision <> 'pass' AND";

const RESULTS = {
  pass: "decision = 'pass'",
  confirm: `${STOPPED} decision = 'confirm'`,
  code: `${STOPPED} decision = 'code'`,
  deny: `${STOPPED} decision = 'deny'`,
  prompted: `${STOPPED} prompted`,
  refused: `${STOPPED} refused`,
  redirected: `${STOPPED} +answer = 'redirected'`,
  missed: `${STOPPED} +answer IN ('unanswered', 'away', 'nobody')`,
  saved: 'snapshot_id IS NOT NULL',
};

/** No verdict from `since` on was recorded before this one. */
export function firstSeqSince({ database }: Ledger, since: number): number {
  const sql = 'SELECT min(first_seq) AS seq FROM hours WHERE hour >= ?';
  return database.get<{ seq: number | null }>(sql, Math.floor(since / HOUR))?.seq ?? Number.MAX_SAFE_INTEGER;
}

/** The newest first. */
export function listVerdicts(ledger: Ledger, selection: VerdictQuery & { limit: number }): VerdictRow[] {
  const { text, agent, result, category, rule, since, before, limit } = selection;
  const conditions: string[] = [];
  const values: SqlValue[] = [];
  const where = (condition: string, ...given: SqlValue[]): void => {
    conditions.push(condition);
    values.push(...given);
  };
  const hasNarrowerIndex = rule !== undefined || (result !== undefined && result !== 'pass');
  let low = since === undefined ? 0 : firstSeqSince(ledger, since);
  let high = (before ?? Number.MAX_SAFE_INTEGER) - 1;
  if (since !== undefined) where('verdicts.at >= ?', since);
  if (rule !== undefined) where('rule = ?', rule);
  if (result !== undefined) where(RESULTS[result]);
  const isSearch = Boolean(text) && !hasNarrowerIndex;
  const categoryColumn = isSearch ? 'of_category' : hasNarrowerIndex ? '+category' : 'category';
  if (category !== undefined) where(`${categoryColumn} = ?`, category);
  if (agent !== undefined) {
    const sql = 'SELECT min(first_seq) AS low, max(last_seq) AS high FROM hours WHERE agent = ?';
    const span = ledger.database.get<{ low: number | null; high: number | null }>(sql, agent);
    low = Math.max(low, span?.low ?? 0);
    high = Math.min(high, span?.high ?? 0);
    where(isSearch ? 'of_agent = ?' : 'agent = ?', agent);
  }
  where('seq BETWEEN ? AND ?', low, high);
  if (text) where("action LIKE ? ESCAPE '\\'", `%${text.replace(/[\\%_]/g, '\\$&')}%`);
  // The first table drives the query.
  const tables = isSearch
    ? 'actions CROSS JOIN verdicts USING (seq)'
    : `${rule === undefined ? 'verdicts' : 'verdict_rules CROSS JOIN verdicts USING (seq)'} CROSS JOIN actions USING (seq)`;
  const sql = `SELECT ${ROW} FROM ${tables} WHERE ${conditions.join(' AND ')} ORDER BY seq DESC LIMIT ?`;
  return ledger.database.all<VerdictRow>(sql, ...values, limit);
}

/** One batch of whole verdicts as JSON Lines, and where the next batch begins. */
export function exportVerdicts(
  ledger: Ledger,
  selection: VerdictQuery & { limit: number },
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
