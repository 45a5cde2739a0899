import { setTimeout as delay } from 'node:timers/promises';
import { fieldsOf } from '../../core/record';
import { messageOf } from '../../core/text';
import { MINUTE } from '../../core/time';
import { OWN_TAG, subscribeRequest } from '../../governor/notify/ntfy';
import type { Pairing } from '../../governor/notify/pairing';
import { openWebRequest, WebError } from '../../storage/web/request';

/** A message on the topic that Belay did not send. */
export interface Reply {
  id: string;
  at: number;
  text: string;
}

export interface Subscriber {
  onReply(reply: Reply): void;
  /** Called each time that the server is reached, and with the cause each time that it is not. */
  onContact(failure?: string): void;
}

/** ntfy sends a sign of life every 45 seconds. */
const SILENT_FOR_MS = 100_000;
const RECONNECT_MS = { first: 1000, most: MINUTE };
const MAX_LINE = 64 * 1024;

/** Reads a topic's replies, in order and at least once, until the signal aborts. It outlasts any outage. */
export class Subscription {
  #since = 'all';

  constructor(
    private readonly pairing: Pairing,
    private readonly subscriber: Subscriber,
    private readonly signal: AbortSignal,
  ) {}

  /** Reads what the server has kept. Throws a `WebError` if it cannot. */
  poll(): Promise<void> {
    return this.#read({ isPoll: true });
  }

  async follow(): Promise<void> {
    const { signal } = this;
    for (let pause = RECONNECT_MS.first; !signal.aborted; pause = Math.min(2 * pause, RECONNECT_MS.most)) {
      const openedAt = performance.now();
      await this.#read({ isPoll: false }).catch((error: unknown) => {
        // A connection that was cut is only made again. It is a failure if that cannot be done.
        if (error instanceof WebError && !signal.aborted) this.subscriber.onContact(messageOf(error));
      });
      if (performance.now() - openedAt > RECONNECT_MS.most) pause = RECONNECT_MS.first;
      await delay(pause, undefined, { signal }).catch(() => undefined);
    }
  }

  async #read(how: { isPoll: boolean }): Promise<void> {
    const response = await openWebRequest(subscribeRequest(this.pairing, this.#since, how), this.signal);
    this.subscriber.onContact();
    const silence = setTimeout(() => response.destroy(), SILENT_FOR_MS);
    let unfinished = '';
    try {
      for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
        silence.refresh();
        const lines = (unfinished + chunk).split('\n');
        unfinished = (lines.pop() ?? '').slice(0, MAX_LINE);
        for (const line of lines) this.#take(line);
      }
    } finally {
      clearTimeout(silence);
    }
  }

  #take(line: string): void {
    const { event, id, time, message, tags } = fieldsIn(line);
    if (event !== 'message' || typeof id !== 'string' || this.signal.aborted) return;
    this.#since = id;
    if (Array.isArray(tags) && tags.includes(OWN_TAG)) return;
    this.subscriber.onReply({ id, at: 1000 * Number(time), text: typeof message === 'string' ? message : '' });
  }
}

function fieldsIn(line: string): Record<string, unknown> {
  try {
    return fieldsOf(JSON.parse(line));
  } catch {
    return {};
  }
}
