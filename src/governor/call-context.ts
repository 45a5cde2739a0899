import { join, resolve } from 'node:path';
import type { AgentSession } from '../core/action';
import { isWithin, type Places, type Workspace } from '../core/places';
import type { Policy } from '../core/policy/policy';
import type { Home } from '../storage/home';
import { installedPlaces } from '../storage/installs';
import { diskView, toPortablePath } from '../workspace/disk/disk-view';
import { locateWorkspace } from '../workspace/disk/locate';
import type { WorkspaceContext } from '../workspace/service';

/** What an editor knows and a terminal does not. */
export interface EditorState {
  openFolders(): readonly string[];
  /** Whether the folder's own policy may be read. */
  isTrusted(folder: string): boolean;
  unsavedBuffers(): WorkspaceContext['unsaved'];
}

export const NO_EDITOR: EditorState = { openFolders: () => [], isTrusted: () => true, unsavedBuffers: () => [] };

/** Where a call happens, and the policy that holds there. */
export interface CallContext {
  cwd: string;
  places: Places;
  policy: Policy;
  policyFaults: string[];
}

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
    workspace: workspaceFor(cwd, origin, openFolders, temp),
    movedSettings: movedSettings(home),
  };
}

export function workspaceContextFor(
  { places, policy }: CallContext,
  editor: EditorState,
  who?: AgentSession,
): WorkspaceContext {
  return {
    places,
    who,
    protectedBranches: policy.protectedBranches,
    disposablePaths: policy.disposable.paths,
    get unsaved() {
      return editor.unsavedBuffers();
    },
    limits: { maxBytes: policy.snapshots.maxMegabytes * 1024 * 1024, maxDays: policy.snapshots.maxDays },
  };
}

/** From what was installed, since a host need not have the variable that an agent was started with. */
function movedSettings(home: Home): Places['movedSettings'] {
  return installedPlaces(home.folder)
    .flatMap(({ agent, folder, files }) =>
      [...files, folder].map((place) => ({
        path: canonicalFolder(place),
        usual: toPortablePath(join(home.userHome, `.${agent}`, place.slice(folder.length))),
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
