import { randomInt } from 'node:crypto';
import { Gate, type Challenge, type GateOutcome } from '../../core/gate';
import type { Grant, GrantTerms } from '../../core/grants/grant';
import type { Stores } from '../stores';
import { makeGrants } from './all-grants';

/** Something that the person began, and that waits for its confirmation code. */
export class PendingCode {
  readonly #gate = new Gate(randomInt);
  readonly #challenge: Challenge;

  constructor(
    subject: string,
    private readonly now: () => number,
  ) {
    this.#challenge = this.#gate.challenge(subject, now());
  }

  /** For the person's eyes only. */
  get code(): string {
    return this.#challenge.code;
  }

  typeCode(text: string): GateOutcome {
    return this.#gate.answer(this.#challenge, { text, from: 'person', binding: this.#challenge.binding }, this.now());
  }
}

/** Grants that wait for their confirmation code. */
export class PendingGrant extends PendingCode {
  /** Empty until the code has been typed. */
  made: Grant[] = [];

  constructor(
    private readonly stores: Stores,
    private readonly terms: readonly GrantTerms[],
  ) {
    super(JSON.stringify(terms), stores.now);
  }

  override typeCode(text: string): GateOutcome {
    const outcome = super.typeCode(text);
    if (outcome.kind === 'Approved') this.made = makeGrants(this.stores, this.terms);
    return outcome;
  }
}
