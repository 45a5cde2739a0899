import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fieldsOf, isRecord, recordsOf, type Fields } from '../core/record';
import type { Agent } from './agent';
import { claudeDenyRules } from './deny-rules/claude';
import { claudeSandbox } from './sandboxes/claude';
import type { AcpProfile } from './shared/acp-profile';
import {
  allHooksDisabled,
  CLAUDE_PROJECT_SETTINGS,
  claudeDialect,
  COMMON_EVENTS,
  END_EVENTS,
  failClosedEntry,
  LOOSENING_ARGUMENTS,
  managedClaudeSettings,
  SKILL_COMMAND,
  SUB_AGENT_END,
} from './shared/claude-style';
import { text, textAt } from './shared/fields';
import { decisive, managed, switchedByVariable, type HookSetup } from './shared/hook-setup';
import { homeIn, routeByVariable, type Route, type Surroundings } from './shared/route';
import type { SettingsReader } from './shared/settings-reader';
import { readerOfIntent, uploadOf } from './shared/tool-input';
import type { TranscriptEntry } from './shared/transcript-format';

const hooks: HookSetup = {
  file: 'settings.json',
  shape: 'nested',
  seed: '{}\n',
  tolerates: ['a byte order mark'],
  events: [...COMMON_EVENTS, 'PostToolUseFailure', 'ConfigChange'],
  laterEvents: [...END_EVENTS, 'DirectoryAdded', SUB_AGENT_END, SKILL_COMMAND],
  labels: { PreToolUse: { statusMessage: 'Belay is checking this call, and may be waiting for your answer' } },
  entry: failClosedEntry,
  projectSettings: CLAUDE_PROJECT_SETTINGS,
  offSwitch({ userFile, projectFiles, env, read }) {
    const policies = [
      ...managedClaudeSettings(read),
      // Its copy of what the organisation's server last sent.
      userFile('remote-settings.json'),
    ];
    const locksHooks = (file: string): unknown => {
      const locked = read.json(file).strictPluginOnlyCustomization;
      return Array.isArray(locked) ? locked.includes('hooks') : locked;
    };
    return (
      managed(
        allHooksDisabled(policies, read) ??
          decisive(policies, '"allowManagedHooksOnly": true', (file) => read.json(file).allowManagedHooksOnly, true) ??
          decisive(policies, '"strictPluginOnlyCustomization"', locksHooks, true),
      ) ??
      allHooksDisabled([userFile('settings.json'), ...projectFiles, ...policies], read) ??
      switchedByVariable(env, 'CLAUDE_CODE_SIMPLE')
    );
  },
  versions: {
    tested: '2.1.358',
    oldest: { version: '2.1.101', before: 'ignores its whole settings file if that names an event it does not know' },
  },
  senderOf,
  reload: {
    neededEvents: ['PreToolUse', 'ConfigChange'],
    switchesOff: (settings) => settings.disableAllHooks === true,
  },
};

/** Options that skip its questions, or run a program of the client's choosing. */
const LOOSENING_OPTIONS = [
  'allowedTools',
  'allowDangerouslySkipPermissions',
  'permissionPromptToolName',
  'settingSources',
  'managedSettings',
  'sandbox',
  'hooks',
  'plugins',
  'agents',
  'env',
  'extraArgs',
  'executable',
  'executableArgs',
  'pathToClaudeCodeExecutable',
];
const LOOSENING_SETTINGS = [
  'hooks',
  'disableAllHooks',
  'env',
  'sandbox',
  'apiKeyHelper',
  'statusLine',
  'enableAllProjectMcpServers',
];
const LOOSENING_PERMISSIONS = ['allow', 'defaultMode'];

