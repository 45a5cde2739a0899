import { basename } from 'node:path';
import * as vscode from 'vscode';
import { describeRuleScopes } from '../../core/grants/grant';
import { disposableCandidates } from '../../core/rules/findings';
import type { Target } from '../../core/rules/rule';
import { disposableTerms } from '../../governor/grants/all-grants';
import type { WaitingRequest } from '../../host/approval-queue';
import type { Context } from '../context';
import { grant, takeOffer } from '../grants/granting';
import { literalMessage } from '../literal';

const NOUNS: Record<Target['kind'], string> = {
  path: 'path',
  database: 'database',
  host: 'host',
  composeProject: 'compose project',
  resource: 'resource',
};
const SETTINGS = { grant: 'offerGrants', disposable: 'offerDisposableTargets' };
const BUTTONS = { grant: 'Stop Asking…', disposable: 'Mark as Disposable…', never: "Don't Offer Again" };

const offered = new Set<string>();

/** After an approval, offers to stop asking about the same target in this repository. Once for each target. */
export async function offerToStopAsking(context: Context, request: WaitingRequest): Promise<void> {
  const { verdict, places } = request;
  const { root } = places.workspace;
  const settings = vscode.workspace.getConfiguration('belay');
  const offer = settings.get(SETTINGS.grant) ? request.offer : undefined;
  const [target] = settings.get(SETTINGS.disposable) ? disposableCandidates(verdict, places) : [];
  const key = JSON.stringify([root, offer?.scopes, offer?.session, target]);
  if ((!offer && !target) || offered.has(key)) return;
  offered.add(key);

  const name = target?.kind === 'path' ? vscode.workspace.asRelativePath(target.name) : target?.name;
  const sentences = [
    offer && `Belay can stop asking about ${describeRuleScopes(offer.scopes)} in ${basename(root)}.`,
    target && `If the ${NOUNS[target.kind]} ${name} is disposable in ${basename(root)}, agents may destroy it unasked.`,
  ];
  const buttons = [...(offer ? [BUTTONS.grant] : []), ...(target ? [BUTTONS.disposable] : []), BUTTONS.never];
  const choice = await vscode.window.showInformationMessage(
    literalMessage(sentences.filter(Boolean).join(' ')),
    ...buttons,
  );
  if (offer && choice === BUTTONS.grant) await takeOffer(context, offer);
  if (target && choice === BUTTONS.disposable) await grant(context, [disposableTerms(root, target)]);
  if (choice === BUTTONS.never)
    for (const setting of Object.values(SETTINGS))
      await settings.update(setting, false, vscode.ConfigurationTarget.Global);
}
