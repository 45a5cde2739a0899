/** Every path in core is absolute, normalised and uses `/`. A Windows path is `C:/Users/ada`. */
export interface Places {
  home: string;
  /** The first is what `$TMPDIR` means. */
  temp: readonly string[];
  belayHome: string;
  /** Where hosts listen. Under `belayHome` unless that path is too long for a socket. */
  socketFolder: string;
  /** Where a team's policy is, or would be. The last is what `$BELAY_MANAGED_POLICY` means. */
  managedPolicies?: readonly string[];
  workspace: Workspace;
  agents: readonly AgentGuard[];
  /** Agents' settings that a variable or a link has put elsewhere, each with the path that it stands in for. */
  movedSettings?: readonly { path: string; usual: string }[];
}

/** What must be guarded of one agent. */
export interface AgentGuard {
  /** Match the whole path of a file, at any level, that holds its permissions or hooks. */
  settings: readonly [RegExp, ...RegExp[]];
  /** Match the path below a home, in lower case, of a file that holds its credentials. */
  credentials: readonly RegExp[];
  /** Names of folders that are settings as a whole. The Markdown files in them, in the home, are its notes. */
  folders: readonly string[];
  /** Below the home or the workspace. A change to a folder above this file counts as a change to it. */
  mainSettings?: string;
  /** Matches the path below the home of what it writes as a matter of course, such as plans. */
  scratch?: RegExp;
  /** Matches the keys in the editor's settings that govern it. */
  editorSettings?: RegExp;
  /** Its own program, and the arguments that change how it is governed. */
  command?: { program: string; loosens: RegExp };
}

/** A repository with all its worktrees, or the open folder where there is no repository. */
export interface Workspace {
  /** The main worktree. Trust and disposable targets are kept under this path. */
  root: string;
  /** Includes `root`. */
  folders: readonly string[];
  isRepository: boolean;
  /** The window's other roots and the agent's added folders, each with its worktrees. They are in `folders` too. */
  added?: readonly { root: string; folders: readonly string[] }[];
}

export type EntryKind = 'file' | 'folder' | 'link' | 'other';

/** The little that analysis may ask of the disk. No method throws or starts a program. */
export interface DiskView {
  /** Does not follow a final link. */
  kindOf(path: string): EntryKind | undefined;
  /** The names in a folder; none if it cannot be read. */
  list(folder: string): readonly string[];
  /** With every link resolved, as far as the path exists. */
  realPath(path: string): string;
  /** Nothing unless it is a regular file of at most `maxBytes`. */
  readText(path: string, maxBytes: number): string | undefined;
}

/** The name by which rules know the path, if it lies in an agent's moved settings. Otherwise the path itself. */
export function usualPath(path: string, { movedSettings = [] }: Places): string {
  const moved = movedSettings.find((place) => isWithin(path, place.path));
  return moved ? moved.usual + path.slice(moved.path.length) : path;
}

/** Whether `path` is `folder` or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** `path` relative to a folder that holds it. */
export function below(folder: string, path: string): string {
  return path.slice(folder.endsWith('/') ? folder.length : folder.length + 1);
}
