import { join } from 'node:path';
import type { ToolCall } from '../core/action';
import { fieldsOf, isRecord, type Fields } from '../core/record';
import type { Agent } from './agent';
import {
  allHooksDisabled,
  CLAUDE_PROJECT_SETTINGS,
  claudeDialect,
  COMMON_EVENTS,
  END_EVENTS,
  LOOSENING_ARGUMENTS,
  SUB_AGENT_END,
} from './shared/claude-style';
import type { Dialect } from './shared/dialect';
import { text } from './shared/fields';
import type { HookSetup } from './shared/hook-setup';
import { inShellFolder, inSystemShell, withCall, withExitIn } from './shared/payload';
import { routeByVariable } from './shared/route';
import { doubtfulSandbox } from './shared/sandbox';
import { withRunningOnIn } from './shared/tasks';
import { anyName } from './shared/tool-input';
import { VSCODE_BUILT_IN, VSCODE_EDITING, VSCODE_READERS, VSCODE_SETTINGS, vscodeOffSwitch } from './shared/vscode';

/** An entry under a camelCase event gets a payload with no event name, so its fields have to tell. */
function eventOf(payload: Fields): string | undefined {
  if ('hook_event_name' in payload || 'hookEventName' in payload)
    return text(payload, 'hook_event_name', 'hookEventName');
  if ('hookName' in payload) return undefined;
  if ('toolResult' in payload) return 'PostToolUse';
  if ('toolName' in payload) return 'error' in payload ? 'PostToolUseFailure' : 'PreToolUse';
  if ('source' in payload) return 'SessionStart';
  if ('stopReason' in payload) return 'Stop';
  if ('reason' in payload) return 'SessionEnd';
  return 'prompt' in payload ? 'UserPromptSubmit' : undefined;
}

/** VS Code runs every command in one terminal, except those for the background, which each get a new one. */
function usesSharedShell({ tool }: ToolCall, payload: Fields): boolean {
  const { isBackground, mode } = fieldsOf(payload.tool_input);
  return tool === 'run_in_terminal' && isBackground !== true && mode !== 'async';
}

/** Copilot CLI's own tools. It reports some under Claude Code's names, which begin with a capital. */
const CLI_BUILT_IN = `[A-Z][A-Za-z]+ sql session_store_sql task task_complete glob skill lsp report_intent update_todo ask_user
  exit_plan_mode (?:store|vote)_memory web_search show_file fetch_copilot_cli_documentation tool_search_tool\\w*
  (?:read|stop|list)_(?:bash|powershell) (?:read|write|list)_agents?`;

const RUNS_ON_IN_CLI = /<command (?:started in background )?with shellId: ([^\s>]+)(?: is still running[^>]*)?>\s*$/;
const RUNS_ON_IN_EDITOR = /^Note: .* may still be running in terminal ID ([\w-]+)/m;

const dialect: Dialect = {
  beforeTool: { ...claudeDialect.beforeTool, otherMark: 'toolArgs' },
  advisesAt: 'before-tool',

  read(sender, payload) {
    // A sub-agent has a session id of its own.
    const session_id = text(payload, 'parent_agent_id', 'session_id', 'sessionId');
    const cwd = text(payload, 'cwd') || sender.userHome;
    const event = withCall(
      inSystemShell(claudeDialect.read(sender, { ...payload, session_id, cwd, hook_event_name: eventOf(payload) })),
      (call) => ({
        ...inShellFolder(call, payload),
        ...(usesSharedShell(call, payload) && { keepsFolder: true }),
        ...(VSCODE_EDITING.test(call.tool) && { savesInEditor: true }),
      }),
    );
    const result = payload.tool_result ?? payload.toolResult;
    if (event.kind !== 'after-tool' || !isRecord(result)) {
      const response = text(payload, 'tool_response');
      const exited = withExitIn(event, response, /^Command exited with code [1-9]\d*\s*$/m);
      return withRunningOnIn(exited, response, RUNS_ON_IN_EDITOR);
    }
    const output = text(result, 'text_result_for_llm', 'textResultForLlm') ?? '';
    const failure = output.replace(/<shellId: \S+ completed with exit code ([1-9]\d*)>\s*$/, '$1');
    if (failure !== output) return { ...event, outcome: 'exit', failure };
    return text(result, 'result_type', 'resultType') === 'failure'
      ? { ...event, outcome: 'error', failure }
      : withRunningOnIn(event, output, RUNS_ON_IN_CLI);
  },

  write(reply) {
    // The CLI reads context at the top level, and VS Code where Claude Code does.
    return reply.kind === 'deny'
      ? claudeDialect.write(reply)
      : { ...claudeDialect.write(reply), additionalContext: reply.text };
  },
};

