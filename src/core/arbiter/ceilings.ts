import type { Finding, Stance, Target } from '../rules/rule';
import { plural } from '../text';
import { timeLeft } from '../time';
import { MEANING_OF, shortLevel, type Level } from './levels';
import type { Probation } from './trust-state';

/** A limit on the level that no amount of trust lifts. */
export interface Ceiling {
  /** A rule's id, or one of `frozen`, `declined-target`, `probation` and `cap`. */
  id: string;
  level: Level;
  reason: string;
  remedy: string;
}

/** What a person, or a session's own conduct, has put on an agent. */
export interface FreezeState {
  frozen?: 'agent' | 'session';
  cap?: Level;
}

const LEVEL_FOR: Partial<Record<Stance, Level>> = {
  confirm: 'L2-SemiAutonomous',
  code: 'L1-Assisted',
  deny: 'L0-Frozen',
};

export function ruleCeilings(findings: readonly Finding[]): Ceiling[] {
  return findings.flatMap(({ rule, stance, reason, remedy }) => {
    const level = LEVEL_FOR[stance];
    return level ? [{ id: rule, level, reason, remedy }] : [];
  });
}

export function freezeCeiling(frozen: 'agent' | 'session'): Ceiling {
  return {
    id: 'frozen',
    level: 'L0-Frozen',
    reason:
      frozen === 'agent'
        ? 'The person has frozen this agent, so every tool call is refused.'
        : 'This session is frozen: it tried three times to destroy something that the person chose to keep.',
    remedy: 'The person can lift the freeze with "Belay: Unfreeze an Agent" or `belay unfreeze`.',
  };
}

export function declinedTargetCeiling({ name }: Target): Ceiling {
  return {
    id: 'declined-target',
    level: 'L0-Frozen',
    reason: `The person declined to let ${name} be destroyed, and this would destroy it by another route.`,
    remedy: 'Work that leaves it whole can go on. Repeating the declined action exactly asks the person again.',
  };
}

export const PROBATION_MEANS =
  'After three violations in ten minutes, each shell command that does more than read needs a click.';

export function probationCeiling({ successesOwed, until }: Probation, now: number): Ceiling {
  const successes = plural(successesOwed, 'more approved success', 'more approved successes');
  return {
    id: 'probation',
    level: 'L2-SemiAutonomous',
    reason: `This agent is on probation. ${PROBATION_MEANS}`,
    remedy: `Probation ends in ${timeLeft(until, now)}, or sooner after ${successes} or \`belay unfreeze\`.`,
  };
}

export function capCeiling(level: Level): Ceiling {
  return {
    id: 'cap',
    level,
    reason: `The person capped this agent at ${shortLevel(level)}, where a call ${MEANING_OF[level]}.`,
    remedy: 'The person can raise the cap with "Belay: Unfreeze an Agent" or `belay restore`.',
  };
}
