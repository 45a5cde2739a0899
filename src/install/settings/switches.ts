import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { installableAgent } from '../../agents/registry';
import type { EditorView, OffSwitch, SwitchSearch } from '../../agents/shared/hook-setup';
import type { SandboxState } from '../../agents/shared/sandbox';
import { LENIENT_READER } from '../../agents/shared/settings-reader';
import type { Home } from '../../storage/home';
import { findProgram } from '../../storage/programs';
import { agentFolder, hookCommand } from '../hook-command';

/** What switches the hook off for an agent that works in `cwd`. A broken file switches nothing off. */
export function offSwitch(agent: string, home: Home, cwd: string, editor?: EditorView): OffSwitch | undefined {
  return installableAgent(agent).hooks.offSwitch(searchIn(agent, home, cwd, editor));
}

export function caveatIn(agent: string, home: Home, cwd: string): string | undefined {
  return installableAgent(agent).hooks.caveat?.(searchIn(agent, home, cwd));
}

export function sandboxOf(agent: string, home: Home, cwd: string): SandboxState {
  const hasProgram = (name: string): boolean => findProgram(name) !== undefined;
  return (
    installableAgent(agent).sandbox?.({ ...searchIn(agent, home, cwd), hasProgram }) ?? {
      state: 'unknown',
      finding: 'Belay cannot tell whether it runs in a sandbox.',
    }
  );
}

function searchIn(agent: string, home: Home, cwd: string, editor?: EditorView): SwitchSearch {
  const { hooks } = installableAgent(agent);
  const folders = projectFolders(cwd, home);
  return {
    userFile: (name) => join(agentFolder(agent, home), name),
    projectFolders: folders,
    projectFiles: folders.flatMap((folder) => hooks.projectSettings.map((name) => join(folder, name))),
    command: hookCommand(agent, home),
    cwd,
    userHome: home.userHome,
    env: process.env,
    editor,
    read: LENIENT_READER,
  };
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
