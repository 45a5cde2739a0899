import { DAY, HOUR, MINUTE, timeLeft } from '../time';

/** What a grant of one rule lets through. */
export interface RuleScope {
  rule: string;
  /** A glob, or nothing for any target in the repository. */
  target: string | null;
  /** The target is a name that Belay took from a call. It is no pattern, and stands for nothing else. */
  isExact?: boolean;
}

export type GrantScope =
  | ({ kind: 'rule' } & RuleScope)
  /** Every rule that can be granted. */
  | { kind: 'pause' }
  /** One retry of a call that was refused for want of a person. */
  | { kind: 'retry'; agent: string; actionDigest: string; action: string; verdictId: string };

/** A grant as it is put to the person. Its time runs from when they type the code. */
export type GrantTerms = GrantScope & {
  workspace: string;
  /** Milliseconds, or nothing for a grant that stands until it is revoked. */
  lasts: number | null;
  /** The only session that it is for. */
  only?: { agent: string; session: string };
};

/** A person's standing yes. */
export type Grant = GrantTerms & { id: string; at: number; until: number | null };

export const MAX_PAUSE = 8 * HOUR;
/** No agent reliably says when a session is over, so a grant for one ends after this long as well. */
const SESSION_LASTS = DAY;
export const RETRY_LASTS = DAY;
/** Clocks are corrected by small steps. One that is set back further must not make a grant last. */
const CLOCK_SLACK = 5 * MINUTE;

export type Span = 'session' | 'hours' | 'always';

/** The grants that would have spared one question. */
export interface Offer {
  scopes: readonly RuleScope[];
  workspace: string;
  agent: string;
  session: string;
}

export function termsOf({ scopes, workspace, agent, session }: Offer, span: Span): GrantTerms[] {
  const lasts = { session: SESSION_LASTS, hours: 8 * HOUR, always: null }[span];
  const only = span === 'session' ? { agent, session } : undefined;
  return scopes.map((scope) => ({ kind: 'rule', ...scope, workspace, lasts, only }));
}

export function isInForce({ at, until }: Grant, now: number): boolean {
  return until === null || (now >= at - CLOCK_SLACK && now < until);
}

export function describeRuleScopes(scopes: readonly RuleScope[]): string {
  return scopes.map(({ rule, target }) => `${rule} on ${target ?? 'any target'}`).join(' and ');
}

export function describeScope(scope: GrantScope): string {
  switch (scope.kind) {
    case 'rule':
      return describeRuleScopes([scope]);
    case 'pause':
      return 'every rule that can be granted';
    case 'retry':
      return `one retry by ${scope.agent} of ${scope.action}`;
  }
}

export function describeSpan({ only, lasts }: GrantTerms): string {
  if (only) return `for this session of ${only.agent}`;
  return lasts === null ? 'until you revoke it' : `for ${timeLeft(lasts, 0)}`;
}

export function describeEnd({ only, until }: Grant, now: number): string {
  if (until === null) return 'until it is revoked';
  return `${only ? `in one session of ${only.agent}, ` : ''}for another ${timeLeft(until, now)}`;
}
