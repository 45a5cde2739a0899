/**
 * Follows the changes of one thing back from its present value, and gives the index of the earliest that can be taken
 * back. That is 0 if all can, and the chain's length if someone else has changed the thing since the last.
 */
export function walkBack<Value>(
  chain: readonly { before: Value; after: Value }[],
  present: Value,
  isSame: (a: Value, b: Value) => boolean = Object.is,
): number {
  let [value, reached] = [present, chain.length];
  for (let change; (change = chain[reached - 1]);) {
    if (isSame(change.after, value)) [value, reached] = [change.before, reached - 1];
    else {
      // Part of the way may have been gone already, by hand.
      const earlier = chain.slice(0, reached).findIndex(({ before }) => isSame(before, value));
      if (earlier < 0) break;
      reached = earlier;
    }
  }
  return reached;
}

export function numbersOf(changes: readonly { number: number }[]): number[] {
  return changes.map(({ number }) => number);
}
