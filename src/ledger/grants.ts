import { isMissed, type Answer } from '../core/answer';
import { isInForce, type CallScope, type Grant } from '../core/grants/grant';
import type { Database } from '../storage/database';
import type { Entry } from './entries';

/** A call that asked for the person, as a list shows it. */
export interface AskedCall {
  id: string;
  at: number;
  agent: string;
  workspace: string;
  action: string;
  /** The rule or the ceiling that stopped it. */
  decidedBy: string;
}

const ASKED_CALL = 'id, at, agent, workspace, substr(action, 1, 300) AS action, decided_by AS decidedBy';
const MAX_LISTED = 200;
/** The call that a verdict was about. */
const CALL = `SELECT body ->> '$.verdict.agent' AS agent, body ->> '$.verdict.actionDigest' AS digest, seq
  FROM events WHERE verdict_id = ? AND kind = 'verdict' AND digest IS NOT NULL`;
const SETTLING: readonly Answer['kind'][] = ['approved', 'declined', 'remembered'];

export type CallKey = Pick<CallScope, 'agent' | 'actionDigest'>;

/** Oldest first. */
export function grantsInForce(database: Database, now: number): Grant[] {
  return database
    .all<{ body: string }>('SELECT body FROM grants WHERE ifnull(until > ?, TRUE) ORDER BY rowid', now)
    .map(({ body }) => JSON.parse(body) as Grant)
    .filter((grant) => isInForce(grant, now));
}

/** What was refused for want of a person, and has had no answer since. Oldest first. */
export function missedCalls(database: Database, since: number): AskedCall[] {
  const sql = `SELECT ${ASKED_CALL} FROM missed CROSS JOIN verdicts USING (seq, agent) CROSS JOIN actions USING (seq)
    WHERE at >= ? ORDER BY seq DESC LIMIT ${MAX_LISTED}`;
  return database.all<AskedCall>(sql, since).reverse();
}

/** The latest questions from `since` on that have this answer, or none yet. Oldest first. */
export function askedCalls(database: Database, since: number, answer: Answer['kind'] | null): AskedCall[] {
  const sql = `SELECT ${ASKED_CALL}
    FROM (SELECT * FROM verdicts WHERE decision <> 'pass' ORDER BY seq DESC LIMIT ${MAX_LISTED})
    CROSS JOIN actions USING (seq) WHERE decision <> 'deny' AND at >= ? AND answer IS ? ORDER BY seq`;
  return database.all<AskedCall>(sql, since, answer);
}

/** Where the person's latest answer to this call stands in the ledger, if that answer was no. */
export function lastDecline(database: Database, { agent, actionDigest }: CallKey): number | undefined {
  const latest = (answer: Answer['kind']): number =>
    database.get<{ seq: number | null }>(
      `SELECT max(answer.seq) AS seq FROM verdicts
       CROSS JOIN events AS asked ON asked.seq = verdicts.seq CROSS JOIN events AS answer ON answer.verdict_id = id
       WHERE verdicts.answer = ? AND agent = ? AND asked.body ->> '$.verdict.actionDigest' = ? AND answer.kind = 'answer'`,
      ...[answer, agent, actionDigest],
    )?.seq ?? 0;
  const declined = latest('declined');
  return declined > 0 && declined > latest('approved') ? declined : undefined;
}

/** The ids of the grants that were made after the event `seq`. */
export function grantsMadeAfter(database: Database, seq: number): string[] {
  const sql = "SELECT body ->> '$.grant.id' AS id FROM events WHERE seq > ? AND kind = 'grant'";
  return database.all<{ id: string }>(sql, seq).map(({ id }) => id);
}

/** The latest word on this verdict's call since it was asked, whichever try of that call it was said of. */
export function latestWordSince(database: Database, verdictId: string): Entry | undefined {
  const sql = `SELECT word.body FROM (${CALL}) AS call CROSS JOIN events AS word ON word.seq > call.seq
    CROSS JOIN events AS asked ON asked.verdict_id = word.verdict_id AND asked.kind = 'verdict'
    WHERE (word.kind IN ('grant', 'dismissal')
        OR word.kind = 'answer' AND word.body ->> '$.answer.kind' IN ('${SETTLING.join("', '")}'))
      AND asked.body ->> '$.verdict.agent' = call.agent AND asked.body ->> '$.verdict.actionDigest' = call.digest
    ORDER BY word.seq DESC LIMIT 1`;
  const row = database.get<{ body: string }>(sql, verdictId);
  return row && (JSON.parse(row.body) as Entry);
}

/** Brings the grants and the missed calls up to date with one new event. */
export function projectGrants(database: Database, entry: Entry): void {
  const isOfCall = `IN (SELECT agent, digest FROM (${CALL}))`;
  const endGrants = (kind: Grant['kind'], verdictId: string): void =>
    database.run(
      `DELETE FROM grants WHERE body ->> '$.kind' = ? AND (body ->> '$.agent', body ->> '$.actionDigest') ${isOfCall}`,
      ...[kind, verdictId],
    );
  // Each word on a call takes the place of the last, so a retry that was approved earlier does not outlive it.
  const settle = (verdictId: string): void => {
    database.run(`DELETE FROM missed WHERE (agent, digest) ${isOfCall}`, verdictId);
    endGrants('retry', verdictId);
  };

  if (entry.kind === 'grant' && entry.grant.kind !== 'disposable') {
    const { grant } = entry;
    if (grant.kind === 'retry') settle(grant.verdictId);
    database.run('DELETE FROM grants WHERE until < ?', grant.at);
    database.run('INSERT OR REPLACE INTO grants VALUES (?, ?, ?)', grant.id, grant.until, JSON.stringify(grant));
  } else if (entry.kind === 'grant-end') {
    database.run('DELETE FROM grants WHERE id = ?', entry.grantId);
  } else if (entry.kind === 'dismissal') {
    settle(entry.verdictId);
  } else if (entry.kind === 'answer') {
    if (isMissed(entry.answer)) database.run(`INSERT OR REPLACE INTO missed ${CALL}`, entry.verdictId);
    else if (SETTLING.includes(entry.answer.kind)) settle(entry.verdictId);
    if (entry.answer.kind === 'declined') endGrants('click', entry.verdictId);
  }
}
