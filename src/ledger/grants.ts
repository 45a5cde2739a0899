import { isMissed, type Answer } from '../core/answer';
import { isInForce, type Grant } from '../core/grants/grant';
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

/** Brings the grants and the missed calls up to date with one new event. */
export function projectGrants(database: Database, entry: Entry): void {
  const call = `SELECT body ->> '$.verdict.agent' AS agent, body ->> '$.verdict.actionDigest' AS digest, seq
    FROM events WHERE verdict_id = ? AND kind = 'verdict' AND digest IS NOT NULL`;
  const settle = (verdictId: string): void =>
    database.run(`DELETE FROM missed WHERE (agent, digest) IN (SELECT agent, digest FROM (${call}))`, verdictId);

  if (entry.kind === 'grant') {
    const { grant } = entry;
    database.run('DELETE FROM grants WHERE until < ?', grant.at);
    database.run('INSERT OR REPLACE INTO grants VALUES (?, ?, ?)', grant.id, grant.until, JSON.stringify(grant));
    if (grant.kind === 'retry') settle(grant.verdictId);
  } else if (entry.kind === 'grant-end') {
    database.run('DELETE FROM grants WHERE id = ?', entry.grantId);
  } else if (entry.kind === 'dismissal') {
    settle(entry.verdictId);
  } else if (entry.kind === 'answer') {
    if (isMissed(entry.answer)) database.run(`INSERT OR REPLACE INTO missed ${call}`, entry.verdictId);
    else if (['approved', 'declined', 'remembered'].includes(entry.answer.kind)) settle(entry.verdictId);
  }
}
