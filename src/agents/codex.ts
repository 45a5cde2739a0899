import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { shellWord } from '../core/shell-word';
import type { Agent } from './agent';
import { codexDenyRules } from './deny-rules/codex';
import { codexSandbox } from './sandboxes/codex';
import type { AcpProfile } from './shared/acp-profile';
import {
  claudeDialect,
  COMMON_EVENTS,
  END_EVENTS,
  failClosedEntry,
  LOOSENING_ARGUMENTS,
  SUB_AGENT_END,
} from './shared/claude-style';
import type { Dialect } from './shared/dialect';
import { text, textAt, valueAt, withValue } from './shared/fields';
import { decisive, managed, type HookReview, type HookSetup, type SwitchSearch } from './shared/hook-setup';
import { inSystemShell } from './shared/payload';
import { homeIn, type Environment, type Route, type Surroundings } from './shared/route';
import type { SettingsReader } from './shared/settings-reader';

/** Claude Code's events and replies. One key too many in a refusal, and Codex runs the tool. */
const dialect: Dialect = {
  ...claudeDialect,

  read(sender, payload) {
    const event = inSystemShell(claudeDialect.read(sender, payload));
    if (!('call' in event)) return event;
    // Codex only records a review of such a call. Nothing runs, and no later event comes.
    if (payload.review_only === true) return { kind: 'other' };
    // A patch sent through the shell is hooked as the shell call, and again as a patch.
    return { ...event, call: { ...event.call, parentCallId: text(payload, 'parent_tool_use_id'), hidesFailure: true } };
  },
};

/** Codex gives a hook no longer at a session's end, and warns of an entry that asks for more. */
const SESSION_END_LIMIT_MS = 3000;

const nameInKey = (event: string): string => event.replace(/\B[A-Z]/g, '_$&').toLowerCase();

const review: HookReview = {
  // Only Codex can tell whether an entry has changed since its review.
  isOnRecord(hooksFile, entries, read) {
    const folder = dirname(hooksFile);
    const config = read.toml(join(folder, 'config.toml'));
    const spellings = [hooksFile, join(realpathSync(folder), basename(hooksFile)), realpathSync(hooksFile)];
    return entries.every(({ event, path: [, , group, , index] }) =>
      spellings.some((file) => {
        const key = [file, nameInKey(event), group, index].join(':');
        const state = valueAt(config, 'hooks', 'state', key);
        return valueAt(state, 'trusted_hash') !== undefined && valueAt(state, 'enabled') !== false;
      }),
    );
  },
  async ask(cwd, command) {
    const { listCodexHooks } = await import('./shared/codex-server');
    const own = (await listCodexHooks(cwd))?.filter(
      (hook) => hook.command === command && COMMON_EVENTS.some((event) => hook.key.includes(`:${nameInKey(event)}:`)),
    );
    if (!own) return undefined;
    if (own.length === 0) return 'not-loaded';
    const isTrusted = own.every(({ trustStatus, enabled }) => trustStatus === 'trusted' && enabled !== false);
    return isTrusted ? 'trusted' : 'unreviewed';
  },
  remedies: {
    unreviewed: "Start Codex, run /hooks, and trust each of Belay's entries.",
    'not-loaded': 'Start Codex and run /hooks to see why. One entry that it cannot read makes it drop the whole file.',
  },
};

const hooks: HookSetup = {
  file: 'hooks.json',
  shape: 'nested',
  seed: '{}\n',
  tolerates: [],
  events: COMMON_EVENTS,
  laterEvents: [...END_EVENTS, SUB_AGENT_END],
  // An entry must stay as it is from one release to the next, or the person has to review it again.
  entry: (request) =>
    failClosedEntry(request.event === 'SessionEnd' ? { ...request, timeoutMs: SESSION_END_LIMIT_MS } : request),
  projectSettings: ['.codex/config.toml'],
  offSwitch(search) {
    const { env, read } = search;
    const isOn = (file: string): unknown => {
      const { features } = read.toml(file);
      return valueAt(features, 'hooks') ?? valueAt(features, 'codex_hooks');
    };
    const policies = policyFiles(env);
    const onlyManaged = (file: string): unknown => read.toml(file).allow_managed_hooks_only;
    return (
      managed(
        decisive(policies, 'allow_managed_hooks_only = true', onlyManaged, true) ??
          decisive(policies, 'hooks = false', isOn, false),
      ) ?? decisive(configFiles(search), 'hooks = false', isOn, false)
    );
  },
  versions: {
    tested: '0.177.3',
    oldest: { version: '0.154.0', before: 'does not tell the hook in which folder a command runs' },
  },
  review,
};

