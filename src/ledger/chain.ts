import { createHash } from 'node:crypto';
import type { Database } from '../storage/database';

export interface EventRow {
  seq: number;
  at: number;
  kind: string;
  verdict_id: string | null;
  body: string;
}

interface ChainRow {
  checkpoint_seq: number;
  checkpoint_hash: string;
  head_seq: number;
  head_hash: string;
}

export type ChainCheck = { intact: true; entries: number } | { intact: false; entry: number; problem: string };

const PAGE = 2000;

/** Adds an event after the head, and returns its number. The caller holds the write lock. */
export function appendToChain(database: Database, event: Omit<EventRow, 'seq'>): number {
  const chain = readChain(database);
  const seq = chain.head_seq + 1;
  const hash = hashOf(chain.head_hash, { ...event, seq });
  database.run(
    'INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)',
    seq,
    event.at,
    event.kind,
    event.verdict_id,
    event.body,
    hash,
  );
  database.run('UPDATE chain SET head_seq = ?, head_hash = ?', seq, hash);
  return seq;
}

export function verifyChain(database: Database): ChainCheck {
  // One read transaction, so that appending and pruning meanwhile do not look like damage.
  database.run('BEGIN');
  try {
    return walk(database, readChain(database));
  } finally {
    database.run('COMMIT');
  }
}

/** Removes up to `limit` of the oldest events from before `cutoff`, and returns the new checkpoint, if any. */
export function pruneChain(database: Database, cutoff: number, limit: number): number | undefined {
  const oldest = database.all<{ seq: number; at: number; hash: string }>(
    'SELECT seq, at, hash FROM events ORDER BY seq LIMIT ?',
    limit,
  );
  const firstKept = oldest.findIndex(({ at }) => at >= cutoff);
  const last = firstKept === -1 ? oldest.at(-1) : oldest[firstKept - 1];
  if (!last) return undefined;
  database.run('DELETE FROM events WHERE seq <= ?', last.seq);
  database.run('UPDATE chain SET checkpoint_seq = ?, checkpoint_hash = ?', last.seq, last.hash);
  return last.seq;
}

function walk(database: Database, chain: ChainRow): ChainCheck {
  let previous = { seq: chain.checkpoint_seq, hash: chain.checkpoint_hash };
  let after = 0;
  for (;;) {
    const sql = 'SELECT * FROM events WHERE seq > ? ORDER BY seq LIMIT ?';
    const rows = database.all<EventRow & { hash: string }>(sql, after, PAGE);
    for (const row of rows) {
      if (row.seq !== previous.seq + 1) return { intact: false, entry: previous.seq + 1, problem: 'is missing' };
      if (row.hash !== hashOf(previous.hash, row)) return { intact: false, entry: row.seq, problem: 'was altered' };
      previous = row;
    }
    if (rows.length < PAGE) break;
    after = previous.seq;
  }
  if (previous.seq < chain.head_seq) return { intact: false, entry: previous.seq + 1, problem: 'is missing' };
  if (previous.hash !== chain.head_hash)
    return { intact: false, entry: previous.seq, problem: 'is not the recorded head' };
  return { intact: true, entries: previous.seq - chain.checkpoint_seq };
}

function readChain(database: Database): ChainRow {
  const chain = database.get<ChainRow>('SELECT * FROM chain');
  if (!chain) throw new Error('the ledger is malformed: it has lost the head of its hash chain');
  return chain;
}

function hashOf(previous: string, { seq, at, kind, verdict_id, body }: EventRow): string {
  return createHash('sha256')
    .update(JSON.stringify([previous, seq, at, kind, verdict_id]))
    .update(body)
    .digest('hex');
}
