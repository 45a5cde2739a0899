import type { CallOutcome } from '../../core/arbiter/session';
import { isRecord } from '../../core/record';
import type { Dialect } from '../dialect';
import { text } from '../tools';
import { callOf, inShellFolder, sessionOf } from './common';

function resultOf(response: unknown): { outcome: CallOutcome; failure?: string } {
  if (!isRecord(response)) return { outcome: 'success' };
  const content = text(response, 'llmContent') ?? '';
  // Each run has a process group of its own, which would make equal failures look different.
  const failure = content.replace(/^Process Group PGID: \d+$/m, '');
  if (failure !== content && /^Exit Code: [1-9]/m.test(content)) return { outcome: 'exit', failure };
  if (isRecord(response.error)) return { outcome: 'error', failure: text(response.error, 'message') };
  return { outcome: 'success' };
}

export const gemini: Dialect = {
  advisesAt: 'after-tool',

  read(agent, payload) {
    const who = sessionOf(agent, payload);
    switch (payload.hook_event_name) {
      case 'SessionStart':
        return { kind: 'session-start', who };
      case 'BeforeAgent':
        return { kind: 'prompt', who };
      case 'BeforeTool':
        return { kind: 'before-tool', call: inShellFolder(callOf(who, payload), payload) };
      case 'AfterTool': {
        const call = inShellFolder(callOf(who, payload), payload);
        return { kind: 'after-tool', call, ...resultOf(payload.tool_response) };
      }
      default:
        return { kind: 'other' };
    }
  },

  write(reply) {
    switch (reply.kind) {
      case 'advice':
        return { hookSpecificOutput: { hookEventName: 'AfterTool', additionalContext: reply.text } };
      case 'opening':
        return {
          hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: reply.text },
          systemMessage: reply.warning,
        };
      default:
        return { decision: 'deny', reason: reply.text };
    }
  },
};
