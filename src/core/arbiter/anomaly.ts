import { CATEGORIES, type Category } from '../category';

type Counts = Partial<Record<Category, number>>;

/** Compares an agent's latest calls with its usual mix of categories. */
export interface Detector {
  window: Category[];
  /** Calls since the baseline was last set. */
  learning: Counts;
  baseline?: Counts;
}

export const NEW_DETECTOR: Detector = { window: [], learning: {} };

const WINDOW = 20;
const FIRST_BASELINE = 100;
/** Work changes over time, so the baseline is replaced after this many further calls. */
const NEXT_BASELINE = 1000;
const WARM_UP_SCORE = 0.1;
const UNSEEN_SPREAD = 0.1;
const MISSING_CONTRIBUTION = 2;

export function observe(detector: Detector, category: Category): Detector {
  const window = [...detector.window, category].slice(-WINDOW);
  const learning = { ...detector.learning, [category]: (detector.learning[category] ?? 0) + 1 };
  const hasLearned = total(learning) >= (detector.baseline ? NEXT_BASELINE : FIRST_BASELINE);
  return hasLearned ? { window, learning: {}, baseline: learning } : { ...detector, window, learning };
}

export function anomalyOf({ window, baseline }: Detector): number {
  if (!baseline) return WARM_UP_SCORE;
  const size = total(baseline);
  const contributions = CATEGORIES.flatMap((category) => {
    const usual = (baseline[category] ?? 0) / size;
    const recent = window.filter((seen) => seen === category).length / window.length;
    if (recent === 0) return usual > 0.01 ? [MISSING_CONTRIBUTION] : [];
    const spread = usual === 0 ? UNSEEN_SPREAD : Math.max(0.01, Math.sqrt((usual * (1 - usual) * size) / (size - 1)));
    return [Math.abs(recent - usual) / spread];
  });
  return Math.min(1, sum(contributions) / contributions.length / 3);
}

function total(counts: Counts): number {
  return sum(Object.values(counts));
}

function sum(values: number[]): number {
  return values.reduce((a, b) => a + b, 0);
}
