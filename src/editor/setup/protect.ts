import * as vscode from 'vscode';
import { INSTALLABLE_AGENTS, labelOf } from '../../agents/registry';
import { forgetContacts } from '../../governor/status';
import { failures, inspect } from '../../install/inspect';
import { isPresent } from '../../install/is-present';
import { editorInstaller, installHooks, planInstall, planUninstall, uninstallHooks } from '../../install/install';
import type { Context } from '../context';
import { literalLabel, literalMessage } from '../literal';
import { confirmChange } from './confirm-change';
import { provenFailures, showSetupNote } from './watch';

interface AgentItem extends vscode.QuickPickItem {
  agent: string;
  isWanted: boolean;
  isFound: boolean;
}

export async function protectAgent(context: Context): Promise<void> {
  const { home } = context.governor;
  const choice = await vscode.window.showQuickPick(agentItems(context), { title: 'Belay: Protect an Agent' });
  if (!choice) return;
  const { agent, label } = choice;
  const plan = planInstall(agent, home);
  if (plan.before !== plan.after && !(await confirmChange(plan, `Belay: Protect ${label}`, 'Add the hook'))) return;
  installHooks(agent, home, context.runtime, editorInstaller(context.extension.extensionPath));
  // All agents share the launcher, which has just been written afresh.
  provenFailures.clear();
  showSetupNote(context);
  context.host.emit('change');

  const [remaining] = failures(inspect(agent, home, context.folder, context.governor.editor.view).checks);
  if (!remaining) return void vscode.window.showInformationMessage(`${label} is protected from its next session.`);
  const message = `${label} is not protected yet. ${remaining.finding} ${remaining.remedy ?? ''}`;
  // With a button, VS Code shows the whole message.
  void vscode.window
    .showWarningMessage(literalMessage(message), 'Check Setup')
    .then((clicked) => clicked && vscode.commands.executeCommand('belay.checkSetup'));
}

export async function unprotectAgent(context: Context): Promise<void> {
  const { home } = context.governor;
  const items = agentItems(context).filter(({ isWanted }) => isWanted);
  if (items.length === 0) return void vscode.window.showInformationMessage("No agent has Belay's hook.");
  const choice = await vscode.window.showQuickPick(items, { title: 'Belay: Stop Protecting an Agent' });
  if (!choice) return;
  const { agent, label } = choice;
  const plan = planUninstall(agent, home);
  if (plan.before !== plan.after && !(await confirmChange(plan, `Belay: Stop Protecting ${label}`, 'Remove the hook')))
    return;
  uninstallHooks(agent, home);
  forgetContacts(context.governor, agent);
  showSetupNote(context);
  context.host.emit('change');
  void vscode.window.showInformationMessage(`${label} runs without Belay from its next session.`);
}

/** Those on this machine come first. */
function agentItems({ governor: { home, editor }, folder }: Context): AgentItem[] {
  return INSTALLABLE_AGENTS.map((agent): AgentItem => {
    const { file, isWanted, checks } = inspect(agent, home, folder, editor.view);
    const isFound = isPresent(agent, home);
    const state = failures(checks).length > 0 ? 'needs attention' : 'protected';
    const description = isWanted ? state : isFound ? 'found, not protected' : 'not found on this machine';
    return { agent, isWanted, isFound, label: labelOf(agent), description, detail: literalLabel(file) };
  }).sort((a, b) => Number(b.isFound) - Number(a.isFound));
}
