import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Target } from '../../core/rules/rule';
import { messageOf } from '../../core/text';
import type { WaitingRequest } from '../../host/approval-queue';
import type { Context } from '../context';
import { literalMessage } from '../literal';

const NOUNS: Record<Target['kind'], string> = {
  path: 'path',
  database: 'database',
  host: 'host',
  composeProject: 'compose project',
  resource: 'resource',
};
const SETTING = 'offerDisposableTargets';

/** After an approval, offers to stop asking about the same target in this repository. Once for each target. */
export function offerDisposableTargets(context: Context): void {
  const offered = new Set<string>();
  context.approvals.on('settled', (request, answer) => {
    if (answer.kind !== 'approved' || !vscode.workspace.getConfiguration('belay').get(SETTING)) return;
    offer(context, request, offered).catch((error: unknown) => {
      void vscode.window.showErrorMessage(literalMessage(`Belay could not change the policy: ${messageOf(error)}`));
    });
  });
}

async function offer({ governor }: Context, { verdict, places }: WaitingRequest, offered: Set<string>): Promise<void> {
  const { disposableCandidates } = await import('../../core/rules/findings');
  const { root } = places.workspace;
  const [target] = disposableCandidates(verdict, places);
  const key = JSON.stringify([root, target]);
  if (!target || offered.has(key)) return;
  offered.add(key);
  const name = target.kind === 'path' ? vscode.workspace.asRelativePath(target.name) : target.name;
  const choice = await vscode.window.showInformationMessage(
    literalMessage(
      `Is the ${NOUNS[target.kind]} ${name} disposable in ${basename(root)}? Agents could then destroy it unasked.`,
    ),
    'Mark as Disposable',
    "Don't Offer Again",
  );
  if (choice === 'Mark as Disposable') {
    const { addDisposable } = await import('../../governor/policy-edit');
    addDisposable(governor.home.folder, root, target);
  } else if (choice) {
    await vscode.workspace.getConfiguration('belay').update(SETTING, false, vscode.ConfigurationTarget.Global);
  }
}
