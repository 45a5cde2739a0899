import { withinAny } from '../../core/analysis/paths';
import { MINUTE } from '../../core/time';
import { creditAfter } from '../journal/authorship';
import { Operations, type Operation } from '../journal/operations';
import { isSameVersion, type Change } from '../journal/version';
import { WorkspaceState, type KnownFile } from '../journal/workspace-state';
import type { SnapshotStore } from '../store/snapshot-store';

/** What changed after an operation while no call was known to run, and not by a save in the editor. */
export function changesBetweenCalls(
  operations: Operations,
  workspace: string,
  after: number,
): { from: number; change: Change }[] {
  return operations
    .where("number > ? AND workspace = ? AND kind = 'between'", after, workspace)
    .flatMap(({ number }) => operations.changesOf(number).map((change) => ({ from: number, change })));
}

/** A call that was taken to be over has now reported its end, so what changed in the meantime was its doing after all. */
export function adoptChanges({ database }: SnapshotStore, operation: Operation): void {
  const { number, workspace, intent, state, started } = operation;
  if (state === 'running' && Date.now() - started < MINUTE) return;
  const operations = new Operations(database);
  const names = withinAny(intent.named);
  database.transaction(() => {
    const journal = new WorkspaceState(database, workspace);
    const own = new Map(operations.changesOf(number).map((change) => [change.path, change]));
    const adopted = new Map<string, Change>();
    for (const { from, change } of changesBetweenCalls(operations, workspace, number)) {
      if (intent.scope === 'named' && !names(change.path)) continue;
      operations.forgetChange(from, change.path);
      adopted.set(change.path, { ...change, before: (adopted.get(change.path) ?? change).before });
    }
    const updates = new Map<string, KnownFile>();
    for (const [path, change] of adopted) {
      const mine = own.get(path);
      const cameFirst = mine !== undefined && isSameVersion(mine.after, change.before);
      const [before, last] = cameFirst ? [mine.before, change.after] : [change.before, (mine ?? change).after];
      const after = last && last.authors.length > 0 ? { ...last, ...creditAfter(path, before, operation) } : last;
      operations.forgetChange(number, path);
      operations.recordChange(number, { path, before, after });
      const file = journal.file(path);
      if (file && after && isSameVersion(file.version, after)) updates.set(path, { ...file, version: after });
    }
    if (updates.size > 0) journal.save(updates);
  });
}
