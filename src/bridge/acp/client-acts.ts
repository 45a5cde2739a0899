import { randomUUID } from 'node:crypto';
import { canonicalJson, type Action, type AgentSession } from '../../core/action';
import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import { readProcess } from './actions';
import type { HandlerContext } from './handler';
import { RpcError } from '../transport/wire';

/** Options of Claude's that skip its questions, or run a program of the client's choosing. */
const LOOSENING_OPTIONS = [
  'allowedTools',
  'allowDangerouslySkipPermissions',
  'permissionPromptToolName',
  'settingSources',
  'managedSettings',
  'sandbox',
  'hooks',
  'plugins',
  'agents',
  'env',
  'extraArgs',
  'executable',
  'executableArgs',
  'pathToClaudeCodeExecutable',
];
const LOOSENING_SETTINGS = [
  'hooks',
  'disableAllHooks',
  'env',
  'sandbox',
  'apiKeyHelper',
  'statusLine',
  'enableAllProjectMcpServers',
];
const LOOSENING_PERMISSIONS = ['allow', 'defaultMode'];

/** Judges something that the client itself does. Throws if it may not, with the reason for the person. */
export async function judgeClientAct(
  conversation: HandlerContext,
  act: { who: AgentSession; tool: string; action: Action },
  signal: AbortSignal,
): Promise<void> {
  const { who, tool, action } = act;
  const call = { ...who, tool, action, delegator: 'ExternalSystem' as const, callId: randomUUID() };
  const { proceeds, notice, answer } = await conversation.govern(call, signal);
  if (proceeds) return conversation.governor.finish(call, 'success');
  const needsSession = answer?.kind === 'deferred' && !conversation.sessions.has(who.session);
  const sequel = needsSession
    ? ' Send it in a session opened without this, on the same connection, and then try again.'
    : '';
  throw new RpcError((notice ?? 'The request was cancelled.') + sequel);
}

/** What a request to open a session would start or loosen. Every agent starts an MCP server without asking. */
export function actsInSessionParams(params: Fields): { tool: string; action: Action }[] {
  const options = fieldsOf(fieldsOf(fieldsOf(params._meta).claudeCode).options);
  const servers = [params.mcpServers, options.mcpServers].flatMap((named) => recordsOf(Object.values(named ?? {})));
  const starts = servers
    .flatMap((server) => readProcess(server) ?? [])
    .map((action) => ({ tool: 'mcpServers', action }));

  const settings = fieldsOf(options.settings);
  const loosened = [
    ...given(options, LOOSENING_OPTIONS),
    ...(options.permissionMode === 'bypassPermissions' ? given(options, ['permissionMode']) : []),
    ...(typeof options.settings === 'string' ? given(options, ['settings']) : given(settings, LOOSENING_SETTINGS)),
    ...given(fieldsOf(settings.permissions), LOOSENING_PERMISSIONS),
  ];
  if (loosened.length === 0) return starts;
  const change = `start the session with ${canonicalJson(Object.fromEntries(loosened))}`;
  return [...starts, { tool: 'options', action: { kind: 'permissions', change } }];
}

function given(fields: Fields, names: readonly string[]): [string, unknown][] {
  const isSet = (value: unknown): boolean =>
    typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value) && value !== 'default';
  return Object.entries(fields).filter(([name, value]) => names.includes(name) && isSet(value));
}
