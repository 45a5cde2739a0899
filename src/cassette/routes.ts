import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseJsonObject } from '../core/jsonc';
import { fieldsOf, type Fields } from '../core/record';
import { messageOf } from '../core/text';
import { readTextIfPresent } from '../storage/files';
import { textOf } from './file/json';
import type { Upstream } from './record/recorder';
import { parseUpstream } from './record/relay';

export type Environment = Readonly<Record<string, string | undefined>>;

/** What points an agent at another address. */
export interface Pointer {
  env: Record<string, string>;
  /** They go straight after the program's name. */
  args: string[];
}

/** How one agent reaches its provider. */
export interface ProviderRoute {
  upstream: Upstream;
  pointAt(url: string): Pointer;
  keyVariable?: string;
}

/** What decides where an agent sends its requests. */
export interface Surroundings {
  env: Environment;
  folder?: string;
  args?: readonly string[];
}

const ROUTES = { claude, codex, gemini, copilot, opencode };
export type RecordableAgent = keyof typeof ROUTES;
export const RECORDABLE_AGENTS = Object.keys(ROUTES) as RecordableAgent[];

/** Throws where the agent would go round the proxy. */
export function routeOf(agent: string, surroundings: Surroundings): ProviderRoute {
  const known = RECORDABLE_AGENTS.find((name) => name === agent);
  if (!known) throw new Error(`Belay cannot record "${agent}". It knows ${RECORDABLE_AGENTS.join(', ')}.`);
  try {
    return ROUTES[known](surroundings);
  } catch (error) {
    throw new Error(`Belay cannot come between ${agent} and its provider: ${messageOf(error)}`, { cause: error });
  }
}

export function agentOfProgram(program: string): RecordableAgent | undefined {
  const name = /([^\\/]*?)(?:(?:-agent|-code)?-acp)?(?:\.(?:exe|cmd|[cm]?js))?$/i.exec(program)?.[1]?.toLowerCase();
  return RECORDABLE_AGENTS.find((agent) => agent === name);
}

export function routeByVariable(name: string, address: string | undefined, keyVariable?: string): ProviderRoute {
  return {
    upstream() {
      if (!address) throw new Error(`There is no upstream: ${name} is not set. Give one with --upstream.`);
      return parseUpstream(address);
    },
    pointAt: (url) => ({ env: { [name]: url }, args: [] }),
    keyVariable,
  };
}

/** An agent behind a web proxy must still reach loopback directly. */
export function bypassingProxy(env: Environment): Record<string, string> {
  if (!Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name) && env[name])) return {};
  const hosts = [env.no_proxy || env.NO_PROXY, '127.0.0.1'].filter(Boolean).join(',');
  return { NO_PROXY: hosts, no_proxy: hosts };
}

export const homeIn = (env: Environment): string => env.HOME || env.USERPROFILE || homedir();

function readSettings(file: string): Fields {
  try {
    return parseJsonObject(readTextIfPresent(file) ?? '');
  } catch (error) {
    throw new Error(`${file}, ${messageOf(error)}`, { cause: error });
  }
}

