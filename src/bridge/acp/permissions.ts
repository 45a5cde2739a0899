import type { PermissionOptionKind } from '@agentclientprotocol/sdk';
import { asksForBackground } from '../../agents/shared/tasks';
import { identityOf, type ToolCall } from '../../core/action';
import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import { makeVisible } from '../../core/text';
import type { Ruling } from '../../governor/governor';
import { refusalText } from '../../governor/wording/model-text';
import { readToolCall, type Reading } from './actions';
import { noteToolCall } from './agent-updates';
import { choiceOf, selectedIn, withoutAlways } from './client-asker';
import type { HandlerContext, Held } from './handler';
import type { OpenCall, Session } from './session';
import { hearsErrors } from './profiles';
import { RpcError } from '../transport/wire';

const LATE_INPUT_MS = 3000;

/** Answers the agent's `session/request_permission`. */
export async function answerPermission(conversation: HandlerContext, held: Held): Promise<void> {
  const option = await chooseOption(conversation, held);
  const outcome = option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
  conversation.agent.send({ id: held.request.id, result: { outcome } });
}

async function chooseOption(conversation: HandlerContext, { params, signal }: Held): Promise<Fields | undefined> {
  const session = conversation.sessionOf(params);
  const options = recordsOf(params.options);
  const ofKind = (kind: PermissionOptionKind): Fields[] => options.filter((option) => option.kind === kind);

  // A request's status says nothing of whether the call has started.
  const open = noteToolCall(session, { ...fieldsOf(params.toolCall), status: undefined });
  open.isAccountedFor = true;
  if (conversation.profile?.reportsInputLate && open.reported.status === 'pending') await nextUpdate(open);
  const reading = readToolCall(open.reported, session.folder);
  const call = callOf(session, open, reading);
  const [allowOnce, ...otherAllows] = ofKind('allow_once');
  // An agent may ask twice about a call outside the workspace: for the folder, then for the tool.
  const isAllowed = open.allowed.some((known) => identityOf(known) === identityOf(call));
  if (isAllowed && allowOnce && !reading.isTyped && !reading.isOpaque) return allowOnce;

  const ruling = await conversation.govern(call, signal, conversation.asker.about(params));
  if (!ruling.proceeds) {
    if (signal.aborted) return undefined;
    if (hearsErrors(conversation.names.agent)) throw refusalFor(ruling);
    return ofKind('reject_once')[0];
  }

  let selected = allowOnce;
  const isClientsChoice =
    ruling.answer === undefined && ruling.verdict.allowed && isForClient(conversation, session, open, reading);
  if (isClientsChoice || otherAllows.length > 0) {
    const response = await conversation.asker.showDialog({ ...params, options: withoutAlways(options) }, signal);
    const chosen = selectedIn(response, options);
    selected = chosen?.kind === 'allow_always' ? allowOnce : chosen;
  } else if (!allowOnce) {
    conversation.tell(session.id, 'Belay rejected a call, because the agent offered no way to allow it only once.');
    selected = ofKind('reject_once')[0];
  }
  if (choiceOf(selected) === 'allow') open.allowed.push(call);
  else conversation.finish(session, call, 'interrupted');
  return selected;
}

/** The refusal as the agent may hear it. It never holds a code. */
export function refusalFor(ruling: Ruling): RpcError {
  const advice =
    ruling.answer?.kind === 'deferred'
      ? '\n\nThe person has been shown this call, and can approve it in their next message.'
      : '';
  return new RpcError(makeVisible(refusalText(ruling) + advice));
}

/** Whether a call that Belay has no objection to is still the client's to decide. */
function isForClient(
  { options }: HandlerContext,
  { mode }: Session,
  { reported }: OpenCall,
  reading: Reading,
): boolean {
  const leavesPlanning = reported.kind === 'switch_mode' || (mode === 'plan' && reported.kind === 'edit');
  return options.forwardPasses || reading.isOpaque === true || leavesPlanning;
}

/** A second request under one id is a call of its own, which the first one's verdict must not cover. */
function callOf(session: Session, open: OpenCall, { tool, action, cwd }: Reading): ToolCall {
  const { id, parentId, input } = open.reported;
  const callId = ++open.timesAsked === 1 ? id : `${id}#${open.timesAsked}`;
  return {
    ...session.who,
    cwd,
    tool,
    action,
    callId: id === '' ? undefined : callId,
    subAgent: parentId,
    leavesProgram: asksForBackground(tool, action, input),
  };
}

function nextUpdate(open: OpenCall): Promise<void> {
  return new Promise((resolve) => {
    open.onUpdate = resolve;
    setTimeout(resolve, LATE_INPUT_MS).unref();
  });
}
