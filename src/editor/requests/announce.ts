import * as vscode from 'vscode';
import { truncate } from '../../core/text';
import { askedOf, askerOf, partsAtFault, whatWouldGo } from '../../governor/wording/question-text';
import type { WaitingRequest } from '../../host/approval-queue';
import type { Context } from '../context';
import { literalProgress } from '../literal';

const MAX_PARTS_LENGTH = 150;
/** VS Code takes a label in place of `true`. One that did not would call the button Cancel, and it would still only open the box. */
const ANSWER_BUTTON = 'Answer…' as unknown as boolean;

/** Says that a request has come, for as long as it waits. A notification takes no focus, and answers nothing. */
export function announceRequests({ approvals }: Context): void {
  const takeDown = new Map<WaitingRequest, () => void>();
  const noteQueue = (): void => {
    void vscode.commands.executeCommand('setContext', 'belay.isRequestWaiting', approvals.waiting.length > 0);
  };
  approvals.on('asked', (request) => announce(request, new Promise((resolve) => takeDown.set(request, resolve))));
  approvals.on('settled', (request) => {
    takeDown.get(request)?.();
    takeDown.delete(request);
  });
  approvals.on('asked', noteQueue).on('settled', noteQueue);
}

/** A notification of progress is the only kind that an extension can take down again. */
function announce(request: WaitingRequest, settled: Promise<void>): void {
  const asked = askedOf(request);
  const parts = truncate(partsAtFault(asked).join(' · '), MAX_PARTS_LENGTH);
  const message = literalProgress(
    `${askerOf(asked)} is waiting to run: ${parts} — ${whatWouldGo(asked)}`.replace(/ — $/, ''),
  );
  const details = `[Details](command:belay.showLossReport?${encodeURIComponent(JSON.stringify([request.verdictId]))})`;
  // A bracket that the agent left open would draw its text into the link.
  const title = /\[[^\]]*$/.test(message) ? message : `${message} ${details}`;
  const options = { location: vscode.ProgressLocation.Notification, cancellable: ANSWER_BUTTON };
  void vscode.window.withProgress({ ...options, title }, (_progress, button) => {
    button.onCancellationRequested(() => vscode.commands.executeCommand('belay.showRequest', request.verdictId));
    return settled;
  });
}
