import type { ClientRequestMethod, RequestId, SessionUpdate } from '@agentclientprotocol/sdk';
import type { AcpProfile } from '../../agents/shared/acp-profile';
import type { ToolCall } from '../../core/action';
import type { CallOutcome } from '../../core/arbiter/session';
import { maskCodes, type Gate } from '../../core/gate';
import { maskSecrets } from '../../core/mask';
import { fieldsOf, type Fields } from '../../core/record';
import { messageOf, onOneLine, truncate } from '../../core/text';
import type { Governor, Ruling } from '../../governor/governor';
import { noticesForPerson } from '../../governor/wording/notice-text';
import type { JournalNews } from '../../governor/pipeline';
import type { Asker } from '../../governor/question';
import type { Host } from '../../host/host';
import { hearLastWord } from '../../host/phone/last-word';
import { belayCommand } from '../../install/belay-command';
import { Peer } from '../transport/peer';
import type { Outlet, Relay } from '../transport/relay';
import {
  asOneLine,
  frameText,
  isRequest,
  MAX_QUEUED_BYTES,
  parseMessage,
  RpcError,
  type RpcMessage,
} from '../transport/wire';
import { followUpdate } from './agent-updates';
import { ClientAsker } from './client-asker';
import { handlerOfClient } from './client-requests';
import { codeNotice, refusalNotice } from './client-text';
import { FILE_AND_TERMINAL_REQUESTS } from './files-and-terminals';
import type { HandlerContext, RpcHandler } from './handler';
import { answerPermission } from './permissions';
import { ACP_PROFILES, hearsErrors } from './profiles';
import { isClientAct, PromptCodes } from './prompt-codes';
import { Session } from './session';

export interface ConversationOptions {
  host: Host;
  /** The name that trust is kept under. It also chooses the profile. */
  agent: string;
  /** Where the agent starts. Each session then names its own folder. */
  cwd: string;
  forwardPasses: boolean;
  personAtClient: boolean;
}

interface Wait {
  sender: Peer;
  id: RequestId;
  params: Fields;
  controller: AbortController;
}

const AGENT_REQUESTS: ReadonlyMap<string, RpcHandler> = new Map<ClientRequestMethod, RpcHandler>([
  ['session/request_permission', answerPermission],
  ...FILE_AND_TERMINAL_REQUESTS,
]);
const MAX_HELD = 4096;
const MAX_EXCERPT = 200;
const BINARY_FIELDS = ['data', 'blob'];

/** Relays between one client and its agent. What Belay has no business with goes through as it came. */
export class Conversation implements Relay, HandlerContext {
  readonly client: Peer;
  readonly agent: Peer;
  readonly profile: AcpProfile | undefined;
  readonly governor: Governor;
  readonly codes: PromptCodes;
  readonly asker: ClientAsker = new ClientAsker(this);
  readonly sessions = new Map<string, Session>();
  readonly names: { client?: string; agent?: string } = {};
  readonly #waits = new Map<Wait, Promise<void>>();
  #heldLength = 0;

