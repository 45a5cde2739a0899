import { asksForBackground } from '../../agents/shared/tasks';
import type { ToolCall } from '../../core/action';
import { fieldsOf, type Fields } from '../../core/record';
import { frameText } from '../transport/wire';
import { readToolCall } from './actions';
import { observedNotice } from './client-text';
import type { HandlerContext } from './handler';
import { followMode, modeIn } from './modes';
import { subjectsOf, type OpenCall, type Session } from './session';
import { callOutcomeOf, hasEnded, mergeToolCall } from './tool-call';

/** Reads a `session/update` that has already gone to the client. */
export function followUpdate(conversation: HandlerContext, params: Fields): void {
  const update = fieldsOf(params.update);
  switch (update.sessionUpdate) {
    case 'tool_call':
    case 'tool_call_update':
      return followToolCall(conversation, conversation.sessionOf(params), update);
    case 'current_mode_update':
    case 'config_option_update':
      return followMode(conversation, params, frameText(update.currentModeId) ?? modeIn(update));
    case 'agent_message_chunk': {
      const text = frameText(fieldsOf(update.content).text) ?? '';
      const announcement = conversation.profile?.modeMessage;
      if (announcement) followMode(conversation, params, announcement.exec(text)?.[1]);
      if (conversation.codes.isNotTypedByUser(text)) {
        const notice =
          'Belay: that code came from the agent and not from you, so it approves nothing (NotTypedByUser).';
        conversation.tell(conversation.sessionOf(params).id, notice);
      }
    }
  }
}

export function noteToolCall(session: Session, update: Fields): OpenCall {
  const known = session.calls.get(frameText(update.toolCallId) ?? '');
  const reported = mergeToolCall(known?.reported, update);
  return known ? Object.assign(known, { reported }) : session.open(reported);
}

function followToolCall(conversation: HandlerContext, session: Session, update: Fields): void {
  const open = noteToolCall(session, update);
  open.onUpdate?.();
  if (!hasEnded(update.status)) return;
  const { id } = open.reported;
  session.calls.delete(id);
  conversation.withdraw(({ params }) => params.sessionId === session.id && fieldsOf(params.toolCall).toolCallId === id);
  for (const call of open.allowed) {
    const { outcome, failure } = callOutcomeOf(update, call.action.kind === 'shell');
    conversation.finish(session, call, outcome, failure);
  }
  if (!open.isAccountedFor) observe(conversation, session, open, update);
}

/** Only its end shows that a call ran unasked: two agents mark a call as in progress before they ask. */
function observe(conversation: HandlerContext, session: Session, { reported }: OpenCall, update: Fields): void {
  const { tool, action, cwd } = readToolCall(reported, session.folder);
  const { outcome, failure } = callOutcomeOf(update, action.kind === 'shell');
  const hasRun = outcome === 'success' || outcome === 'exit';
  const subjects = subjectsOf({ action, cwd });
  const wasJudgedAtClient =
    session.terminals.has(reported.terminalId ?? '') ||
    (subjects.length > 0 && subjects.every((subject) => session.judgedAtClient.has(subject)));
  if (!hasRun || wasJudgedAtClient) return;

  const call: ToolCall = {
    ...session.who,
    cwd,
    tool,
    action,
    callId: reported.id,
    subAgent: reported.parentId,
    leavesProgram: asksForBackground(tool, action, reported.input),
  };
  conversation.record(session, async () => {
    const verdict = await conversation.governor.observe(call);
    if (!verdict) return;
    if (!verdict.allowed) conversation.tell(session.id, observedNotice({ call, verdict }));
  });
  conversation.finish(session, call, outcome, failure);
}
