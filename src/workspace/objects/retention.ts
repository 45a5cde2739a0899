import type { Reference } from '../log/object-index';

/** When room is short, the lowest goes first. */
export const RANK = {
  unused: 0,
  output: 1,
  /** A call made it, and it was replaced or removed in the same turn. */
  inBetween: 2,
  older: 3,
  /** The start of a running turn, the last content of a path that is gone, or what an approved action took. */
  onlyCopy: 4,
  onDisk: 5,
  /** The person has been told that it can be restored. */
  openLoss: 6,
} as const;
export type Rank = (typeof RANK)[keyof typeof RANK];

export interface RankedCopy {
  object: string;
  bytes: number;
  rank: Rank;
  /** The number of the latest change that refers to it. */
  change: number;
}

export interface RetentionFacts {
  held: readonly string[];
  /** Those of changes are in the order they happened, each `before` ahead of its `after`. */
  references: readonly Reference[];
  runningTurns: ReadonlySet<number>;
  /** The numbers of the changes that were approved, are not yet judged or are the latest undo, and of open losses. */
  pinned: ReadonlySet<number>;
  lost: ReadonlySet<number>;
}

/** Every copy, the first to go first. It does not know who made any of them. */
export function retentionOrder({ held, references, runningTurns, pinned, lost }: RetentionFacts): RankedCopy[] {
  const copies = new Map(
    held.map((object): [string, RankedCopy] => [object, { object, bytes: 0, rank: 0, change: 0 }]),
  );
  const lastChange = new Map(references.filter(({ change }) => change > 0).map(({ path, change }) => [path, change]));
  /** For each path, the version that the latest change so far made there. */
  const made = new Map<string, Reference>();

  function rankOf(reference: Reference): Rank {
    const { role, object, path, change, turn, isOutput, isDeletion, isPart } = reference;
    if (isOutput) return RANK.output;
    if (role === 'file' || role === 'pack') return RANK.onDisk;
    if (role === 'old-pack') return RANK.onlyCopy;
    if (role === 'after') {
      made.set(path, reference);
      // Unless it is the path's last, the change that replaced it says what it is worth.
      return lastChange.get(path) === change ? RANK.older : RANK.inBetween;
    }
    if (lost.has(change)) return RANK.openLoss;
    if (pinned.has(change)) return RANK.onlyCopy;
    const maker = made.get(path);
    if (turn !== null && maker?.turn === turn && (isPart || maker.object === object)) return RANK.inBetween;
    const isLast = isDeletion && lastChange.get(path) === change;
    return isLast || (turn !== null && runningTurns.has(turn)) ? RANK.onlyCopy : RANK.older;
  }

  for (const reference of references) {
    const [rank, copy] = [rankOf(reference), copies.get(reference.object)];
    if (!copy) continue;
    copy.rank = Math.max(copy.rank, rank) as Rank;
    copy.bytes = reference.bytes;
    copy.change = Math.max(copy.change, reference.change);
  }
  const byAge = (a: RankedCopy, b: RankedCopy): number => (a.rank === RANK.older ? a.change - b.change : 0);
  return [...copies.values()].sort(
    (a, b) => a.rank - b.rank || byAge(a, b) || b.bytes - a.bytes || a.change - b.change,
  );
}
