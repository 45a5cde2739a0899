/** A turn, a call or its verdict, by id, or else a moment in a session. */
export type RewindStart = string | { agent: string; session: string; at: number };

export type RevertRequest = RevertOptions &
  (
    | {
        kind: 'undo';
        /** A snapshot or a call, or with one path a version of that file. Absent for the latest loss. */
        id?: string;
        /** Writes each of `paths` under a free name next to it, and replaces nothing. */
        beside?: boolean;
      }
    | {
        kind: 'rewind';
        /** Absent for the latest turn that changed the worktree which holds `folder`. */
        from?: RewindStart;
        folder?: string;
      }
  );

export interface RevertOptions {
  /** Only the files at or below these, with their index entries. */
  paths?: readonly string[];
  /** What is to stay as it is: files, folders, and the `name` of anything in a preview's `git` or `databases`. */
  keep?: readonly string[];
  /** Also replaces newer work, and takes back commits that may be the person's. */
  force?: boolean;
  /** As `force`, for these files alone. */
  replace?: readonly string[];
  dryRun?: boolean;
  /** That of a preview. Nothing is written unless the plan is still the same. */
  digest?: string;
}

export const PLAN_IS_STALE = 'The workspace has changed since the preview, so nothing was done. Look at it again.';

/** Something that is not put back, and why. */
export interface Left {
  path: string;
  reason: string;
  /** Leaving it as it is loses nothing. */
  isHarmless?: boolean;
  /** `force` would put it back. */
  canForce?: boolean;
  /** The id, in the file's history, of the version that was not put back. */
  version?: string;
}

/** What is being taken back. */
export type Subject = { workspace: string } & (
  | {
      kind: 'undo';
      id: string;
      /** The action, as the agent wrote it. Treat it as untrusted text. */
      description: string;
      /** Why this one, as a phrase: "the latest loss of your work". */
      why: string;
      /** False if some of the loss could not be saved. */
      complete: boolean;
    }
  | {
      kind: 'rewind';
      /** The first call that is taken back. */
      from: string;
      agent: string;
      session: string;
      /** The turn's prompt, or the call, from which on everything is taken back. */
      title: string;
      calls: number;
    }
);

/** What was done, or in a dry run would be. */
export interface Outcome {
  /** The files and links that were written. */
  restored: string[];
  /** The files that were removed, because they were not there before. */
  removed: string[];
  /** Those of both that a rewind takes back though no call named them, so that the change may be the person's. */
  uncertain: string[];
  /** How many files already had the right content. */
  unchanged: number;
  /** The refs, stashes and settings that were put back, by the log's names for them. */
  git: { name: string; sentence: string }[];
  /** The databases that were put back, by their ids. */
  databases: { name: string; sentence: string }[];
  /** All that was done in git and in databases, what was harmless to leave, and what to run next, a sentence each. */
  notes: string[];
  /** What could not be put back. */
  failed: Left[];
  /** Names the plan. */
  digest: string;
  /** The snapshot that undoes this. */
  replaced?: string;
}

export type Reverted = Subject & Outcome;
