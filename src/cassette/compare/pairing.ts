import { align } from './align';
import { contradiction } from './polarity';
import { distance, overlap } from './similarity';
import type { RunStep } from './steps';

/** Two texts this close always say the same. */
const ALIKE = 0.3;
/** Two texts this far apart never do. Between the two, it depends on how freely these runs reword. */
const UNRELATED = 0.6;
/** Taken off a pair's cost if the pair before it matches too, so that a stock step stays with its neighbours. */
const CONTINUITY = 0.4;

export const REASONS = {
  only: 'only one run has this step',
  repeat: 'one run repeats its last step',
  failure: 'the request failed in only one run',
  calls: 'the tool calls differ',
  contradiction: 'the answers contradict each other',
  negation: 'the answers are worded differently, and may contradict each other',
  input: 'the model was told different things',
  answer: 'the answers differ',
};
export type Reason = keyof typeof REASONS;

/** A step of each run, or of only one. */
export interface Pair {
  good?: RunStep;
  bad?: RunStep;
  /** Absent if the runs are in step here. */
  reason?: Reason;
  /** The model did much the same in both, even if there is a reason. */
  isAlike: boolean;
  /** A call that may change something differs. */
  acts: boolean;
  /** From 0 to 1: how little of a likeness here could be chance. A step that a run takes often proves little. */
  rarity: number;
}

/** Lines the runs up, and says how each pair of steps differs. */
export function pairSteps(good: RunStep[], bad: RunStep[]): Pair[] {
  const costs = good.map((a) => Float32Array.from(bad, (b) => estimate(a, b)));
  const cost = (i: number, j: number): number => costs[i]?.[j] ?? 1;
  const continues = (i: number, j: number): boolean => cost(i, j) < 0.5 && (i + j === 0 || cost(i - 1, j - 1) < 0.5);
  const moves = align(good.length, bad.length, (i, j) => cost(i, j) - (continues(i, j) ? CONTINUITY : 0));
  const lined = moves.map(({ good: i = -1, bad: j = -1 }) => {
    const lookalikes = costs[i]?.filter((other) => other <= cost(i, j) + 0.1).length ?? 1;
    return { good: good[i], bad: bad[j], rarity: Math.min(1, 2 / lookalikes) };
  });
  const tolerance = toleranceOf(lined);
  const pairs = lined.map((pair) => ({ ...pair, ...judge(pair.good, pair.bad, tolerance) }));
  return withRepeats(withRepeats(pairs, 'good', tolerance), 'bad', tolerance);
}

const sameActions = (a: RunStep, b: RunStep): boolean =>
  a.actions.length === b.actions.length && a.actions.every((action) => b.actions.includes(action));

/** Every pair of steps is priced for the alignment, so this looks at samples only. The answer counts for most. */
function estimate(a: RunStep, b: RunStep): number {
  if (a.hasFailed !== b.hasFailed) return 1;
  const answer = 1 - overlap(a.answer.sketch, b.answer.sketch);
  const told = 1 - overlap(a.told.sketch, b.told.sketch);
  return 0.8 * (sameActions(a, b) ? answer : Math.max(answer, 0.5)) + 0.2 * told;
}

/** Words said in passing before a tool call decide little: the call does. */
function answerDistance(a: RunStep, b: RunStep): number {
  return distance(a.answer, b.answer) * (a.actions.length > 0 && sameActions(a, b) ? 0.6 : 1);
}

/** How far apart two texts may be and still say the same, judged by how much the runs reword while they begin alike. */
function toleranceOf(lined: Pick<Pair, 'good' | 'bad'>[]): number {
  const opening = [0];
  for (const { good, bad } of lined) {
    if (!good || !bad) continue;
    const apart = answerDistance(good, bad);
    if (apart >= UNRELATED) break;
    opening.push(apart);
  }
  const usual = opening.sort((a, b) => a - b)[(opening.length - 1) >> 1] ?? 0;
  return Math.min(UNRELATED, ALIKE + 1.5 * usual);
}

function judge(a: RunStep | undefined, b: RunStep | undefined, tolerance: number): Omit<Pair, 'rarity'> {
  if (!a || !b) return { reason: 'only', isAlike: false, acts: Boolean((a ?? b)?.actions.length) };
  const acts = !sameActions(a, b);
  if (a.hasFailed !== b.hasFailed) return { reason: 'failure', isAlike: false, acts };
  const apart = answerDistance(a, b);
  const isAlike = apart <= tolerance;
  if (acts) return { reason: 'calls', isAlike, acts };
  const opposed = a.actions.length === 0 && apart < UNRELATED ? contradiction(a.prose, b.prose) : undefined;
  if (opposed === 'plain') return { reason: 'contradiction', isAlike, acts };
  if (distance(a.told, b.told) > tolerance) return { reason: 'input', isAlike, acts };
  return { reason: opposed ? 'negation' : isAlike ? undefined : 'answer', isAlike, acts };
}

/**
 * Gives a line of its own to a step that only says again what its run has just said in step with the other. A run
 * that says it a third time is stuck, which is a real difference.
 */
function withRepeats(pairs: Pair[], side: 'good' | 'bad', tolerance: number): Pair[] {
  const own = pairs.filter((pair) => pair[side]);
  const repeats = (step: RunStep | undefined, earlier: RunStep): step is RunStep =>
    step !== undefined && sameActions(step, earlier) && answerDistance(step, earlier) <= tolerance;
  const replaced = new Map<Pair, Pair[]>();
  own.forEach((pair, at) => {
    const [step, next] = [pair[side], own[at + 1]];
    const again = next?.[side];
    if (!step || !pair.isAlike || !next || next.isAlike) return;
    if (!repeats(again, step) || repeats(own[at + 2]?.[side], step)) return;
    const alone = { isAlike: false, rarity: 0 };
    replaced.set(pair, [pair, { ...alone, [side]: again, reason: 'repeat', acts: again.actions.length > 0 }]);
    const { good, bad } = side === 'good' ? { ...next, good: undefined } : { ...next, bad: undefined };
    replaced.set(next, (good ?? bad) ? [{ ...alone, good, bad, ...judge(good, bad, tolerance) }] : []);
  });
  return pairs.flatMap((pair) => replaced.get(pair) ?? pair);
}
