import type { Governor } from '../../governor/governor';
import { readPairing, type Pairing } from '../../governor/notify/pairing';
import type { Asker } from '../../governor/question';
import { debug, logged } from '../../storage/debug-log';
import type { PhoneLine } from './line';
import { SentRequests } from './sent-requests';

/** The person's phone, if they have paired one. With none, this opens no connection. */
export class Phone {
  #open: { topic: string; line: Promise<PhoneLine | undefined> } | undefined;
  #isClosed = false;

  constructor(private readonly governor: Governor) {}

  get isPaired(): boolean {
    return this.#pairing() !== undefined;
  }

  /** Those that were lately sent to it, so that they can be kept from a model. */
  codes(): string[] {
    const pairing = this.#pairing();
    return pairing ? new SentRequests(this.governor.home.folder, pairing.key).codes() : [];
  }

  /** Puts each question to the phone as well as to `desk`. The first answer wins. */
  alongside(desk: Asker): Asker {
    return {
      ask: async (question, signal) => {
        const line = await this.listen();
        return line ? line.ask(question, desk, signal) : desk.ask(question, signal);
      },
    };
  }

  /** Starts or stops listening for replies, as the pairing now stands. */
  async listen(): Promise<PhoneLine | undefined> {
    const pairing = this.#isClosed ? undefined : this.#pairing();
    const former = this.#open;
    if (former?.topic === pairing?.topic) return former?.line;
    const open = (this.#open = pairing && {
      topic: pairing.topic,
      line: import('./line')
        .then(({ PhoneLine }) => new PhoneLine(this.governor, pairing))
        .catch(logged('The phone cannot be asked')),
    });
    await (await former?.line)?.close();
    return open?.line;
  }

  /** Whether a refused call may yet be approved from the phone, or its retry declined, so that somebody must go on listening. */
  async expectsReply(): Promise<boolean> {
    return (await this.#open?.line)?.expectsReply ?? false;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.listen();
  }

  #pairing(): Pairing | undefined {
    try {
      return readPairing(this.governor.home.folder);
    } catch (error) {
      // The status shows this fault.
      debug('The pairing cannot be read', error);
      return undefined;
    }
  }
}
