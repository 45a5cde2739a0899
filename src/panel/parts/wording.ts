import type { Answer } from '../../core/answer';
import type { Decision, Level } from '../../core/arbiter/levels';
import type { Category } from '../../core/category';
import { onOneLine } from '../../core/text';
import type { Period } from '../endpoints';
import type { Tone } from './controls';

export interface Look {
  label: string;
  icon: string;
  tone: Tone;
}

export const CATEGORY_NAMES: Record<Category, string> = {
  ReadOnly: 'Reading',
  StateWrite: 'Agent state',
  FileWrite: 'Writing files',
  NetworkEgress: 'Network',
  ProcessExec: 'Running programs',
  ContainerLifecycle: 'Containers',
  PrivilegedOp: 'Privileged',
};

export const PERIOD_OPTIONS: [Period | undefined, string][] = [
  ['hour', 'Last hour'],
  ['day', 'Last 24 hours'],
  ['week', 'Last 7 days'],
  ['month', 'Last 30 days'],
  [undefined, 'All time'],
];

export const LEVEL_LOOKS: Record<Level, Omit<Look, 'icon'>> = {
  'L4-FullAutonomy': { label: 'Runs freely', tone: 'good' },
  'L3-Conditional': { label: 'Runs freely', tone: 'good' },
  'L2-SemiAutonomous': { label: 'Needs a click', tone: 'warning' },
  'L1-Assisted': { label: 'Needs a code', tone: 'warning' },
  'L0-Frozen': { label: 'Refused', tone: 'error' },
};

const BY_DECISION: Record<Decision, Look> = {
  pass: { label: 'Passed', icon: 'check', tone: 'quiet' },
  confirm: { label: 'Needs a click', icon: 'question', tone: 'warning' },
  code: { label: 'Needs a code', icon: 'key', tone: 'warning' },
  deny: { label: 'Denied', icon: 'circle-slash', tone: 'error' },
};

const BY_ANSWER: Record<Answer['kind'], Look> = {
  approved: { label: 'Approved', icon: 'pass', tone: 'good' },
  remembered: { label: 'Approved earlier', icon: 'pass', tone: 'good' },
  redirected: { label: 'Redirected', icon: 'arrow-swap', tone: 'quiet' },
  declined: { label: 'Declined', icon: 'error', tone: 'error' },
  'wrong-codes': { label: 'Wrong codes', icon: 'error', tone: 'error' },
  unanswered: { label: 'Not answered', icon: 'bell-slash', tone: 'warning' },
  away: { label: 'You were away', icon: 'bell-slash', tone: 'warning' },
  nobody: { label: 'Nobody to ask', icon: 'bell-slash', tone: 'warning' },
  withdrawn: { label: 'Withdrawn', icon: 'dash', tone: 'quiet' },
  deferred: { label: 'Code sent to the client', icon: 'key', tone: 'warning' },
  observed: { label: 'Ran without asking', icon: 'eye', tone: 'warning' },
};

/** What became of a call, in a word or two. */
export function lookOf(decision: Decision, answer: Answer['kind'] | null | undefined): Look {
  return answer ? BY_ANSWER[answer] : BY_DECISION[decision];
}

export function folderName(path: string): string {
  return onOneLine(path.split(/[\\/]/).findLast(Boolean) ?? path);
}

/** Relative to the workspace, where it lies in it. */
export function pathIn(workspace: string, path: string): string {
  return onOneLine(path.startsWith(`${workspace}/`) ? path.slice(workspace.length + 1) : path);
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const DAY_AND_TIME = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
  minute: '2-digit',
});

/** The time of day, with the date unless that is today. */
export function shortTime(at: number): string {
  return (new Date(at).toDateString() === new Date().toDateString() ? TIME : DAY_AND_TIME).format(at);
}

export function fullTime(at: number): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
}
