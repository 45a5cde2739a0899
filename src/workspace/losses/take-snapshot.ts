import type { CallContext } from '../../core/call-context';
import { summariseLosses } from '../../core/loss-summary';
import { plural } from '../../core/text';
import { Capture, contentsOf } from '../store/capture';
import { WORTH } from '../store/room';
import type { SnapshotItem, SnapshotPlan } from '../store/snapshot';
import type { SnapshotStore } from '../store/snapshot-store';
import { MAX_FILES, type Assessment } from './assess';
import type { AssessmentDeps } from './deps';

/** How much a snapshot may spend on what git or a copy should hold anyway. */
const MAX_SPARE_BYTES = 100 * 2 ** 20;

export interface Occasion {
  description: string;
  /** The person approved the action. */
  gated: boolean;
}

/** Whether the action may not run without a snapshot. */
export function isDue({ needed, spare, refs, deleted }: SnapshotPlan, { gated }: Occasion): boolean {
  return needed.length + spare.length + refs.length > 0 || (gated && deleted.length > 0);
}

/** Saves what an action is about to take, also where the journal does not look. Returns no id if none of it is there. */
export async function takeSnapshot(
  store: SnapshotStore,
  { plan, losses }: Assessment,
  { places, policy }: CallContext,
  occasion: Occasion,
  ownership: AssessmentDeps['ownership'],
): Promise<string | undefined> {
  const { description, gated } = occasion;
  const room = store.room(policy.snapshots);
  const needed = new Set(plan.needed);
  const fits = (item: SnapshotItem): boolean =>
    room.take(item.bytes, gated ? WORTH.pinned : needed.has(item) ? WORTH.onlyCopy : WORTH.oldScratch);
  const capture = new Capture(store.objects, fits, (path, stats) => ownership.versionOf(path, stats)?.object);
  const refs = [];
  for (const ref of plan.refs) refs.push(await capture.takeRef(ref));
  const unsaved = await capture.take(plan.needed);
  const complete = unsaved.length === 0 && plan.isComplete;
  if (!complete && !gated) throw new Error('there is no room for it within the size limit on snapshots');
  const rest = isDue(plan, occasion) ? contentsOf(plan.deleted, places, MAX_FILES) : [];
  await capture.takeIfPossible([...plan.spare, ...plan.extras, ...rest], MAX_SPARE_BYTES);
  const { files } = capture;
  if (files.length + refs.length + unsaved.length === 0) return undefined;

  const fileCount = files.filter(({ kind }) => kind !== 'folder').length;
  return store.add({
    workspace: places.workspace.root,
    kind: gated && plan.deleted.length > 0 ? 'destruction' : plan.kind,
    description,
    summary: summariseLosses(losses) || refs.map(({ name }) => name).join(', ') || plural(fileCount, 'file'),
    gated,
    personal: plan.isPersonal,
    complete,
    operation: null,
    files,
    refs,
    unsaved,
  });
}
