import type { Answer } from '../answer';
import type { Decision } from './levels';
import type { CallOutcome } from './session';

/** What a list shows of a verdict. */
export interface VerdictRow {
  id: string;
  at: number;
  agent: string;
  workspace: string;
  /** The repository that it worked in, where that is another. */
  workedIn: string | null;
  decision: Decision;
  decidedBy: string;
  answer: Answer['kind'] | null;
  outcome: CallOutcome | null;
  snapshot: string | null;
  action: string;
}
