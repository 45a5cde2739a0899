import type { CallOutcome } from '../../core/arbiter/session';
import type { Fields } from '../../core/record';
import type { Dialect } from './dialect';
import { text } from './fields';
import { decisive, type EntryRequest, type OffSwitch } from './hook-setup';
import { callOf, sessionOf } from './payload';
import type { SettingsReader } from './settings-reader';

// Claude Code's form of hooks, which other agents have taken up.

export const COMMON_EVENTS = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse'];
export const CLAUDE_PROJECT_SETTINGS = ['.claude/settings.json', '.claude/settings.local.json'];

/** Arguments that switch hooks off, or change what is allowed. Several agents share each spelling. */
export const LOOSENING_ARGUMENTS =
  /^config (?:set|add|remove) .*(?:allow|permission|hook)|^(?:features|hooks) disable|disableAllHooks|hooks=false|(?:^| )--(?:bare|setting-sources)\b/i;

/** Only before a tool: on other events a broken hook would block the person's own prompts. */
export function failClosedEntry({ command, event, timeoutMs }: EntryRequest): Fields {
  return { type: 'command', command, timeout: timeoutMs / 1000, ...(event === 'PreToolUse' && { onFailure: 'block' }) };
}

export function allHooksDisabled(files: readonly string[], read: SettingsReader): OffSwitch | undefined {
  return decisive(files, '"disableAllHooks": true', (file) => read.json(file).disableAllHooks, true);
}

function failureOf(payload: Fields): CallOutcome {
  if (payload.is_interrupt === true) return 'interrupted';
  return /^Exit code \d/.test(text(payload, 'error') ?? '') ? 'exit' : 'error';
}

export const claudeDialect: Dialect = {
  beforeTool: { event: 'PreToolUse', shellTool: 'Bash' },
  advisesAt: 'before-tool',

  read(sender, payload) {
    const who = sessionOf(sender, payload);
    switch (payload.hook_event_name) {
      case 'SessionStart':
        return { kind: 'session-start', who };
      case 'UserPromptSubmit':
        // A sub-agent's task is no new turn of the person's.
        return 'agent_id' in payload ? { kind: 'other' } : { kind: 'prompt', who };
      case 'PreToolUse':
        return { kind: 'before-tool', call: callOf(sender, payload) };
      case 'PostToolUse':
        return { kind: 'after-tool', call: callOf(sender, payload), outcome: 'success' };
      case 'PostToolUseFailure': {
        const failure = text(payload, 'error');
        return { kind: 'after-tool', call: callOf(sender, payload), outcome: failureOf(payload), failure };
      }
      case 'ConfigChange': {
        const file = text(payload, 'file_path') ?? '';
        return { kind: 'settings-change', who, file, isUserFile: payload.source === 'user_settings' };
      }
      default:
        return { kind: 'other' };
    }
  },

  write(reply) {
    switch (reply.kind) {
      case 'deny': {
        const decision = { permissionDecision: 'deny', permissionDecisionReason: reply.text };
        return { hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } };
      }
      case 'advice':
        return { hookSpecificOutput: { hookEventName: 'PreToolUse', additionalContext: reply.text } };
      case 'opening':
        return {
          hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: reply.text },
          systemMessage: reply.warning,
        };
      case 'keep-settings':
        return { decision: 'block', reason: reply.text, systemMessage: reply.text };
    }
  },
};
