import type { Loss } from '../loss';
import { interrupts } from '../rules/rule';
import type { Verdict } from './verdict';

type Stakes = Pick<Verdict, 'findings' | 'losses' | 'undoable'>;

/** Whether an approval of what the person was shown would now approve more than that. */
export function hasGrown(shown: Stakes, now: Stakes): boolean {
  const before = new Map(shown.losses.map((loss) => [nameOf(loss), loss]));
  return (
    (shown.undoable && !now.undoable) ||
    now.findings.some(({ rule, stance }) => interrupts(stance) && !shown.findings.some((old) => old.rule === rule)) ||
    now.losses.some((loss) => isLarger(loss, before.get(nameOf(loss))))
  );
}

function nameOf(loss: Loss): string {
  return `${loss.kind} ${'path' in loss ? loss.path : loss.name}`;
}

function isLarger(loss: Loss, old: Loss | undefined): boolean {
  if (!old) return true;
  if ('count' in loss) return 'count' in old && loss.count > old.count;
  // A live database or log grows by itself, and the person would be asked for ever.
  const growsByItself = loss.kind === 'ignored' || loss.kind === 'outside' || /\.(?:log|out)$/.test(loss.path);
  if ('count' in old || growsByItself) return false;
  return (['bytes', 'added', 'removed'] as const).some((size) => (loss[size] ?? 0) > (old[size] ?? 0));
}
