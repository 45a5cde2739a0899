import { rewindStartOf } from '../../governor/sessions/rewind-start';
import type { RewindStart } from '../../workspace/revert/request';
import type { Context } from '../context';
import { revertWithPreview } from '../undo/preview';

export function rewindWithPreview(
  context: Context,
  workspace: string,
  { from, paths }: { from: RewindStart; paths?: string[] },
): Promise<void> {
  return revertWithPreview(context, workspace, { kind: 'rewind', from: rewindStartOf(context.governor, from), paths });
}
