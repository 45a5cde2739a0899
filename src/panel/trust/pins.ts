import type { TrustMark } from '../../core/arbiter/trust-mark';

const MARK_WIDTH = 20;

export interface Pin {
  /** The newest first. */
  marks: [TrustMark, ...TrustMark[]];
  left: number;
}

/** Marks, newest first, that would overlap step aside by a place or two. Any that still do share a pin. */
export function pinsOf(marks: readonly TrustMark[], leftOf: (at: number) => number): Pin[] {
  const pins: Pin[] = [];
  for (const mark of marks) {
    const [neighbour] = pins;
    const exact = leftOf(mark.at);
    const left = Math.min(exact, (neighbour?.left ?? Infinity) - MARK_WIDTH);
    const fits = exact - left <= 2 * MARK_WIDTH && left >= MARK_WIDTH / 2;
    if (fits || !neighbour) pins.unshift({ marks: [mark], left });
    else neighbour.marks.push(mark);
  }
  return pins;
}
