import { join } from 'node:path';
import type { Agent } from './agent';
import { claudeDialect } from './shared/claude-style';
import type { Dialect } from './shared/dialect';
import { text } from './shared/fields';
import { inShellFolder } from './shared/payload';

const EVENTS = new Map([
  ['sessionStart', 'SessionStart'],
  ['beforeSubmitPrompt', 'UserPromptSubmit'],
  ['stop', 'Stop'],
  ['sessionEnd', 'SessionEnd'],
  ['preToolUse', 'PreToolUse'],
  ['postToolUse', 'PostToolUse'],
  ['postToolUseFailure', 'PostToolUseFailure'],
]);

const dialect: Dialect = {
  beforeTool: { event: 'preToolUse', shellTool: 'Shell' },
  advisesAt: 'before-tool',

  read(sender, payload) {
    const name = text(payload, 'hook_event_name') ?? '';
    const roots: unknown[] = Array.isArray(payload.workspace_roots) ? payload.workspace_roots : [];
    const event = claudeDialect.read(sender, {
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

/** Cursor has no entry of its own, but it runs the hooks in Claude Code's settings, and sends them its own payload. */
export const cursor: Agent = {
  name: 'cursor',
  label: 'Cursor',
  folder: (userHome) => join(userHome, '.cursor'),
  guard: {
    settings: [/\/\.cursor\/(?:hooks|cli|cli-config|permissions)\.json$/i],
    credentials: [],
    folders: [],
  },
  tools: { systemShell: ['Shell'], delete: ['Delete'] },
  dialect,
};
