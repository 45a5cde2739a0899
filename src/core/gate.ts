import { plural } from './text';
import { isRecent, MINUTE } from './time';

/** No I, L, O, 0 or 1, which are easily misread. */
const ALPHABET = 'ABCDEFGHJKMNPQRSTUVWXYZ23456789';
const CODE_LENGTH = 6;
const MAX_TRIES = 5;
export const CODE_LIFETIME_MS = 5 * MINUTE;

export interface Challenge {
  readonly code: string;
  /** The one action that the code can approve: see `identityOf`. */
  readonly binding: string;
  readonly issuedAt: number;
}

export interface Attempt {
  text: string;
  from: 'person' | 'agent';
  binding: string;
}

export type GateOutcome =
  /** The challenge still stands. */
  | { kind: 'Challenge'; triesLeft: number }
  | { kind: 'Approved' }
  | { kind: 'NotTypedByUser' }
  /** A code that is `gone` was already used or cancelled. */
  | { kind: 'Expired'; why: 'time' | 'tries' | 'gone' };

export function describeWrongCode({ triesLeft }: { triesLeft: number }): string {
  return `That is not the code. ${plural(triesLeft, 'try', 'tries')} left.`;
}

/** Issues single-use codes and checks what is typed. Codes live only in this object. */
export class Gate {
  readonly #triesLeft = new Map<Challenge, number>();

  /** `randomInt` must be cryptographically secure. */
  constructor(private readonly randomInt: (below: number) => number) {}

  challenge(binding: string, now: number): Challenge {
    const code = Array.from({ length: CODE_LENGTH }, () => ALPHABET.charAt(this.randomInt(ALPHABET.length))).join('');
    const challenge = { code, binding, issuedAt: now };
    this.#triesLeft.set(challenge, MAX_TRIES);
    return challenge;
  }

  answer(challenge: Challenge, { text, from, binding }: Attempt, now: number): GateOutcome {
    const triesLeft = this.#triesLeft.get(challenge);
    if (triesLeft === undefined) return { kind: 'Expired', why: 'gone' };
    if (!isRecent(challenge.issuedAt, CODE_LIFETIME_MS, now)) return this.#expire(challenge, 'time');
    if (from !== 'person') return { kind: 'NotTypedByUser' };
    if (binding === challenge.binding && text.trim().toUpperCase() === challenge.code) {
      this.cancel(challenge);
      return { kind: 'Approved' };
    }
    if (triesLeft === 1) return this.#expire(challenge, 'tries');
    this.#triesLeft.set(challenge, triesLeft - 1);
    return { kind: 'Challenge', triesLeft: triesLeft - 1 };
  }

  cancel(challenge: Challenge): void {
    this.#triesLeft.delete(challenge);
  }

  /** For text on its way to a model or to disk. */
  maskLiveCodes(text: string): string {
    const codes = Array.from(this.#triesLeft.keys(), ({ code }) => code);
    return codes.length === 0 ? text : text.replace(new RegExp(codes.join('|'), 'gi'), '[code]');
  }

  #expire(challenge: Challenge, why: 'time' | 'tries'): GateOutcome {
    this.cancel(challenge);
    return { kind: 'Expired', why };
  }
}
