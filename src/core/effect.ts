import type { Category } from './category';
import type { Made } from './arbiter/made';
import type { EntryKind } from './places';
import type { Match } from './rules/rule';

/** An entry below the root of a filtered delete. The root itself has depth 0. */
export interface WalkedEntry {
  path: string;
  kind: EntryKind;
  depth: number;
}

export interface PushedRef {
  /** The remote branch or tag, without `refs/heads/`. Absent for the current branch's destination. */
  name?: string;
  mode: 'plain' | 'lease' | 'force' | 'delete';
  /** The session's own push made this branch. */
  isOwn?: true;
}

export interface Archive {
  path: string;
  format: 'tar' | 'zip';
  /** Only these are unpacked, if any are named. */
  members: string[];
  /** How many leading folders are cut from each name. */
  strip: number;
}

/** Paths have their parent folders' links resolved, and their last part too where the program follows it. */
export type FileChange =
  /** With `only`, just the entries it accepts go, an accepted folder with all that it holds. */
  | {
      kind: 'delete';
      path: string;
      recursive: boolean;
      only?: (entry: WalkedEntry) => boolean;
      /** The file whose clean recipe this is a part of. */
      cleanRecipe?: string;
    }
  /** Replaces the whole content, or creates the file. */
  | { kind: 'overwrite'; path: string }
  /** Appends, or changes part of the content. A `blind` edit, as by `sed -i`, does not say what it takes out. */
  | { kind: 'edit'; path: string; blind?: boolean }
  /** `to` is the final path. A folder is merged into it, and files already there are replaced. */
  | { kind: 'move' | 'copy'; from: string; to: string; /** `to` is an archive that holds it all. */ packs?: true }
  /** Replaces the files in a folder that an archive holds too. `archive` is absent if it cannot be read beforehand. */
  | {
      kind: 'unpack';
      into: string;
      archive?: Archive;
      /** Files that are there already are left alone. */ keeps?: true;
    };

/** What earlier steps of the action staged, which git tracks by the time of this one. */
export interface Added {
  pathspecs: string[];
  reach: 'unignored' | 'all';
}

/** A history and a working tree that the command names, in place of those that git would find by itself. */
export interface GitStore {
  gitFolder: string;
  root: string;
}

/** A branch or tag that an earlier step makes at `start`. Unless `isSure`, that fails unnoticed if the name is taken. */
export interface Bookmark {
  name: string;
  start: string;
  isSure: boolean;
}

/** `folder` is where git runs. Pathspecs are as typed, relative to it. */
export type GitChange = { folder: string; store?: GitStore } & (
  | {
      /** Puts tracked files back to `source` (the index if absent). */
      kind: 'git-discard';
      /** Absent for the whole tree. */
      pathspecs?: string[];
      source?: string;
      /** For `git checkout WORD`: nothing is discarded if git takes this word for a branch or commit. */
      unlessRevision?: string;
      /** Takes one side of each conflict, which is a way to resolve it. */
      picksSide?: boolean;
      added?: Added;
    }
  | {
      kind: 'git-clean';
      pathspecs: string[];
      folders: boolean;
      /** Nested repositories go too. */
      repositories?: boolean;
      ignored: 'keep' | 'also' | 'only';
      excludes: string[];
    }
  /** Removes tracked files, as `git rm` does. Their uncommitted changes are a `git-discard`. */
  | { kind: 'git-remove'; pathspecs: string[] }
  /** Unstages, and leaves the files alone. `pathspecs` is absent for the whole tree. */
  | {
      kind: 'git-unstage';
      pathspecs?: string[];
      /** Git stops tracking them. */
      untracks?: true;
    }
  /** Writes the files of `target`, even over ignored ones. With `since`, only those changed since the two parted. */
  | {
      kind: 'git-checkout';
      target: string;
      since?: string;
      /** `target` is a stash, which then goes. */
      pops?: true;
    }
  /** May put any uncommitted work into a commit or a stash. */
  | {
      kind: 'git-commit-or-stash';
      stash?: { pathspecs?: string[]; reach: 'tracked' | 'unignored' | 'all'; added?: Added };
    }
  /** Makes a commit out of other commits, as a merge does. */
  | { kind: 'git-merge' }
  /** Points a branch (the current one if absent) at `target`, keeping nothing of the commits left behind. */
  | {
      kind: 'git-move-branch';
      branch?: string;
      target: string;
      /** The action switches to `branch` first. */
      isCheckedOut?: boolean;
      /** The action first gives those commits another name. */
      isKept?: boolean;
      /** Other names that the action makes first, which may hold those commits. */
      bookmarks?: Bookmark[];
    }
  /** Gives up a merge, rebase or the like, with the edits made in it. Unless `always`, only if one is under way. */
  | { kind: 'git-abort'; always?: boolean }
  | { kind: 'git-delete-branch'; branch: string }
  /** `entry` is as typed, such as `stash@{1}`. Absent for all of them. */
  | { kind: 'git-drop-stash'; entry?: string }
  /** `worktree` is as typed. Without force, git removes it only if all that is uncommitted there is ignored. */
  | { kind: 'git-remove-worktree'; worktree: string; unforced?: boolean }
  /** Only a push in which some ref is not `plain`. */
  | { kind: 'git-push'; remote?: string; refs: PushedRef[] }
  /** A stash or commit of the whole tree, which is sure to have succeeded if later effects happen. */
  | { kind: 'git-backup'; untracked: boolean }
);

/** A change whose cost depends on what is on disk. `segment` is the part of the command that causes it. */
export type Effect = (FileChange | GitChange) & { segment: string };

/** Files that an action stages and commits. */
export interface Committed {
  pathspecs: string[];
  reach: Added['reach'] | 'tracked';
}

/** A push of any kind, whose commits may hold a secret. */
export interface OutgoingPush {
  folder: string;
  segment: string;
  remote: string;
  revisions: string[];
  /** Present if the action commits first: what it takes beside what is staged already. */
  committed?: Committed[];
  /** The files that the action has written by then. */
  written?: { path: string; content: string }[];
}

export interface Analysis {
  category: Category;
  /** In the order they would happen. */
  effects: Effect[];
  /** It pushes to a git remote, forced or not. */
  pushes: boolean;
  /** It may change another system, whether or not a rule minds. */
  changesRemote: boolean;
  /** The git commands that it runs and that may write, such as `commit`. */
  gitVerbs: string[];
  /** The ids of the databases on this machine's servers that it connects to. */
  databases?: string[];
  /** It starts a program that may run on after it has ended. */
  leavesProgram: boolean;
  /** The rules that apply whatever is on disk. */
  matches: Match[];
  outgoing: OutgoingPush[];
  makes: Made[];
  /** The paths read or changed, for the domain scope. */
  resources: string[];
  /** For a shell command, the folders in which it may leave its shell. */
  endFolders: string[];
  /** The errors that analysis carried on past, for the caller to log. They may quote the action, secrets included. */
  faults: string[];
}
