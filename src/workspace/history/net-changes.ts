import { basename } from 'node:path';
import type { ChangedFile } from '../../core/sessions/timeline';
import { groupBy } from '../group-by';
import { contentKeysOf, isSameVersion, type Change, type Version } from '../log/version';

export interface CallChange extends Change {
  /** The id of the call's operation. */
  call: string;
  /** The call did not name the file. */
  isUncertain?: boolean;
}

/** Changes to one file that follow on from each other, with nobody else's in between. */
export type Run = Pick<Change, 'before' | 'after'>;

export interface NetChange extends ChangedFile {
  /** In the order they happened. There are several where someone else changed the file in between. */
  runs: Run[];
  /** The latest call that changed it. */
  call: string;
}

/** What some calls did in all, by path. `changes` are in the order they happened. */
export function netChanges(changes: readonly CallChange[]): NetChange[] {
  const chains = groupBy(changes, ({ path }) => path);
  const files = [...chains].flatMap(([path, chain]): NetChange[] => {
    const runs = runsOf(chain);
    const kind = !runs.at(-1)?.after ? 'deleted' : runs[0]?.before ? 'modified' : 'added';
    const isUncertain = chain.every((change) => change.isUncertain);
    return runs.length === 0 ? [] : [{ path, kind, runs, call: chain.at(-1)?.call ?? '', isUncertain }];
  });
  return withRenames(files, chains).sort((a, b) => (a.path < b.path ? -1 : 1));
}

function runsOf(steps: readonly Run[]): Run[] {
  const runs: Run[] = [];
  for (const { before, after } of steps) {
    const last = runs.at(-1);
    if (last && isSameVersion(last.after, before)) last.after = after;
    else runs.push({ before, after });
  }
  return runs.filter(({ before, after }) => !isSameVersion(before, after));
}

/** A file was renamed if another came to hold what it held. It may have been edited before the move, or after it. */
function withRenames(files: readonly NetChange[], chains: ReadonlyMap<string, CallChange[]>): NetChange[] {
  const keysOf = (...versions: (Version | undefined)[]): string[] =>
    versions.flatMap((version) => (version ? contentKeysOf(version) : []));
  const gone = groupBy(
    files
      .filter(({ kind, runs }) => kind === 'deleted' && runs[0]?.before)
      .flatMap((file) =>
        keysOf(file.runs[0]?.before, chains.get(file.path)?.at(-1)?.before).map((key) => ({ key, file })),
      ),
    ({ key }) => key,
  );
  const moved = new Set<NetChange>();
  const renamed = files.map((file): NetChange => {
    const first = chains.get(file.path)?.[0];
    if (file.kind !== 'added' || !first) return file;
    const candidates = keysOf(first.after, file.runs.at(-1)?.after)
      .flatMap((key) => gone.get(key) ?? [])
      .map((entry) => entry.file)
      // All empty files are alike, so only one that went in the same call counts.
      .filter((source) => !moved.has(source) && (first.after?.bytes !== 0 || source.call === first.call));
    const source = candidates.find(({ path }) => basename(path) === basename(file.path)) ?? candidates[0];
    if (!source) return file;
    moved.add(source);
    const move = { before: source.runs.at(-1)?.before, after: file.runs[0]?.after };
    const runs = [...source.runs.slice(0, -1), move, ...file.runs.slice(1)];
    return { ...file, kind: 'renamed', from: source.path, runs };
  });
  return renamed.filter((file) => !moved.has(file));
}
