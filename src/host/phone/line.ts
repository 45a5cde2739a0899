import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import { AnsweredElsewhere, isMissed, type Answer } from '../../core/answer';
import { CODE_LIFETIME_MS, maskCodes } from '../../core/gate';
import { isRecent } from '../../core/time';
import { actionDigest } from '../../governor/call-identity';
import type { Governor } from '../../governor/governor';
import { listGrants, listMissed } from '../../governor/grants/grant-store';
import { takeRetry } from '../../governor/grants/retry';
import { alertsFolder, noteDelivery } from '../../governor/notify/failure';
import { claimInPeriod, withLimitNote } from '../../governor/notify/limits';
import { hostOf } from '../../governor/notify/ntfy';
import type { Pairing } from '../../governor/notify/pairing';
import type { Asker, Question } from '../../governor/question';
import { debug, logged } from '../../storage/debug-log';
import { ensurePrivateFolder } from '../../storage/home';
import { Presence } from '../presence';
import { Outbox } from './outbox';
import { Replies } from './replies';
import { requestMessage } from './request-message';
import { ANSWERABLE_FOR, KEPT_FOR, SentRequests, type SentRequest } from './sent-requests';
import { Subscription, type Reply } from './subscription';

interface Waiting {
  question: Question;
  request: SentRequest;
  settle(answer: Answer): void;
}

const LOOK_EVERY_MS = 500;
const CATCH_UP_WITHIN_MS = 5000;
const QUIET_PRIORITY = 2;

/** One process's connection to the paired phone: it sends requests there, and listens for replies until it is closed. */
export class PhoneLine {
  /** Settles once the replies that the server had kept are dealt with, or it has taken too long to give them. */
  readonly caughtUp: Promise<unknown>;
  readonly #sent: SentRequests;
  readonly #outbox: Outbox;
  readonly #replies: Replies;
  readonly #presence: Presence;
  readonly #waiting = new Map<string, Waiting>();
  /** Replies to requests that wait in another process. They are taken up here if that one goes. */
  readonly #postponed: Reply[] = [];
  readonly #closed = new AbortController();
  readonly #timer = setInterval(() => this.#look(), LOOK_EVERY_MS).unref();

  constructor(
    private readonly governor: Governor,
    private readonly pairing: Pairing,
  ) {
    ensurePrivateFolder(alertsFolder(governor.home.folder));
    this.#sent = new SentRequests(governor.home.folder, pairing.key);
    this.#outbox = new Outbox(governor.stores, pairing);
    this.#replies = new Replies(governor, this.#sent, this.#waiting);
    this.#presence = new Presence(governor.home.folder);
    const subscription = new Subscription(
      pairing,
      { onReply: (reply) => this.#take(reply), onContact: (failure) => this.#noteContact(failure) },
      this.#closed.signal,
    );
    const polled = subscription.poll().catch(logged("The phone's replies could not be fetched"));
    void polled.then(() => subscription.follow());
    this.caughtUp = Promise.race([polled, delay(CATCH_UP_WITHIN_MS, undefined, { ref: false })]);
  }

  get expectsReply(): boolean {
    const { governor } = this;
    const isAnswerable = ({ at }: SentRequest): boolean => isRecent(at, ANSWERABLE_FOR, governor.now());
    const isOpen =
      listMissed(governor.stores).length > 0 || listGrants(governor.stores).some(({ kind }) => kind === 'retry');
    return isOpen && this.#sent.all().some(isAnswerable);
  }

  async ask(question: Question, desk: Asker, signal: AbortSignal): Promise<Answer> {
    const { verdictId, call, verdict } = question;
    const request = {
      verdictId,
      agent: call.agent,
      actionDigest: actionDigest(call),
      at: this.governor.now(),
      pid: process.pid,
    };
    // The person may have approved this call's retry while nobody was listening.
    await this.caughtUp;
    const retried = takeRetry(this.governor.stores, request, verdict);
    if (retried) return retried;

    const answered = new AbortController();
    const atDesk = desk.ask(question, AbortSignal.any([signal, answered.signal]));
    const atOnce = await Promise.race([atDesk, nextTurn()]);
    if (atOnce && (atOnce.kind !== 'nobody' || this.#presence.isAway)) {
      if (isMissed(atOnce) || atOnce.kind === 'deferred') this.#sendRefused(question, request);
      return atOnce.kind === 'nobody' ? { kind: 'away' } : atOnce;
    }
    const answer = await this.#wait(question, request, atOnce ? undefined : atDesk, signal);
    answered.abort(new AnsweredElsewhere(answer));
    if (answer.kind !== 'declined' || answer.note === undefined) return answer;
    return { ...answer, note: maskCodes(answer.note, this.#sent.codes()) };
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.#closed.abort();
    await this.#outbox.close();
  }

  /** With a desk, that says when the time is up. With none, the request waits only while the phone can answer it. */
  #wait(
    question: Question,
    request: SentRequest,
    atDesk: Promise<Answer> | undefined,
    signal: AbortSignal,
  ): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const ended = new AbortController();
      const settle = (answer: Answer): void => {
        this.#waiting.delete(request.verdictId);
        ended.abort();
        resolve(answer);
      };
      this.#waiting.set(request.verdictId, { question, request, settle });
      void this.#send('waiting', question, request).then((hasArrived) => {
        if (hasArrived || ended.signal.aborted) return;
        if (atDesk)
          return void atDesk.then((answer) => isMissed(answer) && this.#sendRefused(question, request), reject);
        settle({ kind: 'nobody' });
        this.#sendRefused(question, request);
      });
      if (atDesk) return void atDesk.then(settle, reject);

      const timer = setTimeout(() => {
        this.#presence.markAway(request.at);
        settle({ kind: 'unanswered' });
      }, CODE_LIFETIME_MS);
      ended.signal.addEventListener('abort', () => clearTimeout(timer));
      for (const cause of [signal, this.#closed.signal]) {
        if (cause.aborted) settle({ kind: 'withdrawn' });
        else cause.addEventListener('abort', () => settle({ kind: 'withdrawn' }), { signal: ended.signal });
      }
    });
  }

