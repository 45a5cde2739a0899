import type { AgentRequestMethod, ContentBlock, StopReason } from '@agentclientprotocol/sdk';
import { isAbsolute } from 'node:path';
import { strings } from '../../agents/shared/fields';
import { describeAction } from '../../core/action';
import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import { plural, truncate } from '../../core/text';
import { noticesForModel } from '../../governor/wording/notice-text';
import { belayCommand } from '../../install/belay-command';
import { frameText, INVALID_PARAMS, isRequest, RpcError, type RpcMessage } from '../transport/wire';
import { actsInSessionParams, judgeClientAct } from './client-acts';
import type { HandlerContext, Held, RpcHandler } from './handler';
import {
  changeMode,
  isSilenced,
  looseningBy,
  modeIn,
  modeOptionIn,
  modeWanted,
  restoreAskingMode,
  withMode,
} from './modes';
import { askingParams } from './profiles';
import { isClientAct, type PromptCodes } from './prompt-codes';
import type { Session } from './session';

/** Version 2 moves the call inside a permission request, and drops `fs/*` and `terminal/*`. */
const PROTOCOL_VERSION = 1;
const MAX_APPROVED_ACTION = 2000;

const CLIENT_REQUESTS: ReadonlyMap<string, RpcHandler> = new Map<
  AgentRequestMethod | 'session/fork' | 'providers/set',
  RpcHandler
>([
  ['initialize', initialize],
  ['session/new', openSession],
  ['session/load', openSession],
  ['session/resume', openSession],
  ['session/fork', openSession],
  ['session/set_mode', changeMode],
  ['session/set_config_option', changeMode],
  ['session/prompt', prompt],
  ['providers/set', setProvider],
]);

/** Nothing, for a message that goes straight to the agent. */
export function handlerOfClient({ sessions }: HandlerContext, message: RpcMessage): RpcHandler | undefined {
  const handler = CLIENT_REQUESTS.get(message.method ?? '');
  if (handler || !isRequest(message) || message.method === 'session/close') return handler;
  // A change of model, say, must not overtake the prompt or the load that was sent before it.
  const session = sessions.get(frameText(fieldsOf(message.params).sessionId) ?? '');
  if (!session?.isHolding) return undefined;
  return ({ agent, client }, { request, text }) =>
    session.inOrder(() => agent.forward(request, (_response, reply) => client.write(reply), text));
}

function initialize({ agent, client, names, outlet }: HandlerContext, { request, params }: Held): void {
  names.client = frameText(fieldsOf(params.clientInfo).name, fieldsOf(params.info).name);
  // For a login in a terminal the client would run its own command again, which here is not the agent.
  const capabilities = fieldsOf(params.clientCapabilities);
  const { terminal, ...auth } = fieldsOf(capabilities.auth);
  const offered = terminal ? { ...params, clientCapabilities: { ...capabilities, auth } } : params;
  agent.forward({ ...request, params: { ...offered, protocolVersion: PROTOCOL_VERSION } }, ({ result }, text) => {
    const { protocolVersion, agentInfo } = fieldsOf(result);
    names.agent = frameText(fieldsOf(agentInfo).name);
    outlet.changed();
    if (typeof protocolVersion !== 'number' || protocolVersion === PROTOCOL_VERSION) return client.write(text);
    const why = `The agent speaks ACP version ${protocolVersion}, and Belay governs only version ${PROTOCOL_VERSION}.`;
    client.fail(request.id, why);
    outlet.end(why);
  });
}

/** All that the agent reads would go to the new address, and round the recorder. */
async function setProvider(conversation: HandlerContext, { request, params, signal }: Held): Promise<void> {
  const { agent, client, options } = conversation;
  const change = `send the requests for the provider "${String(params.providerId)}" to ${String(params.baseUrl)}`;
  const who = { agent: options.agent, session: `connection-${conversation.id}`, cwd: options.cwd };
  await judgeClientAct(conversation, { who, tool: 'providers', action: { kind: 'permissions', change } }, signal);
  agent.forward(request, (_response, text) => client.write(text));
}

function openSession(conversation: HandlerContext, held: Held): Promise<void> {
  const { request, params } = held;
  const { cwd } = params;
  if (typeof cwd !== 'string' || !isAbsolute(cwd))
    throw new RpcError(`${request.method} needs an absolute cwd.`, INVALID_PARAMS);
  if (request.method === 'session/new' || request.method === 'session/fork') return open(conversation, held, cwd);
  const session = conversation.sessionOf(params, cwd);
  return session.inOrder(() => open(conversation, held, cwd, session));
}

