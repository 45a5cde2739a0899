import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { isAlive } from '../../storage/is-alive';
import type { Context } from '../context';

const POLL_MS = 200;
const EXIT_MS = 30_000;

/** Runs the scripted agent in a terminal. It makes its own throwaway repository, and removes it when it ends. */
export function tryDemo({ extension, governor, host, runtime }: Context): Promise<void> {
  const terminal = vscode.window.createTerminal({
    name: 'Belay demo',
    iconPath: new vscode.ThemeIcon('shield'),
    shellPath: runtime.executable,
    shellArgs: [extension.asAbsolutePath('dist/demo-agent.js')],
    env: { ELECTRON_RUN_AS_NODE: '1', BELAY_HOME: governor.home.folder },
    isTransient: true,
  });
  const started = terminal.processId;
  // Its losses go with its repository, which it removes as it exits.
  const closing = vscode.window.onDidCloseTerminal(async (closed) => {
    if (closed !== terminal) return;
    closing.dispose();
    const pid = await started;
    for (let waited = 0; pid !== undefined && isAlive(pid) && waited < EXIT_MS; waited += POLL_MS) await delay(POLL_MS);
    host.emit('change');
  });
  extension.subscriptions.push(closing);
  terminal.show();
  return Promise.resolve();
}
