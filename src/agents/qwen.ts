import { join } from 'node:path';
import { expandHome } from '../core/analysis/paths';
import type { Agent } from './agent';
import { gemini } from './gemini';
import { allHooksDisabled, COMMON_EVENTS, END_EVENTS, lateAdviceDialect, SUB_AGENT_END } from './shared/claude-style';
import type { Dialect } from './shared/dialect';
import { text, textAt, valueAt } from './shared/fields';
import { decisive, managed, switchedByVariable, type HookSetup } from './shared/hook-setup';
import { inShellFolder, withCall, withExitIn } from './shared/payload';
import { promptEvent } from './shared/tasks';
import { readerOfIntent, uploadOf } from './shared/tool-input';

const SYSTEM_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/QwenCode',
  win32: 'C:\\ProgramData\\qwen-code',
};

/** Claude Code's events and replies, with Gemini's tools. */
const dialect: Dialect = {
  ...lateAdviceDialect,
  beforeTool: { event: 'PreToolUse', shellTool: 'run_shell_command' },

  read(sender, payload) {
    const event = lateAdviceDialect.read(sender, payload);
    if (event.kind === 'prompt') {
      // It also fires this event, with no text, each time that it sends the model a tool's result.
      const prompt = textAt(payload, 'submitted_prompt') ?? event.prompt;
      return prompt?.trim() ? promptEvent(event.who, prompt) : { kind: 'other' };
    }
    const output = text(payload, 'error') ?? textAt(payload, 'tool_response', 'llmContent');
    return withExitIn(
      withCall(event, (call) => inShellFolder(call, payload)),
      // Each run has a process group of its own, which would make equal failures look different.
      output?.replace(/^Process Group PGID: .*$/m, ''),
      /^Exit Code: [1-9]/m,
    );
  },
};

const hooks: HookSetup = {
  file: 'settings.json',
  shape: 'nested',
  seed: '{}\n',
  tolerates: ['a comment'],
  events: [...COMMON_EVENTS, 'PostToolUseFailure', ...END_EVENTS],
  laterEvents: [SUB_AGENT_END],
  // Older versions count in milliseconds. Newer ones count in seconds, but take 1,000 or more for milliseconds.
  entry: ({ command, timeoutMs }) => ({ name: 'belay', type: 'command', command, timeout: timeoutMs }),
  projectSettings: ['.qwen/settings.json'],
  offSwitch({ userFile, projectFiles, env, read }) {
    const user = userFile('settings.json');
    const system =
      env.QWEN_CODE_SYSTEM_SETTINGS_PATH || join(SYSTEM_FOLDERS[process.platform] ?? '/etc/qwen-code', 'settings.json');
    const hasSandbox = (file: string): unknown =>
      valueAt(read.json(file), 'tools', 'executionSandbox') ? true : undefined;
    const off =
      allHooksDisabled([user, ...projectFiles, system], read) ??
      decisive([user, system], '"tools.executionSandbox"', hasSandbox, true);
    return off?.file === system
      ? managed(off)
      : (off ?? switchedByVariable(env, 'QWEN_CODE_SIMPLE', 'QWEN_CODE_SAFE_MODE'));
  },
  versions: { tested: '0.24.4' },
};

export const qwen: Agent = {
  name: 'qwen',
  label: 'Qwen Code',
  folder: (userHome, env) => expandHome(env.QWEN_HOME ?? '', userHome) || join(userHome, '.qwen'),
  guard: {
    settings: [/\/\.qwen\/(?:settings\.json|trustedFolders\.json|hooks(?:\/.*)?)$/i, /\/etc\/qwen-code(?:\/.*)?$/i],
    credentials: [/^\.qwen\/(?:oauth_creds|mcp-oauth-tokens)\.json$/],
    folders: ['.qwen'],
    scratch: /^\.qwen\/(?:tmp|plans|todos|memories|projects\/[^/]+\/memory)\//,
    command: { program: 'qwen', loosens: /(?:^| )--(?:bare|safe-mode)\b/ },
  },
  tools: { ...gemini.tools, systemShell: ['run_shell_command', 'monitor'], edit: ['edit', 'notebook_edit'] },
  readers: {
    ...readerOfIntent('exit_worktree', ({ action, name, discard_changes }) =>
      action === 'remove' && typeof name === 'string'
        ? { kind: 'remove-worktree', folder: `.qwen/worktrees/${name}`, force: discard_changes === true }
        : undefined,
    ),
    ...readerOfIntent('artifact', ({ file_path }) => uploadOf(file_path)),
  },
  addedFolders: {
    userFile: 'settings.json',
    projectFiles: hooks.projectSettings,
    key: ['context', 'includeDirectories'],
  },
  dialect,
  hooks,
  sandbox: () => ({
    state: 'off',
    finding: 'Its sandbox switches hooks off, so it cannot be used with Belay.',
    remedy: 'Run it in a container, with Belay installed there.',
  }),
};
