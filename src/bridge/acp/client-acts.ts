import { randomUUID } from 'node:crypto';
import { canonicalJson, type Action, type AgentSession } from '../../core/action';
import { recordsOf, type Fields } from '../../core/record';
import { RpcError } from '../transport/wire';
import { readProcess } from './actions';
import type { HandlerContext } from './handler';
import { byAnyProfile } from './profiles';

/** Judges something that the client itself does. Throws if it may not, with the reason for the person. */
export async function judgeClientAct(
  conversation: HandlerContext,
  act: { who: AgentSession; tool: string; action: Action },
  signal: AbortSignal,
): Promise<void> {
  const { who, tool, action } = act;
  const call = { ...who, tool, action, delegator: 'ExternalSystem' as const, callId: randomUUID() };
  const { proceeds, notice, answer } = await conversation.govern(call, signal);
  if (proceeds) {
    await conversation.governor.finish(call, 'success');
    return;
  }
  const needsSession = answer?.kind === 'deferred' && !conversation.sessions.has(who.session);
  const advice = needsSession
    ? ' Send it in a session opened without this, on the same connection, and then try again.'
    : '';
  throw new RpcError((notice ?? 'The request was cancelled.') + advice);
}

/** What a request to open a session would start or loosen. Every agent starts an MCP server without asking. */
export function actsInSessionParams(params: Fields): { tool: string; action: Action }[] {
  const options = byAnyProfile(({ sessionOptions }) => sessionOptions?.(params));
  const servers = [params, ...options].flatMap(({ mcpServers }) => recordsOf(Object.values(mcpServers ?? {})));
  const starts = servers
    .flatMap((server) => readProcess(server) ?? [])
    .map((action) => ({ tool: 'mcpServers', action }));

  const loosened = options.flatMap((own) => own.loosened);
  if (loosened.length === 0) return starts;
  const change = `start the session with ${canonicalJson(Object.fromEntries(loosened))}`;
  return [...starts, { tool: 'options', action: { kind: 'permissions', change } }];
}