function claude({ env, folder }: Surroundings): ProviderRoute {
  const cloudIn = (variables: Fields): string | undefined =>
    ['BEDROCK', 'VERTEX', 'FOUNDRY']
      .map((cloud) => `CLAUDE_CODE_USE_${cloud}`)
      .find((name) => /^(?:1|true|yes|on)$/i.test(String(variables[name])));
  const cloud = cloudIn(env);
  if (cloud) throw new Error(`${cloud} is set, and only the Anthropic Messages API is supported.`);
  const files = [
    join(env.CLAUDE_CONFIG_DIR || join(homeIn(env), '.claude'), 'settings.json'),
    ...(folder ? ['settings.json', 'settings.local.json'].map((name) => join(folder, '.claude', name)) : []),
  ];
  for (const file of files) {
    const variables = fieldsOf(readSettings(file).env);
    const name = variables.ANTHROPIC_BASE_URL ? 'ANTHROPIC_BASE_URL' : cloudIn(variables);
    if (name) throw new Error(`${file} sets ${name}, which overrides the environment. Move it out of that file.`);
  }
  const key = env.ANTHROPIC_AUTH_TOKEN ? 'ANTHROPIC_AUTH_TOKEN' : 'ANTHROPIC_API_KEY';
  return routeByVariable('ANTHROPIC_BASE_URL', env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com', key);
}

function gemini({ env }: Surroundings): ProviderRoute {
  const { security } = readSettings(join(env.GEMINI_CLI_HOME || homeIn(env), '.gemini', 'settings.json'));
  const byVariable = ['GOOGLE_GENAI_USE_GCA', 'GOOGLE_GENAI_USE_VERTEXAI'].find((name) => env[name] === 'true');
  const login = textOf(fieldsOf(fieldsOf(security).auth).selectedType) || byVariable;
  if (login && login !== 'gemini-api-key' && login !== 'gateway')
    throw new Error(`it signs in with ${login}, and only a Gemini API key is supported.`);
  const address = env.GOOGLE_GEMINI_BASE_URL || 'https://generativelanguage.googleapis.com';
  return routeByVariable('GOOGLE_GEMINI_BASE_URL', address, 'GEMINI_API_KEY');
}

function copilot({ env }: Surroundings): ProviderRoute {
  return routeByVariable('COPILOT_PROVIDER_BASE_URL', env.COPILOT_PROVIDER_BASE_URL, 'COPILOT_PROVIDER_API_KEY');
}

/** Codex has no variable for its address. Its command takes `-c`, and its ACP adapter takes CODEX_CONFIG. */
function codex({ env, args = [] }: Surroundings): ProviderRoute {
  const choice = args.find((word) =>
    /^(?:--oss$|-p$|--profile\b|(?:--config=|-c)?(?:model_provider|openai_base_url)[\w.-]*=)/.test(word),
  );
  if (choice)
    throw new Error(`${choice.replace(/=.*/s, '')} may choose another provider. Choose it in config.toml instead.`);
  const config = tomlStrings(
    readTextIfPresent(join(env.CODEX_HOME || join(homeIn(env), '.codex'), 'config.toml')) ?? '',
  );
  const overrides = parseJsonObject(env.CODEX_CONFIG ?? '');
  const setting = (path: string): string | undefined =>
    textOf(overrides[path] ?? path.split('.').reduce<unknown>((table, name) => fieldsOf(table)[name], overrides)) ||
    config.get(path);
  const provider = env.MODEL_PROVIDER || (setting('model_provider') ?? 'openai');
  const key = provider === 'openai' ? 'openai_base_url' : `model_providers.${provider}.base_url`;
  const address = setting(key);
  if (provider !== 'openai' && (!address || !/^[\w-]+$/.test(provider)))
    throw new Error(`config.toml gives no base_url for the provider "${provider}".`);
  return {
    upstream: (headers) =>
      parseUpstream(
        address ??
          (headers['chatgpt-account-id'] ? 'https://chatgpt.com/backend-api/codex' : 'https://api.openai.com/v1'),
      ),
    pointAt: (url) => ({
      env: {
        CODEX_CONFIG: JSON.stringify(
          key in overrides ? { ...overrides, [key]: url } : withValue(overrides, key.split('.'), url),
        ),
      },
      args: ['-c', `${key}=${url}`],
    }),
    keyVariable: provider === 'openai' ? 'CODEX_API_KEY' : setting(`model_providers.${provider}.env_key`),
  };
}

/** The one-line string values of a TOML file, by their dotted paths. */
function tomlStrings(text: string): Map<string, string> {
  const values = new Map<string, string>();
  const bare = (key: string): string => key.replace(/["'\s]/g, '');
  let table = '';
  for (const line of text.replace(/("""|''')[\s\S]*?\1/g, '""').split('\n')) {
    const header = /^\s*\[+([^\]]+)\]/.exec(line)?.[1];
    if (header) table = `${bare(header)}.`;
    const inline = /^([^=#]+)=\s*\{/.exec(line)?.[1];
    const pairs = line.matchAll(inline ? /[{,]([^=#{,]+)=\s*(["'])(.*?)\2/g : /^([^=#]+)=\s*(["'])(.*?)\2/g);
    for (const [, key = '', , value = ''] of pairs)
      values.set(table + (inline ? `${bare(inline)}.` : '') + bare(key), value);
  }
  return values;
}

const OPENCODE_PROVIDERS = new Map([
  ['anthropic', { address: 'https://api.anthropic.com/v1', key: 'ANTHROPIC_API_KEY' }],
  ['openai', { address: 'https://api.openai.com/v1', key: 'OPENAI_API_KEY' }],
  ['google', { address: 'https://generativelanguage.googleapis.com/v1beta', key: 'GOOGLE_GENERATIVE_AI_API_KEY' }],
]);

function opencode({ env, folder, args = [] }: Surroundings): ProviderRoute {
  const inFolder = (place: string): string[] => ['opencode.jsonc', 'opencode.json'].map((name) => join(place, name));
  const inline = parseJsonObject(env.OPENCODE_CONFIG_CONTENT ?? '');
  const files = [
    ...(folder ? inFolder(folder) : []),
    ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
    ...inFolder(join(env.XDG_CONFIG_HOME || join(homeIn(env), '.config'), 'opencode')),
  ];
  const layers = [inline, ...files.map(readSettings)];
  const setting = (...path: string[]): string | undefined =>
    layers.map((layer) => textOf(path.reduce<unknown>((table, name) => fieldsOf(table)[name], layer))).find(Boolean);
  const model = args.find((_, index) => /^(?:-m|--model)$/.test(args[index - 1] ?? '')) ?? setting('model');
  const provider = model?.split('/')[0];
  if (!provider) throw new Error('opencode.json names no "model", so its provider is not known.');
  const path = ['provider', provider, 'options', 'baseURL'];
  const usual = OPENCODE_PROVIDERS.get(provider);
  const address = setting(...path)?.replace(/\{env:(\w+)\}/g, (_, name: string) => env[name] ?? '') ?? usual?.address;
  if (!address) throw new Error(`opencode.json gives no baseURL for the provider "${provider}".`);
  return {
    upstream: () => parseUpstream(address),
    pointAt: (url) => ({ env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(withValue(inline, path, url)) }, args: [] }),
    keyVariable: usual?.key,
  };
}

function withValue(table: unknown, [name, ...rest]: string[], value: string): unknown {
  return name === undefined ? value : { ...fieldsOf(table), [name]: withValue(fieldsOf(table)[name], rest, value) };
}
