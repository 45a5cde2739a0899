import { join, resolve } from 'node:path';
import { entrySetupOf, installableAgent } from '../agents/registry';
import type { Fields } from '../core/record';
import { shellWord, windowsWord } from '../core/shell-word';
import { AGENT_TIMEOUT_MS } from '../host/protocol';
import type { Home } from '../storage/home';

export function binFolder({ folder }: Home): string {
  return join(folder, 'bin');
}

/** Runs the command line, also for someone who has only the extension. */
export function commandFile(home: Home): string {
  return join(binFolder(home), process.platform === 'win32' ? 'belay.cmd' : 'belay');
}

/** Agents' settings name only this file, so that they need not change when the editor or Belay is updated. */
export function launcherFile(home: Home, platform = process.platform): string {
  return join(binFolder(home), platform === 'win32' ? 'belay-hook.cmd' : 'belay-hook');
}

export function agentFolder(agent: string, { userHome }: Home): string {
  return resolve(installableAgent(agent).folder(userHome, process.env));
}

export function hooksFile(agent: string, home: Home): string {
  return join(agentFolder(agent, home), installableAgent(agent).hooks.file);
}

/** On Windows an agent may use Git Bash, PowerShell or cmd, and this form suits all three. */
export function hookCommand(agent: string, home: Home, platform = process.platform): string {
  const launcher = launcherFile(home, platform);
  return `${(platform === 'win32' ? windowsWord : shellWord)(launcher)} ${agent}`;
}

export function wantedEntry(agent: string, event: string, home: Home, platform = process.platform): Fields {
  return entrySetupOf(agent).entry({
    event,
    command: hookCommand(agent, home, platform),
    timeoutMs: AGENT_TIMEOUT_MS,
    platform,
  });
}
