import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import type { CallOutcome } from '../core/arbiter/session';
import { fieldsOf, isRecord, type Fields } from '../core/record';
import { writeAtomically } from '../storage/files';
import type { Agent } from './agent';
import { geminiDenyRules } from './deny-rules/gemini';
import type { AcpProfile } from './shared/acp-profile';
import { LOOSENING_ARGUMENTS, withContext } from './shared/claude-style';
import type { Dialect } from './shared/dialect';
import { text, textAt, valueAt } from './shared/fields';
import { decisive, managed, type HookSetup, type SwitchSearch } from './shared/hook-setup';
import { callOf, inShellFolder, sessionOf } from './shared/payload';
import { homeIn, routeByVariable, type Environment, type Route, type Surroundings } from './shared/route';
import { doubtfulSandbox } from './shared/sandbox';
import type { SettingsReader } from './shared/settings-reader';

function resultOf(response: unknown): { outcome: CallOutcome; failure?: string } {
  if (!isRecord(response)) return { outcome: 'success' };
  const content = text(response, 'llmContent') ?? '';
  // Each run has a process group of its own, which would make equal failures look different.
  const failure = content.replace(/^Process Group PGID: \d+$/m, '');
  if (failure !== content && /^Exit Code: [1-9]/m.test(content)) return { outcome: 'exit', failure };
  if (isRecord(response.error)) return { outcome: 'error', failure: text(response.error, 'message') };
  return { outcome: 'success' };
}

const MOVED_TO_BACKGROUND = /^Command moved to background \(PID: (\d+)\)/m;

const dialect: Dialect = {
  beforeTool: { event: 'BeforeTool', shellTool: 'run_shell_command' },
  advisesAt: 'after-tool',

  read(sender, payload) {
    const who = sessionOf(sender, payload);
    switch (payload.hook_event_name) {
      case 'SessionStart':
        return { kind: 'session-start', who };
      case 'BeforeAgent':
        return { kind: 'prompt', who, prompt: text(payload, 'prompt') };
      case 'AfterAgent':
        return { kind: 'turn-end', who };
      case 'SessionEnd':
        return { kind: 'session-end', who };
      case 'BeforeTool':
        return { kind: 'before-tool', call: inShellFolder(callOf(sender, payload), payload) };
      case 'AfterTool': {
        const call = inShellFolder(callOf(sender, payload), payload);
        const task = MOVED_TO_BACKGROUND.exec(textAt(payload, 'tool_response', 'llmContent') ?? '')?.[1];
        return { kind: 'after-tool', call, ...resultOf(payload.tool_response), ...(task && { task }) };
      }
      default:
        return { kind: 'other' };
    }
  },

  write(reply) {
    switch (reply.kind) {
      case 'advice':
        return withContext('AfterTool', reply);
      case 'opening':
        return withContext('SessionStart', reply);
      case 'notice':
        return withContext(reply.event.kind === 'prompt' ? 'BeforeAgent' : 'AfterTool', reply);
      default:
        return { decision: 'deny', reason: reply.text };
    }
  },
};

const hooks: HookSetup = {
  file: 'settings.json',
  shape: 'nested',
  seed: '{}\n',
  tolerates: ['a comment'],
  events: ['SessionStart', 'BeforeAgent', 'BeforeTool', 'AfterTool'],
  laterEvents: ['AfterAgent', 'SessionEnd'],
  entry: ({ command, timeoutMs }) => ({ name: 'belay', type: 'command', command, timeout: timeoutMs }),
  projectSettings: ['.gemini/settings.json'],
  offSwitch(search) {
    const { userFile, projectFiles, command, env, cwd, read } = search;
    if (isTrusted(search) === false) {
      return {
        finding: `Gemini CLI does not trust ${cwd}, and loads no hook in such a folder.`,
        remedy: 'Start Gemini CLI there, and trust the folder with /permissions.',
      };
    }
    const system = systemSettings(env);
    const files = [userFile('settings.json'), ...projectFiles, system];
    const config = (file: string): Fields => fieldsOf(read.json(file).hooksConfig);
    const listing = files.find((file) =>
      [config(file).disabled].flat().some((name) => name === 'belay' || name === command),
    );
    const off =
      listing === undefined
        ? decisive(files, '"hooksConfig.enabled": false', (file) => config(file).enabled, false)
        : { file: listing, setting: 'Belay\'s name under "hooksConfig.disabled"' };
    return off?.file === system ? managed(off) : off;
  },
  caveat: (search) =>
    isTrusted(search) === undefined
      ? `Gemini CLI will ask whether you trust ${search.cwd} before it works there. If you say no, it loads no hook.`
      : undefined,
  versions: { tested: '0.72.0', oldest: { version: '0.26.0', before: 'runs no hook by default' } },
};

function systemSettings(env: Environment): string {
  const folders: Partial<Record<NodeJS.Platform, string>> = {
    darwin: '/Library/Application Support/GeminiCli',
    win32: 'C:\\ProgramData\\gemini-cli',
  };
  return env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(folders[process.platform] ?? '/etc/gemini-cli', 'settings.json');
}

