import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { SettingsChange } from '../../install/install';
import { literalLabel } from '../literal';

const SCHEME = 'belay-settings';

/** Shows the file before and after, side by side, and asks. A quick pick leaves the diff free to scroll. */
export async function confirmChange(
  { file, before, after }: SettingsChange,
  title: string,
  verb: string,
): Promise<boolean> {
  const side = (query: string): vscode.Uri =>
    vscode.Uri.from({ scheme: SCHEME, path: `/${Date.now()}/${basename(file)}c`, query });
  const provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: ({ query }) => (query === 'before' ? before : after) ?? '',
  });
  try {
    await vscode.commands.executeCommand(
      'vscode.diff',
      side('before'),
      side('after'),
      `${basename(file)}: Belay's change`,
    );
    const accept = { label: verb, detail: literalLabel(`Makes the change shown to ${file}`) };
    const options = { title, placeHolder: 'Nothing has been changed yet', ignoreFocusOut: true };
    return (await vscode.window.showQuickPick([accept, { label: 'Cancel' }], options)) === accept;
  } finally {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(
      tabs.filter(({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.scheme === SCHEME),
    );
    provider.dispose();
  }
}
