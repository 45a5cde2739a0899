import type { Cassette } from '../file/reader';
import { align, type Move } from './align';
import { distance, overlap } from './similarity';
import { contradicts, stanceOf } from './polarity';
import { runStepsOf, type RunStep } from './steps';

/** A pair that costs no more than this is in step. */
const IN_STEP = 0.3;
const RELATED = 0.5;
/** This many moves in step end a passing difference. */
const RECOVERY = 2;

export const REASONS = {
  only: 'only one run has this step',
  failure: 'the request failed in only one run',
  calls: 'the tool calls differ',
  contradiction: 'the answers contradict each other',
  input: 'the model was told different things',
  answer: 'the answers differ',
};
export type Reason = keyof typeof REASONS;

/** One line of the alignment, with exchange indexes. */
export interface ComparisonRow extends Move {
  /** Absent if the runs are in step here. */
  reason?: Reason;
}

export interface Comparison {
  comparable: boolean;
  /** Where only one run has the step, the other's index is its next step, or else its last. */
  fork: { good: number; bad: number } | null;
  rows: ComparisonRow[];
  forkRow?: number;
}

interface Judged extends Move {
  reason?: Reason;
  /** What was done or decided stays so, even if the runs then look alike again. */
  lasts: boolean;
}

export function compareRuns(goodRun: Cassette, badRun: Cassette): Comparison {
  const [good, bad] = [runStepsOf(goodRun), runStepsOf(badRun)];
  const moves = align(good.length, bad.length, (i, j) => estimate(good[i], bad[j])).map((move): Judged => ({
    ...move,
    ...judge(good[move.good ?? -1], bad[move.bad ?? -1]),
  }));
  if (!areRelated(good, bad, moves)) return { comparable: false, fork: null, rows: [] };
  const rows = moves.map((move) => ({
    good: good[move.good ?? -1]?.idx,
    bad: bad[move.bad ?? -1]?.idx,
    reason: move.reason,
  }));
  const forkRow = findFork(moves);
  if (forkRow === undefined) return { comparable: true, fork: null, rows };
  const from = (side: keyof Move, steps: RunStep[]): number =>
    rows.slice(forkRow).find((row) => row[side] !== undefined)?.[side] ?? steps.at(-1)?.idx ?? 0;
  return { comparable: true, fork: { good: from('good', good), bad: from('bad', bad) }, rows, forkRow };
}

const sameActions = (a: RunStep, b: RunStep): boolean =>
  a.actions.length === b.actions.length && a.actions.every((action) => b.actions.includes(action));

/** Every pair of steps is priced for the alignment, so this looks at samples only. The answer counts for most. */
function estimate(a: RunStep | undefined, b: RunStep | undefined): number {
  if (!a || !b || a.hasFailed !== b.hasFailed) return 1;
  const answer = 1 - overlap(a.answer.sketch, b.answer.sketch);
  return (
    0.75 * (sameActions(a, b) ? answer : Math.max(answer, RELATED)) + 0.25 * (1 - overlap(a.told.sketch, b.told.sketch))
  );
}

function judge(a: RunStep | undefined, b: RunStep | undefined): Pick<Judged, 'reason' | 'lasts'> {
  if (!a || !b) return { reason: 'only', lasts: Boolean((a ?? b)?.actions.length) };
  const acts = !sameActions(a, b);
  if (a.hasFailed !== b.hasFailed) return { reason: 'failure', lasts: acts };
  if (acts) return { reason: 'calls', lasts: true };
  const answer = distance(a.answer.words, b.answer.words);
  // Words said in passing before a tool call decide nothing: the call does.
  if (
    a.actions.length === 0 &&
    answer <= RELATED &&
    a.prose !== b.prose &&
    contradicts(stanceOf(a.prose), stanceOf(b.prose))
  )
    return { reason: 'contradiction', lasts: true };
  if (distance(a.told.words, b.told.words) > IN_STEP) return { reason: 'input', lasts: false };
  return { reason: answer > IN_STEP ? 'answer' : undefined, lasts: false };
}

/** Runs of one job start from much the same prompt, or else share a good part of their steps. */
function areRelated(good: RunStep[], bad: RunStep[], moves: Judged[]): boolean {
  if (!good[0] || !bad[0]) return false;
  if (distance(good[0].told.words, bad[0].told.words) <= RELATED) return true;
  return moves.filter(({ reason }) => !reason).length >= Math.min(good.length, bad.length) / 3;
}

/** The start of the first stretch out of step that the runs do not recover from. */
function findFork(moves: Judged[]): number | undefined {
  let start: number | undefined;
  let inStep = 0;
  for (const [index, { reason, lasts }] of moves.entries()) {
    if (reason) start ??= index;
    if (lasts) return start;
    inStep = reason ? 0 : inStep + 1;
    if (inStep >= RECOVERY) start = undefined;
  }
  return start;
}
