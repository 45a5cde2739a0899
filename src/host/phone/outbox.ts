import { setTimeout as delay } from 'node:timers/promises';
import { noteDelivery } from '../../governor/notify/failure';
import { claimInDay, NTFY_PER_DAY, withLimitNote, type MessageKind } from '../../governor/notify/limits';
import { hostOf, publishRequest, type PhoneMessage } from '../../governor/notify/ntfy';
import type { Pairing } from '../../governor/notify/pairing';
import type { Stores } from '../../governor/stores';
import { debug } from '../../storage/debug-log';
import { OUTAGE_PAUSES, sendWebRequest } from '../../storage/web/request';

/** An agent may be waiting for nothing meanwhile. */
const WHILE_WAITING_PAUSES = [1000, 3000];
const FLUSH_WITHIN_MS = 3000;

/** Sends messages to the phone, within the day's limits, and notes for the status where one did not arrive. */
export class Outbox {
  readonly #sending = new Set<Promise<boolean>>();
  readonly #closed = new AbortController();

  constructor(
    private readonly stores: Stores,
    private readonly pairing: Pairing,
  ) {}

  /** Says whether the server took it. Never throws. */
  send(kind: MessageKind, message: PhoneMessage): Promise<boolean> {
    const sending = this.#send(kind, message)
      .catch((error: unknown) => {
        debug('A message did not reach the phone', error);
        return false;
      })
      .finally(() => this.#sending.delete(sending));
    this.#sending.add(sending);
    return sending;
  }

  /** Gives what is on its way a moment to arrive. */
  async close(): Promise<void> {
    const { signal } = this.#closed;
    await Promise.race([
      Promise.all(this.#sending),
      delay(FLUSH_WITHIN_MS, undefined, { signal }).catch(() => undefined),
    ]);
    this.#closed.abort();
  }

  async #send(kind: MessageKind, message: PhoneMessage): Promise<boolean> {
    const { folder } = this.stores.home;
    const fail = (cause: string): void => noteDelivery(folder, 'phone', `${hostOf(this.pairing)} (${cause})`);
    const room = claimInDay(folder, kind, this.stores.now());
    if (room === 'none') {
      fail(`Belay sends at most ${NTFY_PER_DAY[kind]} of the kind "${kind}" in a day`);
      return false;
    }
    await sendWebRequest(publishRequest(this.pairing, { ...message, message: withLimitNote(message.message, room) }), {
      pauses: kind === 'waiting' ? WHILE_WAITING_PAUSES : OUTAGE_PAUSES,
      signal: this.#closed.signal,
      onFailure: (error) => fail(error.message),
    });
    noteDelivery(folder, 'phone');
    return true;
  }
}
