import { causesOf } from '../../core/arbiter/explain';
import { isBelow, LEVELS, shortLevel, type Level } from '../../core/arbiter/levels';
import { trustIn, withFeedback, withViolation, type TrustState } from '../../core/arbiter/trust-state';
import { effectiveTrust } from '../../core/arbiter/trust';
import { decideOrdinary, type DecisionContext } from '../../core/arbiter/verdict';
import type { Category } from '../../core/category';
import { plural } from '../../core/text';
import { HOUR } from '../../core/time';
import type { CategoryTrust } from '../../panel/endpoints';

const MAX_SUCCESSES = 1000;
const MAX_VIOLATIONS = 5;

/** The level that an ordinary call of the category gets, and what would move it, found by asking the arbiter. */
export function categoryTrustOf(category: Category, decisionContext: DecisionContext): CategoryTrust {
  const { standing, policy, now } = decisionContext;
  const verdict = decideOrdinary(category, decisionContext);
  const { level, decidedBy } = verdict;
  const result = { level, trust: effectiveTrust(trustIn(standing, category, policy.profile, now)) };
  if (decidedBy === 'frozen') return { ...result, outlook: 'Only a restore lifts the freeze.' };

  const firstChange = (
    step: (held: TrustState) => TrustState,
    limit: number,
  ): { count: number; level: Level } | undefined => {
    for (let count = 1, held = standing; count <= limit; count++) {
      held = step(held);
      const next = decideOrdinary(category, { ...decisionContext, standing: held }).level;
      if (next !== level) return { count, level: next };
    }
    return undefined;
  };
  const canRise = level !== LEVELS.at(-1) && ['score', 'floor'].includes(decidedBy);
  const rise =
    canRise &&
    firstChange((held) => withFeedback(held, category, { kind: 'Success' }, policy.profile, now), MAX_SUCCESSES);
  const fall = firstChange((held) => withViolation(held, policy.profile, now), MAX_VIOLATIONS);
  const later = decideOrdinary(category, { ...decisionContext, now: now + HOUR }).level;
  const sentences = [
    decidedBy === 'cap' && 'Restore the agent to raise its cap.',
    decidedBy === 'probation' && causesOf(verdict)[0]?.remedy,
    rise && `${shortLevel(rise.level)} after ${plural(rise.count, 'success', 'successes')}.`,
    isBelow(level, later) && `${shortLevel(later)} after an hour with no violation.`,
    fall && `${shortLevel(fall.level)} after ${plural(fall.count, 'violation', 'violations in a row')}.`,
  ];
  return { ...result, outlook: sentences.filter(Boolean).join(' ') || 'Only a freeze, a restore or the policy.' };
}
