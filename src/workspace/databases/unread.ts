import { isWithin } from '../../core/places';
import type { CallContext } from '../../core/call-context';
import { isDamage } from '../../storage/damage';
import { isAtWork } from '../detect/evidence';
import { judgeCall } from '../detect/record-loss';
import type { Link } from '../log/changes';
import type { FollowedDatabase, Part, PartChange, Unread } from '../log/databases';
import type { Log } from '../log/log';
import { THE_LEDGER } from '../log/sessions';
import type { Store } from '../store';
import type { Target } from './find/targets';

// A change that no scan could read in time is still owed to the calls that were at work. Whoever reads it tells them.

/** Adds whoever may have given the database this mark. */
export function withWriters(
  log: Log,
  { root, id }: { root: string; id: string },
  unread: Unread | undefined,
  mark: string | undefined,
): Unread {
  if (unread && mark !== undefined && mark === unread.mark) return unread;
  const calls = log.operations.unclosed(root).flatMap((call) => {
    const { scope, named, databases = [] } = call.intent;
    const mayWrite = scope === 'tree' || databases.includes(id) || named.some((path) => isWithin(id, path));
    return mayWrite && isAtWork(call) ? call.number : [];
  });
  return {
    mark,
    at: Date.now(),
    calls: [...new Set([...(unread?.calls ?? []), ...calls])],
    isShared: unread?.isShared === true || calls.length === 0,
  };
}

/** Call in a transaction. */
export function logLate(log: Log, root: string, changes: readonly PartChange[], unread: Unread): void {
  if (changes.length === 0) return;
  const calls = unread.calls.flatMap((number) => log.operations.get(number) ?? []);
  const links = calls.map(({ number }): Link => ({ operation: number, kind: 'during' }));
  if (links.length === 0) {
    const { number } = log.operations.add({ workspace: root, kind: 'between', state: 'closed', ended: Date.now() });
    links.push({ operation: number, kind: 'person' });
  }
  const found = { workspace: root, scan: log.state(root).scans, turn: calls.at(-1)?.turn ?? null, links };
  const late = (part: Part | undefined): Part | undefined =>
    part && { ...part, readLate: unread.isShared ? 'shared' : 'calls' };
  for (const change of changes)
    log.changes.addPart({ ...change, before: late(change.before), after: late(change.after) }, found);
}

/** A damaged SQLite file has no tables to tell what was lost, so its own versions must. Gives the calls to judge by them. */
export function leaveToFileIfDamaged(error: unknown, { id }: Target, followed: FollowedDatabase): Unread | undefined {
  const { fault, unread, since } = followed;
  if (!isDamage(error) || !fault || since === undefined) return undefined;
  Object.assign(followed, {
    fault: { ...fault, isNewDamage: true },
    since: undefined,
    mark: undefined,
    unread: undefined,
  });
  return unread && { ...unread, damaged: id };
}

/** A call that is still at work is judged when it ends. True if a loss was found. */
export async function judgeLate(store: Store, context: CallContext, unread: Unread | undefined): Promise<boolean> {
  const { log } = store;
  let isFound = false;
  for (const number of unread?.calls ?? []) {
    const call = log.operations.get(number);
    if (!call || isAtWork(call)) continue;
    const passedOver = log.changes.of(number).files.find(({ path }) => path === unread?.damaged)?.number ?? Infinity;
    const loss = await judgeCall(store, context, { ...call, judged: Math.min(call.judged, passedOver - 1) });
    if (loss) log.sessions.leaveNotice(THE_LEDGER, { kind: 'loss-id', id: loss.id });
    isFound ||= loss !== undefined;
  }
  return isFound;
}
