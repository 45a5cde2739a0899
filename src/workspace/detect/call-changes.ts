import type { CallContext } from '../../core/call-context';
import type { LostItem } from '../../core/loss';
import type { ChangeSet, LoggedChange, LoggedGitChange, LoggedPartChange } from '../log/changes';
import { isSamePart } from '../log/databases';
import type { Operation } from '../log/operations';
import { isSameVersion, type Version } from '../log/version';
import type { WorkspaceState } from '../log/workspace-state';
import type { Store } from '../store';
import type { Ownership } from './ownership';

/** Changes of one thing that followed each other, as one. It has the number of the first, and `last` is that of the last. */
export type Run<Logged> = Logged & { last: number };

/** A change that destroyed work. */
export interface Destruction extends Run<LoggedChange> {
  before: Version;
  how: LostItem['how'];
  owner: LostItem['owner'];
}

/** What changed while a call was at work, and all that is needed to judge it. */
export interface CallChanges {
  store: Store;
  context: CallContext;
  call: Operation;
  files: readonly Run<LoggedChange>[];
  git: readonly Run<LoggedGitChange>[];
  databases: readonly Run<LoggedPartChange>[];
  state: WorkspaceState;
  ownership: Ownership;
}

/** Another session's scan may catch a file half written, so a call is judged by where it left each thing. */
export function runsOf({ files, git, databases }: ChangeSet): Pick<CallChanges, 'files' | 'git' | 'databases'> {
  return {
    files: joined(
      files,
      ({ path }) => path,
      (earlier, later) => isSameVersion(earlier.after, later.before),
    ),
    git: joined(
      git,
      ({ root, name }) => `${root}\0${name}`,
      (earlier, later) => earlier.after === later.before,
    ),
    databases: joined(
      databases,
      ({ path, name }) => `${path}\0${name}`,
      (earlier, later) => isSamePart(earlier.after, later.before),
    ),
  };
}

function joined<Logged extends LoggedChange | LoggedGitChange | LoggedPartChange>(
  changes: readonly Logged[],
  keyOf: (change: Logged) => string,
  follows: (earlier: Logged, later: Logged) => boolean,
): Run<Logged>[] {
  const runs: Run<Logged>[] = [];
  const latest = new Map<string, Run<Logged>>();
  for (const change of changes) {
    const run = latest.get(keyOf(change));
    if (run && follows(run, change)) Object.assign(run, { after: change.after, last: change.number });
    else {
      const fresh = { ...change, last: change.number };
      latest.set(keyOf(change), fresh);
      runs.push(fresh);
    }
  }
  return runs;
}
