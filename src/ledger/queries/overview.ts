import { HOUR } from '../../core/time';
import { withinSql } from '../../storage/database';
import type { Ledger } from '../ledger';
import { firstSeqSince, inWorkspace, listVerdicts, RESULTS, ROW, type VerdictRow } from './verdicts';

type Totals = Record<'calls' | 'prompts' | 'refusals' | 'snapshots', number>;

interface Summary {
  totals: Totals;
  noisiest: { rule: string; stops: number }[];
  riskiest: VerdictRow[];
  missed: VerdictRow[];
}

const LIST_LENGTH = 5;
/** How many of the latest calls count as recent. */
const RECENT_CALLS = 5000;

export function summarise(ledger: Ledger, { since = 0, workspace }: { since?: number; workspace?: string }): Summary {
  const { database } = ledger;
  const firstSeq = firstSeqSince(ledger, since);
  const [here, folder] = inWorkspace(workspace);
  return {
    totals: workspace === undefined ? totalsSince(ledger, since) : totalsIn(ledger, since, workspace),
    noisiest: database.all(
      `SELECT rule, count(*) AS stops FROM verdict_rules CROSS JOIN verdicts USING (seq)
       WHERE seq >= ? AND verdict_rules.at >= ? AND stopped AND rule <> 'frozen' AND ${here}
       GROUP BY +rule ORDER BY stops DESC, rule LIMIT ?`,
      ...[firstSeq, since, ...folder, LIST_LENGTH],
    ),
    // A rule can stop what scores low, so the decision ranks first. A freeze says nothing of the action it refuses.
    riskiest: database.all(
      `WITH recent AS (
         SELECT max(seq) AS seq FROM (
           SELECT seq, action, decision FROM verdicts CROSS JOIN actions USING (seq)
           WHERE seq >= ? AND at >= ? AND decided_by <> 'frozen' AND ${here} ORDER BY seq DESC LIMIT ?
         ) GROUP BY action, decision
       )
       SELECT ${ROW} FROM recent CROSS JOIN verdicts USING (seq) CROSS JOIN actions USING (seq)
       ORDER BY instr('pass confirm code deny', decision) DESC, snapshot_id IS NULL, risk DESC, seq DESC LIMIT ?`,
      ...[firstSeq, since, ...folder, RECENT_CALLS, LIST_LENGTH],
    ),
    missed: listVerdicts(ledger, { result: 'unsettled', since, workspace, limit: LIST_LENGTH }),
  };
}

/** All but the calls are few, and have indexes of their own. */
function totalsIn(ledger: Ledger, since: number, workspace: string): Totals {
  const [here, folder] = inWorkspace(workspace);
  const sum = (columns: string, condition: string): Partial<Totals> | undefined =>
    ledger.database.get(
      `SELECT ${columns} FROM verdicts WHERE seq >= ? AND at >= ? AND ${condition} AND ${here}`,
      ...[firstSeqSince(ledger, since), since, ...folder],
    );
  return {
    ...{ calls: callsIn(ledger, since, workspace), prompts: 0, refusals: 0, snapshots: 0 },
    ...sum('total(prompted) AS prompts, total(refused) AS refusals', RESULTS.stopped),
    ...sum('count(*) AS snapshots', RESULTS.saved),
  };
}

/** The whole hours' totals, the hour that `since` cuts, and the calls that came from another workspace to work here. */
function callsIn({ database }: Ledger, since: number, workspace: string): number {
  const hour = Math.floor(since / HOUR);
  const [[here, folder], [workedHere]] = [withinSql('workspace', workspace), withinSql('worked_in', workspace)];
  const sql = `SELECT (SELECT total(calls) FROM workspace_hours WHERE ${here} AND hour > ?) + (
      SELECT count(*) FROM (SELECT min(first_seq) AS low, max(last_seq) AS high FROM hours WHERE hour = ?)
      CROSS JOIN verdicts ON seq BETWEEN low AND high WHERE at >= ? AND at < ? AND ${here}
    ) + (
      SELECT count(*) FROM verdict_sessions INDEXED BY verdicts_elsewhere CROSS JOIN verdicts USING (seq)
      WHERE worked_in IS NOT NULL AND ${workedHere} AND at >= ? AND NOT (${here})
    ) AS calls`;
  const values = [...folder, hour, hour, since, (hour + 1) * HOUR, ...folder, ...folder, since, ...folder];
  return database.get<{ calls: number }>(sql, ...values)?.calls ?? 0;
}

/** Whole hours come from their totals. Only the hour that `since` cuts is counted row by row. */
function totalsSince({ database }: Ledger, since: number): Totals {
  const hour = Math.floor(since / HOUR);
  return database.get(
    `SELECT total(calls) AS calls, total(prompts) AS prompts, total(refusals) AS refusals, total(snapshots) AS snapshots
     FROM (
       SELECT calls, prompts, refusals, snapshots FROM hours WHERE hour > ?
       UNION ALL
       SELECT 1, prompted, refused, snapshot_id IS NOT NULL
       FROM (SELECT min(first_seq) AS low, max(last_seq) AS high FROM hours WHERE hour = ?)
       CROSS JOIN verdicts ON seq BETWEEN low AND high WHERE at >= ? AND at < ?
     )`,
    ...[hour, hour, since, (hour + 1) * HOUR],
  ) as Totals;
}
