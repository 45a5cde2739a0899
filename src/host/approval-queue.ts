import { randomInt } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { identityOf } from '../core/action';
import { AnsweredElsewhere, type Answer, type Answerer } from '../core/answer';
import { CODE_LIFETIME_MS, Gate, type Challenge, type GateOutcome } from '../core/gate';
import { isRecent, MINUTE } from '../core/time';
import type { Asker, Question } from '../governor/question';
import type { Presence } from './presence';

export interface WaitingRequest extends Question {
  /** Present when a click is not enough. For the person's eyes only. */
  code?: string;
}

interface Waiting {
  challenge: Challenge | undefined;
  settle: (answer: Answer) => void;
}

interface ApprovalQueueEvents {
  asked: [WaitingRequest];
  settled: [WaitingRequest, Answer];
}

/** Long enough to think in the middle of a sentence. */
const STILL_TYPING_MS = MINUTE;

/** The questions that wait for the person in one editor window or terminal. Nothing on the socket can answer them. */
export class ApprovalQueue extends EventEmitter<ApprovalQueueEvents> implements Asker {
  readonly #gate = new Gate(randomInt);
  readonly #waiting = new Map<WaitingRequest, Waiting>();
  #typedAt = -Infinity;

  constructor(
    private readonly place: Answerer,
    private readonly presence: Presence,
  ) {
    super();
  }

  /** Oldest first. */
  get waiting(): WaitingRequest[] {
    return [...this.#waiting.keys()];
  }

  ask(question: Question, signal: AbortSignal): Promise<Answer> {
    if (signal.aborted) return Promise.resolve({ kind: 'withdrawn' });
    if (this.presence.isAway) return Promise.resolve({ kind: 'away' });

    const needsCode = question.verdict.decision === 'code';
    const challenge = needsCode ? this.#gate.challenge(identityOf(question.call), Date.now()) : undefined;
    const request: WaitingRequest = { ...question, code: challenge?.code };
    return new Promise((resolve) => {
      const withdraw = (): void =>
        settle(signal.reason instanceof AnsweredElsewhere ? signal.reason.answer : { kind: 'withdrawn' });
      const onTimeUp = (): void => {
        // Somebody who is typing is not away, and may be about to answer.
        if (isRecent(this.#typedAt, STILL_TYPING_MS, Date.now())) {
          if (challenge) this.#gate.renew(challenge, Date.now());
          timer = setTimeout(onTimeUp, STILL_TYPING_MS);
          return;
        }
        this.presence.markAway(Date.parse(question.verdict.timestamp));
        settle({ kind: 'unanswered' });
      };
      let timer = setTimeout(onTimeUp, CODE_LIFETIME_MS);
      const settle = (answer: Answer): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', withdraw);
        if (challenge) this.#gate.cancel(challenge);
        this.#waiting.delete(request);
        resolve(answer);
        this.emit('settled', request, answer);
      };
      signal.addEventListener('abort', withdraw);
      this.#waiting.set(request, { challenge, settle });
      this.emit('asked', request);
    });
  }

  /** Call on each key that the person types in any of Belay's boxes. */
  noteTyping(): void {
    this.#typedAt = Date.now();
    this.presence.markActive();
  }

  typeCode(request: WaitingRequest, text: string): GateOutcome {
    const waiting = this.#waiting.get(request);
    if (!waiting?.challenge) return { kind: 'Expired', why: 'gone' };
    const attempt = { text, from: 'person' as const, binding: identityOf(request.call) };
    const outcome = this.#gate.answer(waiting.challenge, attempt, Date.now());
    if (outcome.kind === 'Approved') waiting.settle({ kind: 'approved', by: this.place });
    if (outcome.kind === 'Expired') waiting.settle({ kind: outcome.why === 'tries' ? 'wrong-codes' : 'unanswered' });
    return outcome;
  }

  /** One click. It does nothing to a request that needs a code. */
  confirm(request: WaitingRequest, { remember }: { remember: boolean }): void {
    const waiting = this.#waiting.get(request);
    if (!waiting || waiting.challenge) return;
    waiting.settle({ kind: 'approved', by: this.place, ...(remember && request.canRemember && { remember }) });
  }

  decline(request: WaitingRequest, typedNote = ''): void {
    const note = this.#gate.maskLiveCodes(typedNote.trim());
    this.#waiting.get(request)?.settle({ kind: 'declined', by: this.place, ...(note && { note }) });
  }

  withdraw(request: WaitingRequest, why: { isFrozen?: boolean } = {}): void {
    this.#waiting.get(request)?.settle({ kind: 'withdrawn', ...why });
  }
}
