import { isRecord, type Fields } from '../../core/record';
import type { Dialect } from '../dialect';
import { text } from '../tools';
import { claude } from './claude';
import { inSystemShell } from './common';

/** An entry under a camelCase event gets a payload with no event name, so its fields have to tell. */
function eventOf(payload: Fields): string | undefined {
  if ('hook_event_name' in payload) return text(payload, 'hook_event_name');
  if ('hookName' in payload) return undefined;
  if ('toolResult' in payload) return 'PostToolUse';
  if ('toolName' in payload) return 'error' in payload ? 'PostToolUseFailure' : 'PreToolUse';
  if ('source' in payload) return 'SessionStart';
  return 'prompt' in payload ? 'UserPromptSubmit' : undefined;
}

/** Copilot CLI, and VS Code's own chat agent, which reads the same hook files. */
export const copilot: Dialect = {
  advisesAt: 'before-tool',

  read(agent, payload) {
    // A sub-agent has a session id of its own.
    const session_id = text(payload, 'parent_agent_id', 'session_id', 'sessionId');
    const event = inSystemShell(claude.read(agent, { ...payload, session_id, hook_event_name: eventOf(payload) }));
    const result = payload.tool_result ?? payload.toolResult;
    if (event.kind !== 'after-tool' || !isRecord(result)) return event;
    const output = text(result, 'text_result_for_llm', 'textResultForLlm') ?? '';
    const failure = output.replace(/<shellId: \S+ completed with exit code ([1-9]\d*)>\s*$/, '$1');
    if (failure !== output) return { ...event, outcome: 'exit', failure };
    return text(result, 'result_type', 'resultType') === 'failure' ? { ...event, outcome: 'error', failure } : event;
  },

  write(reply) {
    // The CLI reads context at the top level, and VS Code where Claude Code does.
    return reply.kind === 'deny' ? claude.write(reply) : { ...claude.write(reply), additionalContext: reply.text };
  },
};
