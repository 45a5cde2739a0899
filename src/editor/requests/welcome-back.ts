import * as vscode from 'vscode';
import { messageOf, plural } from '../../core/text';
import type { Context } from '../context';
import { openPanel } from '../panel/open';

/** Ends the person's absence at their first sign, and shows them what was refused meanwhile. */
export function watchForThePerson(context: Context): vscode.Disposable {
  const onActivity = (): void => {
    welcomeBack(context).catch((error: unknown) => context.output.error(messageOf(error)));
  };
  context.approvals.on('settled', (_request, answer) => {
    if ('by' in answer) onActivity();
  });
  if (vscode.window.state.focused) onActivity();
  const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
  return vscode.Disposable.from(
    vscode.window.onDidChangeWindowState(({ active, focused }) => {
      if (active && focused) onActivity();
    }),
    // An agent's edit can move the selection too, but not by keyboard or mouse.
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      if (kind === Keyboard || kind === Mouse) onActivity();
    }),
  );
}

export async function welcomeBack(context: Context): Promise<void> {
  const missed = context.host.personIsActive();
  if (missed.length === 0) return;
  const message = `Belay refused ${plural(missed.length, 'call')} that needed you while you were away.`;
  if (await vscode.window.showInformationMessage(message, 'Show')) {
    await openPanel(context, { page: 'verdicts', argument: { filter: { result: 'missed' } } });
  }
}
