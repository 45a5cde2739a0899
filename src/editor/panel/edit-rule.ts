import { existsSync } from 'node:fs';
import { applyEdits, findNodeAtLocation, modify, parseTree, type Node } from 'jsonc-parser';
import * as vscode from 'vscode';
import { ancestry } from '../../core/analysis/paths';
import { ruleById } from '../../core/rules/catalogue';
import type { Finding } from '../../core/rules/rule';
import { ensurePolicyFile } from '../../governor/policy-edit';
import { workspacePolicyFile } from '../../governor/policy-store';
import type { Context } from '../context';

/** Opens the policy with the rule's stance selected. A rule that it does not name yet is added as an unsaved edit. */
export async function editRule(
  { governor }: Context,
  { rule, source }: Finding,
  { cwd }: { cwd: string },
): Promise<void> {
  if (source === 'managed') {
    const files = governor.home.managedPolicies.map(({ file }) => file).filter((file) => existsSync(file));
    throw new Error(`Your team's managed policy sets ${rule}, so yours cannot loosen it. See ${files.join(' and ')}.`);
  }
  const builtIn = ruleById(rule);
  const workspaceFile = [...ancestry(cwd)].map(workspacePolicyFile).find((file) => existsSync(file));
  const candidates = [ensurePolicyFile(governor.home.folder), ...(workspaceFile ? [workspaceFile] : [])];
  const documents = await Promise.all(candidates.map(async (file) => vscode.workspace.openTextDocument(file)));
  const naming = documents.filter((found) => stanceIn(found, rule));
  const chosen = (source === 'workspace' ? naming.at(-1) : builtIn ? undefined : naming[0]) ?? documents[0];
  if (!chosen) return;
  const document = await vscode.languages.setTextDocumentLanguage(chosen, 'jsonc');
  const editor = await vscode.window.showTextDocument(document);

  if (builtIn && !stanceIn(document, rule)) {
    const text = document.getText();
    const edits = modify(text, ['rules', rule], builtIn.stance, {
      formattingOptions: { insertSpaces: true, tabSize: 2 },
    });
    await editor.edit((change) => change.replace(rangeOf(document, 0, text.length), applyEdits(text, edits)));
  }
  const stance = stanceIn(document, rule);
  if (!stance) return;
  const { start, end } = rangeOf(document, stance.offset + 1, stance.offset + stance.length - 1);
  editor.selection = new vscode.Selection(start, end);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

function stanceIn(document: vscode.TextDocument, rule: string): Node | undefined {
  const root = parseTree(document.getText());
  const custom = (root && findNodeAtLocation(root, ['customRules']))?.children?.find(
    (node) => findNodeAtLocation(node, ['id'])?.value === rule,
  );
  return (
    (root && findNodeAtLocation(root, ['rules', rule])) ??
    (custom && (findNodeAtLocation(custom, ['stance']) ?? custom))
  );
}

function rangeOf(document: vscode.TextDocument, from: number, to: number): vscode.Range {
  return new vscode.Range(document.positionAt(from), document.positionAt(to));
}
