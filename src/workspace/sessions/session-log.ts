import { withinSql } from '../../storage/database';
import type { SessionRef, TurnLoss } from '../../core/sessions/timeline';
import { HAS_CHANGES, toChange, type ChangeRow } from '../journal/operations';
import type { Turn } from '../journal/sessions';
import { isSameVersion, sessionFromKey, sessionKey } from '../journal/version';
import { LossRecords } from '../losses/actual/loss-records';
import type { SnapshotStore } from '../store/snapshot-store';
import type { CallChange, NetChange } from './net-changes';

export interface TurnChange extends CallChange {
  turn: number;
}

const CALLS = "kind = 'call' AND turn IN (SELECT number FROM turns WHERE session = ? AND workspace = ?)";

/** Reads what the journal holds of agents' sessions. None of it writes. */
export class SessionLog {
  constructor(private readonly store: SnapshotStore) {}

  /** The sessions that have a turn at or below `folder`, or anywhere. */
  sessions(
    folder?: string,
  ): (SessionRef & { started: number; latest: number; turns: number; prompt: string | null })[] {
    const [where, values] = withinSql('workspace', folder);
    type Row = {
      key: string;
      workspace: string;
      started: number;
      latest: number;
      turns: number;
      prompt: string | null;
    };
    return this.store.database
      .all<Row>(
        `SELECT grouped.*, prompt FROM (
           SELECT session AS key, workspace, min(started) AS started, max(started) AS latest, count(*) AS turns,
             min(number) AS first
           FROM turns WHERE ${where} GROUP BY session, workspace
         ) AS grouped JOIN turns ON number = first`,
        ...values,
      )
      .map(({ key, workspace, started, latest, turns, prompt }) => {
        const { agent, session } = sessionFromKey(key);
        return { agent, session, workspace, started, latest, turns, prompt };
      });
  }

  /** In every workspace, the oldest first. A turn that worked in two is there twice. */
  turns(ref: SessionRef): Turn[] {
    return this.store.database.all('SELECT * FROM turns WHERE session = ? ORDER BY started, number', sessionKey(ref));
  }

  /** What the session's calls changed, or those of one turn, in the order it happened. */
  changes(ref: SessionRef, turn?: number): TurnChange[] {
    return this.store.database
      .all<ChangeRow & { call: string; turn: number }>(
        `SELECT id AS call, turn, path, before, after FROM operations CROSS JOIN changes ON operation = number
         WHERE ${turn === undefined ? CALLS : "kind = 'call' AND turn = ?"} ORDER BY number`,
        ...(turn === undefined ? [sessionKey(ref), ref.workspace] : [turn]),
      )
      .map((row) => ({ ...toChange(row), call: row.call, turn: row.turn }));
  }

  /** For each turn that changed files or git, whether any of that still stands. */
  standing(ref: SessionRef): Map<number, boolean> {
    const rows = this.store.database.all<{ turn: number; stands: number }>(
      `SELECT turn, max(reverted_by IS NULL) AS stands FROM operations WHERE ${CALLS} AND ${HAS_CHANGES} GROUP BY turn`,
      ...[sessionKey(ref), ref.workspace],
    );
    return new Map(rows.map(({ turn, stands }) => [turn, stands === 1]));
  }

  /** Each at the time when its call began, since a loss may come to light only in the next turn. */
  losses(ref: SessionRef): TurnLoss[] {
    const records = new LossRecords(this.store);
    return this.store.database
      .all<Pick<TurnLoss, 'id' | 'at' | 'state'>>(
        `SELECT id, ifnull((SELECT min(started) FROM operations WHERE verdict_id = losses.verdict_id), taken) AS at,
           iif(restored IS NOT NULL, 'restored', iif(dismissed IS NULL, 'open', 'dismissed')) AS state
         FROM losses JOIN snapshots ON id = snapshot WHERE losses.workspace = ? AND session = ? ORDER BY number`,
        ...[ref.workspace, sessionKey(ref)],
      )
      .flatMap((row) => {
        const loss = records.get(row.id);
        return loss ? [{ ...loss, ...row }] : [];
      });
  }

  /** Whether the latest change of the file, by anyone, left it as it was before this one. */
  isReverted({ path, from, runs }: NetChange): boolean {
    const isAgain = (name: string, version: NetChange['runs'][number]['before']): boolean => {
      const sql = 'SELECT * FROM changes WHERE path = ? ORDER BY operation DESC LIMIT 1';
      const row = this.store.database.get<ChangeRow>(sql, name);
      return row !== undefined && isSameVersion(toChange(row).after, version);
    };
    return isAgain(from ?? path, runs[0]?.before) && (from === undefined || isAgain(path, undefined));
  }

  /** The workspaces that the journal knows at or below `folder`, or anywhere. */
  workspaces(folder?: string): string[] {
    const [where, values] = withinSql('root', folder);
    const sql = `SELECT root FROM (SELECT root FROM workspaces UNION SELECT workspace FROM losses) WHERE ${where}`;
    return this.store.database.all<{ root: string }>(sql, ...values).map(({ root }) => root);
  }
}
