import type { Target } from '../rules/rule';
import { HOUR, isRecent } from '../time';

/** What the person chose to keep by declining an action. */
export interface Decline {
  /** A digest of the declined action. Repeating exactly that asks again. */
  action: string;
  targets: Target[];
  at: number;
}

export const REMEMBERED_FOR = HOUR;
const MAX_DECLINES = 50;
const MAX_TARGETS = 2000;

export function withDecline(declines: readonly Decline[], decline: Decline): Decline[] {
  const others = unexpired(declines, decline.at).filter(({ action }) => action !== decline.action);
  if (decline.targets.length === 0) return others;
  return [...others, { ...decline, targets: decline.targets.slice(0, MAX_TARGETS) }].slice(-MAX_DECLINES);
}

/** An approval forgets every decline of the same action or the same targets. */
export function withApproval(declines: readonly Decline[], action: string, targets: readonly Target[]): Decline[] {
  return declines.filter((decline) => decline.action !== action && !sharedTarget(decline.targets, targets));
}

/** A declined target that this action would destroy by another route. */
export function declinedTarget(
  declines: readonly Decline[],
  action: string,
  targets: readonly Target[],
  now: number,
): Target | undefined {
  if (targets.length === 0) return undefined;
  const inForce = unexpired(declines, now);
  if (inForce.some((decline) => decline.action === action)) return undefined;
  return sharedTarget(
    inForce.flatMap((decline) => decline.targets),
    targets,
  );
}

export function unexpired(declines: readonly Decline[], now: number): Decline[] {
  return declines.filter(({ at }) => isRecent(at, REMEMBERED_FOR, now));
}

function sharedTarget(kept: readonly Target[], destroyed: readonly Target[]): Target | undefined {
  if (kept.length === 0) return undefined;
  const destroyedKeys = new Set(destroyed.map(keyOf));
  const holdingDestroyed = new Set(destroyed.flatMap(withHolders));
  return kept.find(
    (target) => holdingDestroyed.has(keyOf(target)) || withHolders(target).some((key) => destroyedKeys.has(key)),
  );
}

function keyOf({ kind, name }: Target): string {
  return `${kind}:${name}`;
}

/** The target's key and, for a path, those of the folders above it. */
function withHolders(target: Target): string[] {
  const key = keyOf(target);
  if (target.kind !== 'path') return [key];
  return [key, ...Array.from(key.matchAll(/\//g), ({ index }) => key.slice(0, index))];
}
