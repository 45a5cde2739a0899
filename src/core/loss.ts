import type { TableChange } from './databases';

/** Something that would be gone, and that git could not bring back. */
export type Loss = FileLoss | HistoryLoss;

/** Whose work something is, as one agent session sees it. */
export type Owner = 'person' | 'agent' | 'other-session';

export interface FileLoss {
  /** `outside` is beyond the workspace; `unsaved` is an editor buffer. */
  kind: 'modified' | 'untracked' | 'ignored' | 'outside' | 'unsaved';
  path: string;
  owner: Owner;
  bytes: number;
  /** Lines, against the last commit. */
  added?: number;
  removed?: number;
}

export interface HistoryLoss {
  kind: 'commits' | 'stash';
  /** The branch or the stash entry. */
  name: string;
  count: number;
}

/**
 * What is known of who made a change. `named`: the call's text said so. `during`: a call was open, and nothing more is
 * known. `person`: the editor did it, or no call was open.
 */
export type Evidence = 'named' | 'during' | 'person';

/** Something that a call was seen to destroy. */
export interface LostItem {
  /** A file or folder, a repository, a database's id, a branch's name or a stash's message. */
  path: string;
  /** `staged` is a version of the file that only the index had. */
  kind: 'file' | 'folder' | 'staged' | 'stash' | 'commits' | 'repository' | 'table';
  how: 'deleted' | 'emptied' | 'reverted' | 'cut' | 'replaced';
  owner: Owner;
  bytes: number;
  evidence: Evidence;
  /** The number of the journal's change in which it went. */
  change: number;
  /** The signature of the file that the call left in its place. */
  left?: string;
  table?: TableChange;
  /** When its copy was taken, if that was not just before the call. */
  copiedAt?: number;
  /** It was found only later, so it may have gone a little before or after the call. */
  isLate?: boolean;
  /** Why it cannot be restored, if it cannot. */
  unsaved?: string;
}

/** What one call destroyed. Its id is that of the call, which `belay undo` takes. */
export interface RecordedLoss {
  id: string;
  workspace: string;
  agent: string;
  session: string;
  verdictId: string | null;
  /** The action, as the agent wrote it. Treat it as untrusted text. */
  description: string;
  /** Milliseconds since 1970. */
  at: number;
  items: LostItem[];
  /** All of it was the session's own work, so the person need not be disturbed. */
  isOwnWork: boolean;
}

/** Folders at the top of the home, or beside the workspace, that went while a session's command ran. */
export interface GoneOutside {
  kind: 'outside';
  agent: string;
  workspace: string;
  description: string;
  paths: string[];
  /** Those of them that are still there, with nothing in them. */
  emptied: string[];
  /** Agents have worked in some of them, so Belay has what it saved then. */
  holdsWorkspace: boolean;
}

/** What a session is told at the next chance. `description` is a call's, as the agent wrote it. */
export type Notice =
  | { kind: 'loss'; loss: RecordedLoss }
  | { kind: 'rewind'; workspace: string; from: string; paths: string[]; notes: string[] }
  /** Work went between calls, while a program that the session left running may have been at work. */
  | { kind: 'between-calls'; workspace: string; description: string; items: LostItem[] }
  | GoneOutside
  /** A program deleted files that git still has. */
  | { kind: 'deleted-committed'; workspace: string; description: string; paths: string[]; count: number }
  /** Belay could not save, as on a full disk. */
  | { kind: 'fault'; text: string };
