import type { Delegator } from '../action';
import type { Category } from '../category';
import { levelForRisk, type Bands, type Level } from './levels';
import { domainMismatch, type DomainScope } from './scope';
import { clamp, effectiveTrust, type Trust } from './trust';

/** The order of addition matters: some scores sit exactly on a band's edge. */
const SUB_SCORES = ['delegatorWeight', 'trustPenalty', 'sensitivity', 'domainMismatch', 'anomaly'] as const;
export type SubScores = Record<(typeof SUB_SCORES)[number], number>;

export const DEFAULT_WEIGHTS: SubScores = {
  delegatorWeight: 0.1,
  trustPenalty: 0.3,
  sensitivity: 0.25,
  domainMismatch: 0.25,
  anomaly: 0.1,
};

const DELEGATOR_WEIGHT: Record<Delegator, number> = {
  Human: 0,
  Scheduler: 0.02,
  Agent: 0.05,
  SubAgent: 0.15,
  ExternalSystem: 0.3,
};

const SENSITIVITY: Record<Category, number> = {
  ReadOnly: 0.1,
  StateWrite: 0.3,
  FileWrite: 0.5,
  NetworkEgress: 0.7,
  ProcessExec: 0.8,
  ContainerLifecycle: 0.9,
  PrivilegedOp: 1,
};

export interface ScoreInput {
  delegator: Delegator;
  category: Category;
  resources: readonly string[];
  trust: Trust;
  scope: DomainScope | undefined;
  anomaly: number;
}

export interface Score {
  subScores: SubScores;
  risk: number;
  level: Level;
  evidence: string[];
}

/** The risk of a call, before any floor or ceiling. */
export function score(input: ScoreInput, { weights, bands }: { weights: SubScores; bands: Bands }): Score {
  const { delegator, category, scope, anomaly } = input;
  const trust = effectiveTrust(input.trust);
  const shortfall = Math.max(0, (scope?.current.trustFloor ?? 0) - trust);
  const subScores: SubScores = {
    delegatorWeight: DELEGATOR_WEIGHT[delegator],
    trustPenalty: clamp(clamp(1 - trust) + shortfall),
    sensitivity: SENSITIVITY[category],
    domainMismatch: domainMismatch(scope, category, input.resources),
    anomaly,
  };
  const risk = clamp(SUB_SCORES.reduce((sum, name) => sum + weights[name] * subScores[name], 0));
  const level = levelForRisk(risk, bands);
  const anomalyLabel = anomaly > 0.7 ? ' (high anomaly)' : anomaly > 0.4 ? ' (moderate anomaly)' : '';
  const evidence = [
    `risk ${risk.toFixed(3)} is in the band of ${level}, for ${category} by ${delegator} at trust ${trust.toFixed(3)}`,
    SUB_SCORES.map((name) => `${name} ${subScores[name].toFixed(3)}`).join(', ') + anomalyLabel,
  ];
  return { subScores, risk, level, evidence };
}
