import * as z from 'zod';
import { describeEnd, describeRuleScopes, describeScope } from '../../core/grants/grant';
import { listAllGrants } from '../../governor/grants/all-grants';
import { dismiss, listMissed, offerOf, suggestGrants } from '../../governor/grants/grant-store';
import { APPROVE_RETRY, DISMISS_REFUSED, GRANTS, REVOKE, FOLLOW_UPS, TAKE_OFFER } from '../../panel/grants/endpoints';
import { chosenRepository, revokeById, takeOffer } from '../grants/granting';
import { reviewRefused } from '../grants/refused';
import { action, query } from './handler';
import { BY_ID, loggedVerdict, readerOf } from './ledger-access';

export const GRANT_HANDLERS = [
  query(GRANTS, z.strictObject({ workspace: z.string().optional() }), async ({ workspace }, { context }) => {
    const { governor } = context;
    const repository = (await chosenRepository(context, workspace)).places.workspace.root;
    const grants = listAllGrants(governor.stores);
    return {
      repository,
      pausedUntil: grants.find((grant) => grant.kind === 'pause' && grant.workspace === repository)?.until ?? null,
      grants: grants.map((grant) => ({
        id: grant.id,
        what: describeScope(grant),
        workspace: grant.workspace,
        end: describeEnd(grant, governor.now()),
      })),
      suggestions: suggestGrants(governor.stores).map(({ verdictId, offer, approvals }) => ({
        verdictId,
        what: describeRuleScopes(offer.scopes),
        workspace: offer.workspace,
        approvals,
      })),
      refused: listMissed(governor.stores).reverse(),
    };
  }),

  query(FOLLOW_UPS, BY_ID, async ({ id }, { context }) => {
    const verdict = await readerOf(context).call('verdict', id);
    const offer = verdict && offerOf(verdict);
    return {
      offer: offer ? describeRuleScopes(offer.scopes) : null,
      canRetry: listMissed(context.governor.stores).some((call) => call.id === id),
    };
  }),

  action(REVOKE, BY_ID, ({ id }, { context }) => {
    revokeById(context, id);
  }),

  action(DISMISS_REFUSED, BY_ID, ({ id }, { context }) => {
    dismiss(context.governor.stores, [id]);
    context.host.emit('change');
  }),

  action(TAKE_OFFER, BY_ID, async ({ id }, { context }) => {
    const offer = offerOf(await loggedVerdict(context, id));
    if (!offer) throw new Error('No grant would cover that call.');
    await takeOffer(context, offer);
  }),

  action(APPROVE_RETRY, BY_ID, ({ id }, { context }) => reviewRefused(context, id)),
];
