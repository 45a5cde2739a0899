import type { CallOutcome } from '../../core/arbiter/session';
import type { Fields } from '../../core/record';
import type { Dialect } from '../dialect';
import { text } from '../tools';
import { callOf, sessionOf } from './common';

function failureOf(payload: Fields): CallOutcome {
  if (payload.is_interrupt === true) return 'interrupted';
  return /^Exit code \d/.test(text(payload, 'error') ?? '') ? 'exit' : 'error';
}

export const claude: Dialect = {
  advisesAt: 'before-tool',

  read(agent, payload) {
    const who = sessionOf(agent, payload);
    switch (payload.hook_event_name) {
      case 'SessionStart':
        return { kind: 'session-start', who };
      case 'UserPromptSubmit':
        // A sub-agent's task is no new turn of the person's.
        return 'agent_id' in payload ? { kind: 'other' } : { kind: 'prompt', who };
      case 'PreToolUse':
        return { kind: 'before-tool', call: callOf(who, payload) };
      case 'PostToolUse':
        return { kind: 'after-tool', call: callOf(who, payload), outcome: 'success' };
      case 'PostToolUseFailure': {
        const failure = text(payload, 'error');
        return { kind: 'after-tool', call: callOf(who, payload), outcome: failureOf(payload), failure };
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
