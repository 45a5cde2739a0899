import * as vscode from 'vscode';
import type { Feature } from '../feature';
import { openPanel, revivePanel, VIEW_TYPE } from './open';
import { showAgentsTree, showRequestsTree } from './trees';

export const panelFeature: Feature = {
  commands: {
    'belay.openPanel': (context, page, argument) =>
      openPanel(context, typeof page === 'string' ? { page, argument } : undefined),
    // The focus stays in the request's box, where the person answers.
    'belay.showLossReport': (context, id) =>
      openPanel(context, { page: 'request', argument: { id } }, { preserveFocus: true }),
  },
  start(context) {
    context.extension.subscriptions.push(
      showRequestsTree(context),
      showAgentsTree(context),
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (panel) => revivePanel(context, panel),
      }),
    );
  },
};
