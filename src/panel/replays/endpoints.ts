import type { Answer } from '../../core/answer';
import type { Decision } from '../../core/arbiter/levels';
import { endpoint } from '../protocol';

export interface Listed {
  file: string;
  /** The first prompt. */
  title: string;
  agent?: string;
  /** Where it was recorded. */
  folder?: string;
  bytes: number;
  modified: number;
  fault?: string;
}

export interface Tokens {
  input: number;
  output: number;
}

export interface Outline {
  agent?: string;
  folder?: string;
  isTorn: boolean;
  tokens: Tokens;
  /** From the first request to the last answer. */
  totalMs?: number;
  /** One for each exchange. */
  steps: { kind: 'call' | 'text' | 'side' | 'error'; label: string; totalMs?: number }[];
}

export interface Excerpt {
  kind: 'prompt' | 'result' | 'failed result' | 'text' | 'thinking' | 'call' | 'error';
  text: string;
  /** For a call: the tool, and its place among the step's calls. */
  call?: { name: string; index: number };
}

export interface ReplayStep {
  /** The model, or else the path. */
  target: string;
  tokens?: Tokens;
  timing?: { firstByteMs: number; totalMs: number };
  excerpts: Excerpt[];
}

export interface CallVerdicts {
  /** Absent if the ledger has no verdict for the call. */
  then?: { id: string; decision: Decision; answer: Answer['kind'] | null };
  /** `isRedirected` says that the model would first be given a safer way. */
  today: { decision: Decision; reason: string; isRedirected: boolean };
}

export interface Alignment {
  headline: string;
  /** Exchange indexes. With no reason, the runs are in step there. */
  rows: { good?: number; bad?: number; reason?: string; mayMatter: boolean }[];
  forkRow?: number;
}

export interface TurnTimes {
  agent: string;
  workspace: string;
  started: number;
  latest: number;
}

export const CASSETTES = endpoint<null, { shown: Listed[]; total: number }>('cassettes');
export const OUTLINE = endpoint<{ file: string }, Outline>('cassetteOutline');
export const STEP = endpoint<{ file: string; idx: number }, ReplayStep>('cassetteStep');
export const CALL_VERDICTS = endpoint<{ file: string; idx: number }, CallVerdicts[]>('cassetteVerdicts');
export const ALIGNMENT = endpoint<{ good: string; bad: string }, Alignment>('cassetteAlignment');
export const REPLAY_OF = endpoint<TurnTimes, { file: string; at: number } | null>('replayOfTurn');
export const RECORD = endpoint<null>('recordRun');
export const RUN_AGAIN = endpoint<{ file: string; idx: number }>('runAgain');
export const SHOW_VERDICT = endpoint<{ id: string }>('showVerdict');
