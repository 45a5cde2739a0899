import { join, resolve } from 'node:path';
import { AGENT_GUARDS, findAgent } from '../agents/registry';
import type { CallContext } from '../core/call-context';
import { isWithin, type Places, type Workspace } from '../core/places';
import type { Home } from '../storage/home';
import { installedPlaces } from '../storage/installs';
import { diskView, toPortablePath } from '../workspace/disk/disk-view';
import { locateWorkspace } from '../workspace/disk/locate';

/** What an editor knows and a terminal does not. */
export interface EditorState {
  openFolders(): readonly string[];
  /** Whether the folder's own policy may be read. */
  isTrusted(folder: string): boolean;
  unsavedBuffers(): CallContext['unsaved'];
}

export const NO_EDITOR: EditorState = { openFolders: () => [], isTrusted: () => true, unsavedBuffers: () => [] };

export function canonicalFolder(folder: string): string {
  return diskView.realPath(toPortablePath(resolve(folder)));
}

/** `origin` is the folder that the agent's session began in. */
export function placesFor(home: Home, cwd: string, origin: string | undefined, openFolders: readonly string[]): Places {
  const temp = home.temp.map((folder) => toPortablePath(folder));
  return {
    home: toPortablePath(home.userHome),
    temp,
    belayHome: toPortablePath(home.folder),
    socketFolder: toPortablePath(home.socketFolder),
    managedPolicies: home.managedPolicies.flatMap(({ file }) => [toPortablePath(file), canonicalFolder(file)]),
    workspace: workspaceFor(cwd, origin, openFolders, temp),
    agents: AGENT_GUARDS,
    movedSettings: movedSettings(home),
  };
}

/** From what was installed, since a host need not have the variable that an agent was started with. */
function movedSettings(home: Home): Places['movedSettings'] {
  return installedPlaces(home.folder)
    .flatMap(({ agent, folder, files }) =>
      [...files, folder].map((place) => ({
        path: canonicalFolder(place),
        usual: toPortablePath(join(findAgent(agent)?.folder(home.userHome, {}) ?? folder, place.slice(folder.length))),
      })),
    )
    .filter(({ path, usual }) => path !== usual);
}

/** An agent's `cd` must not turn any folder into a workspace. Only moving into another real repository does. */
function workspaceFor(cwd: string, origin: string | undefined, open: readonly string[], temp: string[]): Workspace {
  const here = locateWorkspace(cwd, open);
  if (origin === undefined || origin === cwd) return here;
  const began = locateWorkspace(origin, open);
  const isInside = began.folders.some((folder) => isWithin(cwd, folder));
  const isScratch = temp.some((folder) => isWithin(here.root, folder));
  return here.isRepository && !isScratch && !(isInside && began.isRepository) ? here : began;
}
