import type { EntryPoint } from '../action';
import type { Category } from '../category';
import { needsSuccess, withMade, type Made } from './made';
import { MINUTE } from '../time';
import type { Feedback } from './trust';

/** How to know a call when it is reported again. Each field but `via` is an id or a digest. */
export interface CallIdentity {
  /** The agent's id for the call, or else the action. */
  key: string;
  parentKey?: string;
  /** The command or path alone, which every entry point sees alike. */
  subjectDigest: string;
  action: string;
  via: EntryPoint;
}

/** One of a session's latest calls. */
export interface RecentCall extends CallIdentity {
  verdictId: string;
  category: Category;
  /** A digest of the rules that it met and what it would destroy. */
  stakes: string;
  /** A person approved this very call. */
  confirmed: boolean;
  /** It was let through, and its outcome has not come yet. */
  isRunning: boolean;
  /** Its second report has come, so a further one is a new call. */
  wasReportedTwice?: boolean;
  /** What it is expected to make, until its outcome comes. */
  makes?: Made[];
}

/** What Belay remembers of one agent session and its sub-agents. Stored as JSON. */
export interface SessionMemory {
  /** The folder that the session began in. */
  origin?: string;
  /** Folders that the person added while it ran. */
  addedFolders?: string[];
  /** Where its shell may stand, the likeliest first. Only for an agent that does not say. */
  shellFolders?: string[];
  /** When the last minute's calls ran, leaving out reads. */
  burst: number[];
  /** Digests of the actions that were given an alternative in this turn. */
  redirected?: string[];
  /** Tries at a declined target by another route. */
  detours: number;
  recent: RecentCall[];
  made?: Made[];
  lastFailure?: { digest: string; count: number };
}

export const NEW_SESSION: SessionMemory = { burst: [], detours: 0, recent: [] };

/** `exit` is a command that ran and exited non-zero; `error` is a tool that broke. */
export type CallOutcome = 'success' | 'exit' | 'error' | 'interrupted';

export const DETOURS_TO_FREEZE = 3;
const FAILURES_IN_A_ROW = 3;
const MAX_THROTTLE_MS = 2000;
const MAX_RECENT = 16;
const MAX_RUNNING = 64;

/** Counts a call that is not a read, and says how long the throttle would hold it. */
export function throttle(session: SessionMemory, perMinute: number, now: number): [SessionMemory, number] {
  const earlier = session.burst.filter((at) => at <= now && now - at < MINUTE);
  const burst = [...earlier, now].slice(-perMinute);
  const oldestCounted = earlier.at(-perMinute);
  const wait = oldestCounted === undefined ? 0 : Math.min(MAX_THROTTLE_MS, oldestCounted + MINUTE - now);
  return [{ ...session, burst }, wait];
}

export function withCall(session: SessionMemory, call: RecentCall): SessionMemory {
  const calls = [...session.recent.filter(({ verdictId }) => verdictId !== call.verdictId), call];
  const recent = calls.filter(({ isRunning }, index) => isRunning || index >= calls.length - MAX_RECENT);
  return { ...session, recent: recent.slice(-MAX_RUNNING) };
}

/** The call that this is a second report of: through the other entry point, or as a part of it. */
export function firstReportOf({ recent }: SessionMemory, identity: CallIdentity): RecentCall | undefined {
  return recent.findLast(({ key, subjectDigest, action, via, wasReportedTwice }) => {
    if (key === identity.parentKey) return true;
    const hadNoId = key === action;
    return (
      via !== identity.via &&
      !wasReportedTwice &&
      (key === identity.key || (hadNoId && subjectDigest === identity.subjectDigest))
    );
  });
}

/** `failureDigest` is equal for the same action failing in the same way. */
export function withOutcome(
  session: SessionMemory,
  call: RecentCall,
  outcome: CallOutcome,
  failureDigest: string,
): [SessionMemory, Feedback | undefined] {
  const makes = call.makes?.filter((made) => outcome === 'success' || !needsSuccess(made)) ?? [];
  const next: SessionMemory = {
    ...withCall(session, { ...call, isRunning: false, makes: undefined }),
    ...(makes.length > 0 && { made: withMade(session.made ?? [], makes).filter(({ isGone }) => !isGone) }),
    lastFailure: undefined,
  };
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
