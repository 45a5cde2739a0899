import { randomUUID } from 'node:crypto';
import type { PermissionOption, ToolCallContent } from '@agentclientprotocol/sdk';
import type { Answer } from '../../core/answer';
import { CODE_LIFETIME_MS } from '../../core/gate';
import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import { NOBODY, type Asker, type Question } from '../../governor/question';
import type { Host } from '../../host/host';
import type { Peer } from '../transport/peer';
import { details, dialogTitle, waitingNotice } from './client-text';
import type { PromptCodes } from './prompt-codes';
import type { Session } from './session';
import type { RpcMessage } from '../transport/wire';

export type Choice = 'allow' | 'reject' | 'none';

/** What the asker may use of its conversation. */
interface AskerContext {
  readonly client: Peer;
  readonly codes: PromptCodes;
  readonly options: { host: Host; personAtClient: boolean };
  readonly sessions: ReadonlyMap<string, Session>;
  tell(sessionId: string, text: string): void;
}

const OWN_OPTIONS: PermissionOption[] = [
  { optionId: 'allow', name: 'Allow once', kind: 'allow_once' },
  { optionId: 'reject', name: 'Reject', kind: 'reject_once' },
];

/** A standing permission would switch the agent's questions off, so the client is never offered one. */
export function withoutAlways(options: unknown): Fields[] {
  return recordsOf(options).filter(({ kind }) => kind !== 'allow_always');
}

/** The option that a client selected, of those that the agent gave. */
export function selectedIn(response: RpcMessage | undefined, options: unknown): Fields | undefined {
  const { outcome, optionId } = fieldsOf(fieldsOf(response?.result).outcome);
  return outcome === 'selected' ? recordsOf(options).find((option) => option.optionId === optionId) : undefined;
}

export function choiceOf(option: Fields | undefined): Choice {
  if (option?.kind === 'allow_once' || option?.kind === 'allow_always') return 'allow';
  return option?.kind === 'reject_once' || option?.kind === 'reject_always' ? 'reject' : 'none';
}

/** Decides where one connection's questions go: a click to the client's dialog, a code to wherever the person is. */
export class ClientAsker {
  #isAway = false;
  #lastDialog: Promise<unknown> = Promise.resolve();

  constructor(private readonly conversation: AskerContext) {}

  /** `request` is the agent's own permission request, if there is one. */
  about(request?: Fields): Asker {
    return { ask: (question, signal) => this.#ask(question, request, signal) };
  }

  personIsBack(): void {
    this.#isAway = false;
    this.conversation.options.host.presence.markActive();
  }

  /** Some clients hold one permission request at a time, and lose the first when a second comes. */
  showDialog(params: Fields, signal: AbortSignal): Promise<RpcMessage | undefined> {
    const shown = this.#lastDialog.then(() =>
      this.conversation.client.request('session/request_permission', params, signal),
    );
    this.#lastDialog = shown.catch(() => undefined);
    return shown;
  }

  async #ask(question: Question, request: Fields | undefined, signal: AbortSignal): Promise<Answer> {
    const { codes, options, sessions } = this.conversation;
    if (signal.aborted) return { kind: 'withdrawn' };
    if (codes.takeApproval(question)) return { kind: 'approved', by: 'client' };
    // A dialog belongs to a session, and the client's request to open one comes before there is any.
    const session = sessions.get(question.call.session);
    if (question.verdict.decision === 'confirm' && session) return this.#confirm(question, request, signal);
    const { asker, approvals, phone, presence } = options.host;
    if (options.personAtClient || (asker === NOBODY && !phone.isPaired)) return { kind: 'deferred' };

    const answer = asker.ask(question, signal);
    const isAtDesk = approvals.waiting.some(({ verdictId }) => verdictId === question.verdictId);
    const places = [isAtDesk && 'in the editor or terminal where Belay runs', phone.isPaired && 'on your phone'];
    const where = places.filter(Boolean).join(', or ');
    if (session && where && !presence.isAway) this.conversation.tell(session.id, waitingNotice(question, where));
    return answer;
  }

  async #confirm(question: Question, request: Fields | undefined, signal: AbortSignal): Promise<Answer> {
    if (this.#isAway) return { kind: 'away' };
    const text: ToolCallContent = { type: 'content', content: { type: 'text', text: details(question) } };
    const given = request ? fieldsOf(request.toolCall) : { toolCallId: `belay-${randomUUID()}`, content: [text] };
    const offered = request?.options ?? OWN_OPTIONS;
    const toolCall = { ...given, title: dialogTitle(question) };
    const params = { ...request, sessionId: question.call.session, toolCall, options: withoutAlways(offered) };

    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), CODE_LIFETIME_MS);
    const response = await this.showDialog(params, AbortSignal.any([signal, timeout.signal])).finally(() =>
      clearTimeout(timer),
    );
    const choice = choiceOf(selectedIn(response, offered));
    if (choice !== 'none') return { kind: choice === 'allow' ? 'approved' : 'declined', by: 'client' };
    this.#isAway = timeout.signal.aborted;
    return { kind: this.#isAway ? 'unanswered' : 'withdrawn' };
  }
}
