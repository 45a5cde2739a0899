import * as vscode from 'vscode';
import type { Context } from '../context';

/** Runs the scripted agent in a terminal. It makes its own throwaway repository, and removes it when it ends. */
export function tryDemo({ extension, governor, runtime }: Context): Promise<void> {
  const terminal = vscode.window.createTerminal({
    name: 'Belay demo',
    iconPath: new vscode.ThemeIcon('shield'),
    shellPath: runtime.executable,
    shellArgs: [extension.asAbsolutePath('dist/demo-agent.js')],
    env: { ELECTRON_RUN_AS_NODE: '1', BELAY_HOME: governor.home.folder },
    isTransient: true,
  });
  terminal.show();
  return Promise.resolve();
}
