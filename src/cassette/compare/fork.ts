import type { Pair } from './pairing';

// Each difference adds to a doubt, and each step that the runs take alike removes some: 1, if that step is a rare one.
// The runs have recovered when no doubt is left.

const DOUBT = { ordinary: 0.7, mayMatter: 1.2, inputAlone: 0.1 };
/** However long the runs were apart, this many rare steps in step bring them back together. */
const MAX_DOUBT = 3;
const MIN_RELIEF = 0.25;
/** What a call did stays done. Runs that end within this many steps of it have not shown that they recovered. */
const STEPS_TO_OUTLIVE_A_CALL = 5;

/** Whether a difference may have changed the result, even if the runs then look alike again. */
export function mayMatter({ reason, acts }: Pair): boolean {
  return acts || reason === 'contradiction' || reason === 'negation';
}

/** The first pair of the stretch that the runs do not recover from. */
export function findFork(pairs: Pair[]): number | undefined {
  let start: number | undefined;
  let doubt = 0;
  for (const [index, pair] of pairs.entries()) {
    if (pair.reason === 'repeat') continue;
    const differs = counts(pair, pairs[index - 1], index === pairs.length - 1);
    if (pair.isAlike) doubt -= Math.max(MIN_RELIEF, pair.rarity * (differs ? 0.5 : 1));
    if (doubt <= 0) [start, doubt] = [undefined, 0];
    if (!differs || (pair.isAlike && start !== undefined)) continue;
    start ??= index;
    const added = mayMatter(pair) ? DOUBT.mayMatter : pair.isAlike ? DOUBT.inputAlone : DOUBT.ordinary;
    doubt = Math.min(MAX_DOUBT, doubt + added);
  }
  return start ?? callNotOutlived(pairs);
}

/** Whether a pair is evidence that the runs part. */
function counts({ reason, isAlike }: Pair, previous: Pair | undefined, isLast: boolean): boolean {
  if (!isAlike) return true;
  // With a step after it, a reworded answer is judged by that step. The last one has to speak for itself.
  if (reason === 'negation') return isLast;
  // Input that keeps differing to no effect, such as a counter, does not explain a later fork.
  if (reason === 'input') return previous?.reason !== 'input' && previous?.reason !== 'repeat';
  return reason !== undefined;
}

function callNotOutlived(pairs: Pair[]): number | undefined {
  const found = pairs.findIndex(
    ({ acts, reason }, index) => acts && reason !== 'repeat' && pairs.length - index <= STEPS_TO_OUTLIVE_A_CALL,
  );
  if (found === -1) return undefined;
  return pairs.slice(0, found).findLastIndex(({ reason }) => !reason || reason === 'repeat') + 1;
}
