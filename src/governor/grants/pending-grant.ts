import { randomBytes, randomInt } from 'node:crypto';
import { Gate, type Challenge, type GateOutcome } from '../../core/gate';
import type { Grant, GrantTerms } from '../../core/grants/grant';
import type { Stores } from '../stores';
import { record, revoke } from './grant-store';

/** Grants that wait for their confirmation code. Nothing else makes a grant. */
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
    if (outcome.kind !== 'Approved') return outcome;
    const grants = this.terms.map((terms): Grant => {
      const until = terms.lasts === null ? null : at + terms.lasts;
      return { id: randomBytes(4).toString('hex'), ...terms, at, until };
    });
    revoke(this.stores, (old) => grants.some((grant) => replaces(grant, old)));
    record(
      this.stores,
      grants.map((grant) => ({ kind: 'grant', at, grant })),
    );
    this.made = grants;
    return outcome;
  }
}

/** A new pause sets the time afresh, and a call that is approved twice still runs once. */
function replaces(grant: Grant, old: Grant): boolean {
  if (grant.kind === 'retry' && old.kind === 'retry')
    return grant.agent === old.agent && grant.actionDigest === old.actionDigest;
  return grant.kind === 'pause' && old.kind === 'pause' && grant.workspace === old.workspace;
}
