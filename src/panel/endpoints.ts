import type { Answer } from '../core/answer';
import { DECISIONS, type Level } from '../core/arbiter/levels';
import type { CallOutcome } from '../core/arbiter/session';
import type { TrustMark } from '../core/arbiter/trust-mark';
import type { Verdict } from '../core/arbiter/verdict';
import type { VerdictRow } from '../core/arbiter/verdict-row';
import type { Category } from '../core/category';
import type { CoverageLine } from '../core/sessions/coverage';
import type { LostItem } from '../core/loss';
import { DAY, HOUR } from '../core/time';
import { endpoint } from './protocol';

export const PERIODS = ['hour', 'day', 'week', 'month'] as const;
export type Period = (typeof PERIODS)[number];
export const LENGTH_OF: Record<Period, number> = { hour: HOUR, day: DAY, week: 7 * DAY, month: 30 * DAY };

export const RESULTS = [...DECISIONS, 'prompted', 'refused', 'redirected', 'missed', 'saved'] as const;
export const MAX_SEARCH = 500;

export interface Filter {
  text?: string;
  agent?: string;
  session?: string;
  /** Set by the panel's choice of repository, and not by the page. */
  workspace?: string;
  result?: (typeof RESULTS)[number];
  category?: Category;
  rule?: string;
  period?: Period;
}

export type { VerdictRow };

export interface Overview {
  totals: { calls: number; prompts: number; refusals: number; snapshots: number };
  noisiest: { rule: string; stops: number }[];
  riskiest: VerdictRow[];
  missed: VerdictRow[];
}

export interface SavedWork {
  files: string[];
  /** Branches and stashes, in words. */
  refs: string[];
  complete: boolean;
  restored: number | null;
}

export interface VerdictDetail extends Verdict {
  id: string;
  agent: string;
  session: string;
  subAgent?: string;
  workspace: string;
  workedIn?: string;
  cwd: string;
  tool: string;
  action: string;
  lossSummary: string;
  answer: Answer | null;
  outcome: CallOutcome | null;
  /** What it turned out to destroy. */
  lost: LostItem[];
  /** Whether it waits for the person in this window. */
  isWaiting: boolean;
  saved: SavedWork | 'expired' | null;
}

export interface Subject {
  agent: string;
  workspace: string;
}

export interface CategoryTrust {
  level: Level;
  trust: number;
  /** What would change the level, in a sentence or two. */
  whatWouldChange: string;
}

export interface AgentSummary extends Subject {
  level: Level;
  frozen: boolean;
  frozenSessions: number;
  cap: Level | null;
  /** In any workspace, since one holds wherever the sessions that began there are working. */
  probations: { workspace: string; until: number }[];
  lastSeen: number | null;
}

export interface TrustChart {
  from: number;
  until: number;
  lines: Record<Category, { at: number; trust: number }[]>;
  marks: TrustMark[];
}

export interface TrustReport {
  /** What the person declined to let this agent destroy, while that still holds. */
  declined: { targets: string[]; until: number }[];
  subjects: Subject[];
  summary: AgentSummary;
  categories: Record<Category, CategoryTrust>;
  chart: TrustChart;
}

export const OVERVIEW = endpoint<{ period?: Period; workspace?: string }, Overview | null>('overview');
/** Nothing in a window with no folder. */
export const COVERAGE = endpoint<{ workspace?: string }, { root: string; lines: CoverageLine[] } | null>('coverage');
export const AGENT_SUMMARIES = endpoint<null, AgentSummary[]>('agents');
export const WAITING = endpoint<null, { id: string; agent: string; action: string }[]>('waiting');
export const FACETS = endpoint<null, { agents: string[]; rules: string[] }>('facets');
export const VERDICTS = endpoint<{ filter: Filter; before?: number }, { rows: VerdictRow[]; next?: number }>(
  'verdicts',
);
export const VERDICT = endpoint<{ id: string }, VerdictDetail | null>('verdict');
export const TRUST = endpoint<Partial<Subject> & { period?: Period }, TrustReport | null>('trust');

export const EXPORT = endpoint<{ filter: Filter }>('export');
export const COPY = endpoint<{ id: string }>('copy');
export const COMPARE = endpoint<{ id: string; path: string }>('compare');
export const UNDO = endpoint<{ id: string; path?: string }>('undo');
export const EDIT_RULE = endpoint<{ id: string; rule: string }>('editRule');
export const FREEZE = endpoint<{ agent: string }>('freeze');
export const RESTORE = endpoint<{ agent: string }>('restore');
/** Brings up the request's input box. The answer is given there, and only there. */
export const SHOW_BOX = endpoint<{ id: string }>('showBox');

export const PANEL_COMMANDS = [
  'belay.protectAgent',
  'belay.tryDemo',
  'belay.openPolicy',
  'belay.allow',
  'belay.pause',
  'belay.resume',
  'belay.reviewRefused',
] as const;
export const RUN = endpoint<{ command: (typeof PANEL_COMMANDS)[number]; folder?: string }>('run');