async function open(
  conversation: HandlerContext,
  { request, params, signal }: Held,
  cwd: string,
  known?: Session,
): Promise<void> {
  const { profile, options, agent, client } = conversation;
  const asking = askingParams(profile, params);
  const changes = recordsOf(params.configOptions);
  const acts = changes
    .flatMap((change) => looseningBy(profile, change) ?? [])
    .map((action) => ({ tool: 'mode', action }));
  // The client does not know a session until it is open, so these acts are the connection's.
  const who = { agent: options.agent, session: `connection-${conversation.id}`, cwd };
  for (const act of [...actsInSessionParams(params), ...acts])
    await judgeClientAct(conversation, { who, ...act }, signal);

  if (known) known.isReplaying = true;
  const chosenModes = changes.flatMap((change) => modeWanted(change) ?? []);
  // The reply is handled as it is read, so that the updates that follow it cannot overtake it.
  return new Promise((done) => {
    agent.forward({ ...request, params: asking }, (response) => {
      if (response.error) {
        if (known) known.isReplaying = false;
        client.send(response);
        return done();
      }
      const session = known ?? conversation.sessionOf(fieldsOf(response.result), cwd);
      session.folder = cwd;
      session.addedFolders = strings(params.additionalDirectories);
      session.approvedModes = new Set(chosenModes);
      done(begin(conversation, session, response));
    });
  });
}

async function begin(conversation: HandlerContext, session: Session, response: RpcMessage): Promise<void> {
  const result = fieldsOf(response.result);
  session.mode = modeIn(result) ?? session.mode;
  session.modeOption = modeOptionIn(result) ?? session.modeOption;
  conversation.record(session, () => conversation.governor.beginTurn(session.who));
  conversation.outlet.changed();
  if (isSilenced(conversation, session)) {
    const mode = await restoreAskingMode(conversation, session);
    conversation.client.send({ ...response, result: withMode(result, mode) });
  } else {
    conversation.client.send(response);
  }
}

function prompt(conversation: HandlerContext, { request, params, signal }: Held): Promise<void> {
  const { agent, client, governor, codes } = conversation;
  const session = conversation.sessionOf(params);
  const stop = (stopReason: StopReason): void => client.send({ id: request.id, result: { stopReason } });
  conversation.asker.personIsBack();
  return session.inOrder(async (): Promise<void> => {
    const { forAgent, notice } = readCode(codes, session.id, params);
    if (notice) conversation.tell(session.id, `Belay: ${notice}`);
    if (!forAgent) {
      stop('end_turn');
      return;
    }
    const told: ContentBlock[] = [];
    conversation.record(session, async () => {
      const { notices } = await governor.beginTurn(session.who, { prompt: typedIn(forAgent) });
      if (notices.length > 0) told.push({ type: 'text', text: noticesForModel(notices, belayCommand(governor.home)) });
    });
    await session.recorded;
    if (isSilenced(conversation, session)) await restoreAskingMode(conversation, session);
    if (signal.aborted) {
      stop('cancelled');
      return;
    }
    session.isReplaying = false;
    agent.forward(
      {
        ...request,
        params: told.length > 0 ? { ...forAgent, prompt: [...recordsOf(forAgent.prompt), ...told] } : forAgent,
      },
      (_response, text) => {
        conversation.endTurn(session);
        // What Belay has to say about the turn belongs inside it.
        void session.recorded.then(() => client.write(text));
      },
    );
  });
}

/** A client may attach the open file to any prompt. Only text blocks are the person's typing. */
function typedIn(params: Fields): string {
  return recordsOf(params.prompt)
    .flatMap(({ type, text }) => (type === 'text' ? (frameText(text) ?? []) : []))
    .join('\n');
}

/** The prompt that the agent gets, unless it was meant for Belay alone, and what the person is told. */
function readCode(codes: PromptCodes, session: string, params: Fields): { forAgent?: Fields; notice?: string } {
  const attempt = codes.attempt(session, typedIn(params));
  switch (attempt.kind) {
    case 'approved': {
      if (isClientAct(attempt.call))
        return { notice: 'approved. Make the same change again, and it goes through once.' };
      const action = truncate(describeAction(attempt.call.action), MAX_APPROVED_ACTION);
      const text = `The person approved the call that Belay stopped. A retry of exactly the same call will run once: ${JSON.stringify(action)}`;
      return { forAgent: { ...params, prompt: [{ type: 'text', text } satisfies ContentBlock] } };
    }
    case 'wrong':
      return { notice: `that is not the code. ${plural(attempt.triesLeft, 'try', 'tries')} left.` };
    case 'expired':
      return { notice: 'the code has expired. When the agent tries again, you will be shown a new one.' };
    case 'ordinary': {
      const notice =
        'a code approves only when you send it by itself. This one was hidden from the agent, and approves nothing (NotTypedByUser).';
      return codes.isNotTypedByUser(JSON.stringify(params)) ? { forAgent: params, notice } : { forAgent: params };
    }
  }
}
