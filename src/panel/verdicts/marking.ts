import { makeVisible } from '../../core/text';

export interface Piece {
  text: string;
  isMarked: boolean;
}

/** Splits an action around the segments at fault. Each piece is safe to show. */
export function markSegments(action: string, segments: readonly string[]): Piece[] {
  const marked = new Uint8Array(action.length);
  for (const segment of new Set(segments.filter(Boolean))) {
    const starts: number[] = [];
    for (let at = action.indexOf(segment); at !== -1; at = action.indexOf(segment, at + segment.length))
      starts.push(at);
    // `rm a` is not at fault in `rm ab`.
    const whole = starts.filter((at) => !/[\w./-]/.test(action.charAt(at - 1) + action.charAt(at + segment.length)));
    for (const at of whole.length > 0 ? whole : starts) marked.fill(1, at, at + segment.length);
  }
  const pieces: Piece[] = [];
  for (let from = 0; from < action.length;) {
    const isMarked = marked[from] === 1;
    const change = marked.indexOf(isMarked ? 0 : 1, from);
    const to = change === -1 ? action.length : change;
    pieces.push({ text: makeVisible(action.slice(from, to)), isMarked });
    from = to;
  }
  return pieces;
}
