import { resolve } from 'node:path';
import type { AgentSession, ToolCall } from '../../core/action';
import type { Fields } from '../../core/record';
import type { HookEvent, Sender } from './dialect';
import { text } from './fields';
import { systemShell } from './system-shell';
import { asksForBackground } from './tasks';
import { shellFolderOf } from './tool-input';

export function sessionOf({ name: agent }: Sender, payload: Fields): AgentSession {
  const session = text(payload, 'session_id', 'sessionId') ?? '';
  return { agent, session, cwd: text(payload, 'cwd') ?? '', transcript: text(payload, 'transcript_path') };
}

export function callOf(sender: Sender, payload: Fields): ToolCall {
  const who = sessionOf(sender, payload);
  const tool = text(payload, 'tool_name', 'toolName') ?? '';
  const input = payload.tool_input ?? payload.toolArgs;
  const action = sender.actionOf(tool, input, 'mcp_server' in payload || 'mcp_context' in payload);
  const call = { ...who, tool, action, subAgent: text(payload, 'agent_id'), callId: text(payload, 'tool_use_id') };
  return asksForBackground(tool, action, input) ? { ...call, leavesProgram: true } : call;
}

/** For agents whose shell tool takes a folder of its own, and whose `cwd` does not follow it. */
export function inShellFolder(call: ToolCall, { tool_input }: Fields): ToolCall {
  const folder = call.action.kind === 'shell' && call.cwd !== '' ? shellFolderOf(tool_input) : undefined;
  return folder === undefined ? call : { ...call, cwd: resolve(call.cwd, folder) };
}

/** Applies a change to the event's call, if it has one. */
export function withCall(event: HookEvent, change: (call: ToolCall) => ToolCall): HookEvent {
  return 'call' in event ? { ...event, call: change(event.call) } : event;
}

/** For an agent that reports a command's exit code only at the end of its output. `ending` matches a failure's. */
export function withExitIn(event: HookEvent, output: string | undefined, ending: RegExp): HookEvent {
  if (event.kind !== 'after-tool' || event.call.action.kind !== 'shell' || !ending.test(output ?? '')) return event;
  return event.outcome === 'interrupted' ? event : { ...event, outcome: 'exit', failure: output };
}

/** For agents that report their shell tool under Claude Code's name, `Bash`, even where it is PowerShell. */
export function inSystemShell(event: HookEvent): HookEvent {
  if (!('call' in event) || event.call.tool !== 'Bash' || event.call.action.kind !== 'shell') return event;
  return {
    ...event,
    call: { ...event.call, action: { ...event.call.action, shell: systemShell(event.call.action.command) } },
  };
}
