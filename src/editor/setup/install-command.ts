import * as vscode from 'vscode';
import { putCommandOnPath } from '../../install/belay-command';
import { writeLauncher } from '../../install/launcher';
import type { Context } from '../context';
import { literalMessage } from '../literal';

export function installCommand({ governor, runtime }: Context): void {
  writeLauncher(governor.home, runtime);
  void vscode.window.showInformationMessage(literalMessage(putCommandOnPath(governor.home)));
}
