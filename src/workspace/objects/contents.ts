import { logged } from '../../storage/debug-log';
import { attempt } from '../../storage/disk/disk-view';
import { readBlobs } from '../git/blobs';
import { groupBy } from '../group-by';
import { isCommitted, isOnlyInGit, UNSAVED_BECAUSE, type Version } from '../log/version';
import type { ObjectStore } from './object-store';

/** The content of each version that the store or git still has, unless it is larger than `maxBytes`. */
export async function readVersions(
  objects: ObjectStore,
  versions: readonly Version[],
  maxBytes: number,
): Promise<Map<Version, Buffer>> {
  const contents = new Map<Version, Buffer>();
  const inGit: Version[] = [];
  for (const version of versions.filter(({ kind, bytes = 0 }) => kind !== 'folder' && bytes <= maxBytes)) {
    const { object } = version;
    const content = object === undefined ? undefined : attempt(() => objects.read(object));
    if (content) contents.set(version, content);
    else if (isInGit(version)) inGit.push(version);
  }
  for (const [checkout, group] of groupBy(inGit, (version) => version.checkout ?? '')) {
    const blobs = await readBlobs(checkout, group.map(gitIdOf), maxBytes).catch(
      logged('Committed files could not be read'),
    );
    for (const version of group) {
      const content = blobs?.get(gitIdOf(version));
      if (content) contents.set(version, content);
    }
  }
  return contents;
}

/** Whether a commit had it, so that it needs no copy. */
export function isInGit(version: Version): boolean {
  return version.checkout !== undefined && (isOnlyInGit(version) || isCommitted(version));
}

export function gitIdOf(version: Version): string {
  return (isCommitted(version) ? version.committed : version.blob) ?? '';
}

/** Why a version cannot be had, from the store or from git, if it cannot. */
export function whyUnavailable(version: Version, objects: ObjectStore): string | undefined {
  const { kind, object, unsaved } = version;
  if ((kind === 'folder' && !unsaved) || isInGit(version) || objects.has(object)) return undefined;
  if (unsaved) return UNSAVED_BECAUSE[unsaved];
  return objects.isListed(object) ? 'its saved copy is damaged' : 'its saved copy was removed to make room';
}

/** Why `readVersions` gave nothing for this version. */
export function whyUnread(version: Version, objects: ObjectStore, maxBytes: number): string {
  const lack = isOnlyInGit(version) ? 'git no longer has it, or it is too large to show' : 'its saved copy is damaged';
  return whyUnavailable(version, objects) ?? ((version.bytes ?? 0) > maxBytes ? 'it is too large to show' : lack);
}
