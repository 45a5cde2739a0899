import { join } from 'node:path';
import { applyEdits, modify, type JSONPath } from 'jsonc-parser';
import { isRecord, LineError, lineOf, parseJsonObject } from '../core/jsonc';
import { readTextIfPresent, writeAtomically } from '../storage/files';
import type { Home } from '../storage/home';
import { launcherCommand, writeLauncher, type Runtime } from './launcher';

/** The agents that Belay can put its hook into, and what people call them. */
export const INSTALLABLE = { claude: 'Claude Code' } as const;
export type InstallableAgent = keyof typeof INSTALLABLE;

export interface SettingsChange {
  file: string;
  changed: boolean;
}

const EVENTS = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'PostToolUseFailure'];
/** Seconds. Longer than Belay ever waits for a person. */
const TIMEOUT = 900;

export function settingsFileOf({ userHome }: Home, env: NodeJS.ProcessEnv = process.env): string {
  return join(env.CLAUDE_CONFIG_DIR || join(userHome, '.claude'), 'settings.json');
}

export function installHooks(agent: InstallableAgent, home: Home, runtime: Runtime): SettingsChange {
  return editSettings(settingsFileOf(home), (original) => {
    let text = withoutHooks(original.trim() === '' ? '{}\n' : original);
    writeLauncher(home, runtime);
    for (const event of EVENTS) {
      const hook = { type: 'command', command: launcherCommand(home, agent), timeout: TIMEOUT };
      const failClosed = event === 'PreToolUse' ? { onFailure: 'block' } : {};
      text = edit(text, ['hooks', event, -1], { hooks: [{ ...hook, ...failClosed }] });
    }
    return text;
  });
}

export function uninstallHooks(home: Home): SettingsChange {
  return editSettings(settingsFileOf(home), withoutHooks);
}

function editSettings(file: string, change: (text: string) => string): SettingsChange {
  const original = readTextIfPresent(file) ?? '';
  try {
    const text = change(original);
    if (text !== original) writeAtomically(file, text);
    return { file, changed: text !== original };
  } catch (cause) {
    if (cause instanceof LineError)
      throw new Error(`${file}, ${cause.message}. The file was left as it is.`, { cause });
    throw cause;
  }
}

/** Removes Belay's entries, and whatever held nothing else. */
function withoutHooks(original: string): string {
  let text = original;
  for (let path = findOwnEntry(text); path; path = findOwnEntry(text)) text = edit(text, path, undefined);
  return text;
}

function findOwnEntry(text: string): JSONPath | undefined {
  const { hooks = {} } = parseJsonObject(text);
  if (!isRecord(hooks)) throw new LineError(lineOf(text, ['hooks']), '"hooks" must be an object');
  for (const [event, groups] of Object.entries(hooks)) {
    if (!Array.isArray(groups)) throw new LineError(lineOf(text, ['hooks', event]), `"${event}" must be a list`);
    for (const [group, value] of groups.entries()) {
      const entries: unknown[] = isRecord(value) && Array.isArray(value.hooks) ? value.hooks : [];
      const index = entries.findIndex((entry) => isRecord(entry) && /belay-hook\S* \w+$/.test(String(entry.command)));
      if (index === -1) continue;
      if (entries.length > 1) return ['hooks', event, group, 'hooks', index];
      if (groups.length > 1) return ['hooks', event, group];
      return Object.keys(hooks).length > 1 ? ['hooks', event] : ['hooks'];
    }
  }
  return undefined;
}

function edit(text: string, path: JSONPath, value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.startsWith('\t'), tabSize: indent.length };
  return applyEdits(text, modify(text, path, value, { formattingOptions }));
}
