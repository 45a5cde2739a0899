import type { RecordedLoss } from '../loss';
import { plural } from '../text';

/** One agent's session, in one workspace. */
export interface SessionRef {
  agent: string;
  session: string;
  workspace: string;
}

/** A turn, or with none the whole session. */
export interface Stretch extends SessionRef {
  turn?: string;
}

export interface SessionSummary extends SessionRef {
  started: number;
  latest: number;
  calls: number;
  turns: number;
  /** That of its first turn. */
  prompt: string | null;
}

export interface SessionTotals {
  files: number;
  losses: number;
  /** Those that are neither restored nor dismissed. */
  openLosses: number;
  refusals: number;
}

export interface TurnSummary {
  /** What a rewind takes: the turn's id, or the first verdict's for calls that belong to no recorded turn. */
  id: string;
  prompt: string | null;
  started: number;
  /** When it was last heard of. */
  latest: number;
  calls: number;
  questions: number;
  refusals: number;
  files: number;
  losses: number;
  /** A rewind took it back, and nothing of it is left. */
  isRewound: boolean;
  /** It, or a later turn, changed something that still stands. */
  canRewind: boolean;
}

/** What a turn or a session did to one file, all its calls taken together. */
export interface ChangedFile {
  path: string;
  kind: 'added' | 'modified' | 'deleted' | 'renamed';
  /** Where a renamed file was. */
  from?: string;
  /** It changed while a call ran that did not name it, so it may be someone else's doing. */
  isUncertain?: boolean;
}

export interface ReviewedFile extends ChangedFile {
  /** Names this very change, so that a later one to the same file is reviewed afresh. */
  key: string;
  /** The file is again as it was before. */
  isReverted: boolean;
  /** Absent for a file that is not text, is large, or has no saved copy. */
  lines?: { added: number; removed: number };
}

export interface TurnLoss extends RecordedLoss {
  state: 'open' | 'restored' | 'dismissed';
}

/** Such as "12 calls · 3 files · 1 refusal". */
export function describeTurn({ calls, files, losses, questions, refusals, isRewound }: TurnSummary): string {
  return [
    plural(calls, 'call'),
    files > 0 && plural(files, 'file'),
    losses > 0 && plural(losses, 'loss', 'losses'),
    questions > 0 && plural(questions, 'question'),
    refusals > 0 && plural(refusals, 'refusal'),
    isRewound && 'rewound',
  ]
    .filter(Boolean)
    .join(' · ');
}

/** Such as "2 turns · 12 calls · 3 files · 2 losses, 1 open · 1 refusal". */
export function describeSession(session: SessionSummary & SessionTotals): string {
  const { turns, calls, files, losses, openLosses, refusals } = session;
  return [
    plural(turns, 'turn'),
    plural(calls, 'call'),
    files > 0 && plural(files, 'file'),
    losses > 0 && `${plural(losses, 'loss', 'losses')}, ${openLosses || 'none'} open`,
    refusals > 0 && plural(refusals, 'refusal'),
  ]
    .filter(Boolean)
    .join(' · ');
}

export function titleOfTurn({ prompt }: { prompt: string | null }): string {
  return prompt ?? 'No prompt was recorded';
}
