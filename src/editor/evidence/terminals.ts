import * as vscode from 'vscode';
import type { EditorEvidence, EndOfWork } from '../../governor/editor-evidence';
import { logged } from '../../storage/debug-log';
import { editorState } from '../editor-state';

/** The commands in this window's terminals. Only a shell with VS Code's integration reports them. */
export function watchTerminals(evidence: EditorEvidence): vscode.Disposable[] {
  const running = new Map<vscode.Terminal, EndOfWork>();
  const end = (terminal: vscode.Terminal): void => {
    running.get(terminal)?.().catch(logged("A terminal's command could not be noted"));
    running.delete(terminal);
  };
  return [
    vscode.window.onDidStartTerminalShellExecution(({ terminal, execution: { commandLine, cwd } }) => {
      end(terminal);
      const folder = cwd?.fsPath ?? editorState.openFolders()[0];
      if (folder !== undefined) running.set(terminal, evidence.beginCommand(commandLine.value, folder));
    }),
    vscode.window.onDidEndTerminalShellExecution(({ terminal }) => end(terminal)),
    vscode.window.onDidCloseTerminal(end),
    new vscode.Disposable(() => [...running.keys()].forEach(end)),
  ];
}
