import { HOUR } from '../../core/time';
import type { Ledger } from '../ledger';
import { firstSeqSince, listVerdicts, ROW, type VerdictRow } from './verdicts';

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

export function summarise(ledger: Ledger, { since = 0 }: { since?: number }): Summary {
  const { database } = ledger;
  const firstSeq = firstSeqSince(ledger, since);
  return {
    totals: totalsSince(ledger, since),
    noisiest: database.all(
      `SELECT rule, count(*) AS stops FROM verdict_rules WHERE seq >= ? AND at >= ? AND stopped AND rule <> 'frozen'
       GROUP BY +rule ORDER BY stops DESC, rule LIMIT ?`,
      ...[firstSeq, since, LIST_LENGTH],
    ),
    // A rule can stop what scores low, so the decision ranks first. A freeze says nothing of the action it refuses.
    riskiest: database.all(
      `WITH recent AS (
         SELECT max(seq) AS seq FROM (
           SELECT seq, action, decision FROM verdicts CROSS JOIN actions USING (seq)
           WHERE seq >= ? AND at >= ? AND decided_by <> 'frozen' ORDER BY seq DESC LIMIT ?
         ) GROUP BY action, decision
       )
       SELECT ${ROW} FROM recent CROSS JOIN verdicts USING (seq) CROSS JOIN actions USING (seq)
       ORDER BY instr('pass confirm code deny', decision) DESC, snapshot_id IS NULL, risk DESC, seq DESC LIMIT ?`,
      ...[firstSeq, since, RECENT_CALLS, LIST_LENGTH],
    ),
    missed: listVerdicts(ledger, { result: 'missed', since, limit: LIST_LENGTH }),
  };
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
