import { join } from 'node:path';
import type { Answer } from '../core/answer';
import { NEW_SESSION, type CallOutcome, type SessionMemory } from '../core/arbiter/session';
import { NEW_TRUST_STATE, type TrustState } from '../core/arbiter/trust-state';
import type { LostItem } from '../core/loss';
import { DAY } from '../core/time';
import { Database } from '../storage/database';
import { appendToChain, pruneChain, verifyChain, type ChainCheck } from './chain';
import { serialise, type Entry, type RecordedVerdict } from './entries';
import { project, pruneProjection } from './projection';
import { LEDGER_MIGRATIONS } from './schema';

/** A verdict and all that followed from it. */
export interface LoggedVerdict extends RecordedVerdict {
  id: string;
  answer: Answer | null;
  outcome: CallOutcome | null;
  snapshot: string | null;
  /** What it turned out to destroy, unasked. */
  lost: LostItem[];
}

export interface Contact {
  agent: string;
  workspace: string;
  at: number;
}

const PRUNE_BATCH = 1000;
const PRUNE_FOR_MS = 250;

export function ledgerFile(belayHome: string): string {
  return join(belayHome, 'ledger.db');
}

/** The record of every verdict, and each agent's current state. Every method may throw. */
export class Ledger {
  readonly database: Database;

  constructor(belayHome: string) {
    this.database = new Database(ledgerFile(belayHome), LEDGER_MIGRATIONS);
  }

  transaction<Result>(work: () => Result): Result {
    return this.database.transaction(work);
  }

  append(entries: readonly Entry[]): void {
    this.transaction(() => {
      for (const entry of entries) {
        const body = serialise(entry);
        const event = { at: entry.at, kind: entry.kind, verdict_id: entry.verdictId ?? null, body };
        // The index is made from the masked text, so that it can hold nothing that the event does not.
        project(this.database, appendToChain(this.database, event), JSON.parse(body) as Entry);
      }
    });
  }

  verdict(id: string): LoggedVerdict | undefined {
    const entries = this.database
      .all<{ body: string }>('SELECT body FROM events WHERE verdict_id = ? ORDER BY seq', id)
      .map(({ body }) => JSON.parse(body) as Entry);
    const verdict = entries.find((entry) => entry.kind === 'verdict')?.verdict;
    return (
      verdict && {
        id,
        ...verdict,
        answer: entries.findLast((entry) => entry.kind === 'answer')?.answer ?? null,
        outcome: entries.findLast((entry) => entry.kind === 'outcome')?.outcome ?? null,
        snapshot: entries.findLast((entry) => entry.kind === 'snapshot' || entry.kind === 'loss')?.snapshotId ?? null,
        lost: entries.findLast((entry) => entry.kind === 'loss')?.items ?? [],
      }
    );
  }

  /** The newest `limit` verdicts, oldest first. */
  *latest(limit: number): Generator<LoggedVerdict> {
    const rows = this.database.all<{ id: string }>('SELECT id FROM verdicts ORDER BY seq DESC LIMIT ?', limit);
    for (const { id } of rows.reverse()) {
      const verdict = this.verdict(id);
      if (verdict) yield verdict;
    }
  }

  trustState(agent: string, workspace: string): TrustState {
    return this.#state(
      'SELECT state FROM standings WHERE agent = ? AND workspace = ?',
      [agent, workspace],
      NEW_TRUST_STATE,
    );
  }

  saveTrustState(agent: string, workspace: string, state: TrustState): void {
    this.database.run('INSERT OR REPLACE INTO standings VALUES (?, ?, ?)', agent, workspace, JSON.stringify(state));
  }

  workspacesOf(agent: string): string[] {
    return this.database
      .all<{ workspace: string }>('SELECT workspace FROM standings WHERE agent = ?', agent)
      .map(({ workspace }) => workspace);
  }

  session(agent: string, session: string): SessionMemory {
    return this.#state('SELECT state FROM sessions WHERE agent = ? AND session = ?', [agent, session], NEW_SESSION);
  }

  saveSession(agent: string, session: string, memory: SessionMemory, now: number): void {
    this.database.run(
      'INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?)',
      agent,
      session,
      now,
      JSON.stringify(memory),
    );
  }

  forgetDetours(agent: string): void {
    this.database.run("UPDATE sessions SET state = json_set(state, '$.detours', 0) WHERE agent = ?", agent);
  }

  noteContact({ agent, workspace, at }: Contact): void {
    this.database.run('INSERT OR REPLACE INTO contacts VALUES (?, ?, ?)', agent, workspace, at);
  }

  /** When each agent last called in from each workspace, newest first. */
  contacts(): Contact[] {
    return this.database.all<Contact>('SELECT agent, workspace, at FROM contacts ORDER BY at DESC');
  }

  forgetContacts(agent: string): void {
    this.database.run('DELETE FROM contacts WHERE agent = ?', agent);
  }

  /** True only the first time that a file of waiting entries is named. */
  claimSpooled(name: string): boolean {
    return this.database.get('INSERT OR IGNORE INTO absorbed VALUES (?) RETURNING name', name) !== undefined;
  }

  verify(): ChainCheck {
    return verifyChain(this.database);
  }

  /**
   * Retention is counted back from the last session that is over a day old, and not from now, so that a clock that
   * jumps ahead does not empty the ledger.
   */
  retentionStart(now: number, retentionMs: number): number {
    const sql = 'SELECT max(updated_at) AS at FROM sessions WHERE updated_at < ?';
    return (this.database.get<{ at: number | null }>(sql, now - DAY)?.at ?? 0) - retentionMs;
  }

  /** Removes the oldest of what is from before `cutoff`, for as long as a call can be kept waiting. */
  prune(cutoff: number): void {
    const deadline = performance.now() + PRUNE_FOR_MS;
    const oldest = this.database.get<{ at: number }>('SELECT at FROM events ORDER BY seq LIMIT 1');
    if (!oldest || oldest.at >= cutoff) return;
    this.transaction(() => {
      do {
        const checkpoint = pruneChain(this.database, cutoff, PRUNE_BATCH);
        if (checkpoint === undefined) break;
        pruneProjection(this.database, checkpoint);
      } while (performance.now() < deadline);
      this.database.run('DELETE FROM sessions WHERE updated_at < ?', cutoff);
    });
  }

  close(): void {
    this.database.close();
  }

  #state<State extends object>(sql: string, key: string[], initial: State): State {
    const row = this.database.get<{ state: string }>(sql, ...key);
    return row ? { ...initial, ...(JSON.parse(row.state) as Partial<State>) } : initial;
  }
}
