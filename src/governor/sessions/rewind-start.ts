import type { RewindStart } from '../../workspace/revert/request';
import type { Governor } from '../governor';

/** A call that only read, or was refused, is in the ledger alone, and so stands for its moment in its session. */
export function rewindStartOf(
  { stores: { ledger } }: Governor,
  from: RewindStart | undefined,
): RewindStart | undefined {
  const verdict = typeof from === 'string' ? ledger.read((rows) => rows.verdict(from)) : undefined;
  return verdict ? { agent: verdict.agent, session: verdict.session, at: Date.parse(verdict.timestamp) } : from;
}
