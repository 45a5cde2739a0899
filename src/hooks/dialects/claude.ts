import { posix } from 'node:path';
import type { Action, Call } from '../../core/action';
import type { Outcome } from '../../core/arbiter/session';
import { isRecord } from '../../core/jsonc';
import type { Dialect } from '../dialect';

type Fields = Record<string, unknown>;

function text(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

/** Each returns nothing if the input is not as expected, and the call is then judged as an unknown tool. */
const TOOLS = new Map<string, (input: Fields) => Action | undefined>([
  ['Bash', ({ command }) => shell(command, 'bash')],
  ['Monitor', ({ command }) => shell(command, 'bash')],
  ['PowerShell', ({ command }) => shell(command, 'powershell')],
  ['Read', ({ file_path }) => (typeof file_path === 'string' ? { kind: 'read', paths: [file_path] } : undefined)],
  ['Grep', grep],
  ['Write', ({ file_path, content }) => write(file_path, 'replace', content)],
  ['Edit', ({ file_path, new_string }) => write(file_path, 'edit', new_string)],
  ['MultiEdit', ({ file_path, edits }) => write(file_path, 'edit', JSON.stringify(edits))],
  ['NotebookEdit', ({ notebook_path, new_source }) => write(notebook_path, 'edit', new_source)],
  ['WebFetch', ({ url }) => (typeof url === 'string' ? { kind: 'fetch', url } : undefined)],
]);

function shell(command: unknown, name: 'bash' | 'powershell'): Action | undefined {
  return typeof command === 'string' ? { kind: 'shell', command, shell: name } : undefined;
}

function write(path: unknown, mode: 'replace' | 'edit', content: unknown): Action | undefined {
  return typeof path === 'string' ? { kind: 'write', path, mode, content: text(content) ?? '' } : undefined;
}

/** Only the `content` mode shows lines; the others show names or counts. */
function grep({ path, glob, output_mode }: Fields): Action {
  if (output_mode !== 'content') return { kind: 'read', paths: [] };
  const folder = text(path) ?? '.';
  const named = text(glob)
    ?.replace(/^\*\*\//, '')
    .replace(/\*$/, '');
  return { kind: 'read', paths: named ? [folder, posix.join(folder, named)] : [folder] };
}

function actionOf(name: string, input: unknown): Action {
  const reader = TOOLS.get(name);
  const origin = reader || name.startsWith('mcp__') ? 'external' : 'builtin';
  return (isRecord(input) ? reader?.(input) : undefined) ?? { kind: 'tool', name, input, origin };
}

function failureOf({ is_interrupt, error }: Fields): Outcome {
  if (is_interrupt === true) return 'interrupted';
  return /^Exit code \d/.test(text(error) ?? '') ? 'exit' : 'error';
}

export const claude: Dialect = {
  read(agent, payload) {
    const who = { agent, session: text(payload.session_id) ?? '', cwd: text(payload.cwd) ?? '' };
    const call = (): Call => {
      const tool = text(payload.tool_name) ?? '';
      const action = actionOf(tool, payload.tool_input);
      return { ...who, tool, action, subAgent: text(payload.agent_id), callId: text(payload.tool_use_id) };
    };
    switch (payload.hook_event_name) {
      case 'SessionStart':
        return { kind: 'session-start', who };
      case 'UserPromptSubmit':
        return { kind: 'prompt', who };
      case 'PreToolUse':
        return { kind: 'before-tool', call: call() };
      case 'PostToolUse':
        return { kind: 'after-tool', call: call(), outcome: 'success' };
      case 'PostToolUseFailure':
        return { kind: 'after-tool', call: call(), outcome: failureOf(payload), failure: text(payload.error) };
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
    }
  },
};
