import { readFile } from 'node:fs/promises';
import { logged } from '../../storage/debug-log';
import { runGit } from '../git/git';
import { groupBy } from '../group-by';
import { isCommitted, isOnlyInGit, UNSAVED_BECAUSE, type Version } from '../journal/version';
import type { ObjectStore } from '../store/object-store';

/** The content of each version that the store or git still has, unless it is larger than `maxBytes`. */
export async function readVersions(
  objects: ObjectStore,
  versions: readonly Version[],
  maxBytes: number,
): Promise<Map<Version, Buffer>> {
  const contents = new Map<Version, Buffer>();
  const inGit: Version[] = [];
  for (const version of versions.filter(({ kind, bytes = 0 }) => kind !== 'folder' && bytes <= maxBytes)) {
    const { object, bytes = 0 } = version;
    if (object !== undefined && objects.has({ object, bytes }))
      contents.set(version, await readFile(objects.pathOf(object)));
    else if (isOnlyInGit(version) || isCommitted(version)) inGit.push(version);
  }
  const idOf = (version: Version): string => (isCommitted(version) ? version.committed : version.blob) ?? '';
  for (const [checkout, group] of groupBy(inGit, (version) => version.checkout ?? '')) {
    if (checkout === '') continue;
    const blobs = await readBlobs(checkout, group.map(idOf), maxBytes).catch(
      logged('Committed files could not be read'),
    );
    for (const version of group) {
      const content = blobs?.get(idOf(version));
      if (content) contents.set(version, content);
    }
  }
  return contents;
}

/** Why `readVersions` gave nothing for this version. */
export function whyUnread(version: Version, maxBytes: number): string {
  if (version.unsaved) return UNSAVED_BECAUSE[version.unsaved];
  if ((version.bytes ?? 0) > maxBytes) return 'it is too large to show';
  return isOnlyInGit(version)
    ? 'git no longer has it, or it is too large to show'
    : 'its saved copy was removed to make room';
}

async function readBlobs(checkout: string, ids: readonly string[], maxBytes: number): Promise<Map<string, Buffer>> {
  const ask = (mode: string, wanted: readonly string[]): Promise<Buffer> =>
    runGit(checkout, ['cat-file', mode], { input: wanted.map((id) => `${id}\n`).join('') });
  const found = String(await ask('--batch-check', [...new Set(ids)]))
    .split('\n')
    .map((line) => line.split(' '))
    .flatMap(([id = '', type, size]) =>
      type === 'blob' && Number(size) <= maxBytes ? [{ id, size: Number(size) }] : [],
    );
  const output = await ask(
    '--batch',
    found.map(({ id }) => id),
  );
  const blobs = new Map<string, Buffer>();
  let at = 0;
  for (const { id, size } of found) {
    const start = output.indexOf('\n', at) + 1;
    blobs.set(id, output.subarray(start, start + size));
    at = start + size + 1;
  }
  return blobs;
}
