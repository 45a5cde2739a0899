import type { Answer } from '../../core/answer';
import { hasGrown } from '../../core/arbiter/growth';
import type { Verdict } from '../../core/arbiter/verdict';
import { summariseLosses } from '../../core/loss-summary';
import { maskSecrets } from '../../core/mask';
import { MAX_LIST, type Entry } from '../../ledger/entries';
import { grantsInForce, type CallKey } from '../../ledger/grants';
import type { Ledger, LoggedVerdict } from '../../ledger/ledger';
import type { Stores } from '../stores';

/** Uses up the person's approval of this call's retry, if there is one that covers what is now at stake. */
export function takeRetry(stores: Stores, { agent, actionDigest }: CallKey, verdict: Verdict): Answer | undefined {
  const findGrant = (ledger: Ledger): string | undefined =>
    grantsInForce(ledger.database, stores.now()).find((grant) => {
      if (grant.kind !== 'retry' || grant.agent !== agent || grant.actionDigest !== actionDigest) return false;
      const shown = ledger.verdict(grant.verdictId);
      return shown !== undefined && !isMoreAtStake(shown, verdict);
    })?.id;
  if (stores.ledger.read(findGrant) === undefined) return undefined;
  // Again in a transaction, so that of two retries at once only one runs.
  const { grantId } = stores.ledger.write((ledger): { grantId?: string; entries: Entry[] } => {
    const id = ledger && findGrant(ledger);
    return { grantId: id, entries: id ? [{ kind: 'grant-end', at: stores.now(), grantId: id, cause: 'used' }] : [] };
  });
  return grantId === undefined ? undefined : { kind: 'remembered', grants: [grantId] };
}

function isMoreAtStake(shown: LoggedVerdict, now: Verdict): boolean {
  // The same words can come to mean another branch or database. Files are compared as losses.
  const remoteTargets = ({ findings }: Verdict): string[] =>
    findings
      .flatMap(({ destroys = [], within = [] }) => [...destroys, ...within])
      .flatMap(({ kind, name }) => (kind === 'path' ? [] : maskSecrets(name)));
  const approved = new Set(remoteTargets(shown));
  // The ledger keeps only the first losses of a long list, with a summary of them all.
  const wasCut = shown.losses.length === MAX_LIST;
  return (
    hasGrown(shown, { ...now, losses: wasCut ? now.losses.slice(0, MAX_LIST) : now.losses }) ||
    (wasCut && summariseLosses(now.losses) !== shown.lossSummary) ||
    remoteTargets(now).some((name) => !approved.has(name))
  );
}
