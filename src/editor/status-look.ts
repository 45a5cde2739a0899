import { basename } from 'node:path';
import { labelOf } from '../agents/registry';
import { DECISION_AT, MEANING_OF, shortLevel, type Decision } from '../core/arbiter/levels';
import { onOneLine, plural } from '../core/text';
import { timeLeft } from '../core/time';
import { isProtected, type AgentStatus, type Status } from '../governor/status';

/** One thing that the status item says. */
export interface StatusNote {
  /** A word or two for the item itself. */
  label?: string;
  tooltip: string;
  /** What a click runs, unless something more pressing has a command too. */
  click?: { command: string; purpose: string };
  isUrgent?: boolean;
  /** The agents whose calls will not reach Belay, whatever it has seen of them. */
  unprotected?: string[];
}

export interface Look {
  text: string;
  tooltip: string;
  command: string;
  isUrgent: boolean;
}

const STATE_AT: Record<Decision, string> = {
  pass: 'protecting',
  confirm: 'commands need a click',
  code: 'commands need a code',
  deny: 'commands are refused',
};
const UNFREEZE = { command: 'belay.restore', purpose: 'unfreeze an agent' };
const OPEN_PANEL = { command: 'belay.openPanel', purpose: 'open the governance panel' };

/** `notes` are what other features have to say. */
export function lookOf(status: Status, waiting: number, notes: StatusNote[], now: number): Look {
  const { agents, allFrozen, faults, refused, grants } = status;
  const pausedUntil = grants.find(({ kind }) => kind === 'pause')?.until;
  const pause = pausedUntil && {
    label: `paused, ${timeLeft(pausedUntil, now)} left`,
    tooltip: 'Belay asks about nothing that can be granted. It still records and saves.',
    click: { command: 'belay.resume', purpose: 'resume' },
    isUrgent: true,
  };
  // The most pressing comes first, and has the click.
  const pressing = [
    waiting > 0 && {
      label: `${waiting} waiting`,
      tooltip: `${plural(waiting, 'request is', 'requests are')} waiting for you.`,
      click: { command: 'belay.reviewRequests', purpose: 'answer' },
      isUrgent: true,
    },
    freezeNote(status),
    ...notes,
    faults.length > 0 && {
      label: plural(faults.length, 'problem'),
      tooltip: faults.join(' '),
      click: { command: 'belay.checkSetup', purpose: 'see what is wrong' },
      isUrgent: true,
    },
    pause,
    refused.length > 0 && {
      label: `${refused.length} refused`,
      tooltip: `Belay refused ${plural(refused.length, 'call')} for want of a person.`,
      click: { command: 'belay.reviewRefused', purpose: 'review what was refused' },
    },
    ...agents.flatMap((agent) => probationNotes(agent, now)),
  ].filter((note): note is StatusNote => Boolean(note));

  const unprotected = notes.flatMap((note) => note.unprotected ?? []);
  const others = agents.filter(({ agent }) => !unprotected.includes(agent));
  const state = stateNote({ ...status, agents: others }, unprotected.length > 0);
  // A pause would make "protecting" or "ready" untrue.
  const labels = [!pause && state.label, ...pressing.map(({ label }) => label)].filter(Boolean);
  const { command, purpose } = [...pressing, state].find(({ click }) => click)?.click ?? OPEN_PANEL;
  const icon = allFrozen || agents.some(({ frozen }) => frozen) ? 'lock' : pause ? 'debug-pause' : 'shield';
  const lines = [state.tooltip, ...others.map(describeAgent), ...pressing.map(({ tooltip }) => tooltip)];
  return {
    text: `$(${icon}) Belay: ${labels.join(' · ')}`,
    tooltip: [...lines.filter(Boolean), `Click to ${purpose}.`].map(onOneLine).join('\n'),
    command,
    isUrgent: pressing.some(({ isUrgent }) => isUrgent),
  };
}

function stateNote({ agents, allFrozen }: Status, hasBrokenSetup: boolean): StatusNote {
  const latest = agents.find((agent) => isProtected(agent) && !agent.frozen);
  if (latest) {
    const { level, lastSeen } = latest;
    return { label: lastSeen ? `${STATE_AT[DECISION_AT[level]]} (${shortLevel(level)})` : 'ready', tooltip: '' };
  }
  if (hasBrokenSetup || allFrozen || agents.some(({ frozen }) => frozen)) return { tooltip: '' };
  const click = { command: 'belay.protectAgent', purpose: 'protect an agent' };
  return { label: 'not connected', tooltip: "No agent has Belay's hook.", click };
}

function freezeNote({ agents, allFrozen }: Status): StatusNote | undefined {
  const frozen = agents.filter((agent) => agent.frozen).map(({ agent }) => agent);
  if (allFrozen) {
    const label = frozen.length === agents.length ? 'all frozen' : `${[...frozen, 'new agents'].join(', ')} frozen`;
    return { label, tooltip: 'Every agent that you have not unfrozen by name is frozen.', click: UNFREEZE };
  }
  if (frozen.length > 0) return { label: `${frozen.join(', ')} frozen`, tooltip: '', click: UNFREEZE };
  const held = agents.find(({ frozenSessions }) => frozenSessions > 0);
  return held && { label: `${held.agent} session frozen`, tooltip: '', click: UNFREEZE };
}

function probationNotes({ agent, probations }: AgentStatus, now: number): StatusNote[] {
  return probations.map(({ workspace, until }, index) => ({
    label: index === 0 ? `${agent} on probation` : undefined,
    tooltip: `${agent} is on probation for another ${timeLeft(until, now)}, in sessions that began in ${basename(workspace)}.`,
  }));
}

function describeAgent({ agent, level, frozen, frozenSessions, hook, lastSeen }: AgentStatus): string {
  if (frozen) return `${agent} is frozen: every call is refused.`;
  if (hook === 'removed') return `${labelOf(agent)} is not protected: its hook was removed.`;
  if (hook === 'installed' && lastSeen === null)
    return `${labelOf(agent)} has the hook. Belay will show its calls from its next session.`;
  const sessions = frozenSessions > 0 ? ` It has ${plural(frozenSessions, 'frozen session')}.` : '';
  return `${agent} is at ${level}: an ordinary shell command ${MEANING_OF[level]}.${sessions}`;
}
