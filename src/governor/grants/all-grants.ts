import { describeScope, isSameGrant, mayOverlap, type Grant, type GrantTerms } from '../../core/grants/grant';
import { repositoryNamed } from '../../core/policy/combine';
import { parsePolicyFile } from '../../core/policy/parse';
import type { Disposable } from '../../core/policy/policy';
import type { PolicyFile } from '../../core/policy/schema';
import { DISPOSABLE_LIST } from '../../core/rules/findings';
import type { Target } from '../../core/rules/rule';
import { grantEntry, type Entry } from '../../ledger/entries';
import { debug } from '../../storage/debug-log';
import { readTextIfPresent } from '../../storage/files';
import { digest } from '../../storage/home';
import { placesFor } from '../call-context';
import { addDisposable, removeDisposable, type DisposableEntry } from '../policy-edit';
import { lastGoodCopy, userPolicyFile } from '../policy-store';
import type { Stores } from '../stores';
import { listGrants, record } from './grant-store';

// Grants are made, listed and ended here, whether the ledger holds them or, as with disposable targets, the policy.

export function listAllGrants(stores: Stores): Grant[] {
  return [...listGrants(stores), ...new Map(disposablesOf(stores).map(({ grant }) => [grant.id, grant])).values()];
}

/** Only for terms whose code the person has typed. Each takes the place of any grant that says the same. */
export function makeGrants(stores: Stores, terms: readonly GrantTerms[]): Grant[] {
  const entries = terms.map((each) => grantEntry(each, stores.now()));
  for (const { grant } of entries) {
    if (grant.kind !== 'disposable') continue;
    addDisposable(stores.home.folder, { ...grant, repository: grant.workspace });
    grant.id = disposableId(grant.workspace, grant);
  }
  const replaced = listGrants(stores).filter((old) => terms.some((each) => isSameGrant(each, old)));
  record(stores, [...endsOf(stores, replaced), ...entries]);
  return entries.map(({ grant }) => grant);
}

/** Ends the grants that fit, with any that say the same, and returns them. */
export function revoke(stores: Stores, fits: (grant: Grant) => boolean): Grant[] {
  const all = listAllGrants(stores);
  if (stores.ledger.fault) throw new Error(stores.ledger.fault);
  const chosen = all.filter(fits);
  const ended = [...new Set([...chosen, ...all.filter((other) => chosen.some((grant) => isSameGrant(grant, other)))])];
  for (const { grant, entry } of disposablesOf(stores))
    if (ended.some(({ id }) => id === grant.id)) removeDisposable(stores.home.folder, entry);
  record(stores, endsOf(stores, ended));
  return ended;
}

/** Says why calls may go on passing after a grant has ended. Empty if nothing suggests that they will. */
export function describeRemaining(stores: Stores, ended: Grant): string {
  const others = listGrants(stores).filter((other) => mayOverlap(ended, other));
  const names = others.map((other) => `${other.id} (${describeScope(other)})`).join(', ');
  return names && `The same calls may still pass under ${others.length > 1 ? 'grants' : 'grant'} ${names}.`;
}

/** For a target that Belay took from a call. */
export function disposableTerms(workspace: string, { kind, name }: Target): GrantTerms {
  const list = DISPOSABLE_LIST[kind];
  if (!list) throw new Error(`${name} cannot be named as disposable.`);
  const target = kind === 'path' && name.startsWith(`${workspace}/`) ? `.${name.slice(workspace.length)}` : name;
  // The name is an agent's text, and must not be read back as a pattern.
  if (/[*?[\]{}()!|]/.test(target))
    throw new Error(`${name} would be read as a pattern. Add it to the policy by hand.`);
  return { kind: 'disposable', list, target, workspace, lasts: null };
}

function endsOf({ now }: Stores, grants: readonly Grant[]): Entry[] {
  return grants.map(({ id }) => ({ kind: 'grant-end', at: now(), grantId: id, cause: 'revoked' }));
}

function disposableId(workspace: string, { list, target }: Omit<DisposableEntry, 'repository'>): string {
  return digest(JSON.stringify([workspace, list, target])).slice(0, 8);
}

function disposablesOf({ home }: Stores): { grant: Grant; entry: DisposableEntry }[] {
  return Object.entries(userPolicyIn(home.folder).repositories ?? {}).flatMap(([repository, { disposable }]) => {
    const workspace = repositoryNamed(repository, placesFor(home, home.folder, undefined, []));
    if (workspace === undefined) return [];
    return (Object.keys(disposable) as (keyof Disposable)[]).flatMap((list) =>
      disposable[list].map((target) => {
        const id = disposableId(workspace, { list, target });
        const grant: Grant = { id, kind: 'disposable', list, target, workspace, lasts: null, at: 0, until: null };
        return { grant, entry: { repository, list, target } };
      }),
    );
  });
}

/** As it is in force: while the file is broken, that is its last good version. */
function userPolicyIn(belayHome: string): PolicyFile {
  const file = userPolicyFile(belayHome);
  for (const path of [file, lastGoodCopy(belayHome, file)]) {
    try {
      return parsePolicyFile(readTextIfPresent(path) ?? '', 'user');
    } catch (error) {
      debug(`${path} gives no disposable targets`, error);
    }
  }
  return {};
}
