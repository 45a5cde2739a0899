import type { Dialect } from '../dialect';
import { text } from '../tools';
import { claude } from './claude';
import { inShellFolder } from './common';

const EVENTS = new Map([
  ['sessionStart', 'SessionStart'],
  ['beforeSubmitPrompt', 'UserPromptSubmit'],
  ['preToolUse', 'PreToolUse'],
  ['postToolUse', 'PostToolUse'],
  ['postToolUseFailure', 'PostToolUseFailure'],
]);

/** Cursor has no entry of its own, but it runs the hooks in Claude Code's settings, and sends them its own payload. */
export const cursor: Dialect = {
  advisesAt: 'before-tool',

  read(agent, payload) {
    const name = text(payload, 'hook_event_name') ?? '';
    const roots: unknown[] = Array.isArray(payload.workspace_roots) ? payload.workspace_roots : [];
    const event = claude.read(agent, {
      ...payload,
      hook_event_name: EVENTS.get(name) ?? name,
      session_id: payload.conversation_id,
      cwd: text(payload, 'cwd') || roots[0],
    });
    return 'call' in event ? { ...event, call: inShellFolder(event.call, payload) } : event;
  },

  write({ kind, text: message }) {
    if (kind === 'deny') return { permission: 'deny', user_message: message, agent_message: message };
    return { additional_context: message };
  },
};
