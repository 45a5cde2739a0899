import type { Disposable } from '../policy/policy';
import { DAY, HOUR, MINUTE, timeLeft } from '../time';

/** What a grant of one rule lets through. */
export interface RuleScope {
  rule: string;
  /** A glob, or nothing for any target in the repository. */
  target: string | null;
  /** The target is a name that Belay took from a call. It is no pattern, and stands for nothing else. */
  isExact?: boolean;
}

/** One exact call of one agent. */
export interface CallScope {
  agent: string;
  actionDigest: string;
  action: string;
}

export type GrantScope =
  | ({ kind: 'rule' } & RuleScope)
  /** Every rule that can be granted. */
  | { kind: 'pause' }
  /** One retry of a call that was refused for want of a person. */
  | ({ kind: 'retry'; verdictId: string } & CallScope)
  /** A call that needs only a click, for the rest of its session. */
  | ({ kind: 'click' } & CallScope)
  /** Anything that destroys this target. The person's policy holds it, and the ledger only records it. */
  | { kind: 'disposable'; list: keyof Disposable; target: string };

/** A grant as it is put to the person. Its time runs from when they type the code. */
export type GrantTerms = GrantScope & {
  workspace: string;
  /** Milliseconds, or nothing for a grant that stands until it is revoked. */
  lasts: number | null;
  /** The only session that it is for. */
  only?: { agent: string; session: string };
};

/** A yes that the person gave ahead of the question. */
export type Grant = GrantTerms & { id: string; at: number; until: number | null };

export const MAX_PAUSE = 8 * HOUR;
/** No agent reliably says when a session is over, so a grant for one ends after this long as well. */
const SESSION_LASTS = DAY;
const RETRY_LASTS = DAY;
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

/** What the ledger knows of a call that asked. */
type AskedVerdict = Record<'id' | 'agent' | 'session' | 'workspace' | 'action', string> & { actionDigest?: string };

export function retryTerms({ id, agent, workspace, action, actionDigest = '' }: AskedVerdict): GrantTerms {
  return { kind: 'retry', agent, actionDigest, action, verdictId: id, workspace, lasts: RETRY_LASTS };
}

export function clickTerms({ agent, session, workspace, action, actionDigest = '' }: AskedVerdict): GrantTerms {
  return { kind: 'click', agent, actionDigest, action, workspace, lasts: SESSION_LASTS, only: { agent, session } };
}

/** Whether two grants say the same thing, for however long. */
export function isSameGrant(a: GrantTerms, b: GrantTerms): boolean {
  const keyOf = (terms: GrantTerms): string =>
    JSON.stringify([
      terms.kind,
      terms.kind === 'retry' ? null : terms.workspace,
      [terms.only?.agent, terms.only?.session],
      'actionDigest' in terms ? [terms.agent, terms.actionDigest] : describeScope(terms),
    ]);
  return keyOf(a) === keyOf(b);
}

/** Whether `other` may still let through what `ended` did. */
export function mayOverlap(ended: GrantTerms, other: GrantTerms): boolean {
  if (ended.workspace !== other.workspace) return false;
  if (other.kind === 'pause') return true;
  if (ended.kind !== 'rule' || other.kind !== 'rule' || ended.rule !== other.rule) return false;
  const isBroad = ({ target, isExact }: RuleScope): boolean => target === null || (!isExact && /[*?[]/.test(target));
  // A folder begins the names of its files, and a database's name begins `name@host`.
  const [first, second] = [ended.target ?? '', other.target ?? ''];
  return isBroad(ended) || isBroad(other) || first.startsWith(second) || second.startsWith(first);
}

const DISPOSABLE_NOUNS: Record<keyof Disposable, string> = {
  paths: 'path',
  databases: 'database',
  hosts: 'host',
  composeProjects: 'compose project',
};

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
    case 'click':
      return `each run by ${scope.agent} of ${scope.action}`;
    case 'disposable':
      return `destroying the disposable ${DISPOSABLE_NOUNS[scope.list]} ${scope.target}`;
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