  constructor(
    readonly id: string,
    readonly options: ConversationOptions,
    private readonly gate: Gate,
    readonly outlet: Outlet,
  ) {
    this.client = new Peer((text) => outlet.toClient(text));
    this.agent = new Peer((text) => outlet.toAgent(this.#withoutCodes(text)));
    this.profile = ACP_PROFILES.get(options.agent);
    this.governor = options.host.governor;
    this.codes = new PromptCodes(gate, this.governor.stores);
  }

  fromClient(frame: string): void {
    if (frame.trim() === '') return;
    let message: RpcMessage | undefined;
    try {
      message = parseMessage(frame);
      const text = asOneLine(frame);
      // An answer to a request that the client was never sent is dropped, or it could approve what Belay holds.
      if (message.method === undefined) return void this.client.settle(message, text);
      if (message.method === 'session/cancel' || message.method === 'session/close') this.#cancel(message);
      this.#route(message, text, this.client, this.agent, handlerOfClient(this, message));
    } catch (error) {
      this.client.fail(message?.id ?? null, error);
    }
  }

  fromAgent(line: string): void {
    let message: RpcMessage | undefined;
    try {
      message = parseMessage(line);
      if (message.method === undefined) {
        if (!this.agent.settle(message, line)) this.client.write(line);
      } else if (message.method === 'session/update' && message.id === undefined) {
        this.client.write(line);
        followUpdate(this, fieldsOf(message.params));
      } else {
        this.#route(message, line, this.agent, this.client, AGENT_REQUESTS.get(message.method));
      }
    } catch (error) {
      if (message && isRequest(message)) this.agent.fail(message.id, error);
      else if (message) this.outlet.log(`A message from the agent could not be followed: ${messageOf(error)}`);
      else this.outlet.log(`The agent wrote a line that is not ACP, which was dropped: ${excerptOf(line)}`);
    }
  }

  agentEnded(why: string): void {
    this.agent.abandon(why);
  }

  sessionOf({ sessionId }: Fields, folder?: string): Session {
    const id = frameText(sessionId) ?? this.id;
    let session = this.sessions.get(id);
    if (!session) {
      session = new Session(
        this.options.agent,
        id,
        folder ?? [...this.sessions.values()].at(-1)?.folder ?? this.options.cwd,
      );
      this.sessions.set(id, session);
    }
    return session;
  }

  async govern(
    call: ToolCall,
    signal: AbortSignal,
    asker: Asker = this.asker.about(),
  ): Promise<Ruling & { notice?: string }> {
    const session = this.sessions.get(call.session);
    await session?.recorded;
    await hearLastWord(this.governor, call);
    // A code arrives as a prompt, which begins a turn, and the retry that it approves must not be redirected anew.
    const skipsSteering = !hearsErrors(this.names.agent) || isClientAct(call) || this.codes.wasShownFor(call);
    const ruling = await this.governor.govern(call, {
      via: 'bridge',
      asker: this.options.host.phone.alongside(asker),
      signal,
      skipsSteering,
    });
    if (signal.aborted) {
      if (ruling.proceeds) await this.governor.finish(call, 'interrupted');
      return { ...ruling, proceeds: false, answer: { kind: 'withdrawn' } };
    }
    if (ruling.proceeds || ruling.answer?.kind === 'redirected') return ruling;
    const subject = { call, verdict: ruling.verdict };
    const notice =
      ruling.answer?.kind === 'deferred'
        ? codeNotice(subject, this.codes.codeFor(subject, ruling.verdictId))
        : refusalNotice(call, ruling);
    const isKnown = ruling.answer?.kind === 'declined' && ruling.answer.by === 'client';
    if (session && !isKnown) this.tell(session.id, notice);
    return { ...ruling, notice };
  }

  record(session: Session, work: () => Promise<unknown>): void {
    session.recorded = session.recorded.then(work).then(
      () => undefined,
      (error: unknown) => this.outlet.log(`Could not record a call: ${messageOf(error)}`),
    );
  }

  finish(session: Session, call: ToolCall, outcome: CallOutcome, failure?: string): void {
    this.record(session, async () =>
      this.#tellOfLosses(session, await this.governor.finish(call, outcome, { failure })),
    );
  }

  /** The protocol has no way to add to a call's result, so the model hears of a loss with its next prompt. */
  #tellOfLosses(session: Session, { losses }: JournalNews): void {
    const notices = losses.map((loss) => ({ kind: 'loss' as const, loss }));
    const text = notices.length > 0 ? noticesForPerson(notices, belayCommand(this.governor.home)) : undefined;
    if (text) this.tell(session.id, text);
  }

  endTurn(session: Session): void {
    const started = [...session.calls.values()].flatMap(({ allowed }) => allowed.splice(0));
    for (const call of [...started, ...session.terminals.values()]) if (call) this.finish(session, call, 'interrupted');
    this.record(session, async () => this.#tellOfLosses(session, await this.governor.endTurn(session.who)));
    session.terminals.clear();
    session.judgedAtClient.clear();
  }

  tell(sessionId: string, text: string): void {
    const update: SessionUpdate = {
      sessionUpdate: 'agent_message_chunk',
      content: { type: 'text', text: `\n\n${text}\n\n` },
    };
    this.client.notify('session/update', { sessionId, update });
  }

  withdraw(isMeant: (wait: Wait) => boolean): void {
    for (const wait of this.#waits.keys()) if (isMeant(wait)) wait.controller.abort();
  }

  /** Every request that is still open gets `why` as its error. */
  async close(why: string): Promise<void> {
    this.agent.abandon(why);
    this.withdraw(() => true);
    await Promise.all(this.#waits.values());
    this.codes.close();
    for (const session of this.sessions.values()) {
      this.endTurn(session);
      await session.recorded;
    }
  }

  #route(message: RpcMessage, text: string, sender: Peer, receiver: Peer, handler: RpcHandler | undefined): void {
    const params = fieldsOf(message.params);
    if (!isRequest(message)) {
      if (handler) return this.outlet.log(`A ${message.method ?? ''} with no id was dropped.`);
      if (message.method === '$/cancel_request')
        this.withdraw((wait) => wait.sender === sender && wait.id === params.requestId);
      return receiver.write(text);
    }
    if (!handler) return receiver.forward(message, (_response, reply) => sender.write(reply), text);

    if (this.#waits.size >= MAX_HELD || this.#heldLength > MAX_QUEUED_BYTES)
      throw new RpcError('Too many requests are waiting for a verdict.');
    this.#heldLength += text.length;
    const wait = { sender, id: message.id, params, controller: new AbortController() };
    const handle = async (): Promise<void> =>
      handler(this, { request: message, params, text, signal: wait.controller.signal });
    const handled = handle().catch((error: unknown) => sender.fail(wait.id, error));
    this.#waits.set(
      wait,
      handled.finally(() => {
        this.#waits.delete(wait);
        this.#heldLength -= text.length;
      }),
    );
  }

  #cancel({ params }: RpcMessage): void {
    const { sessionId } = fieldsOf(params);
    this.withdraw((wait) => wait.params.sessionId === sessionId);
  }

  /** Nothing reaches the agent with a live code in it, whichever client, editor, terminal or phone showed the code. */
  #withoutCodes(json: string): string {
    const { approvals, phone } = this.options.host;
    const codes = [...approvals.waiting.flatMap(({ code }) => code ?? []), ...phone.codes()];
    const mask = (text: string): string => maskCodes(this.gate.maskLiveCodes(text), codes);
    if (mask(json) === json && !json.includes('\\u00')) return json;
    let wasMasked = false as boolean;
    const masked = JSON.stringify(JSON.parse(json), (key, value: unknown) => {
      // A long enough run of base64 holds any six letters by chance.
      if (typeof value !== 'string' || (BINARY_FIELDS.includes(key) && /^[\w+/=]{1000}/.test(value))) return value;
      const text = mask(value);
      wasMasked ||= text !== value;
      return text;
    });
    return wasMasked ? masked : json;
  }
}

function excerptOf(line: string): string {
  return onOneLine(truncate(maskSecrets(line.slice(0, 10 * MAX_EXCERPT)), MAX_EXCERPT));
}
