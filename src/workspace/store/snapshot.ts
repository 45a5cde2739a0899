import type { Owner } from '../../core/loss';
import type { Region } from '../disk/walk';
import type { DoomedRef } from '../git/history';
import type { Blob } from '../git/output';

/** Something to save, and the path that undo gives it. */
export interface SnapshotItem {
  path: string;
  /** Absent for what git or a copy holds as well. */
  owner?: Owner;
  bytes: number;
  /** Where the content is, if not at `path`. */
  from?: { text: string } | { folder: string; blob: Blob };
}

export interface SnapshotPlan {
  kind: 'destruction' | 'overwrite';
  /** What nothing else holds. */
  needed: SnapshotItem[];
  /** Saved if there is room, in case the copy or stash that should hold it fails. */
  spare: SnapshotItem[];
  /** Saved as a courtesy. Failing to is no cause for a question. */
  extras: SnapshotItem[];
  refs: DoomedRef[];
  /** The rest of these is saved too if there is room, so that undo brings back a whole folder. */
  deleted: Region[];
  /** The action only replaces files. */
  isOverwrite: boolean;
  /** Some of the loss is not the acting session's own. */
  isPersonal: boolean;
  /** False if part of the loss could not be listed. */
  isComplete: boolean;
}

export interface SavedFile {
  path: string;
  kind: 'file' | 'link' | 'folder';
  /** Permission bits. */
  mode: number;
  /** The SHA-256 of the content, or of a link's target. A folder has none. */
  object: string | null;
  bytes: number;
  owner: Owner | null;
  /** Equal as long as the file on disk is untouched. */
  signature: string | null;
}

export interface SavedRef extends DoomedRef {
  /** The repository's main checkout, for when `folder` was a worktree that has since gone. */
  mainFolder: string;
  /** A git pack of the commits that nothing else holds, since git may prune its own copy. */
  pack: { object: string; bytes: number };
}

export interface SnapshotSummary {
  id: string;
  workspace: string;
  /** Milliseconds since 1970. */
  taken: number;
  /** `destruction` is a delete or discard. `undo` and `rewind` hold what those replaced. Only the first release took a `checkpoint`. */
  kind: 'destruction' | 'overwrite' | 'checkpoint' | 'undo' | 'rewind';
  /** The action, as the agent wrote it. Treat it as untrusted text. */
  description: string;
  /** What it holds, in words. */
  summary: string;
  /** The person approved the action. */
  gated: boolean;
  /** It holds work that is not the acting session's own. */
  personal: boolean;
  /** False if some of the loss was too large to save. */
  complete: boolean;
  /** When it was last restored in full. */
  restored: number | null;
  /** When a restore of all of it was last tried. */
  tried: number | null;
  /** The number of the operation that it was taken for. */
  operation: number | null;
}

export interface Snapshot extends SnapshotSummary {
  files: SavedFile[];
  refs: SavedRef[];
  /** The paths that it should hold, and could not. */
  unsaved: string[];
}
