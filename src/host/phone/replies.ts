import { describeAnswer, isMissed, type Answer } from '../../core/answer';
import { describeWrongCode, typedDecline } from '../../core/gate';
import { retryTerms } from '../../core/grants/grant';
import { messageOf, onOneLine, truncate } from '../../core/text';
import { isRecent } from '../../core/time';
import type { Governor } from '../../governor/governor';
import { makeGrants } from '../../governor/grants/all-grants';
import { listGrants, record } from '../../governor/grants/grant-store';
import { freeze } from '../../governor/status';
import { headlineOf } from '../../governor/wording/question-text';
import type { Entry } from '../../ledger/entries';
import { latestWordSince } from '../../ledger/grants';
import type { LoggedVerdict } from '../../ledger/ledger';
import { isAlive } from '../../storage/is-alive';
import { Presence } from '../presence';
import { HOOK_DEADLINE_MS } from '../protocol';
import { ANSWERABLE_FOR, VERBS, type SentRequest, type SentRequests, type Verb } from './sent-requests';
import type { Reply } from './subscription';

/** What the person is told of their reply. A complaint says that it did nothing. */
export interface Receipt {
  kind: 'receipt' | 'complaint';
  title: string;
  message: string;
}

interface Meaning {
  request: SentRequest;
  verb: Verb;
  isTypedCode?: boolean;
  note?: string;
}

const TYPED_CODE = /^(?:(?:ok|yes|approve)[\s,.:!]+)?([a-z\d]{6})[\s.!]*$/i;
const ELSEWHERE = 'You can still answer in the editor, or with "belay review".';
const MAX_QUOTED = 200;

/** Works out what each reply means, and carries it out. */
export class Replies {
  /** `waiting` settles each request that waits in this process, by its verdict's id. */
  constructor(
    private readonly governor: Governor,
    private readonly sent: SentRequests,
    private readonly waiting: ReadonlyMap<string, { settle(answer: Answer): void }>,
  ) {}

  /** `later` if its request waits in another process, which will deal with it. Nothing if one has. */
  take({ id, text }: Reply): Receipt | 'later' | undefined {
    if (this.sent.wasDealtWith(id)) return undefined;
    const typed = text.normalize('NFKC').trim();
    const meaning = this.#meaningOf(typed);
    if (meaning && meaning.verb !== 'freeze' && this.#waitsElsewhere(meaning.request)) return 'later';
    if (!this.sent.claimReply(id)) return undefined;
    try {
      return meaning ? this.#carryOut(meaning) : this.#complainOf(typed);
    } catch (error) {
      return { kind: 'receipt', title: 'Belay could not take your answer', message: messageOf(error) };
    }
  }

  /** Those that still wait, or were refused and have had no answer since. */
  openRequests(): SentRequest[] {
    return this.sent.all().filter((request) => {
      if (!isRecent(request.at, ANSWERABLE_FOR, this.governor.now())) return false;
      return this.#waits(request) || (wasRefused(this.#verdictOf(request)) && !this.latestWordOn(request));
    });
  }

  latestWordOn({ verdictId }: SentRequest): Entry | undefined {
    return this.governor.stores.ledger.read(({ database }) => latestWordSince(database, verdictId));
  }

  #meaningOf(text: string): Meaning | undefined {
    const { sent } = this;
    const all = sent.all();
    const withCode = (word = ''): SentRequest | undefined =>
      all.find((request) => sent.codeOf(request) === word.toUpperCase());

    const [pressed] = all.flatMap((request) =>
      VERBS.flatMap((verb) => (sent.buttonOf(request, verb) === text ? { request, verb } : [])),
    );
    if (pressed) return pressed;
    const coded = withCode(TYPED_CODE.exec(text)?.[1]);
    if (coded) return { request: coded, verb: 'approve', isTypedCode: true };

    const note = typedDecline(text);
    if (note === undefined) return undefined;
    const [, first, rest] = /^(\w*)[\s,.:]*([^]*)/.exec(note) ?? [];
    const named = withCode(first);
    if (named) return { request: named, verb: 'decline', note: rest };
    const [only = this.#justApproved(all), other] = all.filter((request) => this.#waits(request));
    return only && !other ? { request: only, verb: 'decline', note } : undefined;
  }

  /** The request whose retry was approved last, if none has been sent since. */
  #justApproved(all: readonly SentRequest[]): SentRequest | undefined {
    const retry = listGrants(this.governor.stores).findLast((grant) => grant.kind === 'retry');
    if (!retry || all.some(({ at }) => at > retry.at)) return undefined;
    return all.find(({ verdictId }) => verdictId === retry.verdictId);
  }

