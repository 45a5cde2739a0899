import { randomInt } from 'node:crypto';
import { Gate, type Challenge, type GateOutcome } from '../../core/gate';
import type { Grant, GrantTerms } from '../../core/grants/grant';
import type { Stores } from '../stores';
import { makeGrants } from './all-grants';

/** Grants that wait for their confirmation code. */
export class PendingGrant {
  /** Empty until the code has been typed. */
  made: Grant[] = [];
  readonly #gate = new Gate(randomInt);
  readonly #challenge: Challenge;

  constructor(
    private readonly stores: Stores,
    private readonly terms: readonly GrantTerms[],
  ) {
    this.#challenge = this.#gate.challenge(JSON.stringify(terms), stores.now());
  }

  /** For the person's eyes only. */
  get code(): string {
    return this.#challenge.code;
  }

  typeCode(text: string): GateOutcome {
    const at = this.stores.now();
    const outcome = this.#gate.answer(this.#challenge, { text, from: 'person', binding: this.#challenge.binding }, at);
    if (outcome.kind === 'Approved') this.made = makeGrants(this.stores, this.terms);
    return outcome;
  }
}
