import type { ChangedTable } from '../../core/databases';
import type { RecordedLoss } from '../../core/loss';
import type {
  ReviewedFile,
  SessionRef,
  SessionSummary,
  SessionTotals,
  Stretch,
  TurnLoss,
  TurnSummary,
} from '../../core/sessions/timeline';
import type { VerdictRow } from '../endpoints';
import { endpoint } from '../protocol';

export const MAX_CALLS_SHOWN = 10_000;

export type FileRow = ReviewedFile & { isKept: boolean };

export interface TurnCalls {
  /** The latest, the oldest of them first. */
  calls: VerdictRow[];
  stopped: VerdictRow[];
  losses: TurnLoss[];
  tables: ChangedTable[];
}

export interface Protection {
  losses: RecordedLoss[];
  notCovered: { workspace: string; path: string; why: string; bytes?: number; files?: number }[];
}

/** The repositories that this window has open. */
export const WORKSPACES = endpoint<null, string[]>('workspaces');
export const PROTECTION = endpoint<{ workspace?: string }, Protection>('protection');
export const SESSIONS = endpoint<{ workspace?: string }, { shown: SessionSummary[]; total: number }>('sessions');
export const SESSION_LIST = endpoint<
  { workspace?: string },
  { shown: (SessionSummary & SessionTotals)[]; total: number }
>('sessionList');
/** What a turn did to branches, tags and stashes, a sentence each. */
export const TURN_GIT = endpoint<Required<Stretch>, string[]>('turnGit');
export const TIMELINE = endpoint<SessionRef, TurnSummary[]>('timeline');
export const TURN_CALLS = endpoint<{ stretch: Required<Stretch>; limit: number }, TurnCalls>('turnCalls');
export const FILES = endpoint<Stretch, FileRow[]>('changedFiles');

/** With a path, of that file alone. */
export const REVIEW = endpoint<{ stretch: Stretch; path?: string }>('review');
export const KEEP_FILE = endpoint<{ stretch: Stretch; path: string }>('keepFile');
export const REVERT_FILE = endpoint<{ stretch: Stretch; path: string }>('revertFile');
/** `from` is a turn's id or a verdict's. */
export const REWIND = endpoint<{ workspace: string; from: string }>('rewind');
export const RESTORE_LOSS = endpoint<{ id: string }>('restoreLoss');
/** Takes a loss's id, and previews taking back all that its call did. */
export const UNDO_CALL = endpoint<{ id: string }>('undoCall');
export const DISMISS_LOSS = endpoint<{ id: string }>('dismissLoss');
