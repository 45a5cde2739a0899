const GAP_OPEN = 0.6;
const GAP_EXTEND = 0.3;

/** Positions in the two runs. A step with no partner has only one. */
export interface Move {
  good?: number;
  bad?: number;
}

const [PAIR, GOOD_ONLY, BAD_ONLY] = [0, 1, 2];

/** The cheapest global alignment with affine gaps (Gotoh). A gap cannot switch sides without a pair between. */
export function align(goodCount: number, badCount: number, cost: (good: number, bad: number) => number): Move[] {
  const width = badCount + 1;
  /** For each cell and each kind of last move, the kind of move before it. */
  const before = new Uint8Array((goodCount + 1) * width * 3);
  let above = new Float64Array(width * 3);
  const at = (row: Float64Array, j: number, kind: number): number => row[j * 3 + kind] ?? Infinity;
  const cheapest = (row: Float64Array, j: number): number => {
    const gap = at(row, j, GOOD_ONLY) <= at(row, j, BAD_ONLY) ? GOOD_ONLY : BAD_ONLY;
    return at(row, j, PAIR) <= at(row, j, gap) ? PAIR : gap;
  };

  for (let i = 0; i <= goodCount; i++) {
    const row = new Float64Array(width * 3).fill(Infinity);
    const set = (j: number, kind: number, previous: number, total: number): void => {
      row[j * 3 + kind] = total;
      before[(i * width + j) * 3 + kind] = previous;
    };
    const gap = (j: number, kind: number, source: Float64Array, from: number): void => {
      const opened = at(source, from, PAIR) + GAP_OPEN;
      const extended = at(source, from, kind) + GAP_EXTEND;
      set(j, kind, opened <= extended ? PAIR : kind, Math.min(opened, extended));
    };
    if (i === 0) row[PAIR] = 0;
    for (let j = 0; j <= badCount; j++) {
      if (i > 0 && j > 0) {
        const previous = cheapest(above, j - 1);
        set(j, PAIR, previous, at(above, j - 1, previous) + cost(i - 1, j - 1));
      }
      if (i > 0) gap(j, GOOD_ONLY, above, j);
      if (j > 0) gap(j, BAD_ONLY, row, j - 1);
    }
    above = row;
  }

  const moves: Move[] = [];
  for (let i = goodCount, j = badCount, kind = cheapest(above, j); i > 0 || j > 0;) {
    const previous = before[(i * width + j) * 3 + kind] ?? PAIR;
    moves.push({ good: kind === BAD_ONLY ? undefined : --i, bad: kind === GOOD_ONLY ? undefined : --j });
    kind = previous;
  }
  return moves.reverse();
}
