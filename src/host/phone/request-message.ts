import { onOneLine, truncate } from '../../core/text';
import { lookOfKind, MAX_MESSAGE_BYTES, type PhoneMessage } from '../../governor/notify/ntfy';
import { askerOf, questionLines } from '../../governor/wording/question-text';
import type { LoggedVerdict } from '../../ledger/ledger';
import type { SentRequest, SentRequests, Verb } from './sent-requests';

const LABELS: Record<Verb, string> = { approve: 'Allow once', decline: 'Decline', freeze: 'Freeze' };
/** Leaves room for the note that a limit was reached. */
const MAX_BYTES = MAX_MESSAGE_BYTES - 100;
const MAX_ASKER = 100;

/** A request as the phone shows it. It is made from the ledger's record, in which secrets are already masked. */
export function requestMessage(
  kind: 'waiting' | 'refused',
  verdict: LoggedVerdict,
  request: SentRequest,
  { sent, isRepeat }: { sent: SentRequests; isRepeat: boolean },
): PhoneMessage {
  const asked = { ...verdict, verdict, isRepeat };
  const asker = truncate(onOneLine(askerOf(asked)), MAX_ASKER);
  const isClickEnough = verdict.decision === 'confirm';
  const answer = `${isClickEnough ? `Press ${LABELS.approve} or reply` : 'Reply'} ${sent.codeOf(request)}`;
  const instruction =
    kind === 'waiting'
      ? `${answer} to let it run once. It waits five minutes. After that, the same answer approves its retry.`
      : `${answer} within a day to let its retry run once.`;
  const room = MAX_BYTES - Buffer.byteLength(`…\n\n${instruction}`);
  const verbs: Verb[] = isClickEnough ? ['approve', 'decline', 'freeze'] : ['decline', 'freeze'];
  return {
    title: kind === 'waiting' ? `${asker} wants to run:` : `Belay refused this call of ${asker}:`,
    message: `${cutToBytes(questionLines(asked).join('\n'), room)}\n\n${instruction}`,
    buttons: verbs.map((verb) => ({ label: LABELS[verb], reply: sent.buttonOf(request, verb) })),
    ...lookOfKind(kind),
  };
}

function cutToBytes(text: string, limit: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(limit));
  return read < text.length ? `${text.slice(0, read)}…` : text;
}
