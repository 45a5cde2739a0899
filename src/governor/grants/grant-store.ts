import { CODE_LIFETIME_MS } from '../../core/gate';
import type { Grant, Offer } from '../../core/grants/grant';
import { DAY } from '../../core/time';
import type { Entry } from '../../ledger/entries';
import { askedCalls, grantsInForce, missedCalls, type AskedCall } from '../../ledger/grants';
import type { LoggedVerdict } from '../../ledger/ledger';
import type { Stores } from '../stores';

/** Long enough for a weekend. */
const MISSED_KEPT_FOR = 3 * DAY;
const SUGGESTED_WITHIN = 30 * DAY;
const SUGGESTED_AFTER = 3;

/** Those that the ledger holds, which is all but the disposable targets. */
export function listGrants({ ledger, now }: Stores): Grant[] {
  return ledger.read(({ database }) => grantsInForce(database, now())) ?? [];
}

/** What was refused for want of a person, and can still be approved. */
export function listMissed({ ledger, now }: Stores): AskedCall[] {
  return ledger.read(({ database }) => missedCalls(database, now() - MISSED_KEPT_FOR)) ?? [];
}

/** The questions that wait in any window or terminal. One whose host was killed is listed until its time is up. */
export function listWaiting({ ledger, now }: Stores): AskedCall[] {
  return ledger.read(({ database }) => askedCalls(database, now() - CODE_LIFETIME_MS, null)) ?? [];
}

/** Takes missed calls off the list. They stay refused, and cost the agent nothing. */
export function dismiss(stores: Stores, verdictIds: readonly string[]): void {
  record(
    stores,
    verdictIds.map((verdictId) => ({ kind: 'dismissal', at: stores.now(), verdictId })),
  );
}

export function offerOf({
  grantable,
  workspace,
  agent,
  session,
}: Pick<LoggedVerdict, 'grantable' | 'workspace' | 'agent' | 'session'>): Offer | undefined {
  return grantable?.length ? { scopes: grantable, workspace, agent, session } : undefined;
}

/** The questions that keep being approved, each with its latest verdict. The most often approved come first. */
export function suggestGrants(stores: Stores): { verdictId: string; offer: Offer; approvals: number }[] {
  const approved =
    stores.ledger.read((ledger) =>
      askedCalls(ledger.database, stores.now() - SUGGESTED_WITHIN, 'approved').flatMap(
        ({ id }) => ledger.verdict(id) ?? [],
      ),
    ) ?? [];
  const counted = new Map<string, { verdictId: string; offer: Offer; approvals: number }>();
  for (const verdict of approved) {
    const offer = offerOf(verdict);
    if (!offer) continue;
    const key = JSON.stringify([offer.workspace, offer.scopes]);
    counted.set(key, { verdictId: verdict.id, offer, approvals: (counted.get(key)?.approvals ?? 0) + 1 });
  }
  const grants = listGrants(stores).filter((grant) => grant.kind === 'rule');
  const isGranted = ({ scopes, workspace }: Offer): boolean =>
    scopes.every(({ rule, target }) =>
      grants.some(
        (grant) => grant.workspace === workspace && grant.rule === rule && [null, target].includes(grant.target),
      ),
    );
  return [...counted.values()]
    .filter(({ offer, approvals }) => approvals >= SUGGESTED_AFTER && !isGranted(offer))
    .sort((a, b) => b.approvals - a.approvals);
}

/** Throws if the ledger cannot take the entries now, since the person must not be told that they have taken effect. */
export function record({ ledger }: Stores, entries: Entry[]): void {
  if (entries.length === 0) return;
  const { wasOpen } = ledger.write((open) => ({ entries: open ? entries : [], wasOpen: open !== undefined }));
  if (!wasOpen) throw new Error(`Nothing was changed. ${ledger.fault ?? 'The ledger cannot be used.'}`);
}
