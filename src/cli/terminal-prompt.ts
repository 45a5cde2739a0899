import { describeAnswer, type Answer } from '../core/answer';
import { describeWrongCode, typedDecline } from '../core/gate';
import { describeRuleScopes, termsOf, type Offer, type Span } from '../core/grants/grant';
import { messageOf, onOneLine, plural } from '../core/text';
import { listMissed } from '../governor/grants/grant-store';
import { PendingGrant } from '../governor/grants/pending-grant';
import { askedLine, askedOf, describeTerms, questionForTerminal } from '../governor/wording/question-text';
import type { WaitingRequest } from '../host/approval-queue';
import type { Host } from '../host/host';
import type { Terminal } from './terminal';

/** A line that arrives sooner than this after a question was typed for something else. */
const READING_TIME_MS = 500;
const SPAN_WORDS = new Map<string, Span>([
  ['session', 'session'],
  ['8h', 'hours'],
  ['always', 'always'],
]);

/** Shows the approval queue's requests in a terminal, one at a time. */
export class TerminalPrompt {
  /** Settles when the terminal ends, as on Ctrl+D. */
  readonly closed: Promise<void>;
  #shown: { request: WaitingRequest; replacedAt: number } | undefined;
  /** What a line means while no request is shown. The next request ends it. */
  #offered: Offer | PendingGrant | undefined;
  /** Whether the request replaced an offer, whose "always" must not answer it. */
  #wasOffering = false;

  constructor(
    private readonly terminal: Terminal,
    private readonly host: Host,
    private readonly isVerbose = false,
  ) {
    host.approvals.on('asked', () => this.#showNext(-Infinity));
    host.approvals.on('settled', (request, answer) => this.#onSettled(request, answer));
    host.presence.markActive();
    this.#listMissed();
    this.closed = this.#readLines();
  }

  async #readLines(): Promise<void> {
    for (let line = await this.terminal.read(); line !== undefined; line = await this.terminal.read()) {
      if (this.host.presence.markActive() !== undefined) this.#listMissed();
      try {
        if (this.#shown) this.#answer(this.#shown, line);
        else if (this.#offered) this.#followUp(this.#offered, line);
      } catch (error) {
        this.terminal.write(`${onOneLine(messageOf(error))}\n`);
      }
    }
  }

  #onSettled(request: WaitingRequest, answer: Answer): void {
    if (request !== this.#shown?.request) return;
    this.#shown = undefined;
    const hint = answer.kind === 'unanswered' ? ' Further questions are refused until you press Enter.' : '';
    this.terminal.write(`\nThe request was ${describeAnswer(answer)}.${hint}\n`);
    const { offer } = request;
    const wasApprovedHere = answer.kind === 'approved' && answer.by === 'terminal' && !answer.remember;
    if (wasApprovedHere && offer && this.host.approvals.waiting.length === 0) {
      this.#offered = offer;
      const what = onOneLine(describeRuleScopes(offer.scopes));
      this.terminal.write(`To stop asking about ${what} in this repository, type "session", "8h" or "always".\n`);
    }
    this.#showNext(performance.now());
  }

  #showNext(replacedAt: number): void {
    const [request, ...queued] = this.host.approvals.waiting;
    if (this.#shown || !request) return;
    this.#shown = { request, replacedAt };
    this.#wasOffering = this.#offered !== undefined;
    this.#offered = undefined;
    const lines = [
      questionForTerminal(askedOf(request)),
      ...(this.isVerbose ? request.verdict.evidence : []),
      ...(queued.length > 0 ? [`${plural(queued.length, 'more request is', 'more requests are')} waiting.`] : []),
    ];
    this.terminal.write(`\n\x07${lines.join('\n')}\n`);
    this.#ask(request);
  }

  #ask({ code, canRemember }: WaitingRequest): void {
    const remember = canRemember ? ', "always" to allow it for this session' : '';
    const approve = code ? `Type ${code} to let it run once` : `Type "yes" to let it run once${remember}`;
    this.terminal.write(`${approve}, or "no" and an optional note for the agent: `);
  }

  #answer({ request, replacedAt }: { request: WaitingRequest; replacedAt: number }, line: string): void {
    const { approvals } = this.host;
    const wasForOffer = this.#wasOffering && SPAN_WORDS.has(line.toLowerCase());
    this.#wasOffering = false;
    const isTooSoon = !request.code && performance.now() - replacedAt < READING_TIME_MS;
    if (line === '' || wasForOffer || isTooSoon) return this.#ask(request);
    const note = typedDecline(line);
    if (note !== undefined) return approvals.decline(request, note);
    if (request.code) {
      const outcome = approvals.typeCode(request, line);
      if (outcome.kind !== 'Challenge') return;
      this.terminal.write(`${describeWrongCode(outcome)}\n`);
    } else if (/^(?:y|yes|always)$/i.test(line)) {
      return approvals.confirm(request, { remember: line.toLowerCase() === 'always' });
    }
    this.#ask(request);
  }

  #followUp(offered: Offer | PendingGrant, line: string): void {
    this.#offered = undefined;
    if (offered instanceof PendingGrant) {
      const outcome = line === '' ? undefined : offered.typeCode(line);
      if (outcome?.kind === 'Challenge') {
        this.#offered = offered;
        return this.terminal.write(`${describeWrongCode(outcome)} `);
      }
      const made = offered.made.map(({ id }) => `Granted. \`belay revoke ${id}\` ends it.\n`);
      return this.terminal.write(made.join('') || 'Nothing was granted.\n');
    }
    const span = SPAN_WORDS.get(line.toLowerCase());
    if (!span) return;
    const terms = termsOf(offered, span);
    const pending = (this.#offered = new PendingGrant(this.host.governor.stores, terms));
    this.terminal.write(`${describeTerms(terms)}\nType ${pending.code} to grant this, or press Enter to leave it: `);
  }

  #listMissed(): void {
    const lines = listMissed(this.host.governor.stores).map((call) => `  ${askedLine(call)}\n`);
    if (lines.length > 0)
      this.terminal.write(`Refused while you were away (\`belay review\` goes through them):\n${lines.join('')}`);
  }
}
