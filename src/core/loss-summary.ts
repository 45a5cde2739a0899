import { databaseName, describeTable } from './databases';
import type { FileLoss, Loss, LostItem } from './loss';
import { below, isWithin } from './places';
import { onOneLine, plural, truncate } from './text';

const MAX_NAME = 200;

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

/** Relative to the workspace, where it lies in it, and safe to show on one line. */
export function shortPath(path: string, { workspace }: { workspace: string }): string {
  return onOneLine(isWithin(path, workspace) ? below(workspace, path) || '.' : path);
}

export const HOW_LOST: Record<LostItem['how'], string> = {
  deleted: 'deleted',
  emptied: 'emptied',
  reverted: 'reverted',
  cut: 'cut by more than half',
  replaced: 'replaced',
};

/** Such as "NOTES.md (deleted), src/cart.js (reverted), and 3 more". */
export function listLost(items: readonly LostItem[], loss: { workspace: string }, most: number): string {
  const named = items.slice(0, most).map(({ path, kind, how, table }) => {
    if (table) return truncate(`${databaseName(path, loss)}, ${describeTable(table)}`, 2 * MAX_NAME);
    const name = truncate(shortPath(path, loss), MAX_NAME);
    if (kind === 'stash') return `the stash "${name}" (dropped)`;
    if (kind === 'staged') return `the staged version of ${name}`;
    if (kind !== 'commits') return `${name}${kind === 'folder' ? '/' : ''} (${HOW_LOST[how]})`;
    return how === 'deleted'
      ? `${name} (deleted, with commits that nothing else has)`
      : `the latest commits of ${name} (reset away)`;
  });
  return [...named, ...(items.length > most ? [`and ${(items.length - most).toLocaleString('en-US')} more`] : [])].join(
    items.some(({ table }) => table) ? '; ' : ', ',
  );
}
