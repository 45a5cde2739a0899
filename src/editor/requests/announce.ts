import * as vscode from 'vscode';
import { truncate } from '../../core/text';
import { askedOf, askerOf, partsAtFault, whatWouldGo } from '../../governor/wording/question-text';
import type { WaitingRequest } from '../../host/approval-queue';
import type { Context } from '../context';
import { literalMessage } from '../literal';
import { showDetails } from './request-prompt';

const MAX_PARTS_LENGTH = 150;

/** Says that a request has come. A notification takes no focus, and none of its buttons answers anything. */
export function announceRequests({ approvals }: Context): void {
  const noteQueue = (): void => {
    void vscode.commands.executeCommand('setContext', 'belay.isRequestWaiting', approvals.waiting.length > 0);
  };
  approvals.on('asked', (request) => void announce(request));
  approvals.on('asked', noteQueue).on('settled', noteQueue);
}

async function announce(request: WaitingRequest): Promise<void> {
  const asked = askedOf(request);
  const parts = truncate(partsAtFault(asked).join(' · '), MAX_PARTS_LENGTH);
  const message = literalMessage(
    `${askerOf(asked)} is waiting to run: ${parts} — ${whatWouldGo(asked)}`.replace(/ — $/, ''),
  );
  const choice = await vscode.window.showWarningMessage(message, 'Answer…', 'Details');
  if (choice === 'Details') showDetails(request.verdictId);
  else if (choice) await vscode.commands.executeCommand('belay.showRequest', request.verdictId);
}
