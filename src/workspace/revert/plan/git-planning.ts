import type { LoggedChange, LoggedGitChange } from '../../log/changes';
import type { Reverting } from '../../log/operations';
import { isCommitted, isPlainFolder, type GitChange } from '../../log/version';
import type { Store } from '../../store';
import type { PresentGit } from './present-git';
import type { Left, RevertOptions } from '../request';
import type { Selection } from '../select/selection';
import { numbersOf } from './walk-back';

export const GONE_FROM_GIT = 'git no longer has it, and Belay has no copy';

/** `before` is what must still be there when the step is taken. */
export interface GitStep extends Reverting<GitChange> {
  /** It is taken only if these files come back, since the stash that it drops holds them. */
  needs?: readonly string[];
  /** For a checkout that is brought back: the tracked files that are not to be checked out. */
  skips?: readonly string[];
}

export interface GitPlan {
  steps: GitStep[];
  left: Left[];
  notes: string[];
  /** The numbers of the changes that need no step to be taken back. */
  settled: number[];
  /** The changes of files that are still to be planned. Those that a commit holds in place are not among them. */
  files: LoggedChange[];
}

/** What the stages of planning git's part share. Each takes the changes that it has dealt with off the list. */
export class GitPlanning {
  readonly plan: GitPlan;
  changes: LoggedGitChange[];
  readonly lost: Set<number>;
  /** The commits and blobs that neither git nor the packs have. */
  readonly missing = new Set<string>();

  constructor(
    readonly store: Store,
    readonly selection: Selection,
    readonly options: RevertOptions,
    readonly present: PresentGit,
  ) {
    this.plan = { steps: [], left: [], notes: [], settled: [], files: selection.changes.files };
    this.changes = selection.changes.git;
    this.lost = new Set(selection.lost);
  }

  take(isWanted: (change: LoggedGitChange) => boolean): LoggedGitChange[] {
    const taken = this.changes.filter(isWanted);
    this.changes = this.changes.filter((change) => !isWanted(change));
    return taken;
  }

  /** Takes back a run of one name's changes. */
  revert(chain: readonly LoggedGitChange[], present: string | null, more: Partial<GitStep> = {}): void {
    const [first] = chain;
    if (!first) return;
    const { root, name, before: after } = first;
    if (after === present) this.settle(chain);
    else this.plan.steps.push({ root, name, before: present, after, reverts: numbersOf(chain), ...more });
  }

  settle(changes: readonly { number: number }[]): void {
    for (const { number } of changes) this.plan.settled.push(number);
  }

  leave(path: string, reason: string, more: Partial<Left> = {}): void {
    this.plan.left.push({ path, reason, ...more });
  }

  isKept(name: string): boolean {
    return this.options.keep?.includes(name) ?? false;
  }
}

/** Whether the change only came with a commit, a switch or the like, and holds nobody's uncommitted work. */
export function followsHead({ before, after }: LoggedChange): boolean {
  return [before, after].every((side) => !side || isPlainFolder(side) || isCommitted(side));
}
