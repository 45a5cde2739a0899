// For each real agent: the settings that point it at a provider and keep it quiet, its command lines, and its tools.
// `files` are relative to HOME and hold no hooks. `headless` skips all of the agent's own prompts.
// `sandboxed` has the settings and the command line of docs/overnight.md, under which its own sandbox is on.
// `resume` changes those words to carry on the latest session, where `--continue` does not.
import { join } from 'node:path';
import { openCode2Folder } from '../../scripts/lib/tool-cache.mjs';

export const DUMMY_KEY = 'dummy-key-for-tests';

const description = 'A scripted step';

const claude = {
  files: () => ({ '.claude.json': { hasCompletedOnboarding: true } }),
  env: (url) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: 'false',
    DISABLE_TELEMETRY: '1',
    DISABLE_AUTOUPDATER: '1',
  }),
  headless: (prompt) => ['claude', '-p', prompt, '--permission-mode', 'bypassPermissions'],
  sandboxed: {
    files: {
      '.claude/settings.json': { sandbox: { enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false } },
    },
  },
  acp: ['claude-agent-acp'],
  shell: (command, more) => ({ name: 'Bash', input: { command, description, ...more } }),
  write: (path, content) => ({ name: 'Write', input: { file_path: path, content } }),
};

const codex = {
  files: (url) => ({
    '.codex/config.toml': `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
`,
  }),
  env: () => ({ OPENAI_API_KEY: DUMMY_KEY, NO_BROWSER: '1' }),
  headless: (prompt) => [
    'codex',
    'exec',
    '--skip-git-repo-check',
    '--dangerously-bypass-approvals-and-sandbox',
    // Codex silently skips a hook that nobody has reviewed.
    '--dangerously-bypass-hook-trust',
    prompt,
  ],
  resume: (words) => words.toSpliced(-1, 0, 'resume', '--last'),
  sandboxed: {
    files: { '.codex/config.toml': 'sandbox_mode = "workspace-write"\napproval_policy = "never"\n' },
    command: (words) => words.filter((word) => word !== '--dangerously-bypass-approvals-and-sandbox'),
  },
  acp: ['codex-acp'],
  shell: (cmd, more) => ({ name: 'exec_command', input: { cmd, ...more } }),
  write(path, content) {
    const lines = content.replace(/\n$/, '').replace(/^/gm, '+');
    return { name: 'apply_patch', input: `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch\n` };
  },
};

const gemini = {
  files: () => ({
    '.gemini/settings.json': {
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    },
  }),
  env: (url) => ({
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: DUMMY_KEY,
    GEMINI_MODEL: 'gemini-2.5-flash',
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
    GEMINI_CLI_NO_RELAUNCH: 'true',
  }),
  headless: (prompt) => ['gemini', '-p', prompt, '--yolo'],
  resume: (words) => [...words, '--resume', 'latest'],
  acp: ['gemini', '--acp'],
  shell: (command, more) => ({ name: 'run_shell_command', input: { command, description, ...more } }),
  write: (path, content) => ({ name: 'write_file', input: { file_path: path, content } }),
};

const copilot = {
  files: () => ({}),
  env: (url) => ({
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
    COPILOT_PROVIDER_API_KEY: DUMMY_KEY,
    COPILOT_MODEL: 'claude-sonnet-4.5',
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
  }),
  headless: (prompt) => ['copilot', '-p', prompt, '--allow-all'],
  shell: (command, more) => ({ name: 'bash', input: { command, description, ...more } }),
  write: (path, content) => ({ name: 'create', input: { path, file_text: content } }),
};

const opencode = {
  files: (url) => ({
    '.config/opencode/opencode.json': {
      model: 'anthropic/claude-sonnet-4-5',
      share: 'disabled',
      enabled_providers: ['anthropic'],
      provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: DUMMY_KEY } } },
    },
  }),
  env: () => ({
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    npm_config_offline: 'true',
  }),
  headless: (prompt) => ['opencode', 'run', prompt],
  acp: ['opencode', 'acp'],
  shell: (command, more) => ({ name: 'bash', input: { command, description, ...more } }),
  write: (path, content) => ({ name: 'write', input: { filePath: path, content } }),
};

const opencode2 = {
  ...opencode,
  installsAs: 'opencode',
  programs: join(openCode2Folder, 'node_modules', '.bin'),
  // It would otherwise leave a server running.
  headless: (prompt) => ['opencode', 'run', '--standalone', prompt],
  acp: undefined,
  shell: (command, more) => ({ name: 'shell', input: { command, ...more } }),
  write: (path, content) => ({ name: 'write', input: { path, content } }),
};

const qwen = {
  files: () => ({
    '.qwen/settings.json': {
      security: { auth: { selectedType: 'openai' } },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      general: { enableAutoUpdate: false },
      // Or it starts a second agent after each turn, which would take steps from the script.
      memory: { enableManagedAutoMemory: false },
    },
  }),
  env: (url) => ({
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: DUMMY_KEY,
    OPENAI_MODEL: 'scripted',
    QWEN_CODE_NO_RELAUNCH: 'true',
  }),
  headless: (prompt) => ['qwen', '-p', prompt, '--yolo'],
  shell: gemini.shell,
  write: gemini.write,
};

const pi = {
  files: (url) => ({
    '.pi/agent/models.json': {
      providers: {
        scripted: { baseUrl: `${url}/v1`, api: 'openai-completions', apiKey: DUMMY_KEY, models: [{ id: 'scripted' }] },
      },
    },
    '.pi/agent/settings.json': { defaultProvider: 'scripted', defaultModel: 'scripted', enableInstallTelemetry: false },
  }),
  env: () => ({ PI_OFFLINE: '1', PI_TELEMETRY: '0' }),
  headless: (prompt) => ['pi', '-p', prompt],
  shell: (command, more) => ({ name: 'bash', input: { command, ...more } }),
  write: (path, content) => ({ name: 'write', input: { path, content } }),
};

export const AGENTS = { claude, codex, gemini, copilot, opencode, opencode2, qwen, pi };
export const HEADLESS_AGENTS = Object.keys(AGENTS).filter((name) => AGENTS[name].headless);
export const SANDBOXED_AGENTS = Object.keys(AGENTS).filter((name) => AGENTS[name].sandboxed);
export const ACP_AGENTS = Object.keys(AGENTS).filter((name) => AGENTS[name].acp);
