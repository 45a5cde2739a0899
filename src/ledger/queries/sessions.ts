import type { SessionRef } from '../../core/sessions/timeline';
import { withinSql } from '../../storage/database';
import type { Ledger } from '../ledger';
import { selectVerdicts, WAS_REFUSED, type VerdictQuery } from './verdicts';

export interface SessionSpan extends SessionRef {
  started: number;
  latest: number;
  calls: number;
}

/** As little of a call as it takes to count it. */
export interface CountedCall {
  id: string;
  at: number;
  prompted: number;
  refused: number;
}

/** The sessions that have a verdict at or below `folder`, or anywhere. */
export function sessionSpans({ database }: Ledger, folder?: string): SessionSpan[] {
  const [where, values] = withinSql('workspace', folder);
  return database.all(
    `SELECT agent, session, workspace, started, latest, calls FROM session_spans WHERE ${where}`,
    ...values,
  );
}

/** The oldest first. */
export function countedCalls(ledger: Ledger, selection: VerdictQuery): CountedCall[] {
  const columns = `id, verdicts.at, prompted, ${WAS_REFUSED} AS refused`;
  return selectVerdicts<CountedCall>(ledger, columns, selection).reverse();
}

/** For each of the sessions with these ids that had a call refused. */
export function refusalCounts(
  { database }: Ledger,
  sessions: readonly string[],
): (SessionRef & { refusals: number })[] {
  return database.all(
    `SELECT agent, session, workspace, count(*) AS refusals FROM verdict_sessions CROSS JOIN verdicts USING (seq)
     WHERE session IN (SELECT value FROM json_each(?)) AND ${WAS_REFUSED} GROUP BY agent, session, workspace`,
    JSON.stringify(sessions),
  );
}
