import * as vscode from 'vscode';
import type { Route } from '../../panel/protocol';
import type { Context } from '../context';
import type { AttachedPanel } from './webview';

export const VIEW_TYPE = 'belay.panel';

let current: { panel: vscode.WebviewPanel; attached: AttachedPanel } | undefined;

/** Shows this window's one governance panel, at a page if one is given. Its code is loaded on first use. */
export async function openPanel(context: Context, route?: Route, { preserveFocus = false } = {}): Promise<void> {
  const { attachPanel } = await import('./webview');
  if (current) {
    current.panel.reveal(undefined, preserveFocus);
    if (route) current.attached.open(route);
    return;
  }
  const where = { viewColumn: vscode.ViewColumn.Active, preserveFocus };
  const panel = vscode.window.createWebviewPanel(VIEW_TYPE, 'Belay', where, { retainContextWhenHidden: true });
  adopt(context, panel, attachPanel(context, panel, { route }));
}

/** Takes over a panel that the editor kept through a reload. */
export async function revivePanel(context: Context, panel: vscode.WebviewPanel): Promise<void> {
  const { attachPanel } = await import('./webview');
  if (current) panel.dispose();
  else adopt(context, panel, attachPanel(context, panel));
}

function adopt({ extension }: Context, panel: vscode.WebviewPanel, attached: AttachedPanel): void {
  current = { panel, attached };
  panel.iconPath = vscode.Uri.joinPath(extension.extensionUri, 'media', 'icon.png');
  panel.onDidDispose(() => (current = undefined));
}
