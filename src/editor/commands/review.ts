import * as vscode from 'vscode';
import { DEFAULT_AGENT } from '../../agents/registry';
import { makeVisible } from '../../core/text';
import { explainVerdict, logLine } from '../../governor/wording/person-text';
import type { Context } from '../context';

const LOG_LINES = 500;

export async function checkCommand(context: Context): Promise<void> {
  const command = await vscode.window.showInputBox({
    title: 'Belay: Check a Command',
    prompt: 'Belay explains what it would do if an agent ran this. Nothing is run.',
    placeHolder: 'git reset --hard',
  });
  if (!command) return;
  const { governor, folder, text } = context;
  const agent = (await context.status()).agents[0]?.agent ?? DEFAULT_AGENT;
  const preview = governor.previewer(agent, await governor.contextAt(folder));
  const verdict = await preview({ kind: 'shell', command, shell: 'bash' });
  await text.show('Belay Check', `${makeVisible(command)}\n\n${explainVerdict(verdict, { verbose: true })}`);
}

export async function openPolicy({ governor }: Context): Promise<void> {
  const { ensurePolicyFile } = await import('../../governor/policy-edit');
  const document = await vscode.workspace.openTextDocument(ensurePolicyFile(governor.home.folder));
  await vscode.window.showTextDocument(await vscode.languages.setTextDocumentLanguage(document, 'jsonc'));
}

export async function showLog({ governor, text }: Context): Promise<void> {
  const { ledger } = governor.stores;
  const lines = ledger.read((open) => Array.from(open.latest(LOG_LINES), logLine).reverse()) ?? [];
  const empty = 'No verdicts yet. Run "Belay: Protect an Agent", then give that agent some work.';
  await text.show('Belay Log', lines.length > 0 ? lines.join('\n') : (ledger.fault ?? empty));
}
