import type { Cassette } from '../file/reader';
import type { Move } from './align';
import { findFork, mayMatter } from './fork';
import { pairSteps, type Pair, type Reason } from './pairing';
import { overlap } from './similarity';
import { stepsOfBoth, type RunStep } from './steps';

/** One line of the alignment, with exchange indexes. */
export interface ComparisonRow extends Move {
  /** Absent if the runs are in step here. */
  reason?: Reason;
  /** The difference may have changed the result, even if the runs recovered from it. */
  mayMatter: boolean;
}

export interface Comparison {
  comparable: boolean;
  /** Where the runs part for good. If only one has the step, the other's index is its next step, or else its last. */
  fork: { good: number; bad: number } | null;
  rows: ComparisonRow[];
  forkRow?: number;
  /** The cassettes that end before their run did. */
  cutShort: (keyof Move)[];
}

export function compareRuns(goodRun: Cassette, badRun: Cassette): Comparison {
  const [good, bad] = stepsOfBoth(goodRun, badRun);
  const pairs = pairSteps(good, bad);
  const runs = { good: goodRun, bad: badRun };
  const cutShort = (['good', 'bad'] as const).filter((side) => breaksOff(runs[side]) || stopsMidway(pairs, side));
  if (!areRelated(good, bad, pairs)) return { comparable: false, fork: null, rows: [], cutShort };
  const rows = pairs.map((pair) => ({
    good: pair.good?.idx,
    bad: pair.bad?.idx,
    reason: pair.reason,
    mayMatter: mayMatter(pair),
  }));
  const forkRow = findFork(pairs);
  if (forkRow === undefined) return { comparable: true, fork: null, rows, cutShort };
  const from = (side: keyof Move, steps: RunStep[]): number =>
    rows.slice(forkRow).find((row) => row[side] !== undefined)?.[side] ?? steps.at(-1)?.idx ?? 0;
  return { comparable: true, fork: { good: from('good', good), bad: from('bad', bad) }, rows, forkRow, cutShort };
}

/** The differences that the runs recovered from. */
export function earlierDifferences({ rows, forkRow }: Comparison): (ComparisonRow & { reason: Reason })[] {
  return rows.slice(0, forkRow).flatMap(({ reason, ...row }) => (reason ? { ...row, reason } : []));
}

function breaksOff(cassette: Cassette): boolean {
  return (
    cassette.isTorn || (cassette.length > 0 && cassette.exchange(cassette.length - 1).response.cut_off !== undefined)
  );
}

/** A recorder that is killed between two exchanges leaves a whole file, which ends in step and on an unanswered call. */
function stopsMidway(pairs: Pair[], side: keyof Move): boolean {
  const last = pairs.findLast((pair) => pair[side]);
  return last !== pairs.at(-1) && last?.isAlike === true && last[side]?.awaitsResult === true;
}

/** Runs of one job start from much the same prompt, or else share a good part of their steps. */
function areRelated(good: RunStep[], bad: RunStep[], pairs: Pair[]): boolean {
  if (!good[0] || !bad[0]) return false;
  const prompt = ({ told }: RunStep): Int32Array => Int32Array.from(told.words.keys()).sort();
  if (overlap(prompt(good[0]), prompt(bad[0])) >= 0.5) return true;
  const inStep = pairs.filter(({ reason }) => !reason || reason === 'negation');
  return inStep.length >= Math.min(good.length, bad.length) / 3;
}
