/** Something that would be gone, and that git could not bring back. */
export type Loss = FileLoss | HistoryLoss;

export interface FileLoss {
  /** `outside` is beyond the workspace; `unsaved` is an editor buffer. */
  kind: 'modified' | 'untracked' | 'ignored' | 'outside' | 'unsaved';
  path: string;
  owner: 'person' | 'agent' | 'other-session';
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
