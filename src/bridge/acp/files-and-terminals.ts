import { randomUUID } from 'node:crypto';
import { basename, resolve } from 'node:path';
import type { ClientRequestMethod } from '@agentclientprotocol/sdk';
import type { Action, ToolCall } from '../../core/action';
import { fieldsOf, type Fields } from '../../core/record';
import { readProcess } from './actions';
import type { HandlerContext, RpcHandler, Held } from './handler';
import { refusalFor } from './permissions';
import { subjectsOf, type OpenCall, type Session } from './session';
import { INVALID_PARAMS, RpcError, frameText, type RpcMessage } from '../transport/wire';

/** The calls by which an agent has the client do the work. */
export const FILE_AND_TERMINAL_REQUESTS = new Map<ClientRequestMethod, RpcHandler>([
  ['fs/read_text_file', (conversation, held) => useFile(conversation, held, 'read')],
  ['fs/write_text_file', (conversation, held) => useFile(conversation, held, 'write')],
  ['terminal/create', createTerminal],
  ['terminal/wait_for_exit', watchTerminal],
  ['terminal/output', watchTerminal],
]);

async function useFile(conversation: HandlerContext, held: Held, verb: 'read' | 'write'): Promise<void> {
  const { path, content } = held.params;
  if (typeof path !== 'string') throw new RpcError(`${held.request.method} needs a path.`, INVALID_PARAMS);
  const session = conversation.sessionOf(held.params);
  const action: Action =
    verb === 'read'
      ? { kind: 'read', paths: [path] }
      : { kind: 'write', path, mode: 'replace', content: frameText(content) ?? '' };
  // An edit that was let through reads its file too.
  const file = resolve(session.folder, path);
  const isCovered = allowedAs(session, [`write ${file}`, `${verb} ${file}`]) !== undefined;
  const call = isCovered ? undefined : await judge(conversation, session, held, action, session.folder);
  forward(conversation, held, ({ error }) => {
    // A read of a file that is not there is how some agents learn that it is new.
    if (call) conversation.finish(session, call, !error ? 'success' : verb === 'read' ? 'interrupted' : 'error');
  });
}

async function createTerminal(conversation: HandlerContext, held: Held): Promise<void> {
  const { params } = held;
  const action = readProcess(params);
  if (!action) throw new RpcError('terminal/create needs a command.', INVALID_PARAMS);
  const session = conversation.sessionOf(params);
  const cwd = resolve(session.folder, frameText(params.cwd) ?? '.');
  const subjects = spellingsOf(params).flatMap((command) => subjectsOf({ action: { ...action, command }, cwd }));
  const open = allowedAs(session, subjects, ({ hasTerminal }) => !hasTerminal);
  if (open) open.hasTerminal = true;
  for (const subject of subjects) session.judgedAtClient.add(subject);
  const call = open ? undefined : await judge(conversation, session, held, action, cwd);
  forward(conversation, held, ({ result }) => {
    const id = frameText(fieldsOf(result).terminalId);
    if (id !== undefined) session.terminals.set(id, call);
    else if (call) conversation.finish(session, call, 'error');
  });
}

function watchTerminal(conversation: HandlerContext, held: Held): void {
  const session = conversation.sessionOf(held.params);
  const id = frameText(held.params.terminalId) ?? '';
  forward(conversation, held, ({ result }) => {
    const { exitCode, signal } = fieldsOf(fieldsOf(result).exitStatus ?? result);
    const call = session.terminals.get(id);
    if (!call || (typeof exitCode !== 'number' && !signal)) return;
    session.terminals.set(id, undefined);
    conversation.finish(session, call, exitCode === 0 ? 'success' : signal ? 'interrupted' : 'exit');
  });
}

/** The ways in which a tool call may have named this command. */
function spellingsOf({ command, args }: Fields): string[] {
  const [flag, script, ...rest] = Array.isArray(args) ? args.map(String) : [];
  const isShell = /^(?:ba|z|da)?sh$/.test(basename(String(command))) && /^-l?c$/.test(flag ?? '') && rest.length === 0;
  return [readProcess({ command, args })?.command, isShell ? script : undefined].filter((line) => line !== undefined);
}

/** The open tool call that was let through for one of these subjects, so that the person is not asked twice. */
function allowedAs(
  session: Session,
  subjects: string[],
  isUsable: (open: OpenCall) => boolean = () => true,
): OpenCall | undefined {
  return [...session.calls.values()].find(
    (open) => isUsable(open) && open.allowed.flatMap(subjectsOf).some((subject) => subjects.includes(subject)),
  );
}

async function judge(
  conversation: HandlerContext,
  session: Session,
  { request, signal }: Held,
  action: Action,
  cwd: string,
): Promise<ToolCall> {
  const call = { ...session.who, cwd, tool: request.method, action, callId: randomUUID() };
  for (const subject of subjectsOf(call)) session.judgedAtClient.add(subject);
  const ruling = await conversation.govern(call, signal);
  if (!ruling.proceeds) throw refusalFor(ruling);
  return call;
}

function forward(
  { client, agent }: HandlerContext,
  { request }: Held,
  onResponse: (response: RpcMessage) => void,
): void {
  client.forward(request, (response, text) => {
    onResponse(response);
    agent.write(text);
  });
}
