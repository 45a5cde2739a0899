import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseJsonObject } from '../core/jsonc';
import { fieldsOf, type Fields } from '../core/record';
import { readTextIfPresent } from '../storage/files';
import type { Home } from '../storage/home';
import { agentFolder, hookCommand, type AgentId } from './agents';
import { readCodexConfig } from './codex-config';

/** A setting that keeps an agent from running Belay's hook. */
export interface OffSwitch {
  file: string;
  setting: string;
}

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};
const CLAUDE_MANAGED = join(MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code', 'managed-settings.json');
const CLAUDE_PROJECT = ['.claude/settings.json', '.claude/settings.local.json'];

/** What switches the hook off for an agent that works in `cwd`, in the user's settings or the project's. */
export function offSwitch(agent: AgentId, home: Home, cwd: string): OffSwitch | undefined {
  const user = (name: string): string => join(agentFolder(agent, home), name);
  const project = (...names: string[]): string[] =>
    projectFolders(cwd, home).flatMap((folder) => names.map((name) => join(folder, name)));
  const disableAll = (files: string[]): OffSwitch | undefined =>
    decisive(files, '"disableAllHooks": true', (file) => settingsIn(file).disableAllHooks, true);

  switch (agent) {
    case 'claude':
      return (
        disableAll([user('settings.json'), ...project(...CLAUDE_PROJECT), CLAUDE_MANAGED]) ??
        decisive(
          [CLAUDE_MANAGED],
          '"allowManagedHooksOnly": true',
          (file) => settingsIn(file).allowManagedHooksOnly,
          true,
        )
      );
    case 'codex': {
      const isOn = (file: string): unknown => {
        const config = readCodexConfig(file);
        return config('features', 'hooks') ?? config('features', 'codex_hooks');
      };
      // Codex reads a project's settings only once the person trusts the project.
      const own = readCodexConfig(user('config.toml'));
      const isTrusted = projectFolders(cwd, home).some(
        (folder) => own('projects', folder, 'trust_level') === 'trusted',
      );
      return decisive(
        [user('config.toml'), ...(isTrusted ? project('.codex/config.toml') : [])],
        'hooks = false',
        isOn,
        false,
      );
    }
    case 'gemini': {
      const files = [user('settings.json'), ...project('.gemini/settings.json')];
      const config = (file: string): Fields => fieldsOf(settingsIn(file).hooksConfig);
      const listing = files.find((file) =>
        [config(file).disabled].flat().some((name) => name === 'belay' || name === hookCommand(agent, home)),
      );
      if (listing !== undefined) return { file: listing, setting: 'Belay\'s name under "hooksConfig.disabled"' };
      return decisive(files, '"hooksConfig.enabled": false', (file) => config(file).enabled, false);
    }
    case 'copilot':
      return (
        disableAll([user('hooks/belay.json')]) ??
        disableAll(project(...CLAUDE_PROJECT, '.github/copilot/settings.json', '.github/copilot/settings.local.json'))
      );
  }
}

/** Empty for a file that is missing or broken, which switches nothing off. */
export function settingsIn(file: string): Fields {
  try {
    return parseJsonObject(readTextIfPresent(file) ?? '');
  } catch {
    return {};
  }
}

/** The last of the files to have the setting decides it. */
function decisive(
  files: string[],
  setting: string,
  valueIn: (file: string) => unknown,
  off: unknown,
): OffSwitch | undefined {
  const file = files.findLast((candidate) => valueIn(candidate) !== undefined);
  return file !== undefined && valueIn(file) === off ? { file, setting } : undefined;
}

/** From the repository's root down to `cwd`, or only `cwd` outside a repository. */
function projectFolders(cwd: string, { userHome }: Home): string[] {
  const folders: string[] = [];
  for (let folder = cwd; folder !== userHome && folder !== dirname(folder); folder = dirname(folder)) {
    folders.unshift(folder);
    if (existsSync(join(folder, '.git'))) return folders;
  }
  return folders.slice(-1);
}
