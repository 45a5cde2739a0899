import * as vscode from 'vscode';
import { messageOf, plural } from '../../core/text';
import { listMissed } from '../../governor/grants/grant-store';
import type { Context } from '../context';

/** When the newest missed call that the person was told of was refused. Every window shares it. */
const TOLD_UP_TO = 'missedCallsToldUpTo';
/** A window that stays in use sends no event, so it is looked at this long after another has marked an absence. */
const LOOK_AGAIN_MS = 10_000;

/** Whether the ledger may hold a missed call that this window has not looked at. It spares each keystroke a query. */
let hasNews = true;

/** Ends the person's absence at their first sign, and shows them what was refused meanwhile. */
export function watchForThePerson(context: Context): vscode.Disposable {
  const { approvals, host, output } = context;
  const onActivity = (): void => {
    welcomeBack(context).catch((error: unknown) => output.error(messageOf(error)));
  };
  // Any key or click makes a window active, in a terminal or a view too.
  const ifInUse = (): void => {
    if (vscode.window.state.active && vscode.window.state.focused) onActivity();
  };
  let timer: NodeJS.Timeout | undefined;
  host.on('change', () => {
    hasNews = true;
    if (timer || !host.presence.isAway) return;
    timer = setTimeout(() => {
      timer = undefined;
      ifInUse();
    }, LOOK_AGAIN_MS);
  });
  approvals.on('settled', (_request, answer) => {
    if ('by' in answer && answer.by === 'editor') onActivity();
    else if (answer.kind === 'unanswered') ifInUse();
  });
  if (vscode.window.state.focused) onActivity();
  const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
  return vscode.Disposable.from(
    { dispose: () => clearTimeout(timer) },
    vscode.window.onDidChangeWindowState(ifInUse),
    // An agent can start a terminal command or move the selection too, but not in a window at rest, or by keyboard.
    vscode.window.onDidStartTerminalShellExecution(ifInUse),
    vscode.window.onDidChangeTerminalState(ifInUse),
    vscode.window.onDidChangeActiveTerminal(ifInUse),
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      if (kind === Keyboard || kind === Mouse) onActivity();
    }),
  );
}

export async function welcomeBack({ host, governor, extension }: Context): Promise<void> {
  const wasAway = host.presence.markActive() !== undefined;
  if (!wasAway && !hasNews) return;
  hasNews = false;
  const toldUpTo = extension.globalState.get(TOLD_UP_TO, 0);
  const missed = listMissed(governor.stores).filter(({ at }) => at > toldUpTo);
  if (missed.length === 0) return;
  void extension.globalState.update(TOLD_UP_TO, Math.max(...missed.map(({ at }) => at)));
  const message = `Belay refused ${plural(missed.length, 'call')} that needed you and had no answer.`;
  const choice = await vscode.window.showInformationMessage(message, 'Review…', 'Show');
  if (choice === 'Show')
    await vscode.commands.executeCommand('belay.openPanel', 'verdicts', { filter: { result: 'missed' } });
  else if (choice) await vscode.commands.executeCommand('belay.reviewRefused');
}
