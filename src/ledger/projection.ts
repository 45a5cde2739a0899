import type { Database } from '../storage/database';
import type { Entry } from './entries';

/** Brings the index tables up to date with one new event. */
export function project(database: Database, seq: number, entry: Entry): void {
  switch (entry.kind) {
    case 'verdict': {
      const { agent, workspace, decision, category, risk, decidedBy } = entry.verdict;
      database.run(
        `INSERT OR IGNORE INTO verdicts (seq, id, at, agent, workspace, decision, category, risk, decided_by)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        ...[seq, entry.verdictId, entry.at, agent, workspace, decision, category, risk, decidedBy],
      );
      return;
    }
    case 'answer':
      return database.run('UPDATE verdicts SET answer = ? WHERE id = ?', entry.answer.kind, entry.verdictId);
    case 'outcome':
      return database.run('UPDATE verdicts SET outcome = ? WHERE id = ?', entry.outcome, entry.verdictId);
    case 'snapshot':
      return database.run('UPDATE verdicts SET snapshot_id = ? WHERE id = ?', entry.snapshotId, entry.verdictId);
    case 'trust':
      for (const [category, trust] of Object.entries(entry.trust)) {
        const values = [entry.agent, entry.workspace, category, seq, entry.at, trust, entry.cause];
        database.run('INSERT INTO trust_history VALUES (?, ?, ?, ?, ?, ?, ?)', ...values);
      }
      return;
    case 'freeze':
    case 'restore':
      return;
  }
}

/** Drops what refers to events up to `seq`, which have been pruned. */
export function pruneProjection(database: Database, seq: number): void {
  database.run('DELETE FROM verdicts WHERE seq <= ?', seq);
  database.run('DELETE FROM trust_history WHERE seq <= ?', seq);
}
