import { withinAny } from '../../../core/analysis/paths';
import { namesDatabase } from '../../../core/databases';
import { companionOf } from '../../disk/sqlite-file';
import { FLAG, INDEX } from '../../git/checkout-state';
import type { ChangeSet } from '../../log/changes';
import type { Operation } from '../../log/operations';
import type { Version } from '../../log/version';
import type { Store } from '../../store';
import type { Left, RevertOptions, Subject } from '../request';

/** What to take back. Undo, rewind and the restoring of a version differ only in how they make one of these. */
export interface Selection {
  subject: Subject;
  operations: readonly Operation[];
  changes: ChangeSet;
  /** The numbers of the changes that destroyed work. */
  lost: ReadonlySet<number>;
  /** These come back whatever is at their paths now. With no version, the path is to be empty. */
  versions: readonly { path: string; version: Version | undefined; reverts: number[] }[];
  /** Whether newer work at this path may be replaced. */
  mayReplace: (path: string) => boolean;
  /** It is all that the operations did, and not only some paths. */
  isWhole: boolean;
  left: Left[];
  notes: string[];
}

/** Narrows the changes to the paths that the person asked for. */
export function selectChanges(
  store: Store,
  subject: Subject,
  operations: readonly Operation[],
  { files, git, databases }: ChangeSet,
  { paths, keep = [], replace = [], force = false }: RevertOptions,
): Selection {
  const covers = (given: readonly string[]): ((path: string) => boolean) =>
    withinAny([...given, ...given.map(companionOf)]);
  const [isAsked, isKept] = [paths && covers(paths), covers(keep)];
  const replaced = new Set([...replace, ...replace.map(companionOf)]);
  const isWanted = (path: string): boolean => (isAsked?.(path) ?? true) && !isKept(path);
  const names = (given: readonly string[], id: string): boolean => given.some((each) => namesDatabase(each, id));
  const changes = {
    files: files.filter(({ path }) => isWanted(path)),
    git: git.filter(({ name }) => {
      const path = entryPathIn(name);
      return path === undefined ? !paths : isWanted(path);
    }),
    databases: databases.filter(({ path }) => (paths ? names(paths, path) : true) && !names(keep, path)),
  };
  const approved = new Set(operations.flatMap(({ number, intent }) => (intent.approvesHistory ? [number] : [])));
  const approvedData = new Set(operations.flatMap(({ number, intent }) => (intent.approvesDatabases ? [number] : [])));
  const lost = new Set([
    ...operations.flatMap(({ number }) => store.log.losses.get(number)?.items.map(({ change }) => change) ?? []),
    ...databases.flatMap(({ number, operation }) => (approvedData.has(operation) ? [number] : [])),
    ...git.flatMap(({ number, operation, name, before }) =>
      approved.has(operation) && name.startsWith('refs/') && before !== null ? [number] : [],
    ),
  ]);
  return {
    subject,
    operations,
    changes,
    lost,
    versions: [],
    mayReplace: (path) => force || replaced.has(path),
    isWhole: !paths,
    left: [],
    notes: [],
  };
}

/** The file that one of the log's names for an index entry or a flag is about. */
export function entryPathIn(name: string): string | undefined {
  const prefix = [INDEX, FLAG].find((each) => name.startsWith(each));
  return prefix && name.slice(prefix.length);
}
