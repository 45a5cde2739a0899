import { basename } from 'node:path';
import * as vscode from 'vscode';
import { obstacleToGrant } from '../../core/grants/cover';
import {
  describeEnd,
  describeRuleScopes,
  describeScope,
  MAX_PAUSE,
  termsOf,
  type Grant,
  type GrantTerms,
  type Offer,
  type Span,
} from '../../core/grants/grant';
import { RULES } from '../../core/rules/catalogue';
import { ownRules } from '../../core/rules/findings';
import { interrupts } from '../../core/rules/rule';
import { onOneLine } from '../../core/text';
import { HOUR, MINUTE } from '../../core/time';
import type { CallContext } from '../../core/call-context';
import { describeRemaining, listAllGrants, revoke } from '../../governor/grants/all-grants';
import { PendingGrant } from '../../governor/grants/pending-grant';
import { describeTerms } from '../../governor/wording/question-text';
import type { Context } from '../context';
import { literalLabel, literalMessage } from '../literal';
import { askForCode } from './confirm';

const SPANS: { label: string; span: Span }[] = [
  { label: 'For This Session', span: 'session' },
  { label: 'For Eight Hours', span: 'hours' },
  { label: 'Always in This Repository', span: 'always' },
];
const PAUSES = [
  { label: '15 minutes', lasts: 15 * MINUTE },
  { label: '1 hour', lasts: HOUR },
  { label: '4 hours', lasts: 4 * HOUR },
  { label: '8 hours', lasts: MAX_PAUSE },
];

/** Asks how long, and then for the code. An offer with no session cannot be for one. */
export async function takeOffer(context: Context, offer: Offer): Promise<void> {
  const choice = await vscode.window.showQuickPick(
    SPANS.filter(({ span }) => span !== 'session' || offer.session !== ''),
    { title: `Belay: Stop Asking About ${onOneLine(describeRuleScopes(offer.scopes))}`, placeHolder: 'For how long?' },
  );
  if (choice) await grant(context, termsOf(offer, choice.span));
}

export async function allowRule(context: Context, folder: unknown): Promise<void> {
  const { places, policy } = await chosenRepository(context, folder);
  const rules = [...RULES, ...ownRules(policy)]
    .filter(({ id, stance }) => interrupts(policy.stances.get(id)?.stance ?? stance) && !obstacleToGrant(id, policy))
    .map(({ id, reason }) => ({ label: id, detail: literalLabel(reason) }));
  const title = `Belay: Allow a Rule in ${onOneLine(basename(places.workspace.root))}`;
  const rule = await vscode.window.showQuickPick(rules, { title, placeHolder: 'Which rule?', matchOnDetail: true });
  if (!rule) return;
  const target = await vscode.window.showInputBox({
    title: `Belay: Allow ${rule.label}`,
    prompt: 'Name a branch, a path in the repository or database@host. A glob will do. Leave it empty for any target.',
    validateInput: () => {
      context.approvals.noteTyping();
      return undefined;
    },
  });
  if (target === undefined) return;
  const scopes = [{ rule: rule.label, target: target.trim() || null }];
  await takeOffer(context, { scopes, workspace: places.workspace.root, agent: '', session: '' });
}

export async function revokeGrant(context: Context): Promise<void> {
  const items = listAllGrants(context.governor.stores).map((known) => ({
    label: literalLabel(describeScope(known)),
    description: literalLabel(`in ${basename(known.workspace)}, ${describeEnd(known, Date.now())}`),
    id: known.id,
  }));
  if (items.length === 0) return void vscode.window.showInformationMessage('There are no grants.');
  const choice = await vscode.window.showQuickPick(items, { title: 'Belay: Revoke a Grant' });
  if (choice) revokeById(context, choice.id);
}

export function revokeById(context: Context, id: string): void {
  const [ended] = endGrants(context, (known) => known.id === id);
  const remaining = ended && describeRemaining(context.governor.stores, ended);
  if (remaining) showWithGrantsButton(`Revoked. ${remaining}`);
}

export async function pause(context: Context, folder: unknown): Promise<void> {
  const workspace = (await chosenRepository(context, folder)).places.workspace.root;
  const options = { title: `Belay: Pause in ${onOneLine(basename(workspace))}`, placeHolder: 'For how long?' };
  const choice = await vscode.window.showQuickPick(PAUSES, options);
  if (choice) await grant(context, [{ kind: 'pause', workspace, lasts: choice.lasts }]);
}

export async function resume(context: Context, folder: unknown): Promise<void> {
  const { root } = (await chosenRepository(context, folder)).places.workspace;
  const ended = endGrants(context, ({ kind, workspace }) => kind === 'pause' && workspace === root);
  const state = ended.length > 0 ? 'is asking again' : 'was not paused';
  void vscode.window.showInformationMessage(literalMessage(`Belay ${state} in ${basename(root)}.`));
}

function endGrants({ governor, host }: Context, fits: (known: Grant) => boolean): Grant[] {
  const ended = revoke(governor.stores, fits);
  host.emit('change');
  return ended;
}

export async function grant(context: Context, terms: GrantTerms[]): Promise<void> {
  const prompt = describeTerms(terms);
  const pending = new PendingGrant(context.governor.stores, terms);
  if (await askForCode(context, pending, { lets: 'agents do this unasked', prompt }))
    showWithGrantsButton(`Granted. ${prompt}`);
}

function showWithGrantsButton(message: string): void {
  void vscode.window
    .showInformationMessage(literalMessage(message), 'Show Grants')
    .then((isChosen) => isChosen && vscode.commands.executeCommand('belay.openPanel', 'grants'));
}

/** The one that a page has named, or else the one that the person is working in. */
export function chosenRepository(context: Context, folder: unknown): Promise<CallContext> {
  return context.governor.contextAt(typeof folder === 'string' ? folder : context.folder);
}
