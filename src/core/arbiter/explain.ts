import type { Category } from '../category';
import { summariseLosses } from '../loss-summary';
import { interrupts, STANCES } from '../rules/rule';
import { truncate } from '../text';
import { DECISION_AT } from './levels';
import type { Verdict } from './verdict';

export interface Cause {
  id: string;
  reason: string;
  remedy: string;
  segment?: string;
  detail?: string;
}

const MAX_SEGMENT = 300;

/** Why a call did not simply pass, the deciding cause first. Empty for a pass. */
export function causesOf(verdict: Verdict): Cause[] {
  if (verdict.allowed) return [];
  const ceilings = verdict.ceilings.filter(({ level }) => DECISION_AT[level] !== 'pass');
  if (verdict.decidedBy === 'frozen') return ceilings;
  const findings = verdict.findings
    .filter(({ stance }) => interrupts(stance))
    .sort((a, b) => STANCES.indexOf(b.stance) - STANCES.indexOf(a.stance))
    .map((finding) => ({ ...finding, id: finding.rule }));
  const causes: Cause[] = [...(verdict.decidedBy === 'score' ? [scoreCause(verdict)] : []), ...findings, ...ceilings];
  return causes.sort((a, b) => Number(b.id === verdict.decidedBy) - Number(a.id === verdict.decidedBy));
}

/** The reason, with the part at fault and what it would do. */
export function describeCause({ reason, segment, detail }: Cause): string {
  if (!segment) return reason;
  return `${reason} At fault: \`${truncate(segment, MAX_SEGMENT)}\`${detail ? ` (${detail})` : ''}.`;
}

/** What would go and whether it could come back. Empty if nothing would. */
export function describeStakes({ losses, undoable, findings }: Verdict): string {
  if (losses.length === 0 && undoable && findings.some(({ rule }) => rule.startsWith('database-')))
    return 'Belay has a copy of the database, so this can be undone.';
  if (losses.length === 0) return undoable ? '' : 'This cannot be undone.';
  const undo = undoable ? 'Belay saves a snapshot first.' : 'This cannot be undone.';
  return `Would lose ${summariseLosses(losses)}. ${undo}`;
}

const CALLS_OF: Record<Category, string> = {
  ReadOnly: 'read files',
  StateWrite: 'change its own state',
  FileWrite: 'write files',
  NetworkEgress: 'use the network',
  ProcessExec: 'run programs',
  ContainerLifecycle: 'start or stop containers',
  PrivilegedOp: 'make privileged calls, such as sudo,',
};

function scoreCause({ category, subScores }: Verdict): Cause {
  const isOutside = subScores.domainMismatch > 0;
  return {
    id: 'score',
    reason:
      `Belay does not trust this agent enough to let it ${CALLS_OF[category]} unasked.` +
      (isOutside ? " It reaches outside the agent's scope." : ''),
    remedy: 'Trust grows with each success in the same category, and the person can reset it with `belay unfreeze`.',
  };
}