const acp: AcpProfile = {
  command: ['claude-agent-acp'],
  program: /\bclaude-(?:agent|code)-acp\b/,
  askingModes: ['default', 'acceptEdits', 'plan', 'auto', 'dontAsk'],
  sessionParams(params) {
    const meta = fieldsOf(params._meta);
    const claudeCode = fieldsOf(meta.claudeCode);
    const given = fieldsOf(claudeCode.options);
    if (given.settings && !isRecord(given.settings)) {
      const why = "Belay cannot add its rule to a settings file. Give Claude's `settings` option as an object.";
      throw new Error(why);
    }
    const settings = fieldsOf(given.settings);
    // An ask rule outranks every allow rule, wherever that is written.
    const permissions = { ...fieldsOf(settings.permissions), ask: ['*'] };
    // Claude's shell would otherwise keep a `cd` for later calls, whose requests do not say where they run.
    const env = { ...fieldsOf(settings.env), CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: '1' };
    const options = { ...given, allowDangerouslySkipPermissions: false, settings: { ...settings, permissions, env } };
    return { ...params, _meta: { ...meta, claudeCode: { ...claudeCode, options } } };
  },
  sessionOptions(params) {
    const options = fieldsOf(fieldsOf(fieldsOf(params._meta).claudeCode).options);
    const settings = fieldsOf(options.settings);
    const loosened = [
      ...given(options, LOOSENING_OPTIONS),
      ...(options.permissionMode === 'bypassPermissions' ? given(options, ['permissionMode']) : []),
      ...(typeof options.settings === 'string' ? given(options, ['settings']) : given(settings, LOOSENING_SETTINGS)),
      ...given(fieldsOf(settings.permissions), LOOSENING_PERMISSIONS),
    ];
    return { mcpServers: options.mcpServers, loosened };
  },
  hearsErrorsAs: '@agentclientprotocol/claude-agent-acp',
  readUpdate(update) {
    const own = fieldsOf(fieldsOf(update._meta).claudeCode);
    const output = text(update, 'rawOutput') ?? textAt(recordsOf(update.content)[0], 'content', 'text') ?? '';
    return {
      name: text(own, 'toolName'),
      parentId: text(own, 'parentToolUseId'),
      hasExitedNonZero: update.status === 'failed' && /^Exit code \d/.test(output),
      wasStopped: own.nonExecutionKind !== undefined,
    };
  },
  bookkeeping: /^[A-Z]\w+$/,
};

