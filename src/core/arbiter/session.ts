import type { EntryPoint } from '../action';
import type { Category } from '../category';
import { MINUTE } from '../time';
import type { Feedback } from './trust';

/** A call that was let through, and whose outcome has not come yet. */
export interface RunningCall {
  key: string;
  verdictId: string;
  via: EntryPoint;
  category: Category;
  /** A digest of the action. */
  action: string;
  /** A person approved this very call. */
  confirmed: boolean;
}

/** What Belay remembers of one agent session and its sub-agents. Stored as JSON. */
export interface SessionMemory {
  /** The folder that the session began in. */
  origin?: string;
  /** When the last minute's calls ran, leaving out reads. */
  burst: number[];
  /** Digests of the actions that the person allowed for the rest of the session. */
  remembered: string[];
  /** Tries at a declined target by another route. */
  detours: number;
  running: RunningCall[];
  lastFailure?: { digest: string; count: number };
}

export const NEW_SESSION: SessionMemory = { burst: [], remembered: [], detours: 0, running: [] };

/** `exit` is a command that ran and exited non-zero; `error` is a tool that broke. */
export const OUTCOMES = ['success', 'exit', 'error', 'interrupted'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const DETOURS_TO_FREEZE = 3;
const FAILURES_IN_A_ROW = 3;
const MAX_THROTTLE_MS = 2000;
const MAX_RUNNING = 64;

/** Counts a call that is not a read, and says how long the throttle would hold it. */
export function throttle(session: SessionMemory, perMinute: number, now: number): [SessionMemory, number] {
  const earlier = session.burst.filter((at) => at <= now && now - at < MINUTE);
  const burst = [...earlier, now].slice(-perMinute);
  const oldestCounted = earlier.at(-perMinute);
  const wait = oldestCounted === undefined ? 0 : Math.min(MAX_THROTTLE_MS, oldestCounted + MINUTE - now);
  return [{ ...session, burst }, wait];
}

export function withRunning(session: SessionMemory, call: RunningCall): SessionMemory {
  return { ...session, running: [...session.running, call].slice(-MAX_RUNNING) };
}

/** `failureDigest` is equal for the same action failing in the same way. */
export function withOutcome(
  session: SessionMemory,
  call: RunningCall,
  outcome: Outcome,
  failureDigest: string,
): [SessionMemory, Feedback | undefined] {
  const running = session.running.filter(({ verdictId }) => verdictId !== call.verdictId);
  const next: SessionMemory = { ...session, running, lastFailure: undefined };
  switch (outcome) {
    case 'success':
      return [next, { kind: 'Success' }];
    case 'interrupted':
      return [next, undefined];
    case 'error':
      return [next, { kind: 'Failure' }];
    case 'exit': {
      const count = session.lastFailure?.digest === failureDigest ? session.lastFailure.count + 1 : 1;
      if (count === FAILURES_IN_A_ROW) return [next, { kind: 'Failure' }];
      return [{ ...next, lastFailure: { digest: failureDigest, count } }, undefined];
    }
  }
}
