import { CATEGORIES, type Category } from '../category';
import { isRecent, MINUTE } from '../time';
import { NEW_DETECTOR, type Detector } from './anomaly';
import type { Decline } from './declines';
import { applyFeedback, atLeast, drift, STARTING_TRUST, type Feedback, type TrustProfile, type Trust } from './trust';

/** What one agent has earned and forfeited in one workspace. Stored as JSON. */
export interface TrustState {
  /** Kept apart for each profile, so that `strict` does not inherit what `balanced` gave for free. */
  trust: Partial<Record<TrustProfile, Partial<Record<Category, Trust & { updatedAt: number }>>>>;
  detector: Detector;
  /** When the latest violations happened. */
  violations: number[];
  /** Confirmed successes still owed before the shell's ceiling lifts. */
  probation: number;
  /** When the latest probation began. */
  probationAt: number;
  declines: Decline[];
}

export const NEW_TRUST_STATE: TrustState = {
  trust: {},
  detector: NEW_DETECTOR,
  violations: [],
  probation: 0,
  probationAt: 0,
  declines: [],
};

export interface Probation {
  successesOwed: number;
  /** When it ends by itself. */
  until: number;
}

/** How long a violation, and the probation that it may begin, is held against an agent. */
export const VIOLATION_LASTS = 30 * MINUTE;
const PROBATION = { violations: 3, within: 10 * MINUTE, successes: 5 };

export function trustIn(trustState: TrustState, category: Category, profile: TrustProfile, now: number): Trust {
  const start = STARTING_TRUST[profile];
  const record = trustState.trust[profile]?.[category];
  return record ? drift(record, start, now - record.updatedAt) : start;
}

export function withFeedback(
  trustState: TrustState,
  category: Category,
  feedback: Feedback,
  profile: TrustProfile,
  now: number,
): TrustState {
  return withTrust(trustState, [category], (trust) => applyFeedback(trust, feedback), profile, now);
}

export function withViolation(trustState: TrustState, profile: TrustProfile, now: number): TrustState {
  const violations = [...trustState.violations, now].slice(-PROBATION.violations);
  const isRepeated = violations.filter((at) => isRecent(at, PROBATION.within, now)).length === PROBATION.violations;
  return {
    ...withTrust(trustState, CATEGORIES, (trust) => applyFeedback(trust, { kind: 'PolicyViolation' }), profile, now),
    violations,
    ...(isRepeated && { probation: PROBATION.successes, probationAt: now }),
  };
}

export function probationOf({ probation, probationAt }: TrustState, now: number): Probation | undefined {
  const isOn = probation > 0 && isRecent(probationAt, VIOLATION_LASTS, now);
  return isOn ? { successesOwed: probation, until: probationAt + VIOLATION_LASTS } : undefined;
}

export function withConfirmedSuccess(trustState: TrustState): TrustState {
  return { ...trustState, probation: Math.max(0, trustState.probation - 1) };
}

export function hasRecentViolation({ violations }: TrustState, now: number): boolean {
  return violations.some((at) => isRecent(at, VIOLATION_LASTS, now));
}

/** A clean slate that keeps whatever trust was earned above the start. */
export function withCleanSlate(trustState: TrustState, profile: TrustProfile, now: number): TrustState {
  const { trust } = withTrust(trustState, CATEGORIES, (held) => atLeast(held, STARTING_TRUST[profile]), profile, now);
  return { ...NEW_TRUST_STATE, trust };
}

function withTrust(
  trustState: TrustState,
  categories: readonly Category[],
  change: (trust: Trust) => Trust,
  profile: TrustProfile,
  now: number,
): TrustState {
  const records = { ...trustState.trust[profile] };
  for (const category of categories) {
    records[category] = { ...change(trustIn(trustState, category, profile, now)), updatedAt: now };
  }
  return { ...trustState, trust: { ...trustState.trust, [profile]: records } };
}
