import type { ChangedTable } from '../../core/databases';
import type { SessionRef, TurnLoss } from '../../core/sessions/timeline';
import { changedTables } from '../databases/history';
import { groupBy } from '../group-by';
import type { Turn } from '../log/sessions';
import {
  isOfWork,
  isPlainFolder,
  isSameVersion,
  sessionFromKey,
  sessionKey,
  type Change,
  type Version,
} from '../log/version';
import type { Store } from '../store';
import { isInEffect } from './in-effect';
import { lossOf } from './loss-states';
import type { CallChange, NetChange } from './net-changes';

export interface TurnChange extends CallChange {
  turn: number;
}

export interface GoneBetweenCalls {
  path: string;
  how: 'deleted' | 'emptied' | 'replaced';
}

/** A call that changed files. A rewind to its id takes back that call and all after it. */
export interface RewindPoint {
  id: string;
  action: string;
  files: number;
}

/** Reads what the journal holds of agents' sessions. None of it writes. */
export class SessionLog {
  constructor(private readonly store: Store) {}

  /** The sessions that have a turn at or below `folder`, or anywhere. */
  sessions(
    folder?: string,
  ): (SessionRef & { started: number; latest: number; turns: number; prompt: string | null })[] {
    return this.store.log.sessions.within(folder).map((row) => ({ ...row, ...sessionFromKey(row.session) }));
  }

  /** In every workspace, the oldest first. A turn that worked in two is there twice. */
  turns(ref: SessionRef): Turn[] {
    return this.store.log.sessions.turnsOf(sessionKey(ref));
  }

  /** What the session's calls did to files, or those of one turn, in the order it happened. Output is left out. */
  changes(ref: SessionRef, turn?: number): TurnChange[] {
    const turns =
      turn === undefined
        ? this.turns(ref)
            .filter(({ workspace }) => workspace === ref.workspace)
            .map(({ number }) => number)
        : [turn];
    const rows = this.store.log.changes.ofTurns(turns).filter(isOfWork);
    // A change that two calls share is there for each.
    const once = new Map(rows.map((row) => [turn === undefined ? `${row.turn} ${row.number}` : row.number, row]));
    return [...once.values()].map((row) => ({ ...row, ...filesIn(row), isUncertain: row.evidence === 'during' }));
  }

  /** What a turn's calls did to each table. */
  tables(turn: number): ChangedTable[] {
    return changedTables(this.store.log.changes.partsInTurn(turn));
  }

  /** By turn, the oldest first. */
  points(ref: SessionRef): Map<number, RewindPoint[]> {
    const changes = groupBy(this.changes(ref), ({ call }) => call);
    const calls = this.store.log.operations.callsOf(ref.workspace, sessionKey(ref)).filter(({ id }) => changes.has(id));
    return new Map(
      Array.from(
        groupBy(calls, ({ turn }) => turn ?? 0),
        ([turn, own]) => [
          turn,
          own.map(({ id, description }) => ({
            id,
            action: description,
            files: new Set(changes.get(id)?.map(({ path }) => path)).size,
          })),
        ],
      ),
    );
  }

  /** The latest turn whose changes are still there, and the turns of which a rewind has left nothing. */
  states(ref: SessionRef): { lastInEffect?: number; rewound: Set<number> } {
    const { log } = this.store;
    const lastRewind = log.operations.reverts(ref.workspace).findLast(({ kind }) => kind === 'rewind');
    const states: { lastInEffect?: number; rewound: Set<number> } = { rewound: new Set() };
    for (const { number: turn, workspace } of this.turns(ref).toReversed()) {
      if (states.lastInEffect !== undefined && !lastRewind) break;
      if (workspace !== ref.workspace) continue;
      const changes = log.changes.of(...log.operations.ofTurn(turn));
      const numbers = [...changes.files, ...changes.git, ...changes.databases]
        .map(({ number }) => number)
        .sort((a, b) => a - b);
      if (numbers[0] === undefined) continue;
      const taken = log.changes.takenBack(numbers[0]);
      const wasRewound = numbers.some((number) => taken.get(number) === 'rewind');
      if (states.lastInEffect !== undefined && !wasRewound) continue;
      if (isInEffect(this.store, changes)) states.lastInEffect ??= turn;
      else if (wasRewound) states.rewound.add(turn);
    }
    return states;
  }

  /** Each at the time when its call began, since a loss may come to light only in the next turn. */
  losses(ref: SessionRef): TurnLoss[] {
    const { log } = this.store;
    return log.losses
      .ofSession(ref.workspace, sessionKey(ref))
      .flatMap((stored) => {
        const operation = log.operations.get(stored.operation);
        const loss = operation && lossOf(this.store, operation);
        return loss ? [{ ...loss, at: operation.started }] : [];
      })
      .sort((a, b) => a.operation - b.operation);
  }

  /** By turn, the work that went between calls, while a program that it had started may have run. */
  goneBetweenCalls(ref: SessionRef): Map<number, GoneBetweenCalls[]> {
    const { log } = this.store;
    const calls = groupBy(log.operations.callsOf(ref.workspace, sessionKey(ref)), ({ turn }) => turn ?? 0);
    const seen = new Set<number>();
    return new Map(
      Array.from(calls, ([turn, own]) => {
        const changes = own.flatMap(({ number }) => log.changes.besideProgram(number, 0).files).filter(isOfWork);
        const gone = changes.flatMap((change) => {
          const { before, after } = filesIn(change);
          if (seen.has(change.number) || !before || before.isOutput || before.bytes === 0) return [];
          seen.add(change.number);
          const isReplaced =
            before.authors.length > 0 &&
            (after?.authors.length === 0 || (after?.bytes ?? Infinity) * 2 < (before.bytes ?? 0));
          const how = !after ? 'deleted' : after.bytes === 0 ? 'emptied' : isReplaced ? 'replaced' : undefined;
          return how ? [{ path: change.path, how } as const] : [];
        });
        return [turn, gone];
      }),
    );
  }

  /** Whether the latest change of the file, by anyone, left it as it was before this one. */
  isReverted({ path, from, runs }: NetChange): boolean {
    const isAgain = (name: string, version: Version | undefined): boolean => {
      const latest = this.store.log.changes.latestOf(name);
      return latest !== undefined && isSameVersion(filesIn(latest).after, version);
    };
    return isAgain(from ?? path, runs[0]?.before) && (from === undefined || isAgain(path, undefined));
  }
}

/** A folder counts as no file. */
function filesIn({ before, after }: Change): Pick<Change, 'before' | 'after'> {
  return { before: isPlainFolder(before) ? undefined : before, after: isPlainFolder(after) ? undefined : after };
}
