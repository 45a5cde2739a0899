import * as vscode from 'vscode';
import { messageOf } from '../../core/text';
import { askedOf, askerOf, whatWouldGo } from '../../governor/wording/question-text';
import { markCodeScreen } from '../../storage/code-screens';
import type { Context } from '../context';
import type { Feature } from '../feature';
import { literalLabel, literalMessage } from '../literal';
import { announceRequests } from './announce';
import { handOverWhenUnseen } from './hand-over';
import { actionOf } from './request-prompt';
import { watchForThePerson } from './welcome-back';

// None of these commands approves anything. Each opens a box, where the person does.
export const requestsFeature: Feature = {
  commands: {
    'belay.reviewRequests': reviewRequests,
    'belay.showRequest': showRequest,
    'belay.reviewRefused': async (context, id) => (await import('../grants/refused')).reviewRefused(context, id),
    'belay.allow': async (context, folder) => (await import('../grants/granting')).allowRule(context, folder),
    'belay.revoke': async (context) => (await import('../grants/granting')).revokeGrant(context),
    'belay.pause': async (context, folder) => (await import('../grants/granting')).pause(context, folder),
    'belay.resume': async (context, folder) => (await import('../grants/granting')).resume(context, folder),
    'belay.setUpPhone': async (context) => (await import('./phone')).setUpPhone(context),
  },
  start(context) {
    const { approvals, extension, governor } = context;
    announceRequests(context);
    approvals.on('settled', (request, answer) => {
      if (answer.kind !== 'approved' || answer.by !== 'editor' || answer.remember) return;
      import('./offer')
        .then(({ offerToStopAsking }) => offerToStopAsking(context, request))
        .catch((error: unknown) => vscode.window.showErrorMessage(literalMessage(`Belay: ${messageOf(error)}`)));
    });
    extension.subscriptions.push(watchForThePerson(context), handOverWhenUnseen(context), {
      dispose: markCodeScreen(governor.home.folder, 'editor'),
    });
  },
};

async function reviewRequests({ approvals, prompt }: Context): Promise<void> {
  const items = approvals.waiting.map((request) => ({
    label: literalLabel(actionOf(request)),
    description: literalLabel(askerOf(askedOf(request))),
    detail: literalLabel(whatWouldGo(askedOf(request))),
    request,
  }));
  if (items.length === 0) void vscode.window.showInformationMessage('No request is waiting.');
  const choice =
    items.length > 1 ? await vscode.window.showQuickPick(items, { title: 'Belay: Waiting Requests' }) : items[0];
  if (choice) prompt.show(choice.request);
}

function showRequest({ approvals, prompt }: Context, id: unknown): Promise<void> {
  const request = approvals.waiting.find(({ verdictId }) => verdictId === id);
  if (request) prompt.show(request);
  else void vscode.window.showInformationMessage('That request is no longer waiting.');
  return Promise.resolve();
}
