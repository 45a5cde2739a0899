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

const HOLDERS: Record<Finding['source'], string> = {
  default: "Belay's default",
  user: 'your own policy',
  workspace: "the workspace's policy",
  managed: "your team's managed policy",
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
  const inForce = async (): Promise<{ stance: Stance; source: Finding['source'] }> =>
    (await governor.contextAt(cwd)).policy.stances.get(rule) ?? {
      stance: ruleById(rule)?.stance ?? stance,
      source: 'default',
    };
  const before = await inForce();
  const picked = await vscode.window.showQuickPick(
    STANCES.map((label) => ({
      label,
      description: MEANINGS[label] + (label === before.stance ? ' (in force now)' : ''),
    })),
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
  const after = await inForce();
  const message = literalMessage(
    after.stance === picked.label
      ? `${rule} is now set to “${picked.label}” in ${file}.`
      : `${rule} stays at “${after.stance}” here, because ${HOLDERS[after.source]} is stricter. Belay wrote “${picked.label}” in ${file}.`,
  );
  if (await vscode.window.showInformationMessage(message, 'Open the Policy'))
    await vscode.window.showTextDocument(
      await vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uri), 'jsonc'),
    );
}
