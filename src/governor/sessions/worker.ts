import { workerData } from 'node:worker_threads';
import type { SessionRef, SessionSummary, SessionTotals, TurnSummary } from '../../core/sessions/timeline';
import { serveMethods } from '../../storage/workers/server';
import { SessionHistory } from './history';

const history = new SessionHistory(workerData as string);

const METHODS = {
  sessions(folder: string | undefined, limit: number): { shown: SessionSummary[]; total: number } {
    const all = history.sessions(folder);
    return { shown: all.slice(0, limit), total: all.length };
  },
  sessionList(folder: string | undefined, limit: number): { shown: (SessionSummary & SessionTotals)[]; total: number } {
    const all = history.sessions(folder);
    return { shown: history.withTotals(all.slice(0, limit)), total: all.length };
  },
  git: history.git.bind(history),
  keysInTurns: history.keysInTurns.bind(history),
  timeline: (ref: SessionRef): TurnSummary[] => history.turns(ref).map(({ summary }) => summary),
  turn: history.turn.bind(history),
  files: history.files.bind(history),
  diffs: history.diffs.bind(history),
  protection: history.protection.bind(history),
};

export type SessionMethods = typeof METHODS;

serveMethods(METHODS, () => history.close());
