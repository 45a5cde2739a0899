import { CATEGORIES, type Category } from '../category';
import { HOUR, isRecent, MINUTE } from '../time';
import { NEW_DETECTOR, type Detector } from './anomaly';
import type { Decline } from './declines';
import { applyFeedback, atLeast, drift, STARTING_TRUST, type Feedback, type Profile, type Trust } from './trust';

/** What one agent has earned and forfeited in one workspace. Stored as JSON. */
export interface Standing {
  /** Kept apart for each profile, so that `strict` does not inherit what `balanced` gave for free. */
  trust: Partial<Record<Profile, Partial<Record<Category, Trust & { updatedAt: number }>>>>;
  detector: Detector;
  /** When the latest violations happened. */
  violations: number[];
  /** Confirmed successes still owed before the shell's ceiling lifts. */
  probation: number;
  declines: Decline[];
}

export const NEW_STANDING: Standing = { trust: {}, detector: NEW_DETECTOR, violations: [], probation: 0, declines: [] };

const PROBATION = { violations: 3, within: 10 * MINUTE, successes: 5 };

export function trustIn(standing: Standing, category: Category, profile: Profile, now: number): Trust {
  const start = STARTING_TRUST[profile];
  const record = standing.trust[profile]?.[category];
  return record ? drift(record, start, now - record.updatedAt) : start;
}

export function withFeedback(
  standing: Standing,
  category: Category,
  feedback: Feedback,
  profile: Profile,
  now: number,
): Standing {
  return withTrust(standing, [category], (trust) => applyFeedback(trust, feedback), profile, now);
}

export function withViolation(standing: Standing, profile: Profile, now: number): Standing {
  const violations = [...standing.violations, now].slice(-PROBATION.violations);
  const isRepeated = violations.filter((at) => isRecent(at, PROBATION.within, now)).length === PROBATION.violations;
  return {
    ...withTrust(standing, CATEGORIES, (trust) => applyFeedback(trust, { kind: 'PolicyViolation' }), profile, now),
    violations,
    probation: isRepeated ? PROBATION.successes : standing.probation,
  };
}

export function withConfirmedSuccess(standing: Standing): Standing {
  return { ...standing, probation: Math.max(0, standing.probation - 1) };
}

export function hasRecentViolation({ violations }: Standing, now: number): boolean {
  return violations.some((at) => isRecent(at, HOUR, now));
}

/** A clean slate that keeps whatever trust was earned above the start. */
export function restored(standing: Standing, profile: Profile, now: number): Standing {
  const { trust } = withTrust(standing, CATEGORIES, (held) => atLeast(held, STARTING_TRUST[profile]), profile, now);
  return { ...NEW_STANDING, trust };
}

function withTrust(
  standing: Standing,
  categories: readonly Category[],
  change: (trust: Trust) => Trust,
  profile: Profile,
  now: number,
): Standing {
  const records = { ...standing.trust[profile] };
  for (const category of categories) {
    records[category] = { ...change(trustIn(standing, category, profile, now)), updatedAt: now };
  }
  return { ...standing, trust: { ...standing.trust, [profile]: records } };
}
