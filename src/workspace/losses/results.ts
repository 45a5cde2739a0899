import { placeOf } from '../../core/analysis/files/zones';
import { mayBeResults } from '../../core/disposable';
import { statOf } from '../../storage/disk/disk-view';
import type { SnapshotItem } from '../store/snapshot';
import type { AssessmentDeps } from './deps';
import type { StepSimulator } from './step-simulator';

const MAX_FILES = 500;
const MAX_BYTES = 20 * 2 ** 20;

/** People keep results of their own under names such as `out`, and no build brings those back. */
export function resultsAmong(
  output: ReadonlySet<string>,
  simulator: StepSimulator,
  { context, ownership }: AssessmentDeps,
): SnapshotItem[] {
  const paths = [...output];
  const likeliestFirst = new Set([
    ...paths.filter((path) => mayBeResults(placeOf(path, context.places).name)),
    ...paths,
  ]);
  let room = MAX_BYTES;
  return [...likeliestFirst].slice(0, MAX_FILES).flatMap((path) => {
    const outcome = simulator.outcomeFor({ path, entry: 'file', git: 'ignored' });
    const bytes = statOf(path)?.size ?? 0;
    if (!outcome || outcome.removal.cause === 'overwrite' || bytes > room || ownership.wroteLast(path)) return [];
    room -= bytes;
    return [{ path, bytes }];
  });
}
