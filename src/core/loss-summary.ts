import type { FileLoss, Loss } from './loss';
import { plural } from './text';

/** Such as "3 files with uncommitted changes (+120 −14), 1 untracked file, 2 unpushed commits". Empty for none. */
export function summariseLosses(losses: readonly Loss[]): string {
  const count = (kind: Loss['kind']): number =>
    losses.reduce((sum, loss) => sum + (loss.kind !== kind ? 0 : 'count' in loss ? loss.count : 1), 0);
  const phrase = (kind: Loss['kind'], noun: string, suffix = ''): string =>
    count(kind) === 0 ? '' : plural(count(kind), noun) + suffix;
  const modified = losses.filter((loss): loss is FileLoss => loss.kind === 'modified');
  return [
    phrase('modified', 'file', ` with uncommitted changes${changedLines(modified)}`),
    phrase('unsaved', 'file', ' with unsaved edits'),
    phrase('untracked', 'untracked file'),
    phrase('ignored', 'git-ignored file'),
    phrase('outside', 'file', ' outside the workspace'),
    phrase('commits', 'unpushed commit'),
    count('stash') === 0 ? '' : plural(count('stash'), 'stash', 'stashes'),
  ]
    .filter(Boolean)
    .join(', ');
}

function changedLines(files: readonly FileLoss[]): string {
  const added = files.reduce((sum, file) => sum + (file.added ?? 0), 0);
  const removed = files.reduce((sum, file) => sum + (file.removed ?? 0), 0);
  return added + removed === 0 ? '' : ` (+${added.toLocaleString('en-US')} −${removed.toLocaleString('en-US')})`;
}
