import * as vscode from 'vscode';
import { messageOf } from '../core/text';
import { debug, logged } from '../storage/debug-log';
import { bridgeFeature } from './bridge/feature';
import { cassetteFeature } from './cassette/feature';
import { freezeAgent, restoreAgent } from './commands/agents';
import { tryDemo } from './commands/demo';
import { checkCommand, openPolicy, showLog } from './commands/review';
import { Context } from './context';
import type { Feature } from './feature';
import { literalMessage } from './literal';
import { panelFeature } from './panel/feature';
import { requestsFeature } from './requests/feature';
import { welcomeBack } from './requests/welcome-back';
import { sessionsFeature } from './sessions/feature';
import { setupFeature } from './setup/feature';
import { showStatusItem } from './status-item';
import { undoFeature } from './undo/feature';

const FEATURES = [
  requestsFeature,
  undoFeature,
  sessionsFeature,
  setupFeature,
  panelFeature,
  bridgeFeature,
  cassetteFeature,
];

/** No command approves anything: other extensions, and agents through them, can run commands. */
const COMMANDS: Feature['commands'] = {
  'belay.checkCommand': checkCommand,
  'belay.freeze': freezeAgent,
  'belay.restore': restoreAgent,
  'belay.openPolicy': openPolicy,
  'belay.showLog': showLog,
  'belay.tryDemo': tryDemo,
};

let active: Context | undefined;

export async function activate(extension: vscode.ExtensionContext): Promise<void> {
  const context = (active = new Context(extension));
  for (const [id, run] of [COMMANDS, ...FEATURES.map(({ commands }) => commands)].flatMap((table) =>
    Object.entries(table),
  )) {
    const handler = async (...args: unknown[]): Promise<void> => {
      welcomeBack(context).catch(showError);
      await run(context, ...args).catch(showError);
    };
    extension.subscriptions.push(vscode.commands.registerCommand(id, handler));
  }
  await context.start();
  for (const feature of FEATURES) feature.start?.(context);
  extension.subscriptions.push(showStatusItem(context));
}

export async function deactivate(): Promise<void> {
  const stopping = FEATURES.map(async (feature) => feature.stop?.());
  await Promise.all(stopping.map((stop) => stop.catch(logged('A feature could not stop'))));
  await active?.stop();
}

function showError(error: unknown): void {
  debug('A command failed', error);
  void vscode.window.showErrorMessage(literalMessage(`Belay: ${messageOf(error)}`));
}
