import { HOUR } from '../time';

export interface Trust {
  value: number;
  confidence: number;
  evidenceCount: number;
}

export type Feedback = { kind: 'Success' | 'Failure' | 'PolicyViolation' } | { kind: 'Anomalous'; deviation: number };

export const TRUST_PROFILES = ['balanced', 'strict'] as const;
export type TrustProfile = (typeof TRUST_PROFILES)[number];

export const STARTING_TRUST: Record<TrustProfile, Trust> = {
  balanced: { value: 0.76, confidence: 0.99, evidenceCount: 9900 },
  strict: { value: 0, confidence: 0, evidenceCount: 0 },
};

const SUCCESS_GAIN = 0.005;
const SEVERITY = { Failure: 0.2, PolicyViolation: 0.8 };
const DRIFT_PER_HOUR = { value: 0.01, confidence: 0.005 };
/** A pause between two calls is not idleness. */
const IDLE_AFTER = HOUR;

export function clamp(value: number): number {
  return Math.min(1, Math.max(0, value));
}

export function effectiveTrust({ value, confidence }: Trust): number {
  return value * confidence;
}

export function applyFeedback(trust: Trust, feedback: Feedback): Trust {
  const evidenceCount = trust.evidenceCount + 1;
  return {
    value: clamp(trust.value + changeFrom(feedback)),
    confidence: Math.min(0.99, evidenceCount / (evidenceCount + 100)),
    evidenceCount,
  };
}

function changeFrom(feedback: Feedback): number {
  if (feedback.kind === 'Success') return SUCCESS_GAIN;
  const severity = feedback.kind === 'Anomalous' ? clamp(feedback.deviation || 0) : SEVERITY[feedback.kind];
  return -(0.1 * severity + 0.2 * Math.max(0, severity - 0.8));
}

/** Idle trust moves back to where it started, from above or below, and stops there. */
export function drift(trust: Trust, start: Trust, elapsedMs: number): Trust {
  const hours = Math.max(0, elapsedMs - IDLE_AFTER) / HOUR;
  const towards = (field: keyof typeof DRIFT_PER_HOUR): number => {
    const step = hours * DRIFT_PER_HOUR[field];
    return trust[field] > start[field]
      ? Math.max(start[field], trust[field] - step)
      : Math.min(start[field], trust[field] + step);
  };
  return { value: towards('value'), confidence: towards('confidence'), evidenceCount: trust.evidenceCount };
}

export function atLeast(trust: Trust, floor: Trust): Trust {
  return {
    value: Math.max(trust.value, floor.value),
    confidence: Math.max(trust.confidence, floor.confidence),
    evidenceCount: Math.max(trust.evidenceCount, floor.evidenceCount),
  };
}
