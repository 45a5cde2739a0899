import * as vscode from 'vscode';
import { messageOf } from '../core/text';
import { freezeAgent, restoreAgent } from './agent-commands';
import { Context } from './context';
import { tryDemo } from './demo';
import { literalMessage } from './literal';
import { offerDisposableTargets } from './offer-disposable';
import { protectAgent } from './protect';
import { checkCommand, openPolicy, reviewRequests, showLog } from './review-commands';
import { showStatusItem } from './status-item';
import { undoAction } from './undo';
import { watchForThePerson, welcomeBack } from './welcome-back';

/** No command approves anything: other extensions, and agents through them, can run commands. */
const COMMANDS: Record<string, (context: Context, ...args: unknown[]) => Promise<void>> = {
  'belay.protectAgent': protectAgent,
  'belay.reviewRequests': reviewRequests,
  'belay.checkCommand': checkCommand,
  'belay.undo': undoAction,
  'belay.freeze': freezeAgent,
  'belay.restore': restoreAgent,
  'belay.openPolicy': openPolicy,
  'belay.showLog': showLog,
  'belay.tryDemo': tryDemo,
};

let active: Context | undefined;

export async function activate(extension: vscode.ExtensionContext): Promise<void> {
  const context = (active = new Context(extension));
  for (const [id, run] of Object.entries(COMMANDS)) {
    const handler = async (...args: unknown[]): Promise<void> => {
      welcomeBack(context).catch(showError);
      await run(context, ...args).catch(showError);
    };
    extension.subscriptions.push(vscode.commands.registerCommand(id, handler));
  }
  await context.start();
  offerDisposableTargets(context);
  extension.subscriptions.push(showStatusItem(context), watchForThePerson(context));
}

export async function deactivate(): Promise<void> {
  await active?.stop();
}

function showError(error: unknown): void {
  void vscode.window.showErrorMessage(literalMessage(`Belay: ${messageOf(error)}`));
}
