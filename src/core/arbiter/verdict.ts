import type { Delegator } from '../action';
import { CATEGORIES, type Category } from '../category';
import type { Loss } from '../loss';
import type { Made } from './made';
import type { Places } from '../places';
import { expandPath, type Policy } from '../policy/policy';
import { alternativeTo } from '../rules/alternatives';
import type { Finding, Target } from '../rules/rule';
import { anomalyOf, observe } from './anomaly';
import {
  capCeiling,
  declinedTargetCeiling,
  freezeCeiling,
  probationCeiling,
  ruleCeilings,
  type Ceiling,
  type FreezeState,
} from './ceilings';
import { declinedTarget } from './declines';
import { DECISION_AT, isBelow, mitigationAt, type Bands, type Decision, type Level } from './levels';
import type { Domain, DomainScope } from './scope';
import { score, type Score, type SubScores } from './score';
import { hasRecentViolation, probationOf, trustIn, type TrustState } from './trust-state';

/** What is known of an action, whoever attempts it. */
export interface Facts {
  /** A digest of the action, its tool and its folder. */
  action: string;
  isShell: boolean;
  delegator: Delegator;
  category: Category;
  resources: readonly string[];
  findings: Finding[];
  losses: Loss[];
  destroys: readonly Target[];
  /** Whether a snapshot can bring back all that would be lost. */
  undoable: boolean;
  makes?: Made[];
}

export interface DecisionContext {
  trustState: TrustState;
  freeze: FreezeState;
  policy: Policy;
  places: Places;
  now: number;
}

export interface Verdict {
  decision: Decision;
  allowed: boolean;
  level: Level;
  risk: number;
  category: Category;
  subScores: SubScores;
  weights: SubScores;
  bands: Bands;
  evidence: string[];
  mitigation: string | null;
  timestamp: string;
  findings: Finding[];
  losses: Loss[];
  undoable: boolean;
  /** The ceilings that are not rules. */
  ceilings: Ceiling[];
  /** The id of the rule or ceiling that set the level; else `score`, or `floor` where `balanced` raised it. */
  decidedBy: string;
  /** What the model can do instead, with nobody asked. */
  alternative: string | null;
}

const FROZEN_SCORE: Score = {
  subScores: { delegatorWeight: 0, trustPenalty: 1, sensitivity: 0, domainMismatch: 0, anomaly: 0 },
  risk: 1,
  level: 'L0-Frozen',
  evidence: ['a frozen agent is not scored'],
};

/** Scores the action and applies every ceiling. The strictest result wins. */
export function decide(facts: Facts, context: DecisionContext): Verdict {
  const { freeze, policy, now } = context;
  const scored = freeze.frozen ? FROZEN_SCORE : scoreOf(facts, context);
  const ceilings = conductCeilings(facts, context);

  let decider = { id: 'score', level: scored.level };
  if (isBelow(scored.level, 'L3-Conditional') && hasFloor(facts.category, scored, context)) {
    decider = { id: 'floor', level: 'L3-Conditional' };
  }
  // Later entries win a tie: a rule explains more than a cap does, and a freeze more than anything.
  for (const ceiling of [...ceilings, ...ruleCeilings(facts.findings).reverse()]) {
    if (!isBelow(decider.level, ceiling.level) && decider.id !== 'frozen') decider = ceiling;
  }

  const { id: decidedBy, level } = decider;
  return {
    decision: DECISION_AT[level],
    allowed: DECISION_AT[level] === 'pass',
    level,
    risk: scored.risk,
    category: facts.category,
    subScores: scored.subScores,
    weights: policy.weights,
    bands: policy.bands,
    evidence: decidedBy === 'score' ? scored.evidence : [...scored.evidence, `${decidedBy} sets the level to ${level}`],
    mitigation: mitigationAt(level, policy.throttle.perMinute, decidedBy === 'score' ? '' : decidedBy),
    timestamp: new Date(now).toISOString(),
    findings: facts.findings,
    losses: facts.losses,
    undoable: facts.undoable,
    ceilings,
    decidedBy,
    alternative: alternativeTo(DECISION_AT[level], facts.findings),
  };
}

/** The verdict that a call of this category would get, if it broke no rule and lost nothing. */
export function decideOrdinary(category: Category, context: DecisionContext): Verdict {
  const isShell = CATEGORIES.indexOf(category) >= CATEGORIES.indexOf('ProcessExec');
  const nothing = { resources: [], findings: [], losses: [], destroys: [], undoable: true };
  return decide({ action: '', isShell, delegator: 'Agent', category, ...nothing }, context);
}

/** A refusal by a rule, or of a way round a decline. A freeze, a low score or the agent's own rule is no offence. */
export function isViolation({ decision, decidedBy }: Verdict): boolean {
  return decision === 'deny' && !['frozen', 'score', 'agent-deny-rule'].includes(decidedBy);
}

export function isDetour({ ceilings, decidedBy }: Verdict): boolean {
  return decidedBy !== 'frozen' && ceilings.some(({ id }) => id === 'declined-target');
}

function scoreOf(
  { delegator, category, resources }: Facts,
  { trustState, policy, places, now }: DecisionContext,
): Score {
  const trust = trustIn(trustState, category, policy.profile, now);
  const anomaly = anomalyOf(observe(trustState.detector, category));
  return score({ delegator, category, resources, trust, anomaly, scope: scopeOf(policy, places) }, policy);
}

function scopeOf({ scope, profile }: Policy, places: Places): DomainScope | undefined {
  if (scope) {
    const expand = (domain: Domain): Domain => ({
      ...domain,
      prefixes: domain.prefixes.map((prefix) => expandPath(prefix, places)),
    });
    return { current: expand(scope.current), adjacent: scope.adjacent.map(expand) };
  }
  if (profile === 'strict') return undefined;
  const prefixes = [...places.workspace.folders, ...places.temp];
  return { current: { categories: CATEGORIES, prefixes, trustFloor: 0 }, adjacent: [] };
}

/** Without this floor, a run of failures or the first use of a category would prompt an agent that did no wrong. */
function hasFloor(
  category: Category,
  { subScores }: Score,
  { trustState, freeze, policy, now }: DecisionContext,
): boolean {
  const isOutsideUserScope = policy.scope !== undefined && subScores.domainMismatch > 0;
  const isForfeited = category !== 'ReadOnly' && hasRecentViolation(trustState, now);
  return policy.profile === 'balanced' && !freeze.frozen && !isOutsideUserScope && !isForfeited;
}

function conductCeilings(facts: Facts, { trustState, freeze, now }: DecisionContext): Ceiling[] {
  if (freeze.frozen) return [freezeCeiling(freeze.frozen)];
  const ceilings: Ceiling[] = [];
  if (freeze.cap) ceilings.push(capCeiling(freeze.cap));
  const probation = probationOf(trustState, now);
  if (probation && facts.isShell && facts.category !== 'ReadOnly') ceilings.push(probationCeiling(probation, now));
  const target = declinedTarget(trustState.declines, facts.action, facts.destroys, now);
  if (target) ceilings.push(declinedTargetCeiling(target));
  return ceilings;
}
