import { join, resolve } from 'node:path';
import { AGENT_GUARDS, findAgent } from '../agents/registry';
import type { EditorView } from '../agents/shared/hook-setup';
import { isSystemFolder } from '../core/analysis/files/zones';
import type { CallContext } from '../core/call-context';
import { isWithin, type Places, type Workspace } from '../core/places';
import { diskView, toPortablePath } from '../storage/disk/disk-view';
import type { Home } from '../storage/home';
import { installedPlaces } from '../storage/installs';
import { findCheckout, locateWorkspace } from '../workspace/disk/locate';

/** What an editor knows and a terminal does not. */
export interface EditorState {
  openFolders(): readonly string[];
  /** Whether the folder's own policy may be read. */
  isTrusted(folder: string): boolean;
  unsavedBuffers(): CallContext['unsaved'];
  /** What decides whether the editor's own agent loads hooks. */
  view?: EditorView;
  /** Whether the person can see what the editor shows. */
  isInFront?(): boolean;
  /** Lets the end of a call wait until the editor has saved the files that the call edited in it. */
  saves?: { expect(paths: readonly string[]): void; waitFor(paths: readonly string[]): Promise<void> };
}

const MAX_HEAD_BYTES = 4096;

export const NO_EDITOR: EditorState = { openFolders: () => [], isTrusted: () => true, unsavedBuffers: () => [] };

export function canonicalFolder(folder: string): string {
  return diskView.realPath(toPortablePath(resolve(folder)));
}

/** The branch that is checked out at `folder`, if one is. It starts no program. */
export function branchAt(folder: string): string | undefined {
  const checkout = findCheckout(folder);
  const head = checkout && diskView.readText(`${checkout.gitFolder}/HEAD`, MAX_HEAD_BYTES);
  return /^ref: refs\/heads\/(.+)/.exec(head ?? '')?.[1];
}

/** `origin` is the folder that the agent's session began in, and `added` are the others that it was given. */
export function placesFor(
  home: Home,
  cwd: string,
  origin: string | undefined,
  openFolders: readonly string[],
  added: readonly string[] = [],
): Places {
  const temp = home.temp.map((folder) => toPortablePath(folder));
  const userHome = toPortablePath(home.userHome);
  const own = workspaceFor(cwd, origin, openFolders, temp);
  const window = openFolders.map(canonicalFolder);
  // A host also judges for agents that work in no folder of its window.
  const isInWindow = window.some((open) =>
    own.folders.some((folder) => isWithin(open, folder) || isWithin(folder, open)),
  );
  const others = [
    ...(isInWindow ? window : []),
    ...added.map(canonicalFolder),
    ...(origin && added.length > 0 ? [origin] : []),
  ];
  return {
    home: userHome,
    temp,
    belayHome: toPortablePath(home.folder),
    socketFolder: toPortablePath(home.socketFolder),
    managedPolicies: home.managedPolicies.flatMap(({ file }) => [toPortablePath(file), canonicalFolder(file)]),
    workspace: others.reduce((workspace, folder) => withRoot(workspace, folder, [userHome, ...temp]), own),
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

/** A folder that holds the home or the temp folder is never added, or all that is there would count as the project's. */
function withRoot(workspace: Workspace, folder: string, shared: readonly string[]): Workspace {
  const isTooWide = (root: string): boolean => isSystemFolder(root) || shared.some((kept) => isWithin(kept, root));
  if (workspace.folders.some((known) => isWithin(folder, known))) return workspace;
  if (isTooWide(folder) || diskView.kindOf(folder) !== 'folder') return workspace;
  const located = locateWorkspace(folder);
  const { root, folders } = isTooWide(located.root) ? { root: folder, folders: [folder] } : located;
  const fresh = folders.filter((each) => !workspace.folders.includes(each));
  return {
    ...workspace,
    folders: [...workspace.folders, ...fresh],
    added: [...(workspace.added ?? []), { root, folders: fresh }],
  };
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