export const claude: Agent = {
  name: 'claude',
  label: 'Claude Code',
  folder: (userHome, env) => env.CLAUDE_CONFIG_DIR || join(userHome, '.claude'),
  guard: {
    settings: [
      /\/\.claude\/(?:(?:remote-)?settings(?:\.local)?\.json|hooks(?:\/.*)?)$|\/\.claude\.json$/i,
      /(?:^\/etc\/claude-code|\/(?:Application Support|Program Files|ProgramData)\/ClaudeCode)(?:\/.*)?$/i,
    ],
    credentials: [/^\.claude\/\.?credentials[^/]*$/],
    folders: ['.claude'],
    mainSettings: '.claude/settings.json',
    scratch: /^\.claude\/(?:plans|todos|tasks|projects\/[^/]+\/memory)\//,
    editorSettings: /claudeCode\.\w*Permission/i,
    command: { program: 'claude', loosens: LOOSENING_ARGUMENTS },
  },
  tools: {
    bash: ['Bash', 'Monitor'],
    powershell: ['PowerShell'],
    read: ['Read'],
    searchNames: ['Grep'],
    listNames: ['Glob', 'LS'],
    write: ['Write'],
    edit: ['Edit', 'NotebookEdit'],
    multiEdit: ['MultiEdit'],
    editor: ['str_replace_based_edit_tool'],
    fetch: ['WebFetch'],
  },
  readers: {
    ...readerOfIntent('ExitWorktree', ({ action, discard_changes }) =>
      action === 'remove' ? { kind: 'remove-worktree', folder: '.', force: discard_changes === true } : undefined,
    ),
    ...readerOfIntent('Artifact', (input) =>
      input.action === 'delete_asset'
        ? { kind: 'delete-remote', what: `the asset ${text(input, 'asset_id') ?? ''}` }
        : uploadOf(input.file_path, input.file_paths),
    ),
    ...readerOfIntent('Projects', (input) =>
      input.method === 'project_delete'
        ? { kind: 'delete-remote', what: `the project's document ${text(input, 'path') ?? ''}` }
        : uploadOf(input.local_path),
    ),
  },
  addedFolders: {
    userFile: 'settings.json',
    projectFiles: CLAUDE_PROJECT_SETTINGS,
    key: ['permissions', 'additionalDirectories'],
    // Nothing that a hook is sent names the folders of `--add-dir`.
    inTranscript:
      /"snapshot":\{"workingDirectory":[^\n]*?"additionalWorkingDirectories":(\[(?:"(?:[^"\\]|\\.)*",?)*\])/,
  },
  denyRules: claudeDenyRules,
  dialect: claudeDialect,
  hooks,
  sandbox: claudeSandbox,
  acp,
  recording: { route },
  transcripts: { folder: 'projects', callMark: '"tool_use"', read: readTranscriptEntry },
};

/**
 * Other agents load or import Claude Code's hooks, and set its variables too, so only the payload tells them apart.
 * Claude's own marks come first, so that a field it gains one day cannot make it pass for another.
 */
function senderOf(payload: Fields): string {
  const transcript = (text(payload, 'transcript_path') ?? '').replaceAll('\\', '/');
  if ('cursor_version' in payload) return 'cursor';
  if ('prompt_id' in payload || /\/projects\/[^/]+\/[^/]+\.jsonl$/.test(transcript)) return 'claude';
  if ('conversation_id' in payload) return 'cursor';
  if ('turn_id' in payload || /\/rollout-[^/]+$/.test(transcript)) return 'codex';
  if (/^(?:Before|After)/.test(text(payload, 'hook_event_name') ?? '') || /\/chats\/session-/.test(transcript))
    return 'gemini';
  return 'timestamp' in payload && !('permission_mode' in payload) ? 'copilot' : 'claude';
}

function given(fields: Fields, names: readonly string[]): [string, unknown][] {
  const isSet = (value: unknown): boolean =>
    typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value) && value !== 'default';
  return Object.entries(fields).filter(([name, value]) => names.includes(name) && isSet(value));
}

function route({ env, folder }: Surroundings, read: SettingsReader): Route {
  const cloudIn = (variables: Fields): string | undefined =>
    ['BEDROCK', 'VERTEX', 'FOUNDRY']
      .map((cloud) => `CLAUDE_CODE_USE_${cloud}`)
      .find((name) => /^(?:1|true|yes|on)$/i.test(String(variables[name])));
  const cloud = cloudIn(env);
  if (cloud) throw new Error(`${cloud} is set, and only the Anthropic Messages API is supported.`);
  const files = [
    join(claude.folder(homeIn(env), env), 'settings.json'),
    ...(folder ? CLAUDE_PROJECT_SETTINGS.map((name) => join(folder, name)) : []),
  ];
  for (const file of files) {
    const variables = fieldsOf(read.json(file).env);
    const name = variables.ANTHROPIC_BASE_URL ? 'ANTHROPIC_BASE_URL' : cloudIn(variables);
    if (name) throw new Error(`${file} sets ${name}, which overrides the environment. Move it out of that file.`);
  }
  const key = env.ANTHROPIC_AUTH_TOKEN ? 'ANTHROPIC_AUTH_TOKEN' : 'ANTHROPIC_API_KEY';
  const address = env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com';
  const hasLogin =
    env.CLAUDE_CODE_OAUTH_TOKEN || existsSync(join(claude.folder(homeIn(env), env), '.credentials.json'));
  return {
    ...routeByVariable('ANTHROPIC_BASE_URL', address, key),
    loginVariable: hasLogin ? undefined : 'CLAUDE_CODE_OAUTH_TOKEN',
    // At any address but its own, Claude Code turns tool search off unless it is told otherwise.
    keepsBehaviour: /^https:\/\/api\.anthropic\.com(?:\/|$)/.test(address) ? { ENABLE_TOOL_SEARCH: 'true' } : undefined,
  };
}

function readTranscriptEntry(entry: Fields): TranscriptEntry {
  const calls = recordsOf(fieldsOf(entry.message).content)
    .filter(({ type }) => type === 'tool_use')
    .map((block) => ({ id: text(block, 'id'), tool: text(block, 'name'), input: block.input }));
  return { cwd: text(entry, 'cwd'), timestamp: text(entry, 'timestamp'), calls };
}
