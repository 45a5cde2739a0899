import type { Evidence } from '../../core/loss';
import { onOneLine, truncate } from '../../core/text';
import { logged } from '../../storage/debug-log';
import { statOf } from '../../storage/disk/disk-view';
import { describeObjects } from '../git/blobs';
import { groupBy } from '../group-by';
import { isPlainFolder, type Version } from '../log/version';
import { gitIdOf, isInGit, readVersions, whyUnavailable, whyUnread } from '../objects/contents';
import type { Store } from '../store';

const ID_LENGTH = 12;
const MAX_ACTION = 60;
const MAX_READ_BYTES = 512 * 2 ** 20;

/** One content that a file has had, and that can still be got back. */
export interface KeptVersion {
  /** The same for the same content. */
  id: string;
  /** When a scan first found it, or else when it was last seen. Milliseconds since 1970. */
  at: number;
  /** Of the change that made it. */
  evidence: Evidence;
  /** The id of the call, undo or rewind that made it. */
  call: string | null;
  version: Version;
}

export function versionIdOf({ blob, object, stamp }: Version): string {
  return (blob ?? object ?? stamp ?? '').slice(0, ID_LENGTH);
}

/** The newest first. Content that the file has had more than once is there once. */
export function versionsOf(store: Store, root: string, path: string): KeptVersion[] {
  const { log, objects } = store;
  const found = new Map<string, KeptVersion>();
  const add = (version: Version | undefined, at: number, made?: { evidence: Evidence; operation: number }): void => {
    if (!version || version.kind === 'folder' || whyUnavailable(version, objects)) return;
    const id = versionIdOf(version);
    const known = found.get(id);
    const operation = made && log.operations.get(made.operation);
    const call = operation && operation.kind !== 'between' && operation.kind !== 'editor' ? operation.id : null;
    const about = known && !made ? known : { id, at, evidence: made?.evidence ?? 'person', call };
    found.delete(id);
    // A saved copy is exact, and outlasts git's.
    found.set(id, { ...about, version: known && !objects.has(version.object) ? known.version : version });
  };
  for (const change of log.changes.ofPath(path).filter((each) => each.path === path)) {
    add(change.before, change.at);
    add(change.after, change.at, change);
  }
  const state = log.state(root);
  add(state.file(path)?.version, state.listedAt);
  return [...found.values()].reverse();
}

/** Such as "during make clean". */
export function makerOf({ log }: Store, { call, evidence }: KeptVersion): string {
  const operation = call === null ? undefined : log.operations.find(call);
  if (!operation) return 'not by an agent';
  return `${evidence === 'during' ? 'during' : 'by'} ${truncate(onOneLine(operation.description), MAX_ACTION)}`;
}

export type Sized<Item> = Item & { size: number };

/** A version that only git had, and has pruned since, is left out. */
export async function withSizes<Item extends { version: Version }>(items: readonly Item[]): Promise<Sized<Item>[]> {
  const sizes = await sizesOf(items.map(({ version }) => version));
  return items.flatMap((item, at) => (sizes[at] === undefined ? [] : [{ ...item, size: sizes[at] }]));
}

/** Git is asked about the versions that only it has. There is no size for one that it has pruned. */
async function sizesOf(versions: readonly Version[]): Promise<(number | undefined)[]> {
  const sizes = new Map<string, number>();
  const unknown = versions.filter((version) => version.bytes === undefined && isInGit(version));
  for (const [checkout, group] of groupBy(unknown, (version) => version.checkout ?? '')) {
    const found = await describeObjects(checkout, group.map(gitIdOf)).catch(logged('Git could not be asked for sizes'));
    for (const [id, { size }] of found ?? []) sizes.set(id, size);
  }
  return versions.map((version) => version.bytes ?? sizes.get(gitIdOf(version)));
}

/** A version's bytes, a block at a time. */
export async function contentOf({ objects }: Store, version: Version): Promise<Iterable<Buffer>> {
  if (version.object !== undefined && objects.has(version.object)) return objects.blocks(version.object);
  const content = (await readVersions(objects, [version], MAX_READ_BYTES)).get(version);
  if (!content) throw new Error(`That version cannot be read: ${whyUnread(version, objects, MAX_READ_BYTES)}.`);
  return [content];
}

/** The last content of each file that is gone, the latest to go first. Output is left out. */
export function goneFiles(store: Store, root: string): { path: string; id: string; at: number; version: Version }[] {
  const state = store.log.state(root);
  // No scan has seen these go yet.
  const unseen = [...state.files()].map(([path, { version }]) => ({ path, before: version, at: state.listedAt }));
  return [...unseen, ...store.log.changes.ofGoneFiles(root)].flatMap(({ path, before: version, at }) => {
    if (!version || isPlainFolder(version) || version.isOutput || statOf(path)?.isDirectory() === false) return [];
    return whyUnavailable(version, store.objects) ? [] : [{ path, id: versionIdOf(version), at, version }];
  });
}
