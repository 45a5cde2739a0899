import { plural } from './text';
import { isRecent, MINUTE } from './time';

/** No I, L, O, 0 or 1, which are easily misread. */
export const CODE_ALPHABET = 'ABCDEFGHJKMNPQRSTUVWXYZ23456789';
const CODE_LENGTH = 6;
export const MAX_TRIES = 5;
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

/** `pick` gives a whole number under `below` for each place in the code. */
export function makeCode(pick: (below: number, place: number) => number): string {
  return Array.from({ length: CODE_LENGTH }, (_, place) =>
    CODE_ALPHABET.charAt(pick(CODE_ALPHABET.length, place)),
  ).join('');
}

/** Why a code can no longer be typed. */
export function describeSpentCode({ why }: Extract<GateOutcome, { kind: 'Expired' }>): string {
  if (why === 'tries') return 'The confirmation code was mistyped five times.';
  return why === 'time' ? 'The confirmation code has expired.' : 'The confirmation code is no longer in use.';
}

/** If the person typed "no" where a code was asked for, the note that follows it. No code can be read so. */
export function typedDecline(text: string): string | undefined {
  return /^\s*no?(?:$|[\s,.:!]+)([^]*)/i.exec(text)?.[1]?.trim();
}

/** For text on its way to a model or to disk. */
export function maskCodes(text: string, codes: readonly string[]): string {
  return codes.length === 0 ? text : text.replace(new RegExp(codes.join('|'), 'gi'), '[code]');
}

/** Issues single-use codes and checks what is typed. Codes live only in this object. */
export class Gate {
  readonly #triesLeft = new Map<Challenge, number>();
  readonly #renewedAt = new WeakMap<Challenge, number>();

  /** `randomInt` must be cryptographically secure. */
  constructor(private readonly randomInt: (below: number) => number) {}

  challenge(binding: string, now: number): Challenge {
    const code = makeCode((below) => this.randomInt(below));
    const challenge = { code, binding, issuedAt: now };
    this.#triesLeft.set(challenge, MAX_TRIES);
    return challenge;
  }

  answer(challenge: Challenge, { text, from, binding }: Attempt, now: number): GateOutcome {
    const triesLeft = this.#triesLeft.get(challenge);
    if (triesLeft === undefined) return { kind: 'Expired', why: 'gone' };
    if (!isRecent(this.#renewedAt.get(challenge) ?? challenge.issuedAt, CODE_LIFETIME_MS, now))
      return this.#expire(challenge, 'time');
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

  /** Gives the code its whole lifetime again. */
  renew(challenge: Challenge, now: number): void {
    this.#renewedAt.set(challenge, now);
  }

  maskLiveCodes(text: string): string {
    const codes = Array.from(this.#triesLeft.keys(), ({ code }) => code);
    return maskCodes(text, codes);
  }

  #expire(challenge: Challenge, why: 'time' | 'tries'): GateOutcome {
    this.cancel(challenge);
    return { kind: 'Expired', why };
  }
}
