/** In rising order of autonomy, so that a level's index is its number. */
export const LEVELS = ['L0-Frozen', 'L1-Assisted', 'L2-SemiAutonomous', 'L3-Conditional', 'L4-FullAutonomy'] as const;
export type Level = (typeof LEVELS)[number];

export const DECISIONS = ['pass', 'confirm', 'code', 'deny'] as const;
export type Decision = (typeof DECISIONS)[number];

export const DECISION_AT: Record<Level, Decision> = {
  'L4-FullAutonomy': 'pass',
  'L3-Conditional': 'pass',
  'L2-SemiAutonomous': 'confirm',
  'L1-Assisted': 'code',
  'L0-Frozen': 'deny',
};

export const MEANING_OF: Record<Level, string> = {
  'L4-FullAutonomy': 'runs freely',
  'L3-Conditional': 'runs freely, slowed only in a burst',
  'L2-SemiAutonomous': 'needs a click',
  'L1-Assisted': 'needs a typed code',
  'L0-Frozen': 'is refused',
};

/** The risk at which each level begins. L4 begins at 0. */
export interface Bands {
  L3: number;
  L2: number;
  L1: number;
  L0: number;
}

export const DEFAULT_BANDS: Bands = { L3: 0.15, L2: 0.35, L1: 0.6, L0: 0.8 };

/** A risk that fits no band, such as NaN, is L0. */
export function levelForRisk(risk: number, bands: Bands): Level {
  if (risk < 0) return 'L0-Frozen';
  if (risk < bands.L3) return 'L4-FullAutonomy';
  if (risk < bands.L2) return 'L3-Conditional';
  if (risk < bands.L1) return 'L2-SemiAutonomous';
  return risk < bands.L0 ? 'L1-Assisted' : 'L0-Frozen';
}

export function isBelow(level: Level, other: Level): boolean {
  return LEVELS.indexOf(level) < LEVELS.indexOf(other);
}

export function shortLevel(level: Level): string {
  return level.slice(0, 2);
}

/** Takes `L2` or `L2-SemiAutonomous`, in any case. */
export function parseLevel(text: string): Level | undefined {
  return LEVELS.find((level) => [level, shortLevel(level)].some((name) => name.toLowerCase() === text.toLowerCase()));
}

/** The strategy that a level calls for. */
export function mitigationAt(level: Level, perMinute: number, blockReason = ''): string | null {
  switch (level) {
    case 'L4-FullAutonomy':
      return null;
    case 'L3-Conditional':
      return `Throttle(max=${perMinute}/min)`;
    case 'L2-SemiAutonomous':
    case 'L1-Assisted':
      return 'RequireConfirmation';
    case 'L0-Frozen':
      return `Block(${blockReason})`;
  }
}
