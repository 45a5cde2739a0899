import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Launch } from '../../cassette/agent-program';
import { fieldsOf, isRecord, type Fields } from '../../core/record';
import { writeAtomically } from '../../storage/files';
import { INVALID_PARAMS, RpcError } from '../transport/wire';

/** What makes one agent ask before it acts. */
export interface Profile {
  /** Its usual command line. */
  command: readonly string[];
  /** Tells it by any word of a command line. */
  program: RegExp;
  /** The modes in which it asks. A session in any other is put in the first. Absent if it asks in all. */
  askingModes?: readonly [string, ...string[]];
  launch?(launch: Launch, belayHome: string): Launch;
  /** Applied to each request that opens a session: new, load, resume or fork. */
  sessionParams?(params: Fields): Fields;
  /** Its permission request can come before the update that has the call's input. */
  reportsInputLate?: boolean;
}

const claude: Profile = {
  command: ['claude-agent-acp'],
  program: /\bclaude-(?:agent|code)-acp\b/,
  askingModes: ['default', 'acceptEdits', 'plan', 'auto', 'dontAsk'],
  sessionParams(params) {
    const meta = fieldsOf(params._meta);
    const claudeCode = fieldsOf(meta.claudeCode);
    const given = fieldsOf(claudeCode.options);
    if (given.settings && !isRecord(given.settings)) {
      const why = "Belay cannot add its rule to a settings file. Give Claude's `settings` option as an object.";
      throw new RpcError(why, INVALID_PARAMS);
    }
    const settings = fieldsOf(given.settings);
    // An ask rule outranks every allow rule, wherever that is written.
    const permissions = { ...fieldsOf(settings.permissions), ask: ['*'] };
    // Claude's shell would otherwise keep a `cd` for later calls, whose requests do not say where they run.
    const env = { ...fieldsOf(settings.env), CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: '1' };
    const options = { ...given, allowDangerouslySkipPermissions: false, settings: { ...settings, permissions, env } };
    return { ...params, _meta: { ...meta, claudeCode: { ...claudeCode, options } } };
  },
};

const codex: Profile = {
  command: ['codex-acp'],
  program: /\bcodex-acp\b/,
  askingModes: ['read-only'],
  launch: (launch) => ({ ...launch, env: { ...launch.env, INITIAL_AGENT_MODE: 'read-only' } }),
};

/** Gemini ranks its `tools.allowed` setting at 300 and `tools.exclude` at 400. Plan mode keeps its own rules. */
const GEMINI_POLICY = `[[rule]]
toolName = "*"
decision = "ask_user"
priority = 350
modes = ["default", "autoEdit"]
`;

const gemini: Profile = {
  command: ['gemini', '--acp'],
  program: /(?:^|[\\/])gemini(?:-cli)?(?:$|[@.])/,
  askingModes: ['default', 'plan'],
  launch(launch, belayHome) {
    const file = join(belayHome, 'bridge', 'gemini-policy.toml');
    writeAtomically(file, GEMINI_POLICY);
    // The flag replaces the person's own policy folder, so that is named too.
    const own = join(launch.env.GEMINI_CLI_HOME ?? launch.env.HOME ?? homedir(), '.gemini', 'policies');
    return { ...launch, command: [...launch.command, '--policy', own, '--policy', file] };
  },
};

/** A sub-agent's request never reaches the client and hangs the turn, so `task` is off. */
const OPENCODE_PERMISSION = JSON.stringify({ '*': 'ask', bash: 'ask', edit: 'ask', read: 'ask', task: 'deny' });

const opencode: Profile = {
  command: ['opencode', 'acp'],
  program: /(?:^|[\\/])opencode(?:-ai)?(?:$|[@.])/,
  launch: (launch) => ({ ...launch, env: { ...launch.env, OPENCODE_PERMISSION } }),
  reportsInputLate: true,
};

export const PROFILES: ReadonlyMap<string, Profile> = new Map(Object.entries({ claude, codex, gemini, opencode }));

/** Any flag but those of npx and its like that stand before the program. */
const FLAG_WITH_VALUE = /^--(?!(?:yes|no|no-install|quiet|silent|bun|(?:prefer-)?offline)$)[^=]+$/;

/** The name to keep trust under, for a command that came with none. */
export function agentNameOf(command: readonly string[]): string {
  // A flag's value, such as a provider's name, may look like another agent. A package's full name cannot be one.
  const mayBeValue = (at: number): boolean => FLAG_WITH_VALUE.test(command[at - 1] ?? '');
  const words = command.filter((word, at) => !mayBeValue(at) || /-(?:acp|cli|ai)\b/.test(word));
  return [...PROFILES].find(([, { program }]) => words.some((word) => program.test(word)))?.[0] ?? 'acp';
}

export const NO_PROFILE = 'Belay gates only what this agent asks about.';

const SILENT_MODE =
  /bypass|yolo|danger|(?:full|all).?access|auto|accept|(?:allow|approve|trust).?all|skip|never|workspace.?write/i;

/** With no profile, a mode's name is all there is to go by. */
export function keepsAsking(profile: Profile | undefined, mode: string): boolean {
  return profile ? (profile.askingModes?.includes(mode) ?? true) : !SILENT_MODE.test(mode);
}
