import * as vscode from 'vscode';
import { INSTALLABLE, installHooks, settingsFileOf, type InstallableAgent } from '../../hooks/install';
import type { Context } from '../context';
import { literalMessage } from '../literal';

export async function protectAgent({ governor, runtime }: Context): Promise<void> {
  const items = (Object.keys(INSTALLABLE) as InstallableAgent[]).map((agent) => ({
    label: INSTALLABLE[agent],
    detail: `Adds Belay's hook to ${settingsFileOf(governor.home)}`,
    agent,
  }));
  const choice = await vscode.window.showQuickPick(items, { title: 'Belay: Protect an Agent' });
  if (!choice) return;
  const { file, changed } = installHooks(choice.agent, governor.home, runtime);
  const message = changed
    ? `${choice.label} is protected from its next session.`
    : `Belay's hook is already in ${file}.`;
  void vscode.window.showInformationMessage(literalMessage(message));
}
