import { causesOf } from '../core/arbiter/explain';
import type { Database, SqlValue } from '../storage/database';
import type { Entry } from './entries';
import { projectGrants } from './grants';

/** Brings the index tables up to date with one new event. */
export function project(database: Database, seq: number, entry: Entry): void {
  const mark = (kind: string, agent: SqlValue, workspace: SqlValue = null, level: SqlValue = null): void => {
    const values = [seq, entry.at, kind, agent, workspace, entry.verdictId ?? null, level];
    database.run('INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?)', ...values);
  };
  projectGrants(database, entry);
  switch (entry.kind) {
    case 'verdict':
      return projectVerdict(database, seq, entry);
    case 'answer':
      // A redirect disturbed nobody, so it does not make its rule a noisy one.
      if (entry.answer.kind === 'redirected') {
        const sql = 'UPDATE verdict_rules SET stopped = 0 WHERE seq = (SELECT seq FROM verdicts WHERE id = ?)';
        database.run(sql, entry.verdictId);
      }
      return database.run('UPDATE verdicts SET answer = ? WHERE id = ?', entry.answer.kind, entry.verdictId);
    case 'outcome':
      return database.run('UPDATE verdicts SET outcome = ? WHERE id = ?', entry.outcome, entry.verdictId);
    case 'snapshot':
    case 'loss':
      return database.run('UPDATE verdicts SET snapshot_id = ? WHERE id = ?', entry.snapshotId, entry.verdictId);
    case 'trust':
      for (const [category, trust] of Object.entries(entry.trust)) {
        const values = [seq, category, entry.agent, entry.workspace, entry.at, trust];
        database.run('INSERT INTO trust_history VALUES (?, ?, ?, ?, ?, ?)', ...values);
      }
      if (entry.cause === 'PolicyViolation') mark('violation', entry.agent, entry.workspace);
      return;
    case 'freeze':
      return mark(entry.session === undefined ? 'freeze' : 'session-freeze', entry.agent ?? null);
    case 'restore':
      return mark('restore', entry.agent, null, entry.level);
    default:
  }
}

/** Drops what refers to events up to `seq`, which have been pruned. */
export function pruneProjection(database: Database, seq: number): void {
  for (const table of [
    'verdicts',
    'actions',
    'verdict_sessions',
    'verdict_rules',
    'trust_history',
    'marks',
    'missed',
  ]) {
    database.run(`DELETE FROM ${table} WHERE seq <= ?`, seq);
  }
  for (const table of ['session_spans', 'unindexed_sessions'])
    database.run(`DELETE FROM ${table} WHERE last_seq <= ?`, seq);
  for (const table of ['hours', 'workspace_hours']) database.run(`DELETE FROM ${table} WHERE calls = 0`);
}

function projectVerdict(database: Database, seq: number, entry: Extract<Entry, { kind: 'verdict' }>): void {
  const { verdictId, at, verdict } = entry;
  const { agent, session, workspace, decision, category, risk, decidedBy } = verdict;
  const added = database.get(
    `INSERT OR IGNORE INTO verdicts (seq, id, at, agent, workspace, decision, category, risk, decided_by)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING seq`,
    ...[seq, verdictId, at, agent, workspace, decision, category, risk, decidedBy],
  );
  if (!added) return;
  database.run('INSERT INTO actions VALUES (?, ?, ?, ?)', seq, agent, category, verdict.action);
  database.run('INSERT INTO verdict_sessions VALUES (?, ?, ?)', seq, session, verdict.workedIn ?? null);
  database.run(
    `INSERT INTO session_spans VALUES (?, ?, ?, ?, ?, 1, ?) ON CONFLICT DO UPDATE SET calls = calls + 1,
       started = min(started, excluded.started), latest = max(latest, excluded.latest), last_seq = excluded.last_seq`,
    ...[workspace, agent, session, at, at, seq],
  );
  const causes = causesOf(verdict).map(({ id }) => id);
  for (const rule of new Set([...causes, ...verdict.findings.map((finding) => finding.rule)])) {
    database.run('INSERT INTO verdict_rules VALUES (?, ?, ?, ?)', seq, rule, at, Number(causes.includes(rule)));
  }
}