const hooks: HookSetup = {
  file: join('hooks', 'belay.json'),
  shape: 'flat',
  seed: '{\n  "version": 1\n}\n',
  tolerates: [],
  events: [...COMMON_EVENTS, 'PostToolUseFailure'],
  laterEvents: [...END_EVENTS, SUB_AGENT_END],
  loadsPowerShellProfile: true,
  // The CLI's keys, then those of VS Code's chat agent.
  entry: ({ command, timeoutMs, platform }) => ({
    type: 'command',
    [platform === 'win32' ? 'powershell' : 'bash']: command,
    timeoutSec: timeoutMs / 1000,
    command,
    timeout: timeoutMs / 1000,
  }),
  projectSettings: [
    ...CLAUDE_PROJECT_SETTINGS,
    '.github/copilot/settings.json',
    '.github/copilot/settings.local.json',
    VSCODE_SETTINGS,
  ],
  offSwitch(search) {
    const { userFile, projectFiles, read } = search;
    return (
      allHooksDisabled([userFile(hooks.file)], read) ??
      allHooksDisabled([userFile('config.json'), userFile('settings.json'), ...projectFiles], read) ??
      vscodeOffSwitch(search, userFile(hooks.file))
    );
  },
  versions: {
    tested: '1.0.102',
    oldest: { version: '1.0.6', before: "does not know the events' names in Belay's file" },
  },
};

/** Copilot CLI, and VS Code's own chat agent, which reads the same hook files. */
export const copilot: Agent = {
  name: 'copilot',
  label: 'Copilot',
  folder: (userHome, env) => env.COPILOT_HOME || join(userHome, '.copilot'),
  guard: {
    settings: [
      /\/\.copilot\/(?:(?:config|settings|permissions-config)\.json|hooks(?:\/.*)?)$/i,
      /\/\.github\/(?:hooks(?:\/.*)?|copilot\/settings(?:\.local)?\.json)$/i,
    ],
    credentials: [/^\.config\/github-copilot\/(?:hosts|apps)\.json$/],
    folders: ['.copilot'],
    editorSettings: /chat\.[\w.]*(?:autoApprove|useHooks|hookFilesLocations)/i,
    command: { program: 'copilot', loosens: LOOSENING_ARGUMENTS },
  },
  tools: {
    bash: ['bash'],
    powershell: ['powershell'],
    systemShell: ['run_in_terminal', 'send_to_terminal'],
    bashKeys: ['write_bash'],
    powershellKeys: ['write_powershell'],
    task: ['create_and_run_task'],
    read: ['view', 'read_file'],
    search: ['grep_search'],
    searchNames: ['grep', 'rg'],
    write: ['create', 'create_file'],
    edit: ['edit', 'str_replace', 'replace_string_in_file', 'insert_edit_into_file', 'edit_notebook_file'],
    multiFileEdit: ['multi_replace_string_in_file'],
    editor: ['str_replace_editor'],
    patch: ['apply_patch'],
    fetch: ['web_fetch', 'fetch_webpage'],
  },
  readers: VSCODE_READERS,
  builtIn: anyName(`${CLI_BUILT_IN} ${VSCODE_BUILT_IN}`),
  dialect,
  hooks,
  sandbox: doubtfulSandbox(
    ['sandbox', 'enabled'],
    ({ userFile }) => [userFile('settings.json')],
    'Belay has not been tested in it.',
  ),
  recording: {
    label: 'Copilot CLI',
    route: ({ env }) =>
      routeByVariable('COPILOT_PROVIDER_BASE_URL', env.COPILOT_PROVIDER_BASE_URL, 'COPILOT_PROVIDER_API_KEY'),
  },
};
