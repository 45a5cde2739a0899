import * as vscode from 'vscode';
import { PROBATION_MEANS } from '../core/arbiter/ceilings';
import { messageOf } from '../core/text';
import type { Status } from '../governor/status';
import type { Context } from './context';
import { literalMessage } from './literal';
import { lookOf } from './status-look';

/** How often a countdown is drawn again. */
const TICK_MS = 20_000;

/** The autonomy indicator. It also tells the person of each fault and each probation, once. */
export function showStatusItem(context: Context): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left);
  item.name = 'Belay';
  let knownFaults: string[] = [];
  let onProbation: string[] = [];
  let hadHook = false;
  let tick: NodeJS.Timeout | undefined;

  const draw = (status: Status): void => {
    const { text, tooltip, command, isUrgent } = lookOf(
      status,
      context.approvals.waiting.length,
      [...context.notes.values()],
      Date.now(),
    );
    item.text = text;
    item.tooltip = tooltip;
    item.command = command;
    item.backgroundColor = isUrgent ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item.show();
    for (const fault of status.faults.filter((found) => !knownFaults.includes(found))) void warnOf(fault);
    knownFaults = status.faults;

    const held = status.agents.flatMap(({ agent, probations }) => (probations.length > 0 ? agent : []));
    for (const agent of held.filter((name) => !onProbation.includes(name))) void announceProbation(agent);
    onProbation = held;
    clearTimeout(tick);
    const isCountingDown = held.length > 0 || status.grants.some(({ until }) => until !== null);
    if (isCountingDown) tick = setTimeout(() => context.host.emit('change'), TICK_MS);
    // The walkthrough's first step is ticked by this, and not by a command that may be cancelled.
    const hasHook = status.agents.some(({ hook }) => hook === 'installed');
    if (hasHook !== hadHook) void vscode.commands.executeCommand('setContext', 'belay.hasProtectedAgent', hasHook);
    hadHook = hasHook;
  };
  const refresh = (): void => {
    context.status().then(draw, (error: unknown) => context.output.error(messageOf(error)));
  };

  context.host.on('change', refresh);
  context.approvals.on('asked', refresh).on('settled', refresh);
  refresh();
  return vscode.Disposable.from(
    item,
    { dispose: () => clearTimeout(tick) },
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

async function announceProbation(agent: string): Promise<void> {
  const message = `${agent} is on probation, for 30 minutes at most. ${PROBATION_MEANS}`;
  const isChosen = await vscode.window.showWarningMessage(literalMessage(message), 'Show Trust');
  if (isChosen) await vscode.commands.executeCommand('belay.openPanel', 'trust', { agent });
}
