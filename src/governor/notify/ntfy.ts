import type { WebRequest } from '../../storage/web/request';
import type { Alert } from './alerts';
import type { Pairing } from './pairing';

export interface PhoneMessage {
  title: string;
  message: string;
  /** From 1 to 5. Below 3, a phone makes no sound. */
  priority: number;
  tags?: string[];
  /** Pressing one posts its `reply` to the topic. */
  buttons?: { label: string; reply: string }[];
}

/** Tells Belay's own messages from the person's replies, which come on the same topic. */
export const OWN_TAG = 'belay';
/** ntfy turns a longer message into an attachment, or refuses it. */
export const MAX_MESSAGE_BYTES = 4096;

const ICONS = { waiting: 'key', refused: 'no_entry', loss: 'warning', freeze: 'lock', probation: 'hourglass' };

export function lookOfKind(kind: Alert['kind']): { priority: number; tags: string[] } {
  return { priority: kind === 'waiting' || kind === 'loss' ? 4 : 3, tags: [ICONS[kind], kind] };
}

export function publishRequest(pairing: Pairing, { buttons = [], tags = [], ...text }: PhoneMessage): WebRequest {
  const { server, topic } = pairing;
  const headers = authorisationOf(pairing);
  const actions = buttons.map(({ label, reply }) => ({
    ...{ action: 'http', label, method: 'POST', url: `${server}/${topic}?priority=min`, body: reply, clear: true },
    ...(pairing.token !== undefined && { headers }),
  }));
  return {
    url: `${server}/`,
    headers: { ...headers, 'content-type': 'application/json' },
    body: JSON.stringify({ topic, ...text, tags: [...tags, OWN_TAG], actions }),
  };
}

/** `since` is a message's id, or `all`. A poll ends once it has given what the server kept. */
export function subscribeRequest(pairing: Pairing, since: string, { isPoll }: { isPoll: boolean }): WebRequest {
  const query = new URLSearchParams({ since, ...(isPoll && { poll: '1' }) });
  return { url: `${pairing.server}/${pairing.topic}/json?${query.toString()}`, headers: authorisationOf(pairing) };
}

export function hostOf({ server }: Pick<Pairing, 'server'>): string {
  return new URL(server).host;
}

function authorisationOf({ token }: Pairing): Record<string, string> {
  return token === undefined ? {} : { Authorization: `Bearer ${token}` };
}
