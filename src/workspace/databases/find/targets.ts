import type { CallContext } from '../../../core/call-context';
import { isOnServer } from '../../../core/databases';
import { below, isWithin } from '../../../core/places';
import { isRegenerated } from '../../detect/regenerated';
import { hasWholePages, isSqliteFile } from '../../disk/sqlite-file';
import type { FollowedDatabase } from '../../log/databases';
import type { Version } from '../../log/version';
import type { WorkspaceState } from '../../log/workspace-state';
import { addressIn, idOf, USUAL_PORT, type Address } from './address';
import { engineAt } from './place';
import { foldersWithSettings, isExcluded, isTestDatabase, serversNamed } from './servers';

/** A database to follow. One with no address is a SQLite file. */
export interface Target {
  id: string;
  address?: Address;
  isFromCall?: boolean;
}

/** Past this many, a SQLite file is saved only as a file. */
const MAX_FILES = 20;
const OF_THE_SERVER = /^(?:postgres|template\d|mysql|sys|\w+_schema)$/;

/** By workspace. Going through all of its files is left to the scans that list them all anyway. */
const settingsFolders = new Map<string, string[]>();

interface Search {
  /** The paths at which the workspace differs from the journal's record. */
  changed?: string[];
  /** What the changed settings files held. A database that only they name gets a last look. */
  former?: ReadonlyMap<string, string>;
  isWhole?: boolean;
  fromCalls: readonly string[];
}

/** The databases on servers. */
export async function serverTargets(
  context: CallContext,
  state: WorkspaceState,
  followed: ReadonlyMap<string, FollowedDatabase>,
  { changed = [], former, isWhole = false, fromCalls }: Search,
): Promise<Target[]> {
  const { root, folders } = context.places.workspace;
  const earlier = (isWhole ? undefined : settingsFolders.get(root)) ?? foldersWithSettings(state.files().keys());
  const inner = [...new Set([...earlier, ...foldersWithSettings(changed)])];
  settingsFolders.set(root, inner);
  const isOwn = (folder: string): boolean =>
    folders.some(
      (top) => isWithin(folder, top) && !/(?:^|\/)(?:tests?|fixtures?|examples?)(?:\/|$)/.test(below(top, folder)),
    );
  const targets = new Map<string, Target>();
  const searched = [...new Set([...folders, ...inner.filter(isOwn)])];
  const knownEngine = (named: Address): string | undefined =>
    Object.keys(USUAL_PORT).find((engine) => followed.has(idOf({ ...named, engine })));
  const leaving = former?.size ? [...serversNamed(searched, context, former).values()].filter(knownEngine) : [];
  for (const named of [...serversNamed(searched, context).values(), ...leaving]) {
    const address = { ...named, engine: named.engine || (knownEngine(named) ?? (await engineAt(named)) ?? 'database') };
    if (!targets.has(idOf(address))) targets.set(idOf(address), { id: idOf(address), address });
  }
  for (const id of fromCalls) {
    const named = addressIn(id);
    if (!named || targets.has(id) || isExcluded(id, context)) continue;
    if (OF_THE_SERVER.test(named.name) || isTestDatabase(named.name)) continue;
    // A call's own password is never stored, so a restore could not use it.
    const sibling = [...targets.values()].find(
      ({ address }) => address && idOf({ ...address, name: named.name }) === id,
    );
    targets.set(id, {
      id,
      address: { ...(sibling?.address ?? { ...named, host: '' }), name: named.name },
      isFromCall: true,
    });
  }
  return [...targets.values()];
}

/** The SQLite files among those that are followed already, and those that may be new. */
export function fileTargets(
  context: CallContext,
  followed: ReadonlyMap<string, FollowedDatabase>,
  candidates: Iterable<readonly [string, Version | undefined]>,
): Target[] {
  const { root, folders } = context.places.workspace;
  const paths = new Set([...followed.keys()].filter((id) => !isOnServer(id)));
  for (const [path, version] of candidates) {
    if (version?.kind !== 'file' || !hasWholePages(version.bytes) || version.isOutput) continue;
    // The scan has run out of time for bulk data, and the next one comes back to it.
    if (version.unsaved === 'not-yet') continue;
    if (folders.some((top) => isWithin(path, top)) && !isRegenerated(below(root, path), { isTracked: false }))
      paths.add(path);
  }
  const found = [...paths].filter((path) => !isExcluded(path, context) && isSqliteFile(path));
  return found.slice(0, MAX_FILES).map((id) => ({ id }));
}
