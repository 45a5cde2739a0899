import { randomBytes } from 'node:crypto';
import type { Action, EntryPoint } from '../core/action';
import type { Answer } from '../core/answer';
import type { Level } from '../core/arbiter/levels';
import type { CallOutcome } from '../core/arbiter/session';
import type { Feedback } from '../core/arbiter/trust';
import type { Verdict } from '../core/arbiter/verdict';
import type { Category } from '../core/category';
import type { LostItem } from '../core/loss';
import type { Grant, GrantTerms, RuleScope } from '../core/grants/grant';
import { maskSecrets } from '../core/mask';
import { truncate } from '../core/text';

/** A verdict, with the call that it was given for. */
export interface RecordedVerdict extends Verdict {
  agent: string;
  session: string;
  subAgent?: string;
  callId?: string;
  via: EntryPoint;
  workspace: string;
  /** The repository that it worked in, where that is another. */
  workedIn?: string;
  cwd: string;
  tool: string;
  actionKind: Action['kind'];
  /** The action as a person reads it. */
  action: string;
  /** Of all the losses; `losses` itself is cut short in the ledger. */
  lossSummary: string;
  /** Of a call that asks: the branch that was checked out. */
  branch?: string;
  /** Of a call that asks: what its exact retry is known by. */
  actionDigest?: string;
  /** Of a call that asks: the narrowest grants that would have spared the question. */
  grantable?: RuleScope[];
}

export type TrustCause = Feedback['kind'] | 'Restore';

/** One event. Nothing is ever changed: later events refer to a verdict by its id. */
export type Entry = { at: number } & (
  | { kind: 'verdict'; verdictId: string; verdict: RecordedVerdict }
  | { kind: 'answer'; verdictId: string; answer: Answer }
  | { kind: 'snapshot'; verdictId: string; snapshotId: string }
  /** What the call turned out to destroy. `items` is cut short, and `count` is of them all. */
  | { kind: 'loss'; verdictId: string; snapshotId: string; items: LostItem[]; count: number; isOwnWork: boolean }
  | { kind: 'outcome'; verdictId: string; outcome: CallOutcome }
  | {
      kind: 'trust';
      verdictId?: string;
      agent: string;
      workspace: string;
      cause: TrustCause;
      /** The new effective trust of each category that the cause touched. */
      trust: Partial<Record<Category, number>>;
    }
  /** With no agent, every agent. With a session, only that session. */
  | { kind: 'freeze'; verdictId?: string; agent?: string; session?: string }
  | { kind: 'grant'; verdictId?: string; grant: Grant }
  /** A grant for one retry is used up by it. */
  | { kind: 'grant-end'; verdictId?: undefined; grantId: string; cause: 'revoked' | 'used' }
  /** The person saw a call that was refused for want of them, and left it refused. */
  | { kind: 'dismissal'; verdictId: string }
  | { kind: 'restore'; verdictId?: undefined; agent: string; level: Level }
);

const MAX_TEXT = 16_384;
export const MAX_LIST = 200;
/** Looked up by equality, and never taken from a command. */
const IDENTIFIERS = new Set([
  'verdictId',
  'snapshotId',
  'agent',
  'session',
  'callId',
  'workspace',
  'workedIn',
  'cwd',
  'path',
]);

/** Sorts by time, and needs no ledger to make. */
export function newVerdictId(now: number): string {
  return now.toString(36).padStart(9, '0') + randomBytes(5).toString('hex');
}

/** The entry that makes a grant. Its time runs from `at`. */
export function grantEntry(terms: GrantTerms, at: number): Extract<Entry, { kind: 'grant' }> {
  const until = terms.lasts === null ? null : at + terms.lasts;
  const grant = { id: randomBytes(4).toString('hex'), ...terms, at, until };
  return { kind: 'grant', at, verdictId: terms.kind === 'retry' ? terms.verdictId : undefined, grant };
}

/** The only way from an entry to disk: secrets are masked, and long texts and lists are cut. */
export function serialise(entry: Entry): string {
  return JSON.stringify(entry, (key, value: unknown) => {
    if (Array.isArray(value)) return value.slice(0, MAX_LIST) as unknown[];
    if (typeof value !== 'string' || IDENTIFIERS.has(key)) return value;
    // Masking looks well past the cut, so that the cut does not hide a secret's shape.
    return truncate(maskSecrets(value.slice(0, 2 * MAX_TEXT)), MAX_TEXT);
  });
}
