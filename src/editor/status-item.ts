import * as vscode from 'vscode';
import { MEANING_OF, shortLevel } from '../core/arbiter/levels';
import { messageOf, onOneLine, plural } from '../core/text';
import type { AgentStatus, Status } from '../governor/status';
import type { Context, StatusNote } from './context';
import { literalMessage } from './literal';

interface Look {
  text: string;
  tooltip: string;
  command: string;
  isUrgent: boolean;
}

/** The autonomy indicator. It also tells the person of each fault, once. */
export function showStatusItem(context: Context): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left);
  item.name = 'Belay';
  let knownFaults: string[] = [];

  const draw = (status: Status): void => {
    const { text, tooltip, command, isUrgent } = lookOf(status, context.approvals.waiting.length, [
      ...context.notes.values(),
    ]);
    item.text = text;
    item.tooltip = tooltip;
    item.command = command;
    item.backgroundColor = isUrgent ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item.show();
    for (const fault of status.faults.filter((found) => !knownFaults.includes(found))) void warnOf(fault);
    knownFaults = status.faults;
  };
  const refresh = (): void => {
    context.status().then(draw, (error: unknown) => context.output.error(messageOf(error)));
  };

  context.host.on('change', refresh);
  context.approvals.on('asked', refresh).on('settled', refresh);
  refresh();
  return vscode.Disposable.from(
    item,
    vscode.window.onDidChangeWindowState(refresh),
    vscode.window.onDidChangeActiveTextEditor(refresh),
    vscode.workspace.onDidSaveTextDocument(({ fileName }) => {
      if (fileName.endsWith('policy.json')) refresh();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(refresh),
  );
}

/** A notification with no button is cut to one line, which hides the cause. */
async function warnOf(fault: string): Promise<void> {
  const isChosen = await vscode.window.showWarningMessage(literalMessage(`Belay: ${fault}`), 'Check Setup');
  if (isChosen) await vscode.commands.executeCommand('belay.checkSetup');
}

function lookOf({ agents, allFrozen, faults }: Status, waiting: number, notes: StatusNote[]): Look {
  const latest = agents.find(({ lastSeen }) => lastSeen !== null);
  const isFrozen = agents.some(({ frozen }) => frozen) || (allFrozen && agents.length === 0);
  const hasFrozenSession = agents.some(({ frozenSessions }) => frozenSessions > 0);
  const facts = [
    latest && !latest.frozen ? shortLevel(latest.level) : undefined,
    isFrozen ? 'frozen' : hasFrozenSession ? 'session frozen' : undefined,
    latest || isFrozen ? undefined : 'not connected',
    waiting > 0 ? `${waiting} waiting` : undefined,
    ...notes.map(({ label }) => label),
    faults.length > 0 ? plural(faults.length, 'problem') : undefined,
  ];
  const noted = notes.find(({ click }) => click)?.click;
  const [command, click] =
    waiting > 0
      ? ['belay.reviewRequests', 'review what is waiting']
      : isFrozen || hasFrozenSession
        ? ['belay.restore', 'restore an agent']
        : noted
          ? [noted.command, noted.purpose]
          : latest
            ? ['belay.openPanel', 'open the governance panel']
            : ['belay.protectAgent', 'protect an agent'];
  const lines = [
    ...(latest ? [] : ["No agent's hook has called in yet."]),
    ...agents.map(describeAgent),
    ...notes.map(({ tooltip }) => tooltip),
    ...faults,
    `Click to ${click}.`,
  ];
  return {
    text: `$(${isFrozen ? 'lock' : 'shield'}) Belay: ${facts.filter(Boolean).join(' · ')}`,
    tooltip: lines.map(onOneLine).join('\n'),
    command,
    isUrgent: waiting > 0 || faults.length > 0 || notes.some(({ isUrgent }) => isUrgent),
  };
}

function describeAgent({ agent, level, frozen, frozenSessions }: AgentStatus): string {
  if (frozen) return `${agent} is frozen: every call is refused.`;
  const sessions = frozenSessions > 0 ? ` It has ${plural(frozenSessions, 'frozen session')}.` : '';
  return `${agent} is at ${level}: an ordinary shell command ${MEANING_OF[level]}.${sessions}`;
}
