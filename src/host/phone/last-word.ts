import type { ToolCall } from '../../core/action';
import { actionDigest } from '../../governor/call-identity';
import type { Governor } from '../../governor/governor';
import { listGrants } from '../../governor/grants/grant-store';
import type { Stores } from '../../governor/stores';
import { latestWordSince } from '../../ledger/grants';
import { Phone } from './phone';

/**
 * Before a call whose retry is approved, fetches any no that the phone has sent since. It opens a line of its own,
 * since there may be none, and one that is open may have died unnoticed while the machine slept.
 */
export async function hearLastWord(governor: Governor, call: ToolCall): Promise<void> {
  const phone = new Phone(governor);
  const retries = phone.isPaired ? listGrants(governor.stores).filter((grant) => grant.kind === 'retry') : [];
  if (!retries.some((retry) => retry.agent === call.agent && retry.actionDigest === actionDigest(call))) return;
  const line = await phone.listen();
  await line?.caughtUp;
  await phone.close();
}

/** Whether the latest word on this verdict's call is a no that came after the time `at`. */
export function wasDeclinedAfter({ ledger }: Stores, verdictId: string, at: number): boolean {
  const word = ledger.read(({ database }) => latestWordSince(database, verdictId));
  return word?.kind === 'answer' && word.answer.kind === 'declined' && word.at > at;
}
