import { identityOf, type ToolCall } from '../../core/action';
import { hasGrown } from '../../core/arbiter/growth';
import { CODE_LIFETIME_MS, type Challenge, type Gate } from '../../core/gate';
import { isRecent } from '../../core/time';
import type { Stores } from '../../governor/stores';
import { wasDeclinedAfter } from '../../host/phone/last-word';
import type { QuestionSubject } from './client-text';

interface Shown {
  question: QuestionSubject;
  verdictId: string;
  challenge: Challenge;
  approvedAt?: number;
}

/** What a prompt turned out to be. */
export type CodeAttempt =
  | { kind: 'approved'; call: ToolCall }
  | { kind: 'wrong'; triesLeft: number }
  | { kind: 'expired' }
  | { kind: 'ordinary' };

const CODE_PROMPT = /^\s*(?:(?:ok|yes|confirm)[\s,.:!]+)?([a-z\d]{6})[\s.!]*$/i;
const MAX_SHOWN = 64;

/** The codes shown to one client. The person sends one as a prompt, and the agent's retry then runs once. */
export class PromptCodes {
  readonly #shown = new Map<string, Shown>();

  constructor(
    private readonly gate: Gate,
    private readonly stores: Stores,
  ) {}

  /** A retry keeps its code while no more is at stake. */
  codeFor(question: QuestionSubject, verdictId: string): string {
    const binding = identityOf(question.call);
    const known = this.#shown.get(binding);
    const isLive = known && known.approvedAt === undefined && this.#isFresh(known.challenge.issuedAt);
    if (isLive && !hasGrown(known.question.verdict, question.verdict)) return known.challenge.code;

    this.#forget(binding);
    if (this.#shown.size >= MAX_SHOWN) this.#forget(this.#shown.keys().next().value ?? '');
    const challenge = this.gate.challenge(binding, this.stores.now());
    this.#shown.set(binding, { question, verdictId, challenge });
    return challenge.code;
  }

  wasShownFor(call: ToolCall): boolean {
    return this.#shown.has(identityOf(call));
  }

  /** Uses up the approval of this call, if there is one that covers what is now at stake. */
  takeApproval({ call, verdict }: QuestionSubject): boolean {
    const binding = identityOf(call);
    const known = this.#shown.get(binding);
    if (known?.approvedAt === undefined) return false;
    this.#forget(binding);
    if (wasDeclinedAfter(this.stores, known.verdictId, known.approvedAt)) return false;
    return this.#isFresh(known.approvedAt) && !hasGrown(known.question.verdict, verdict);
  }

  /** `text` is all that the person typed in a prompt. A client's own act may be approved in any of its sessions. */
  attempt(session: string, text: string): CodeAttempt {
    const typed = CODE_PROMPT.exec(text)?.[1];
    if (typed === undefined) return { kind: 'ordinary' };
    const open = this.#open().filter(({ question: { call } }) => call.session === session || isClientAct(call));
    const meant = open.find(({ challenge }) => challenge.code === typed.toUpperCase());
    // "thanks" and "commit" have the shape of a code, but nobody means them as one.
    if (!meant && (open.length === 0 || /^[A-Z]?[a-z]+$/.test(typed))) return { kind: 'ordinary' };

    let triesLeft = 0;
    for (const shown of meant ? [meant] : open) {
      const { challenge } = shown;
      const outcome = this.gate.answer(
        challenge,
        { text: typed, from: 'person', binding: challenge.binding },
        this.stores.now(),
      );
      if (outcome.kind === 'Approved') {
        shown.approvedAt = this.stores.now();
        return { kind: 'approved', call: shown.question.call };
      }
      if (outcome.kind === 'Challenge') triesLeft = Math.max(triesLeft, outcome.triesLeft);
      else this.#forget(challenge.binding);
    }
    return triesLeft > 0 ? { kind: 'wrong', triesLeft } : { kind: 'expired' };
  }

  /** For text that the person did not type as a prompt. True if it holds a live code, which approves nothing. */
  isNotTypedByUser(text: string): boolean {
    return this.#open().some(
      ({ challenge }) =>
        text.includes(challenge.code) &&
        this.gate.answer(challenge, { text, from: 'agent', binding: challenge.binding }, this.stores.now()).kind ===
          'NotTypedByUser',
    );
  }

  close(): void {
    for (const binding of this.#shown.keys()) this.#forget(binding);
  }

  #open(): Shown[] {
    return [...this.#shown.values()].filter(({ approvedAt }) => approvedAt === undefined);
  }

  #isFresh(since: number): boolean {
    return isRecent(since, CODE_LIFETIME_MS, this.stores.now());
  }

  #forget(binding: string): void {
    const known = this.#shown.get(binding);
    if (known) this.gate.cancel(known.challenge);
    this.#shown.delete(binding);
  }
}

export function isClientAct({ delegator }: ToolCall): boolean {
  return delegator === 'ExternalSystem';
}