/** Nothing while the person has not said. Gemini then asks first, and refuses to run headless. */
function isTrusted({ userFile, cwd, env, read }: SwitchSearch): boolean | undefined {
  if (env.GEMINI_RESTRICTED_MODE === 'true' || env.GEMINI_CLI_TRUST_WORKSPACE === 'false') return false;
  const asks = (file: string): unknown => valueAt(read.json(file), 'security', 'folderTrust', 'enabled');
  if (
    env.GEMINI_CLI_TRUST_WORKSPACE === 'true' ||
    (asks(systemSettings(env)) ?? asks(userFile('settings.json'))) === false
  )
    return true;
  const rules = Object.entries(read.json(env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || userFile('trustedFolders.json')));
  const [closest] = rules
    .filter(([path, level]) => {
      const folder = level === 'TRUST_PARENT' ? dirname(path) : path;
      const way = relative(existsSync(folder) ? realpathSync(folder) : folder, cwd);
      return way.split(sep)[0] !== '..' && !isAbsolute(way);
    })
    .sort(([a], [b]) => b.length - a.length);
  return closest && closest[1] !== 'DO_NOT_TRUST';
}

/** Gemini ranks its `tools.allowed` setting at 300 and `tools.exclude` at 400. Plan mode keeps its own rules. */
const ASKING_POLICY = `[[rule]]
toolName = "*"
decision = "ask_user"
priority = 350
modes = ["default", "autoEdit"]
`;

const acp: AcpProfile = {
  command: ['gemini', '--acp'],
  program: /(?:^|[\\/])gemini(?:-cli)?(?:$|[@.])/,
  askingModes: ['default', 'plan'],
  launch(env, belayHome) {
    const file = join(belayHome, 'bridge', 'gemini-policy.toml');
    writeAtomically(file, ASKING_POLICY);
    // The flag replaces the person's own policy folder, so that is named too.
    const own = join(env.GEMINI_CLI_HOME ?? env.HOME ?? homedir(), '.gemini', 'policies');
    return { args: ['--policy', own, '--policy', file] };
  },
  modeMessage: /^\[MODE_UPDATE\] (\w+)$/,
  readUpdate: (update) => ({ impliedName: /^([a-z_]+?)__/.exec(text(update, 'toolCallId') ?? '')?.[1] }),
  changeIn: (diff, tool) => (tool === 'replace' && diff.oldText ? 'update' : undefined),
  bookkeeping: /^(?:write_todos|update_topic|activate_skill)$/,
  // It sends no input for a command. The title is the command, and the note says where it runs.
  readCall({ name, kind, title, note = '' }) {
    const isCommand = name === 'run_shell_command' || /^\[(?:in|current working directory) /.test(note);
    if (!isCommand) return undefined;
    return { command: kind === 'execute' ? title : undefined, folder: /^\[in (.*?)\](?: \(| \[|$)/.exec(note)?.[1] };
  },
};

export const gemini: Agent = {
  name: 'gemini',
  label: 'Gemini CLI',
  folder: (userHome, env) => join(env.GEMINI_CLI_HOME || userHome, '.gemini'),
  guard: {
    settings: [
      /\/\.gemini\/(?:settings\.json|trustedFolders\.json|trusted_hooks\.json|(?:hooks|policies)(?:\/.*)?)$/i,
      /^(?:\/private)?\/etc\/gemini-cli(?:\/.*)?$/i,
    ],
    credentials: [/^\.gemini\/oauth_creds\.json$/],
    folders: ['.gemini'],
    scratch: /^\.gemini\/tmp\//,
    command: { program: 'gemini', loosens: LOOSENING_ARGUMENTS },
  },
  tools: {
    systemShell: ['run_shell_command'],
    read: ['read_file'],
    readMany: ['read_many_files'],
    search: ['grep_search', 'search_file_content'],
    listNames: ['glob', 'list_directory'],
    write: ['write_file'],
    edit: ['replace'],
    fetch: ['web_fetch'],
  },
  addedFolders: {
    userFile: 'settings.json',
    projectFiles: hooks.projectSettings,
    key: ['context', 'includeDirectories'],
  },
  denyRules: geminiDenyRules(systemSettings({})),
  dialect,
  hooks,
  sandbox: doubtfulSandbox(
    ['security', 'toolSandboxing'],
    ({ userFile, projectFiles, env }) => [userFile('settings.json'), ...projectFiles, systemSettings(env)],
    'With --yolo, it tries a blocked command again with wider access.',
  ),
  acp,
  recording: { route },
};

function route({ env }: Surroundings, read: SettingsReader): Route {
  const { security } = read.json(join(gemini.folder(homeIn(env), env), 'settings.json'));
  const byVariable = ['GOOGLE_GENAI_USE_GCA', 'GOOGLE_GENAI_USE_VERTEXAI'].find((name) => env[name] === 'true');
  const login = textAt(security, 'auth', 'selectedType') ?? byVariable;
  if (login && login !== 'gemini-api-key' && login !== 'gateway')
    throw new Error(`it signs in with ${login}, and only a Gemini API key is supported.`);
  const address = env.GOOGLE_GEMINI_BASE_URL || 'https://generativelanguage.googleapis.com';
  return routeByVariable('GOOGLE_GEMINI_BASE_URL', address, 'GEMINI_API_KEY');
}
