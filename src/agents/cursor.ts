import { join } from 'node:path';
import { fieldsOf, type Fields } from '../core/record';
import type { Agent } from './agent';
import { claudeDialect } from './shared/claude-style';
import type { Dialect, HookEvent } from './shared/dialect';
import { strings, text } from './shared/fields';
import type { HookSetup } from './shared/hook-setup';
import { inShellFolder } from './shared/payload';
import { anyName, decoded, shellFolderOf } from './shared/tool-input';

// Cursor is closed, and cannot run without an account. All of this comes from its documentation.

const EVENTS = new Map([
  ['sessionStart', 'SessionStart'],
  ['beforeSubmitPrompt', 'UserPromptSubmit'],
  ['preToolUse', 'PreToolUse'],
  ['postToolUse', 'PostToolUse'],
  ['postToolUseFailure', 'PostToolUseFailure'],
  ['stop', 'Stop'],
  ['sessionEnd', 'SessionEnd'],
]);

const OTHER_EVENTS = anyName(`subagent(?:Start|Stop) (?:before|after)(?:Shell|MCP)Execution beforeReadFile afterFileEdit
  preCompact afterAgent(?:Response|Thought) beforeTabFileRead afterTabFileEdit workspaceOpen`);

/** On Windows it sends a folder as the path of a URL: `/c:/Users`. */
const asFolder = (path: string): string => path.replace(/^\/(?=[a-z]:)/i, '');

function withOutcome(event: HookEvent, { tool_output, failure_type }: Fields): HookEvent {
  if (event.kind !== 'after-tool') return event;
  // It also reports a call that was refused, and a command that ran out of time is no broken tool.
  if (failure_type === 'permission_denied' || failure_type === 'timeout') return { ...event, outcome: 'interrupted' };
  const { exitCode = 0, stdout, stderr } = fieldsOf(decoded(tool_output));
  const hasExited = event.call.action.kind === 'shell' && (exitCode !== 0 || event.outcome === 'error');
  return hasExited ? { ...event, outcome: 'exit', failure: event.failure ?? strings(stdout, stderr).join('') } : event;
}

const dialect: Dialect = {
  beforeTool: { event: 'preToolUse', shellTool: 'Shell' },
  // Before a tool, a reply with no `permission` may block the call.
  advisesAt: 'after-tool',
  refusalStart: '{"permission":"deny"',

  read(sender, payload) {
    const name = text(payload, 'hook_event_name') ?? '';
    const roots = strings(payload.workspace_roots).map(asFolder);
    const [parent, conversation] = [text(payload, 'parent_agent_id'), text(payload, 'conversation_id', 'session_id')];
    const event = claudeDialect.read(sender, {
      ...payload,
      hook_event_name: EVENTS.get(name) ?? name,
      // A sub-agent has a conversation of its own.
      session_id: parent || conversation,
      ...(parent && parent !== conversation && { agent_id: conversation }),
      cwd: asFolder(text(payload, 'cwd') ?? '') || roots[0] || sender.userHome,
      error: payload.error_message,
    });
    if (event.kind === 'other') return event;
    const added = roots.length > 1 && { addedFolders: roots };
    if ('who' in event) return { ...event, who: { ...event.who, ...added } };
    // Its shell stays where the last command left it, unless the call names a folder.
    const kept = event.call.tool === 'Shell' &&
      shellFolderOf(payload.tool_input) === undefined && { keepsFolder: true };
    return withOutcome({ ...event, call: { ...inShellFolder(event.call, payload), ...added, ...kept } }, payload);
  },

  write(reply) {
    if (reply.kind === 'deny') return { permission: 'deny', user_message: reply.text, agent_message: reply.text };
    const isPrompt = reply.kind === 'notice' && reply.event.kind !== 'after-tool';
    return { ...(isPrompt && { continue: true }), additional_context: reply.text };
  },
};

const hooks: HookSetup = {
  file: 'hooks.json',
  shape: 'flat',
  seed: '{\n  "version": 1\n}\n',
  tolerates: [],
  events: [...EVENTS.keys()],
  // Not `failClosed`, under which it takes silence for a failure and blocks every call.
  entry: ({ command, timeoutMs }) => ({ command, timeout: timeoutMs / 1000 }),
  projectSettings: [],
  offSwitch({ userFile, read }) {
    const file = userFile(hooks.file);
    const settings = read.json(file);
    if (typeof settings.version !== 'number')
      return { finding: `${file} has no "version", which Cursor requires.`, remedy: 'Add "version": 1 to that file.' };
    const unknown = Object.keys(fieldsOf(settings.hooks)).find((name) => !EVENTS.has(name) && !OTHER_EVENTS.test(name));
    if (unknown === undefined) return undefined;
    return {
      finding: `${file} names the event "${unknown}", which Cursor's documentation does not list. With an event that it does not know, Cursor loads no hook from the file.`,
      remedy: 'Remove that event from the file, or correct its name.',
    };
  },
};

/** Cursor can also run the hooks in Claude Code's settings, and sends them its own payload. */
export const cursor: Agent = {
  name: 'cursor',
  label: 'Cursor',
  folder: (userHome) => join(userHome, '.cursor'),
  guard: {
    settings: [/\/\.cursor\/(?:hooks|cli|cli-config|permissions)\.json$/i],
    credentials: [],
    folders: [],
    mainSettings: '.cursor/hooks.json',
  },
  tools: {
    systemShell: ['Shell'],
    // Unlike Claude Code's, it shows the lines unless it is asked for less.
    search: ['Grep'],
    edit: ['StrReplace', 'EditNotebook'],
    patch: ['ApplyPatch'],
    delete: ['Delete'],
  },
  dialect,
  hooks,
};
