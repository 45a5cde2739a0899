import * as vscode from 'vscode';
import { MEANING_OF, shortLevel } from '../../core/arbiter/levels';
import { messageOf, onOneLine, plural, truncate } from '../../core/text';
import type { WaitingRequest } from '../../host/approval-queue';
import type { AgentStatus } from '../../governor/status';
import type { Context } from '../context';
import { actionOf } from '../requests/request-prompt';

const MAX_TOOLTIP = 120;

export function showRequestsTree({ approvals }: Context): vscode.Disposable {
  const requestsChanged = new vscode.EventEmitter<void>();
  // An element is handed to its item's commands, so it is the request's id and not the request, which holds the code.
  const requests = vscode.window.createTreeView<string>('belay.requests', {
    treeDataProvider: {
      onDidChangeTreeData: requestsChanged.event,
      getChildren: () => approvals.waiting.map(({ verdictId }) => verdictId),
      getTreeItem: (id) => requestItem(approvals.waiting.find(({ verdictId }) => verdictId === id)),
    },
  });
  const onQueueChange = (): void => {
    const { length } = approvals.waiting;
    requests.badge = length > 0 ? { value: length, tooltip: `${plural(length, 'request')} waiting` } : undefined;
    requestsChanged.fire();
  };
  approvals.on('asked', onQueueChange).on('settled', onQueueChange);
  return vscode.Disposable.from(requests, requestsChanged);
}

export function showAgentsTree(context: Context): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let drawn: vscode.TreeItem[] = [];
  const read = async (): Promise<vscode.TreeItem[]> => (await context.status()).agents.map(agentItem);
  const view = vscode.window.createTreeView<vscode.TreeItem>('belay.agents', {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: async () => (drawn = await read()),
      getTreeItem: (item) => item,
    },
  });
  // Each redraw flashes the view's progress bar, and most calls change nothing here.
  const refresh = (): void => {
    if (!view.visible) return;
    read().then(
      (items) => JSON.stringify(items) !== JSON.stringify(drawn) && changed.fire(),
      (error: unknown) => context.output.error(messageOf(error)),
    );
  };
  context.host.on('change', refresh);
  return vscode.Disposable.from(view, changed, view.onDidChangeVisibility(refresh));
}

/** A tree draws plain strings as they are, with no icons or links. */
function requestItem(request: WaitingRequest | undefined): vscode.TreeItem {
  if (!request) return new vscode.TreeItem('No longer waiting');
  const { verdictId, call, verdict } = request;
  return Object.assign(new vscode.TreeItem(onOneLine(actionOf(request))), {
    id: verdictId,
    description: onOneLine(call.agent),
    // Kept short, since it opens over the place where the request's box appears.
    tooltip: onOneLine(truncate(actionOf(request), MAX_TOOLTIP)),
    iconPath: new vscode.ThemeIcon(
      verdict.decision === 'code' ? 'key' : 'question',
      new vscode.ThemeColor('list.warningForeground'),
    ),
    command: { command: 'belay.showRequest', title: 'Answer', arguments: [verdictId] },
  });
}

function agentItem({ agent, level, frozen, frozenSessions, lastSeen, hook }: AgentStatus): vscode.TreeItem {
  const state = frozen
    ? 'frozen'
    : hook === 'removed'
      ? 'not protected'
      : shortLevel(level) + (frozenSessions > 0 ? ', session frozen' : '');
  // A time, and not an age, so that no timer has to keep it true.
  const seen = lastSeen === null ? 'no call yet' : `last call ${timeOf(new Date(lastSeen))}`;
  return Object.assign(new vscode.TreeItem(onOneLine(agent)), {
    id: agent,
    description: `${state} · ${seen}`,
    tooltip: `${level}: an ordinary shell command ${MEANING_OF[level]}.`,
    iconPath: new vscode.ThemeIcon(frozen ? 'lock' : 'hubot'),
    command: { command: 'belay.openPanel', title: 'Show Trust', arguments: ['trust', { agent }] },
  });
}

function timeOf(date: Date): string {
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(vscode.env.language, { timeStyle: 'short', dateStyle: isToday ? undefined : 'medium' });
}
