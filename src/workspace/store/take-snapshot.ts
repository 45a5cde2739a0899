import type { CallContext } from '../../core/call-context';
import { summariseLosses } from '../../core/loss-summary';
import { plural, truncate } from '../../core/text';
import { MAX_FILES, type Assessment } from '../losses/assess';
import { holdsOverwritten } from '../undo/default-undo';
import { Capture, contentsOf } from './capture';
import type { SnapshotPlan } from './snapshot';
import type { SnapshotStore } from './snapshot-store';

/** How much a snapshot may spend on what git or a copy should hold anyway. */
const MAX_SPARE_BYTES = 100 * 2 ** 20;
const MAX_DESCRIPTION = 500;

export interface Occasion {
  description: string;
  /** The person approved the action. */
  gated: boolean;
}

/** Whether the action may not run without a snapshot. */
export function isDue({ needed, spare, refs, deleted }: SnapshotPlan, { gated }: Occasion): boolean {
  return needed.length + spare.length + refs.length > 0 || (gated && deleted.length > 0);
}

/** Saves what an action is about to take. Returns no id if none of it is there to save. */
export async function takeSnapshot(
  store: SnapshotStore,
  { plan, losses }: Assessment,
  { places, policy }: CallContext,
  occasion: Occasion,
  now: number,
): Promise<string | undefined> {
  const { description, gated } = occasion;
  const capture = new Capture(store.objects, store.room(policy.snapshots));
  const refs = [];
  for (const ref of plan.refs) refs.push(await capture.takeRef(ref));
  const complete = (await capture.take(plan.needed)) && plan.isComplete;
  if (!complete && !gated) throw new Error('there is no room for it within the size limit on snapshots');
  const rest = isDue(plan, occasion) ? contentsOf(plan.deleted, places, MAX_FILES) : [];
  await capture.takeIfPossible([...plan.spare, ...plan.extras, ...rest], MAX_SPARE_BYTES);
  const { files } = capture;
  if (files.length + refs.length === 0) return undefined;

  const workspace = places.workspace.root;
  const fileCount = files.filter(({ kind }) => kind !== 'folder').length;
  const id = store.add({
    workspace,
    kind: gated && plan.deleted.length > 0 ? 'destruction' : plan.kind,
    description: truncate(description, MAX_DESCRIPTION),
    summary: summariseLosses(losses) || refs.map(({ name }) => name).join(', ') || plural(fileCount, 'file'),
    gated,
    personal: plan.isPersonal && !(plan.isOwnRewrite && holdsOverwritten(store, workspace, files, now)),
    complete,
    files,
    refs,
  });
  store.prune(policy.snapshots, workspace, id);
  return id;
}
