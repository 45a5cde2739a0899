import { join } from 'node:path';
import type { Agent } from './agent';
import source from './plugins/opencode.js?raw';
import { lateAdviceDialect } from './shared/claude-style';
import type { Dialect } from './shared/dialect';
import { text, textAt, valueAt, withValue } from './shared/fields';
import { switchedByVariable, type HookSetup } from './shared/hook-setup';
import { inShellFolder, withCall } from './shared/payload';
import { homeIn, type Route, type Surroundings } from './shared/route';
import { NO_SANDBOX } from './shared/sandbox';
import type { SettingsReader } from './shared/settings-reader';
import { anyName } from './shared/tool-input';

/** A sub-agent's request never reaches the client and hangs the turn, so `task` is off. */
const OPENCODE_PERMISSION = JSON.stringify({ '*': 'ask', bash: 'ask', edit: 'ask', read: 'ask', task: 'deny' });

const PROVIDERS = new Map([
  ['anthropic', { address: 'https://api.anthropic.com/v1', key: 'ANTHROPIC_API_KEY' }],
  ['openai', { address: 'https://api.openai.com/v1', key: 'OPENAI_API_KEY' }],
  ['google', { address: 'https://generativelanguage.googleapis.com/v1beta', key: 'GOOGLE_GENERATIVE_AI_API_KEY' }],
]);

const dialect: Dialect = {
  ...lateAdviceDialect,
  beforeTool: { event: 'PreToolUse', shellTool: 'bash' },
  read: (sender, payload) => withCall(lateAdviceDialect.read(sender, payload), (call) => inShellFolder(call, payload)),
};

const hooks: HookSetup = {
  file: join('plugins', 'belay.js'),
  shape: 'plugin',
  source,
  projectSettings: [],
  offSwitch: ({ env }) => switchedByVariable(env, 'OPENCODE_PURE'),
  earlier: { digest: '051224f8109835d94652f1327d7c499b', failsFrom: '2.0.0' },
  versions: { tested: '1.19.5', oldest: { version: '1.3.4', before: "cannot load Belay's plugin" } },
};

export const opencode: Agent = {
  name: 'opencode',
  label: 'OpenCode',
  folder: (userHome, env) => join(env.XDG_CONFIG_HOME || join(userHome, '.config'), 'opencode'),
  guard: {
    settings: [/\/opencode\.jsonc?$/i, /\/(?:\.config\/|\.)opencode\/plugins?(?:\/.*)?$/i],
    credentials: [/^\.local\/share\/opencode\/auth\.json$/],
    folders: [],
    mainSettings: '.config/opencode/plugins/belay.js',
    // These subcommands start no session, so there is none to leave ungoverned.
    command: {
      program: 'opencode',
      loosens: /^(?!(?:--\S+ )*(?:debug (?!agent)|models|stats|export|session list))(?:.* )?--pure\b/s,
    },
  },
  tools: {
    // On Windows either runs PowerShell.
    systemShell: ['bash', 'shell'],
    read: ['read'],
    search: ['grep'],
    listNames: ['glob', 'list'],
    write: ['write'],
    edit: ['edit'],
    multiEdit: ['multiedit'],
    patch: ['apply_patch', 'patch'],
    fetch: ['webfetch'],
  },
  builtIn: anyName(`lsp task subagent todowrite todoread skill question websearch codesearch batch invalid
    plan_enter plan_exit`),
  dialect,
  hooks,
  sandbox: NO_SANDBOX,
  acp: {
    command: ['opencode', 'acp'],
    program: /(?:^|[\\/])opencode(?:-ai)?(?:$|[@.])/,
    launch: () => ({ env: { OPENCODE_PERMISSION } }),
    reportsInputLate: true,
    readUpdate: (update, isFirst) => ({
      // The first title is a placeholder.
      impliedName: isFirst && update.status === 'pending' ? /^\w+$/.exec(text(update, 'title') ?? '')?.[0] : undefined,
      hasExitedNonZero: Boolean(valueAt(update, 'rawOutput', 'metadata', 'exit')),
    }),
    bookkeeping: anyName('todowrite todoread skill question lsp'),
  },
  recording: { route },
};

function route({ env, folder, args = [] }: Surroundings, read: SettingsReader): Route {
  const inFolder = (place: string): string[] => ['opencode.jsonc', 'opencode.json'].map((name) => join(place, name));
  const inline = read.jsonText(env.OPENCODE_CONFIG_CONTENT ?? '');
  const files = [
    ...(folder ? inFolder(folder) : []),
    ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
    ...inFolder(opencode.folder(homeIn(env), env)),
  ];
  const layers = [inline, ...files.map(read.json)];
  const setting = (...path: string[]): string | undefined =>
    layers.map((layer) => textAt(layer, ...path)).find(Boolean);
  const model = args.find((_, index) => /^(?:-m|--model)$/.test(args[index - 1] ?? '')) ?? setting('model');
  const provider = model?.split('/')[0];
  if (!provider) throw new Error('opencode.json names no "model", so its provider is not known.');
  const path = ['provider', provider, 'options', 'baseURL'];
  const usual = PROVIDERS.get(provider);
  const address = setting(...path)?.replace(/\{env:(\w+)\}/g, (_, name: string) => env[name] ?? '') ?? usual?.address;
  if (!address) throw new Error(`opencode.json gives no baseURL for the provider "${provider}".`);
  return {
    address: () => address,
    pointAt: (url) => ({ env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(withValue(inline, path, url)) }, args: [] }),
    keyVariable: usual?.key,
  };
}
