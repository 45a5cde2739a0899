import { placeOf } from '../../core/analysis/files/zones';
import type { CallContext } from '../../core/call-context';
import { isBuildOutput, isToolOutput } from '../../core/disposable';
import { summariseLosses } from '../../core/loss-summary';
import type { EntryKind, Places } from '../../core/places';
import { messageOf, plural } from '../../core/text';
import { entryKind, statOf } from '../../storage/disk/disk-view';
import type { Checkout } from '../disk/locate';
import { signatureOf } from '../disk/stamps';
import { walk, type Region } from '../disk/walk';
import { newId, type SnapshotLabel } from '../log/operations';
import { whyUnavailable } from '../objects/contents';
import { scan } from '../scan/scan';
import type { Store } from '../store';
import { MAX_FILES, type Assessment, type WantedFile } from './assess';

/** How much is spent on what git or a copy should hold anyway. */
const MAX_SPARE_BYTES = 100 * 2 ** 20;

/** What was saved for a call that is about to run. */
export interface Saved {
  /** Absent if nothing that it takes is worth listing. */
  snapshot?: { id: string; label: SnapshotLabel };
  /** What scans must go on following until the call is over. */
  extraPaths: string[];
  extraCheckouts: Checkout[];
  buffers: { path: string; text: string }[];
}

/** Has a scan save what an action is about to take, also where scans do not look. Only an approved action may be saved in part. */
export async function saveBeforehand(
  store: Store,
  context: CallContext,
  { plan, losses }: Assessment,
  { gated }: { gated: boolean },
): Promise<Saved> {
  const { places } = context;
  const { root } = places.workspace;
  const { needed, spare, refs, deleted } = plan;
  const isDue = needed.length + spare.length + refs.length > 0 || (gated && deleted.length > 0);
  const onDisk = needed.filter(({ text }) => text === undefined);
  let room = MAX_SPARE_BYTES;
  const rest = [...spare, ...contentsOf(deleted, places, isDue)].filter(
    ({ bytes }) => bytes <= room && (room -= bytes) >= 0,
  );
  const whyUnsaved = (path: string): string | undefined => {
    const [stats, known] = [statOf(path), state.file(path)];
    if (!stats || stats.isDirectory()) return undefined;
    return known?.version ? whyUnavailable(known.version, store.objects) : 'it could not be read';
  };
  let state = store.log.state(root);
  const isInHand = (path: string): boolean => {
    const [stats, known] = [statOf(path), state.file(path)];
    return !stats || (known?.heldAt === undefined && known?.signature === signatureOf(stats) && !whyUnsaved(path));
  };
  const extraPaths = [...new Set([...onDisk, ...rest].map(({ path }) => path))].filter((path) => !isInHand(path));
  const extraCheckouts = plan.checkouts.filter((checkout) => placeOf(checkout.root, places).kind !== 'workspace');
  const wantsScan = extraPaths.length + extraCheckouts.length > 0;
  const { fault } = wantsScan ? await scan(store, context, { paths: extraPaths, checkouts: extraCheckouts }) : {};
  state = store.log.state(root);

  // What is only spare may go unsaved for want of room, but not because the store has failed.
  const unsaved = [...onDisk, ...(fault === undefined ? [] : spare)].find(({ path }) => whyUnsaved(path));
  if (unsaved && !gated)
    throw new Error(
      fault === undefined ? `${unsaved.path} has no copy, because ${whyUnsaved(unsaved.path) ?? ''}` : messageOf(fault),
    );
  await store.objects.sync(
    onDisk.flatMap(({ path }) => (whyUnsaved(path) ? [] : (state.file(path)?.version?.object ?? []))),
  );
  const buffers = needed.flatMap(({ path, text }) => (text === undefined ? [] : { path, text }));
  if (!isDue && plan.kind === 'overwrite') return { extraPaths, extraCheckouts, buffers };

  const files = new Set(
    [...needed, ...rest].filter(({ path }) => !statOf(path)?.isDirectory()).map(({ path }) => path),
  );
  const label: SnapshotLabel = {
    taken: store.now(),
    kind: gated && deleted.length > 0 ? 'destruction' : plan.kind,
    summary:
      summariseLosses(losses) ||
      refs.map(({ name }) => name).join(', ') ||
      (files.size > 0 ? plural(files.size, 'file') : 'output'),
    gated,
    personal: plan.isPersonal,
    complete: !unsaved && plan.isComplete,
  };
  return { snapshot: { id: newId(), label }, extraPaths, extraCheckouts, buffers };
}

/** The folders in these regions, for their modes, and with `withFiles` their files too. Output is left to the scans. */
function contentsOf(regions: readonly Region[], places: Places, withFiles: boolean): WantedFile[] {
  const contents: WantedFile[] = [];
  for (const { path: root, covers } of regions) {
    const visit = (path: string, kind: EntryKind): 'enter' | 'skip' | 'stop' => {
      if (contents.length >= MAX_FILES) return 'stop';
      const { name, kind: place } = placeOf(path, places);
      if (path === places.belayHome || isToolOutput(name) || (kind === 'folder' && isBuildOutput(name))) return 'skip';
      if (place === 'workspace' && /(?:^|\/)\.(?:git|jj)$/.test(name)) return 'skip';
      if ((withFiles || kind === 'folder') && (covers?.(path, kind) ?? true))
        contents.push({ path, bytes: kind === 'file' ? (statOf(path)?.size ?? 0) : 0 });
      return 'enter';
    };
    const stats = statOf(root);
    if (stats && visit(root, entryKind(stats)) === 'enter' && stats.isDirectory()) walk(root, MAX_FILES, visit);
  }
  return contents;
}
