import { basename } from 'node:path';
import * as vscode from 'vscode';
import { retryTerms } from '../../core/grants/grant';
import { onOneLine } from '../../core/text';
import { dismiss, listMissed } from '../../governor/grants/grant-store';
import { PendingGrant } from '../../governor/grants/pending-grant';
import { askerOf, questionOnOneLine } from '../../governor/wording/question-text';
import type { Context } from '../context';
import { literalLabel } from '../literal';
import { DETAILS, showDetails } from '../requests/request-prompt';
import { askForCode } from './confirm';

const DISMISS: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon('clear-all'), tooltip: 'Dismiss' };

/** Offers what was refused for want of a person, or just the call with this id, for a later approval. */
export async function reviewRefused(context: Context, id: unknown): Promise<void> {
  const { governor, host } = context;
  const refused = listMissed(governor.stores).reverse();
  if (refused.length === 0)
    return void vscode.window.showInformationMessage('Nothing was refused for want of a person.');
  if (refused.some((call) => call.id === id)) return approveRetry(context, id as string);

  const items = refused.map((call) => ({
    label: literalLabel(call.action),
    detail: literalLabel(
      `${call.agent} in ${basename(call.workspace)} · ${call.decidedBy} · ${new Date(call.at).toLocaleString()}`,
    ),
    id: call.id,
  }));
  const all = { label: '$(clear-all) Dismiss All', detail: 'They stay refused, and leave this list.', id: undefined };
  const options = { title: 'Belay: Refused Calls', placeHolder: 'Pick one to approve its retry' };
  const choice = await vscode.window.showQuickPick([...items, all], options);
  if (!choice) return;
  if (choice.id !== undefined) return approveRetry(context, choice.id);
  dismiss(
    governor.stores,
    refused.map((call) => call.id),
  );
  host.emit('change');
}

async function approveRetry(context: Context, id: string): Promise<void> {
  const { governor } = context;
  const verdict = governor.stores.ledger.read((ledger) => ledger.verdict(id));
  if (!verdict) throw new Error('That verdict is not in the ledger.');
  const asked = { ...verdict, verdict };
  const isApproved = await askForCode(context, new PendingGrant(governor.stores, [retryTerms(verdict)]), {
    lets: `${onOneLine(askerOf(asked))} retry this once`,
    prompt: questionOnOneLine(asked),
    decline: () => dismiss(governor.stores, [id]),
    buttons: new Map([
      [DETAILS, { run: () => showDetails(id), closes: false }],
      [DISMISS, { run: () => dismiss(governor.stores, [id]), closes: true }],
    ]),
  });
  if (isApproved)
    void vscode.window.showInformationMessage(
      'Approved. Ask the agent to make exactly the same call again, within a day.',
    );
}
