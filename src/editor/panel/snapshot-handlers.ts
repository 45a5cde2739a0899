import * as z from 'zod';
import type { LoggedVerdict } from '../../ledger/ledger';
import { COMPARE, UNDO, type VerdictDetail } from '../../panel/endpoints';
import { getSnapshot, type Snapshot } from '../../workspace/history/snapshots';
import type { Context } from '../context';
import { revertWithPreview } from '../undo/preview';
import { compareWithSaved } from '../undo/saved-files';
import { action } from './handler';
import { loggedVerdict, NAME, PATH } from './ledger-access';

export const SNAPSHOT_HANDLERS = [
  action(COMPARE, z.strictObject({ id: NAME, path: PATH }), async ({ id, path }, { context }) => {
    await compareWithSaved(context, await snapshotOf(context, id, path), path);
  }),

  action(UNDO, z.strictObject({ id: NAME, path: PATH.optional() }), async ({ id, path }, { context }) => {
    const snapshot = await snapshotOf(context, id, path);
    const paths = path === undefined ? undefined : [path];
    await revertWithPreview(context, snapshot.workspace, { kind: 'undo', id: snapshot.id, paths });
  }),
];

export async function savedWork({ governor }: Context, verdict: LoggedVerdict): Promise<VerdictDetail['saved']> {
  if (verdict.snapshot === null) return null;
  const store = (await governor.stores.workspaces()).existing();
  if (!store?.log.operations.find(verdict.snapshot)?.label) return 'expired';
  const snapshot = getSnapshot(store, verdict.snapshot);
  return { ...contentsOf(snapshot), complete: snapshot.complete, restored: snapshot.restored };
}

function contentsOf({ files, refs }: Snapshot): { files: string[]; refs: string[] } {
  return {
    files: files.filter(({ kind }) => kind !== 'folder').map(({ path }) => path),
    refs: refs.map(({ kind, name }) => `${kind} ${name}`),
  };
}

/** The page names only a verdict, and a path that its snapshot must hold. */
async function snapshotOf(context: Context, verdictId: string, path: string | undefined): Promise<Snapshot> {
  const { snapshot: id } = await loggedVerdict(context, verdictId);
  if (id === null) throw new Error('Nothing was saved for that action.');
  const snapshot = getSnapshot((await context.governor.stores.workspaces()).existing(), id);
  if (path === undefined || snapshot.files.some((file) => file.path === path)) return snapshot;
  throw new Error(`The snapshot does not hold ${path}.`);
}
