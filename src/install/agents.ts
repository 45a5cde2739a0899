import { join, resolve } from 'node:path';
import type { Fields } from '../core/record';
import { shellWord } from '../core/shell-word';
import { AGENT_TIMEOUT_MS } from '../host/protocol';
import type { Home } from '../storage/home';
import { launcherFile } from './launcher';

export const AGENT_IDS = ['claude', 'codex', 'gemini', 'copilot'] as const;
export type AgentId = (typeof AGENT_IDS)[number];

export type Leniency = 'a byte order mark' | 'a comment' | 'a trailing comma';

/** Where and how one agent takes its hooks. */
interface AgentSetup {
  /** What people call it. */
  name: string;
  /** Its folder of user settings. */
  folder(userHome: string, env: NodeJS.ProcessEnv): string;
  file: string;
  /** `nested` puts each entry in a group that can have a matcher. */
  shape: 'nested' | 'flat';
  /** What a new file starts as. */
  seed: string;
  /** What it reads beyond strict JSON. With anything else in the file, it loads no hook. */
  tolerates: readonly Leniency[];
  events: readonly string[];
  entry(command: string, event: string, platform: NodeJS.Platform): Fields;
}

const SECONDS = AGENT_TIMEOUT_MS / 1000;
const EVENTS = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse'];

/** Only before a tool: on other events a broken hook would block the person's own prompts. */
function failClosed(command: string, event: string): Fields {
  return { type: 'command', command, timeout: SECONDS, ...(event === 'PreToolUse' && { onFailure: 'block' }) };
}

export const AGENTS: Record<AgentId, AgentSetup> = {
  claude: {
    name: 'Claude Code',
    folder: (userHome, env) => env.CLAUDE_CONFIG_DIR || join(userHome, '.claude'),
    file: 'settings.json',
    shape: 'nested',
    seed: '{}\n',
    tolerates: ['a byte order mark'],
    events: [...EVENTS, 'PostToolUseFailure', 'ConfigChange'],
    entry: failClosed,
  },
  codex: {
    name: 'Codex',
    folder: (userHome, env) => env.CODEX_HOME || join(userHome, '.codex'),
    file: 'hooks.json',
    shape: 'nested',
    seed: '{}\n',
    tolerates: [],
    events: EVENTS,
    entry: failClosed,
  },
  gemini: {
    name: 'Gemini CLI',
    folder: (userHome, env) => join(env.GEMINI_CLI_HOME || userHome, '.gemini'),
    file: 'settings.json',
    shape: 'nested',
    seed: '{}\n',
    tolerates: ['a comment'],
    events: ['SessionStart', 'BeforeAgent', 'BeforeTool', 'AfterTool'],
    entry: (command) => ({ name: 'belay', type: 'command', command, timeout: AGENT_TIMEOUT_MS }),
  },
  copilot: {
    name: 'Copilot',
    folder: (userHome, env) => env.COPILOT_HOME || join(userHome, '.copilot'),
    file: join('hooks', 'belay.json'),
    shape: 'flat',
    seed: '{\n  "version": 1\n}\n',
    tolerates: [],
    events: [...EVENTS, 'PostToolUseFailure'],
    // The CLI's keys, then those of VS Code's chat agent, which reads the same file.
    entry: (command, _event, platform) => ({
      type: 'command',
      [platform === 'win32' ? 'powershell' : 'bash']: command,
      timeoutSec: SECONDS,
      command,
      timeout: SECONDS,
    }),
  },
};

export function isAgentId(name: string): name is AgentId {
  return Object.hasOwn(AGENTS, name);
}

export function agentFolder(agent: AgentId, { userHome }: Home): string {
  return resolve(AGENTS[agent].folder(userHome, process.env));
}

export function hooksFile(agent: AgentId, home: Home): string {
  return join(agentFolder(agent, home), AGENTS[agent].file);
}

/** On Windows an agent may use either cmd or PowerShell, and this form suits both. */
export function hookCommand(agent: AgentId, home: Home, platform = process.platform): string {
  const launcher = launcherFile(home, platform);
  return platform === 'win32' ? `cmd /d /c call "${launcher}" ${agent}` : `${shellWord(launcher)} ${agent}`;
}

export function wantedEntry(agent: AgentId, event: string, home: Home, platform = process.platform): Fields {
  const entry = AGENTS[agent].entry(hookCommand(agent, home, platform), event, platform);
  if (agent !== 'claude' || platform !== 'win32') return entry;
  // Claude Code would use Git Bash, which takes `/c` for a path. With `args` it uses no shell.
  return { ...entry, command: 'cmd', args: ['/d', '/c', 'call', launcherFile(home, platform), agent] };
}
