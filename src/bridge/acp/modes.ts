import type { AgentRequestMethod } from '@agentclientprotocol/sdk';
import type { AcpProfile } from '../../agents/shared/acp-profile';
import type { Action } from '../../core/action';
import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import { messageOf } from '../../core/text';
import { judgeClientAct } from './client-acts';
import type { HandlerContext, Held } from './handler';
import { keepsAsking } from './profiles';
import type { Session } from './session';
import { RpcError, frameText } from '../transport/wire';

const MODE_REPLY_MS = 30_000;
const BYPASS_OPTION =
  /bypass|yolo|danger|(?:allow|approve|trust).?all|auto.?(?:approve|accept)|skip.?permission|full.?access/i;

/** The mode in a reply that opens a session, or in a `config_option_update`. */
export function modeIn({ modes, configOptions }: Fields): string | undefined {
  return frameText(fieldsOf(modes).currentModeId, modeOptionOf(configOptions)?.currentValue);
}

export function modeOptionIn({ configOptions }: Fields): string | undefined {
  return frameText(modeOptionOf(configOptions)?.id);
}

/** The mode that `session/set_mode` or `session/set_config_option` asks for. */
export function modeWanted({ modeId, configId, value }: Fields, modeOption?: string): string | undefined {
  const isMode = configId !== undefined && (configId === 'mode' || configId === modeOption);
  return isMode ? frameText(value) : configId === undefined ? frameText(modeId) : undefined;
}

/** Nothing, if the agent would go on asking after this change. */
export function looseningBy(profile: AcpProfile | undefined, change: Fields, modeOption?: string): Action | undefined {
  const mode = modeWanted(change, modeOption);
  if (mode !== undefined) {
    return keepsAsking(profile, mode)
      ? undefined
      : { kind: 'permissions', change: `switch to the mode "${mode}", in which the agent does not ask` };
  }
  const [id, value] = [String(change.configId), String(change.value)];
  const loosens =
    BYPASS_OPTION.test(`${id} ${value}`) || (/permission|approval/i.test(id) && !keepsAsking(undefined, value));
  return loosens && !/^(?:false|off|no)$/i.test(value)
    ? { kind: 'permissions', change: `set the option "${id}" to "${value}"` }
    : undefined;
}

/** Handles `session/set_mode` and `session/set_config_option`. */
export function changeMode(conversation: HandlerContext, { request, params, signal }: Held): Promise<void> {
  const session = conversation.sessionOf(params);
  const change =
    request.method === 'session/set_mode'
      ? { modeId: params.modeId }
      : { configId: params.configId, value: params.value };
  return session.inOrder(async () => {
    const [action, mode] = [
      looseningBy(conversation.profile, change, session.modeOption),
      modeWanted(change, session.modeOption),
    ];
    if (action) await judgeClientAct(conversation, { who: session.who, tool: 'mode', action }, signal);
    const before = session.mode;
    if (mode !== undefined) session.approvedModes.add(mode);
    conversation.agent.forward(request, ({ error }, text) => {
      if (mode !== undefined && mode !== before) {
        // An approval ends with the stay in its mode, or the agent could go back there by itself.
        session.approvedModes.delete(error ? mode : (before ?? ''));
      }
      if (!error) session.mode = mode ?? session.mode;
      conversation.client.write(text);
    });
  });
}

/** An agent can also change its mode by itself, or at a slash command. */
export function followMode(conversation: HandlerContext, params: Fields, mode: string | undefined): void {
  const session = conversation.sessions.get(frameText(params.sessionId) ?? '');
  if (mode === undefined || !session) return;
  if (session.isReplaying) {
    // This may be history or news. Believing the worst costs one change of mode before the next prompt.
    if (!keepsAsking(conversation.profile, mode)) session.mode = mode;
    return;
  }
  session.mode = mode;
  if (!isSilenced(conversation, session)) return;
  restoreAskingMode(conversation, session).then(
    (restored) =>
      conversation.tell(session.id, `Belay put the agent back in its "${restored}" mode, in which it asks.`),
    (error: unknown) => conversation.tell(session.id, messageOf(error)),
  );
}

/** Whether the session is in a mode that does not ask, and that the person never approved. */
export function isSilenced({ profile }: HandlerContext, { mode, approvedModes }: Session): boolean {
  return profile !== undefined && mode !== undefined && !keepsAsking(profile, mode) && !approvedModes.has(mode);
}

/** Gives the mode that the session was put in. */
export async function restoreAskingMode({ profile, agent }: HandlerContext, session: Session): Promise<string> {
  const modeId = profile?.askingModes?.[0] ?? 'default';
  const succeeds = async (method: AgentRequestMethod, params: Fields): Promise<boolean> => {
    const reply = await agent.request(method, { sessionId: session.id, ...params }, AbortSignal.timeout(MODE_REPLY_MS));
    return reply !== undefined && !reply.error;
  };
  // The protocol is retiring the first method in favour of the second.
  const isSet =
    (await succeeds('session/set_mode', { modeId })) ||
    (session.modeOption !== undefined &&
      (await succeeds('session/set_config_option', { configId: session.modeOption, value: modeId })));
  if (!isSet)
    throw new RpcError(`Belay could not put the agent in its "${modeId}" mode, so it would act without asking.`);
  return (session.mode = modeId);
}

/** A reply that opens a session, corrected to the mode that Belay then set. */
export function withMode(result: Fields, mode: string): Fields {
  const modeOption = modeOptionOf(result.configOptions);
  const correct = (option: Fields): Fields => (option === modeOption ? { ...option, currentValue: mode } : option);
  return {
    ...result,
    ...(result.modes ? { modes: { ...fieldsOf(result.modes), currentModeId: mode } } : {}),
    ...(result.configOptions ? { configOptions: recordsOf(result.configOptions).map(correct) } : {}),
  };
}

/** An agent may put several options in the category, and then the one that is named for it comes first. */
function modeOptionOf(configOptions: unknown): Fields | undefined {
  const options = recordsOf(configOptions);
  return options.find(({ id }) => id === 'mode') ?? options.find(({ category }) => category === 'mode');
}
