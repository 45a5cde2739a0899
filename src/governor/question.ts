import type { ToolCall } from '../core/action';
import type { Answer } from '../core/answer';
import type { Verdict } from '../core/arbiter/verdict';
import type { Offer } from '../core/grants/grant';
import type { Places } from '../core/places';

export interface Question {
  verdictId: string;
  call: ToolCall;
  /** Its decision is `confirm` or `code`. */
  verdict: Verdict;
  places: Places;
  /** Whether an approval may stand for the rest of the session. */
  canRemember: boolean;
  /** The person approved this call a moment ago, but more is at stake now. */
  isRepeat: boolean;
  /** The narrowest grants that would have spared the question, if any would. */
  offer?: Offer;
  /** The branch that is checked out where the call runs. */
  branch?: string;
  /** The first line of the prompt that began the turn. */
  prompt?: string;
}

export interface Ruling {
  verdictId: string;
  verdict: Verdict;
  answer?: Answer;
  /** Whether the action may now run. */
  proceeds: boolean;
  /** Whether this call froze its session. */
  froze: boolean;
  /** Whether this call put its agent on probation. */
  beganProbation?: boolean;
  /** How long the throttle held it. */
  heldMs: number;
}

/** Puts a question to a person. It must answer `withdrawn` once the signal aborts. */
export interface Asker {
  ask(question: Question, signal: AbortSignal): Promise<Answer>;
}

export const NOBODY: Asker = { ask: () => Promise.resolve({ kind: 'nobody' }) };
