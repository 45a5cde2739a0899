import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { ancestry } from '../../core/analysis/paths';
import { STANCES, type Finding, type Stance } from '../../core/rules/rule';
import { ensurePolicyFile, namesRule, setStance } from '../../governor/policy-edit';
import { workspacePolicyFile } from '../../governor/policy-store';
import { ruleById } from '../../core/rules/catalogue';
import type { Context } from '../context';
import { literalMessage } from '../literal';

const MEANINGS: Record<Stance, string> = {
  observe: 'Let the call run, and only record it',
  advise: 'Let the call run, and tell the model',
  confirm: 'Ask you for a click',
  code: 'Ask you for a typed code',
  deny: 'Always refuse',
};

/** Lets the person pick the rule's stance, and writes it to the policy file that set it. */
export async function editRule(
  { governor, host }: Context,
  { rule, source, stance }: Finding,
  { cwd }: { cwd: string },
): Promise<void> {
  if (source === 'managed') {
    const files = governor.home.managedPolicies.map(({ file }) => file).filter((file) => existsSync(file));
    throw new Error(`Your team's managed policy sets ${rule}, so yours cannot loosen it. See ${files.join(' and ')}.`);
  }
  const mayBeShared = source === 'workspace' || !ruleById(rule);
  const shared = mayBeShared
    ? [...ancestry(cwd)].map(workspacePolicyFile).find((file) => namesRule(file, rule))
    : undefined;
  const picked = await vscode.window.showQuickPick(
    STANCES.map((label) => ({ label, description: MEANINGS[label] + (label === stance ? ' (as for this call)' : '') })),
    {
      title: `Belay: Change ${rule}`,
      placeHolder: `Choose a stance for ${shared ? "the workspace's" : 'your'} policy`,
    },
  );
  if (!picked) return;
  const file = shared ?? ensurePolicyFile(governor.home.folder);
  const uri = vscode.Uri.file(file);
  if (vscode.workspace.textDocuments.some((open) => open.isDirty && open.uri.fsPath === uri.fsPath))
    throw new Error(`${file} has unsaved changes. Save or revert them, and then change the rule.`);
  setStance(file, shared ? 'workspace' : 'user', rule, picked.label);
  host.emit('change');
  const limit = shared ? ' That file counts only where it is stricter than your own policy.' : '';
  const message = literalMessage(`${rule} is now set to “${picked.label}” in ${file}.${limit}`);
  if (await vscode.window.showInformationMessage(message, 'Open the Policy'))
    await vscode.window.showTextDocument(
      await vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uri), 'jsonc'),
    );
}
