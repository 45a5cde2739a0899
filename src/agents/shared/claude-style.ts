import { join } from 'node:path';
import type { ToolCall } from '../../core/action';
import type { CallOutcome } from '../../core/arbiter/session';
import { fieldsOf, type Fields } from '../../core/record';
import type { Dialect, HookEvent } from './dialect';
import { text } from './fields';
import { decisive, type EntryRequest, type OffSwitch } from './hook-setup';
import { callOf, sessionOf } from './payload';
import type { SettingsReader } from './settings-reader';
import { promptEvent, tasksAtStop } from './tasks';

// Claude Code's form of hooks, which other agents have taken up.

export const COMMON_EVENTS = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse'];
export const END_EVENTS = ['Stop', 'SessionEnd'];
export const SUB_AGENT_END = 'SubagentStop';
/** Comes before each command in a skill's text, in place of PreToolUse. No event follows it. */
export const SKILL_COMMAND = 'PreSkillShellCommand';
export const CLAUDE_PROJECT_SETTINGS = ['.claude/settings.json', '.claude/settings.local.json'];

/** Arguments that switch hooks off, or change what is allowed. Several agents share each spelling. */
export const LOOSENING_ARGUMENTS =
  /^config (?:set|add|remove) .*(?:allow|permission|hook)|^(?:features|hooks) disable|disableAllHooks|hooks=false|(?:^| )--(?:bare\b|setting-sources\b(?![ =](?:\w+,)*user\b))/i;

/** Only before a tool: on other events a broken hook would block the person's own prompts. */
export function failClosedEntry({ command, event, timeoutMs }: EntryRequest): Fields {
  const isBeforeTool = event === 'PreToolUse' || event === SKILL_COMMAND;
  return { type: 'command', command, timeout: timeoutMs / 1000, ...(isBeforeTool && { onFailure: 'block' }) };
}

export function allHooksDisabled(files: readonly string[], read: SettingsReader): OffSwitch | undefined {
  return decisive(files, '"disableAllHooks": true', (file) => read.json(file).disableAllHooks, true);
}

/** A reply that adds to what the model reads. It is dropped unless it names the event that it answers. */
export function withContext(hookEventName: string, reply: { text: string; warning?: string }): object {
  return { hookSpecificOutput: { hookEventName, additionalContext: reply.text }, systemMessage: reply.warning };
}

function failureOf(payload: Fields): CallOutcome {
  if (payload.is_interrupt === true) return 'interrupted';
  return /^Exit code \d/.test(text(payload, 'error') ?? '') ? 'exit' : 'error';
}

/** Earlier installs have no entry for a skill's commands, so the journal watches the whole call. */
function withSkill(call: ToolCall): ToolCall {
  return call.tool === 'Skill' ? { ...call, hidesCommands: true } : call;
}

export const claudeDialect: Dialect = {
  beforeTool: { event: 'PreToolUse', shellTool: 'Bash' },
  advisesAt: 'before-tool',

  read(sender, payload) {
    const who = sessionOf(sender, payload);
    const subAgent = text(payload, 'agent_id');
    const subAgentEnd: HookEvent =
      subAgent === undefined ? { kind: 'other' } : { kind: 'sub-agent-end', who, tasks: { ended: [subAgent] } };
    switch (payload.hook_event_name) {
      case 'SessionStart':
        return { kind: 'session-start', who };
      case 'UserPromptSubmit':
        // A sub-agent's task is no new turn of the person's.
        if (subAgent !== undefined) return { kind: 'other' };
        return promptEvent(who, text(payload, 'prompt'), text(payload, 'source'));
      case 'Stop':
        return subAgent === undefined ? { kind: 'turn-end', who, tasks: tasksAtStop(payload) } : subAgentEnd;
      case SUB_AGENT_END:
        return subAgentEnd;
      case 'SessionEnd':
        return { kind: 'session-end', who };
      case 'PreToolUse':
        return { kind: 'before-tool', call: withSkill(callOf(sender, payload)) };
      case SKILL_COMMAND: {
        const call = callOf(sender, payload);
        // Its id is that of the skill's call, a colon and a number.
        const endsWith = call.callId?.replace(/:[^:]*$/, '');
        return { kind: 'before-tool', call: { ...call, endsWith }, reportedAs: SKILL_COMMAND };
      }
      case 'PostToolUse': {
        const call = callOf(sender, payload);
        const response = call.action.kind === 'shell' ? fieldsOf(payload.tool_response) : {};
        const task = text(response, 'backgroundTaskId', 'taskId');
        const isTimedOut = !call.leavesProgram && response.backgroundedByUser !== true;
        return { kind: 'after-tool', call, outcome: 'success', ...(task !== undefined && { task, isTimedOut }) };
      }
      case 'PostToolUseFailure': {
        const result = { outcome: failureOf(payload), failure: text(payload, 'error') };
        return { kind: 'after-tool', call: callOf(sender, payload), ...result, reportedAs: payload.hook_event_name };
      }
      case 'DirectoryAdded':
        return { kind: 'folder-added', who, folder: text(payload, 'directory') ?? '' };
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
        return { hookSpecificOutput: { hookEventName: reply.reportedAs ?? 'PreToolUse', ...decision } };
      }
      case 'advice':
        return withContext('PreToolUse', reply);
      case 'opening':
        return withContext('SessionStart', reply);
      case 'notice': {
        const { event } = reply;
        return withContext(
          event.kind === 'after-tool' ? (event.reportedAs ?? 'PostToolUse') : 'UserPromptSubmit',
          reply,
        );
      }
      case 'keep-settings':
        return { decision: 'block', reason: reply.text, systemMessage: reply.text };
    }
  },
};

/** For an agent whose model hears advice only after the call. Belay's plugins speak this too. */
export const lateAdviceDialect: Dialect = {
  ...claudeDialect,
  advisesAt: 'after-tool',
  write: (reply) => (reply.kind === 'advice' ? withContext('PostToolUse', reply) : claudeDialect.write(reply)),
};

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

/** The files in which an organisation sets Claude Code's settings. */
export function managedClaudeSettings(read: SettingsReader): string[] {
  const folder = MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code';
  return [join(folder, 'managed-settings.json'), ...read.filesIn(join(folder, 'managed-settings.d'), '.json')];
}