const acp: AcpProfile = {
  command: ['codex-acp'],
  program: /\bcodex-acp\b/,
  askingModes: ['read-only'],
  launch: () => ({ env: { INITIAL_AGENT_MODE: 'read-only' } }),
  readUpdate: (update) => ({
    hasExitedNonZero: Boolean(
      valueAt(update, '_meta', 'terminal_exit', 'exit_code') ?? valueAt(update, 'rawOutput', 'exit_code'),
    ),
  }),
  changeIn: (diff) => (['update', 'delete'] as const).find((kind) => kind === valueAt(diff, '_meta', 'kind')),
  readCall({ name, title, input }) {
    if (typeof input.server === 'string' && typeof input.tool === 'string') {
      const tool = `mcp__${input.server}__${input.tool}`;
      return { meaning: { tool, action: { kind: 'tool', name: tool, input: input.arguments, origin: 'external' } } };
    }
    // It runs whatever its sandbox allows without asking.
    if (name === 'request_permissions') {
      const change = `widen the sandbox by ${JSON.stringify(input.permissions ?? {})}`;
      return { meaning: { tool: name, action: { kind: 'permissions', change } } };
    }
    // It makes up this command for what it types into a shell that it was allowed to start.
    const line = Array.isArray(input.command)
      ? input.command.map(String).map(shellWord).join(' ')
      : (text(input, 'command', 'cmd') ?? title);
    const typed = /^write_stdin --session-id \d+ ([^]*)$/.exec(line ?? '')?.[1];
    if (typed === undefined) return undefined;
    return {
      meaning: {
        tool: 'write_stdin',
        action: { kind: 'shell', command: `sh -c ${typed}`, shell: 'bash' },
        isTyped: true,
      },
    };
  },
};

export const codex: Agent = {
  name: 'codex',
  label: 'Codex',
  folder: (userHome, env) => env.CODEX_HOME || join(userHome, '.codex'),
  guard: {
    settings: [
      /\/\.codex\/(?:config\.toml|hooks\.json|requirements\.toml|(?:hooks|rules)(?:\/.*)?)$/i,
      /^(?:\/private)?\/etc\/codex(?:\/.*)?$/i,
    ],
    credentials: [/^\.codex\/auth\.json$/],
    folders: ['.codex'],
    scratch: /^\.codex\/memories\//,
    command: { program: 'codex', loosens: LOOSENING_ARGUMENTS },
  },
  tools: {
    systemShell: ['shell', 'shell_command', 'local_shell', 'exec_command'],
    bashKeys: ['write_stdin'],
    read: ['view_image'],
    patch: ['apply_patch'],
  },
  denyRules: codexDenyRules(systemFolder({})),
  dialect,
  hooks,
  sandbox: codexSandbox(configFiles),
  acp,
  recording: { route },
};

/** Codex has no variable for its address. Its command takes `-c`, and its ACP adapter takes CODEX_CONFIG. */
function route({ env, args = [] }: Surroundings, read: SettingsReader): Route {
  const choice = args.find((word) =>
    /^(?:--oss$|-p$|--profile\b|(?:--config=|-c)?(?:model_provider|openai_base_url)[\w.-]*=)/.test(word),
  );
  if (choice)
    throw new Error(`${choice.replace(/=.*/s, '')} may choose another provider. Choose it in config.toml instead.`);
  const config = read.toml(join(codex.folder(homeIn(env), env), 'config.toml'));
  const overrides = read.jsonText(env.CODEX_CONFIG ?? '');
  const setting = (path: string): string | undefined =>
    textAt(overrides, path) ?? textAt(overrides, ...path.split('.')) ?? textAt(config, ...path.split('.'));
  const provider = env.MODEL_PROVIDER || (setting('model_provider') ?? 'openai');
  const key = provider === 'openai' ? 'openai_base_url' : `model_providers.${provider}.base_url`;
  const address = setting(key);
  if (provider !== 'openai' && (!address || !/^[\w-]+$/.test(provider)))
    throw new Error(`config.toml gives no base_url for the provider "${provider}".`);
  return {
    address: (headers) =>
      address ??
      (headers['chatgpt-account-id'] ? 'https://chatgpt.com/backend-api/codex' : 'https://api.openai.com/v1'),
    pointAt: (url) => ({
      env: {
        CODEX_CONFIG: JSON.stringify(
          key in overrides ? { ...overrides, [key]: url } : withValue(overrides, key.split('.'), url),
        ),
      },
      args: ['-c', `${key}=${url}`],
    }),
    loginVariable:
      provider === 'openai' && !existsSync(join(codex.folder(homeIn(env), env), 'auth.json'))
        ? 'CODEX_API_KEY'
        : undefined,
    keyVariable: provider === 'openai' ? 'CODEX_API_KEY' : setting(`model_providers.${provider}.env_key`),
  };
}

/** From the weakest to the strongest. Codex reads a project's settings only once the person trusts the project. */
function configFiles({ userFile, projectFolders, projectFiles, env, read }: SwitchSearch): string[] {
  const { projects } = read.toml(userFile('config.toml'));
  const isTrusted = projectFolders.some((folder) => valueAt(projects, folder, 'trust_level') === 'trusted');
  const own = [userFile('config.toml'), ...(isTrusted ? projectFiles : [])];
  return [join(systemFolder(env), 'config.toml'), ...own, ...policyFiles(env)];
}

function policyFiles(env: Environment): string[] {
  return ['managed_config.toml', 'requirements.toml'].map((name) => join(systemFolder(env), name));
}

function systemFolder(env: Environment): string {
  return process.platform === 'win32' ? join(env.ProgramData ?? 'C:\\ProgramData', 'OpenAI', 'Codex') : '/etc/codex';
}
