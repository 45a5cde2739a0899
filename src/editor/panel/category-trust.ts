import { isBelow, shortLevel, type Level } from '../../core/arbiter/levels';
import { effectiveTrust } from '../../core/arbiter/trust';
import {
  probationOf,
  trustIn,
  VIOLATION_LASTS,
  withConfirmedSuccess,
  withFeedback,
  withViolation,
  type TrustState,
} from '../../core/arbiter/trust-state';
import { decideOrdinary, type DecisionContext } from '../../core/arbiter/verdict';
import type { Category } from '../../core/category';
import { plural } from '../../core/text';
import { timeLeft } from '../../core/time';
import type { CategoryTrust } from '../../panel/endpoints';

const MAX_SUCCESSES = 1000;
const MAX_VIOLATIONS = 5;

/** The level that an ordinary call of the category gets, and what would move it, found by asking the arbiter. */
export function categoryTrustOf(category: Category, context: DecisionContext): CategoryTrust {
  const { trustState, policy, now } = context;
  const { level, decidedBy, allowed } = decideOrdinary(category, context);
  const result = { level, trust: effectiveTrust(trustIn(trustState, category, policy.profile, now)) };
  if (decidedBy === 'frozen') return { ...result, whatWouldChange: 'Only unfreezing the agent lifts the freeze.' };

  const levelWith = (changes: Partial<DecisionContext>): Level =>
    decideOrdinary(category, { ...context, ...changes }).level;
  const firstChange = (step: (held: TrustState) => TrustState, limit: number, one: string, many: string): string => {
    for (let count = 1, held = trustState; count <= limit; count++) {
      held = step(held);
      const next = levelWith({ trustState: held });
      if (next !== level) return `${shortLevel(next)} after ${plural(count, one, many)}.`;
    }
    return '';
  };
  // A call that has to ask succeeds only once it is approved, and so it counts against probation too.
  const succeed = (held: TrustState): TrustState =>
    withFeedback(allowed ? held : withConfirmedSuccess(held), category, { kind: 'Success' }, policy.profile, now);
  const probation = probationOf(trustState, now);
  const relief = [probation?.until ?? 0, ...trustState.violations.map((at) => at + VIOLATION_LASTS)]
    .sort((a, b) => a - b)
    .find((at) => at > now && isBelow(level, levelWith({ now: at })));
  const sentences = [
    decidedBy === 'cap' && 'Unfreeze the agent to raise its cap.',
    probation && allowed && category !== 'ReadOnly' && 'On probation, doing this in the shell needs a click.',
    firstChange(succeed, MAX_SUCCESSES, 'success', 'successes'),
    relief && `${shortLevel(levelWith({ now: relief }))} in ${timeLeft(relief, now)} with no violation.`,
    firstChange((held) => withViolation(held, policy.profile, now), MAX_VIOLATIONS, 'violation', 'violations in a row'),
  ];
  return { ...result, whatWouldChange: sentences.filter(Boolean).join(' ') || 'Only a freeze, a cap or the policy.' };
}