  /** An agent that tries again and again must not wake the person each time. */
  #sendRefused(question: Question, request: SentRequest): void {
    const isSameCall = (other: SentRequest): boolean =>
      other.agent === request.agent && other.actionDigest === request.actionDigest && this.#sent.hasTriesLeft(other);
    if (!this.#replies.openRequests().some(isSameCall)) void this.#send('refused', question, request);
  }

  async #send(kind: 'waiting' | 'refused', { isRepeat }: Question, request: SentRequest): Promise<boolean> {
    const sent = this.#sent;
    try {
      const verdict = this.governor.stores.ledger.read((ledger) => ledger.verdict(request.verdictId));
      if (!verdict || this.#closed.signal.aborted) return false;
      sent.add(request);
      if (await this.#outbox.send(kind, requestMessage(kind, verdict, request, { sent, isRepeat }))) return true;
      sent.remove(request);
    } catch (error) {
      debug('A request could not be sent to the phone', error);
    }
    return false;
  }

  #take(reply: Reply): void {
    const { home, now } = this.governor;
    // A server may keep a reply for longer than Belay remembers having dealt with it.
    if (!isRecent(reply.at, KEPT_FOR - ANSWERABLE_FOR, now())) return;
    try {
      const receipt = this.#replies.take(reply);
      if (receipt === 'later') return void this.#postponed.push(reply);
      if (!receipt) return;
      const { kind, title, message } = receipt;
      const room = kind === 'complaint' ? claimInPeriod(home.folder, { kind, key: reply.id }, now()) : 'more';
      if (room === 'none') return;
      void this.#outbox.send(kind, { title, message: withLimitNote(message, room), priority: QUIET_PRIORITY });
    } catch (error) {
      debug('A reply from the phone could not be dealt with', error);
    }
  }

  /** Looks for what has been said of the waiting requests in other processes, or of earlier tries of their calls. */
  #look(): void {
    for (const reply of this.#postponed.splice(0)) this.#take(reply);
    for (const waiting of this.#waiting.values()) {
      try {
        const answer = this.#answerGivenElsewhere(waiting);
        if (answer) waiting.settle(answer);
      } catch (error) {
        debug('A waiting request could not be looked at', error);
      }
    }
  }

  #answerGivenElsewhere({ question: { call, verdict }, request }: Waiting): Answer | undefined {
    if (this.governor.stores.freezes.on(call.agent, call.session).frozen) return { kind: 'withdrawn', isFrozen: true };
    const word = this.#replies.latestWordOn(request);
    if (word?.kind === 'answer' && word.answer.kind === 'declined' && word.answer.by === 'phone') return word.answer;
    return takeRetry(this.governor.stores, request, verdict);
  }

  /** A laptop that is merely offline has no fault, unless an answer may be on its way. */
  #noteContact(failure: string | undefined): void {
    const isMissing = failure !== undefined && (this.#waiting.size > 0 || this.expectsReply);
    noteDelivery(this.governor.home.folder, 'replies', isMissing ? `${hostOf(this.pairing)} (${failure})` : undefined);
  }
}
