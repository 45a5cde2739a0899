import type { VerdictRow as ShownRow } from '../../core/arbiter/verdict-row';
import type { Category } from '../../core/category';
import { HOUR } from '../../core/time';
import { withinSql, type SqlValue } from '../../storage/database';
import type { Ledger } from '../ledger';

export interface VerdictQuery {
  /** Found anywhere in the action, whatever the case of its ASCII letters, or in the name of a rule. */
  text?: string;
  agent?: string;
  session?: string;
  /** Any folder: the workspaces below it count too. */
  workspace?: string;
  /** A decision, or what came of one. */
  result?: keyof typeof RESULTS;
  category?: Category;
  rule?: string;
  since?: number;
  until?: number;
  /** Only verdicts that were recorded before this one. */
  before?: number;
}

export interface VerdictRow extends ShownRow {
  seq: number;
  risk: number;
}

/** Enough of an action for a row of a list. */
export const ACTION_START = "iif(length(action) > 300, substr(action, 1, 299) || '…', action) AS action";

export const ROW = `seq, id, verdicts.at, agent, workspace, decision, risk, decided_by AS decidedBy, answer, outcome,
  snapshot_id AS snapshot, (SELECT worked_in FROM verdict_sessions WHERE seq = verdicts.seq) AS workedIn, ${ACTION_START}`;

/** SQLite uses the index of stopped verdicts only for a query that repeats its condition. */
const STOPPED = "decision <> 'pass' AND";

/** A redirect is no refusal in the totals, since nobody had to decide it, but the call did not run either. */
export const WAS_REFUSED = "(refused OR answer IS 'redirected')";

export const RESULTS = {
  stopped: "decision <> 'pass'",
  turnedAway: `${STOPPED} ${WAS_REFUSED}`,
  pass: "decision = 'pass'",
  confirm: `${STOPPED} decision = 'confirm'`,
  code: `${STOPPED} decision = 'code'`,
  deny: `${STOPPED} decision = 'deny'`,
  prompted: `${STOPPED} prompted`,
  refused: `${STOPPED} refused`,
  redirected: `${STOPPED} +answer = 'redirected'`,
  missed: `${STOPPED} +answer IN ('unanswered', 'away', 'nobody')`,
  /** Missed, and neither approved nor dismissed since. */
  unsettled: 'seq IN (SELECT seq FROM missed)',
  saved: 'snapshot_id IS NOT NULL',
};

/** No verdict from `since` on was recorded before this one. */
export function firstSeqSince({ database }: Ledger, since: number): number {
  const sql = 'SELECT min(first_seq) AS seq FROM hours WHERE hour >= ?';
  return database.get<{ seq: number | null }>(sql, Math.floor(since / HOUR))?.seq ?? Number.MAX_SAFE_INTEGER;
}

/** The newest first. */
export function listVerdicts(ledger: Ledger, selection: VerdictQuery & { limit?: number }): VerdictRow[] {
  return selectVerdicts(ledger, ROW, selection);
}

/** A condition on `verdicts` and its values: the call's workspace, or where it worked, is at or below the folder. */
export function inWorkspace(folder: string | undefined): [string, SqlValue[]] {
  const [[own, values], [elsewhere]] = [withinSql('workspace', folder), withinSql('worked_in', folder)];
  const workedThere = `SELECT seq FROM verdict_sessions INDEXED BY verdicts_elsewhere WHERE worked_in IS NOT NULL AND ${elsewhere}`;
  return folder === undefined ? [own, []] : [`(${own} OR +seq IN (${workedThere}))`, [...values, ...values]];
}

/** The newest first. */
export function selectVerdicts<Row>(
  ledger: Ledger,
  columns: string,
  selection: VerdictQuery & { limit?: number },
): Row[] {
  const { agent, session, workspace, result, category, rule, since, until, before, limit = -1 } = selection;
  const text = selection.text?.trim();
  const conditions: string[] = [];
  const values: SqlValue[] = [];
  const where = (condition: string, ...given: SqlValue[]): void => {
    conditions.push(condition);
    values.push(...given);
  };
  const hasNarrowerIndex = rule !== undefined || session !== undefined || (result !== undefined && result !== 'pass');
  let low = since === undefined ? 0 : firstSeqSince(ledger, since);
  let high = (before ?? Number.MAX_SAFE_INTEGER) - 1;
  if (since !== undefined) where('verdicts.at >= ?', since);
  if (until !== undefined) where('verdicts.at < ?', until);
  if (rule !== undefined) where('rule = ?', rule);
  if (result !== undefined) where(RESULTS[result]);
  if (session !== undefined) where(`seq IN (${seqsOfSession(ledger, session)})`, session);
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
  // A session's own index is the narrower, and SQLite must not take the range in its place.
  where(`${session === undefined ? '' : '+'}seq BETWEEN ? AND ?`, low, high);
  if (text) {
    const [inAction, pattern] = ["action LIKE ? ESCAPE '\\'", `%${text.replace(/[\\%_]/g, '\\$&')}%`];
    const rules = rulesNamedBy(ledger, text);
    const ofRules = 'SELECT seq FROM verdict_rules WHERE rule IN (SELECT value FROM json_each(?))';
    if (rules.length === 0) where(inAction, pattern);
    else where(`(${inAction} OR +seq IN (${ofRules}))`, pattern, JSON.stringify(rules));
  }
  const [inFolder, folderValues] = inWorkspace(workspace);
  where(inFolder, ...folderValues);
  // The first table drives the query.
  const judged = rule === undefined ? 'verdicts' : 'verdict_rules CROSS JOIN verdicts USING (seq)';
  const needsAction = Boolean(text) || columns.includes('action');
  const tables = isSearch
    ? 'actions CROSS JOIN verdicts USING (seq)'
    : `${judged}${needsAction ? ' CROSS JOIN actions USING (seq)' : ''}`;
  const sql = `SELECT ${columns} FROM ${tables} WHERE ${conditions.join(' AND ')} ORDER BY seq DESC LIMIT ?`;
  return ledger.database.all<Row>(sql, ...values, limit);
}

/** A query that takes the session's id. */
function seqsOfSession({ database }: Ledger, session: string): string {
  const older = database.get<{ seq: number }>(
    'SELECT last_seq AS seq FROM unindexed_sessions WHERE session = ?',
    session,
  );
  if (!older) return 'SELECT seq FROM verdict_sessions WHERE session = ?';
  return `SELECT seq FROM (
    SELECT seq, session FROM verdict_sessions
    UNION ALL SELECT seq, body ->> '$.verdict.session' FROM events WHERE seq <= ${older.seq} AND kind = 'verdict'
  ) WHERE session = ?`;
}

/** The rules in whose names the text begins at a word, so that "rm" does not find "confirm". */
function rulesNamedBy(ledger: Ledger, text: string): string[] {
  const asWords = (name: string): string =>
    ` ${name
      .toLowerCase()
      .replace(/(?<=\w)-/g, ' ')
      .trim()}`;
  return rulesIn(ledger).filter((rule) => asWords(rule).includes(asWords(text)));
}

function rulesIn({ database }: Ledger): string[] {
  return database
    .all<{ rule: string }>('SELECT DISTINCT rule FROM verdict_rules ORDER BY rule')
    .map(({ rule }) => rule);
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
export function listFacets(ledger: Ledger): { agents: string[]; rules: string[] } {
  const agents = ledger.database.all<{ agent: string }>('SELECT DISTINCT agent FROM hours ORDER BY agent');
  return { agents: agents.map(({ agent }) => agent), rules: rulesIn(ledger) };
}
