import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Bridge, ConnectionSummary } from '../../bridge/bridge';
import { onOneLine, truncate } from '../../core/text';

const MAX_NAME = 60;

/** The bridge's connections, in the Belay view. */
export class ConnectionsView implements vscode.TreeDataProvider<ConnectionSummary>, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #view = vscode.window.createTreeView('belay.connections', { treeDataProvider: this });
  #bridge: Bridge | undefined;

  show(bridge: Bridge | undefined): void {
    this.#bridge = bridge;
    this.#view.description = bridge?.options.agent;
    this.#view.message = bridge?.connections.length === 0 ? `Waiting for a client at ${bridge.url}` : undefined;
    this.#changed.fire();
  }

  getChildren(parent?: ConnectionSummary): ConnectionSummary[] {
    return parent ? [] : (this.#bridge?.connections ?? []);
  }

  getTreeItem({ id, client, origin, folders, pid, since }: ConnectionSummary): vscode.TreeItem {
    const lines = [
      `Connected at ${since.toLocaleTimeString()}${origin ? ` from ${origin}` : ''}`,
      ...(pid === undefined ? [] : [`Agent process ${pid}`]),
      ...folders,
    ];
    return Object.assign(new vscode.TreeItem(truncate(onOneLine(client ?? origin ?? 'A client'), MAX_NAME)), {
      id,
      description: onOneLine(folders.map((folder) => basename(folder)).join(', ')) || 'no session yet',
      tooltip: lines.map(onOneLine).join('\n'),
      iconPath: new vscode.ThemeIcon(origin ? 'globe' : 'plug'),
    });
  }

  dispose(): void {
    this.#view.dispose();
    this.#changed.dispose();
  }
}