  #carryOut({ request, verb, isTypedCode, note }: Meaning): Receipt {
    const { governor, sent } = this;
    const verdict = this.#verdictOf(request);
    if (!verdict) throw new Error(governor.stores.ledger.fault ?? 'That call is no longer in the ledger.');
    const quoted = truncate(onOneLine(headlineOf({ ...verdict, verdict })), MAX_QUOTED);
    const done = (title: string, message: string): Receipt => ({
      kind: 'receipt',
      title,
      message: `${message}\n${quoted}`,
    });
    const notDone = (why: string): Receipt => ({ ...done('Your answer changed nothing', why), kind: 'complaint' });

    if (!isRecent(request.at, ANSWERABLE_FOR, governor.now()))
      return notDone(`That request is over a day old. ${ELSEWHERE}`);
    const waiting = this.waiting.get(request.verdictId);
    const tooLate = waiting || verb === 'freeze' ? undefined : this.#whyTooLate(request, verdict, verb);
    if (tooLate !== undefined) return notDone(tooLate);
    if (isTypedCode && !sent.hasTriesLeft(request)) return notDone(`Too many wrong codes came first. ${ELSEWHERE}`);
    if (!sent.spend(request, verb)) return notDone('That answer was used already.');

    new Presence(governor.home.folder).markActive();
    const { agent } = verdict;
    if (verb === 'freeze') {
      void freeze(governor, agent);
      return done(`You froze ${agent}`, 'Its calls are refused until you run "belay unfreeze". It had asked for:');
    }
    if (verb === 'decline') {
      const answer: Answer = { kind: 'declined', by: 'phone', ...(waiting && note && { note }) };
      if (waiting) waiting.settle(answer);
      else record(governor.stores, [{ kind: 'answer', at: governor.now(), verdictId: verdict.id, answer }]);
      return done('Declined', 'This will not run:');
    }
    if (waiting) {
      waiting.settle({ kind: 'approved', by: 'phone' });
      return done('Approved', `${agent} may run this once:`);
    }
    makeGrants(governor.stores, [retryTerms(verdict)]);
    return done(
      'Approved for a retry',
      `This had been refused meanwhile. If ${agent} tries it again within a day, it runs once:`,
    );
  }

  /** For a request that no longer waits. A retry that was approved, and has not run, can still be declined. */
  #whyTooLate(request: SentRequest, verdict: LoggedVerdict, verb: Verb): string | undefined {
    const word = this.latestWordOn(request);
    if (word?.kind === 'answer') return `That call was already ${describeAnswer(word.answer)}.`;
    if (word?.kind === 'dismissal') return 'That call was already dismissed.';
    if (word && verb === 'approve') return "That call's retry was already approved.";
    if (wasRefused(verdict)) return undefined;
    return `That request has ended: ${describeAnswer(verdict.answer ?? { kind: 'withdrawn' })}.`;
  }

  #complainOf(text: string): Receipt {
    const title = 'Nothing was approved';
    const open = this.openRequests().filter((request) => this.sent.hasTriesLeft(request));
    if (open.length === 0) return { kind: 'complaint', title, message: `No request is open to a code. ${ELSEWHERE}` };
    if (!TYPED_CODE.test(text)) {
      const message = "Belay did not understand that. Reply with a request's code, or press one of its buttons.";
      return { kind: 'complaint', title, message };
    }
    // Nothing says which request a wrong code was meant for, so it costs each of them a try.
    const triesLeft = Math.max(...open.map((request) => this.sent.countWrongCode(request)));
    if (triesLeft > 0) return { kind: 'complaint', title, message: describeWrongCode({ triesLeft }) };
    return {
      kind: 'receipt',
      title,
      message: `After five wrong codes, the codes that you have no longer work. ${ELSEWHERE}`,
    };
  }

  #waits(request: SentRequest): boolean {
    return this.waiting.has(request.verdictId) || this.#waitsElsewhere(request);
  }

  /** Also true for the moment between a request's end and the record of it. */
  #waitsElsewhere(request: SentRequest): boolean {
    const mayWait = isRecent(request.at, HOOK_DEADLINE_MS, this.governor.now()) && isAlive(request.pid);
    return mayWait && !this.waiting.has(request.verdictId) && !this.#verdictOf(request)?.answer;
  }

  #verdictOf({ verdictId }: SentRequest): LoggedVerdict | undefined {
    return this.governor.stores.ledger.read((ledger) => ledger.verdict(verdictId));
  }
}

function wasRefused(verdict: LoggedVerdict | undefined): boolean {
  return isMissed(verdict?.answer ?? undefined) || verdict?.answer?.kind === 'deferred';
}
