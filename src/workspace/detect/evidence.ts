import type { Stats } from 'node:fs';
import { ancestry, withinAny } from '../../core/analysis/paths';
import type { Evidence } from '../../core/loss';
import { isWithin } from '../../core/places';
import { MINUTE } from '../../core/time';
import { mainFileOf } from '../disk/sqlite-file';
import { signatureOf } from '../disk/stamps';
import { BRANCH, CHECKOUT, CONFIG, FLAG, INDEX, STASH, TAG } from '../git/checkout-state';
import type { PartChange } from '../log/databases';
import type { EditorChange } from '../log/editor-changes';
import type { Operation, Reverting } from '../log/operations';
import { haveSameContent, isCommitted, type Change, type GitChange } from '../log/version';
import type { EditorWork } from './editor-work';

/** A call of which nothing has been heard for this long is taken for a background program. */
const SILENCE_MS = 10 * MINUTE;

const verbs = (list: string): ReadonlySet<string> => new Set(list.split(' '));
const MOVE_BRANCHES =
  'commit merge rebase cherry-pick revert am pull reset update-ref refs filter-branch filter-repo history subtree';
/** The git commands that say they change each part of git's state. */
const NAMED_BY = {
  move: verbs(MOVE_BRANCHES),
  branch: verbs(`${MOVE_BRANCHES} branch checkout switch worktree fetch init clone`),
  head: verbs(`${MOVE_BRANCHES} branch checkout switch bisect symbolic-ref submodule worktree init clone`),
  stash: verbs('stash rebase pull merge update-ref refs reflog'),
  tag: verbs('tag update-ref refs fetch pull clone'),
  config: verbs(
    'config remote branch checkout switch push submodule worktree sparse-checkout init clone lfs maintenance',
  ),
  checkout: verbs('init clone worktree submodule'),
};
const LEAVE_THE_INDEX = verbs('push fetch tag config remote branch gc prune reflog');

/** What is known of who made one change. */
export interface Cause {
  evidence: Evidence;
  /** None if it is the person's. */
  operations: readonly Operation[];
  isOfEditor?: boolean;
  /** A command in the editor's terminal ran beside the calls, and did not name it either. */
  isBesideTerminal?: boolean;
  /** The calls whose programs may have been running, if no call was open. */
  background?: readonly Operation[];
  /** The step of an undo or a rewind that it is. */
  step?: Reverting<Omit<Change, 'before'>> | Reverting<{ name: string }>;
}

export const BY_EDITOR: Cause = { evidence: 'person', operations: [], isOfEditor: true };

export function isAtWork({ kind, state, started, ended }: Operation, now = Date.now()): boolean {
  if (kind !== 'call' || state === 'background' || state === 'closed') return false;
  return state === 'timed-out' || now - (ended ?? started) < SILENCE_MS;
}

/** Gives each change that a scan has found its evidence. It goes by what was open since the scan before, never by a file's times. */
export class Witness {
  readonly #calls: { operation: Operation; names: (path: string) => boolean; folders: Set<string> }[];
  readonly #between: Cause;
  readonly #steps = new Map<string, { operation: Operation; step: NonNullable<Cause['step']> }>();
  /** The undo or rewind that is writing to each database. */
  readonly #restoring = new Map<string, Operation>();
  readonly #editor: Map<string, EditorChange>;

  /** `unclosed` must have been read after the disk was, or a call that began meanwhile would be missing. */
  constructor(
    unclosed: readonly Operation[],
    editorChanges: readonly EditorChange[],
    private readonly editorWork: EditorWork,
    private readonly worktrees: readonly string[],
  ) {
    this.#calls = unclosed
      .filter((operation) => isAtWork(operation))
      .map((operation) => {
        const { named, removes = [] } = operation.intent;
        const folders = new Set(named.flatMap((path) => [...ancestry(path)]));
        return { operation, names: withinAny([...named, ...removes]), folders };
      });
    const resting = unclosed.filter(
      (operation) => operation.kind === 'call' && operation.intent.scope === 'tree' && !isAtWork(operation),
    );
    const background = [...new Map(resting.map((operation) => [operation.session, operation])).values()];
    this.#between = { evidence: 'person', operations: [], background };
    this.#editor = new Map(editorChanges.map((change) => [change.path, change]));
    for (const operation of unclosed) {
      const { files = [], git = [], databases = [] } = operation.intent.writes ?? {};
      for (const step of files) this.#steps.set(step.path, { operation, step });
      for (const step of git) this.#steps.set(`${step.root}\0${step.name}`, { operation, step });
      for (const step of databases) {
        this.#steps.set(`${step.path}\0${step.name}`, { operation, step });
        this.#restoring.set(step.path, operation);
      }
    }
  }

  /** `byGit` is the cause of the move of HEAD that changed the file's committed version, if one did. */
  ofFile({ path, before, after }: Change, stats: Stats | undefined, byGit?: Cause): Cause {
    const written = this.#steps.get(path);
    const wanted = written && !('name' in written.step) ? written.step.after : undefined;
    if (written && (wanted && after ? haveSameContent(wanted, after) : wanted === after))
      return { evidence: 'named', operations: [written.operation], step: written.step };
    const restoring = this.#restoring.get(mainFileOf(path));
    if (restoring) return { evidence: 'named', operations: [restoring] };
    if (this.#isOfEditor(path, stats)) return BY_EDITOR;
    const isNewFolder = !before && after?.kind === 'folder';
    const naming = this.#calls.filter(({ names, folders }) => names(path) || (isNewFolder && folders.has(path)));
    if (naming.length > 0) return this.#named(naming.map(({ operation }) => operation));
    const reverting = isNewFolder || before?.kind === 'folder' ? this.#revertingBelow(path) : undefined;
    if (reverting) return { evidence: 'named', operations: [reverting] };
    if (byGit?.evidence === 'named') return { evidence: 'named', operations: byGit.operations };
    const followsEditor = byGit?.isOfEditor && (after ? isCommitted(after) : before && isCommitted(before));
    if (followsEditor || this.editorWork.explains({ path, before, after })) return BY_EDITOR;
    const cause = this.#unnamed(path);
    return { ...cause, isBesideTerminal: cause.evidence === 'during' && this.editorWork.ranProgramIn(this.worktrees) };
  }

  /** `checkouts` are the top folders of the checkouts that it concerns. */
  ofGit(change: GitChange, checkouts: readonly string[]): Cause {
    const { root, name } = change;
    const written = this.#steps.get(`${root}\0${name}`);
    if (written) return { evidence: 'named', operations: [written.operation], step: written.step };
    const rebuilt = checkouts.map((top) => this.#steps.get(`${top}\0${CHECKOUT}`)).find(Boolean);
    if (rebuilt) return { evidence: 'named', operations: [rebuilt.operation] };
    const naming = this.#calls.flatMap(({ operation, names }) =>
      namesGitChange(operation.intent.gitVerbs ?? [], change) ||
      names(root) ||
      (name === CHECKOUT && names(`${root}/.git`))
        ? operation
        : [],
    );
    if (naming.length > 0) return this.#named(this.#nearest(naming, root));
    return namesGitChange(this.editorWork.gitVerbsIn(checkouts), change) ? BY_EDITOR : this.#unnamed(root);
  }

  ofPart({ path, name }: PartChange): Cause {
    const [written, asFile] = [this.#steps.get(`${path}\0${name}`), this.#steps.get(path)];
    if (written) return { evidence: 'named', operations: [written.operation], step: written.step };
    if (asFile) return { evidence: 'named', operations: [asFile.operation] };
    const naming = this.#calls.filter(
      ({ operation, names }) => names(path) || operation.intent.databases?.includes(path),
    );
    return naming.length > 0 ? this.#named(naming.map(({ operation }) => operation)) : this.#unnamed(path);
  }

  /** The editor wrote it, and something else may have since. */
  wasEditedByPerson(path: string): boolean {
    return this.#editor.has(path);
  }

  /** Whether an open call asked for this path to be followed. */
  isHeld(path: string): boolean {
    return this.#calls.some(({ operation, names }) => names(path) || operation.intent.extraPaths?.includes(path));
  }

  #isOfEditor(path: string, stats: Stats | undefined): boolean {
    if (this.#editor.size === 0) return false;
    const own = this.#editor.get(path);
    if (own) return own.signature === (stats ? signatureOf(stats) : null);
    return [...ancestry(path)].some((folder) => {
      const signature = this.#editor.get(folder)?.signature;
      return signature !== undefined && (signature === null) === !stats;
    });
  }

  #named(operations: readonly Operation[]): Cause {
    // Of one session's calls, an earlier one that is still open was most likely refused by the agent itself.
    const latest = new Map(operations.map((operation) => [operation.session, operation]));
    const ending = operations.filter(({ ended }) => ended !== null);
    return { evidence: 'named', operations: [...new Set([...latest.values(), ...ending])] };
  }

  #unnamed(path: string): Cause {
    const open = this.#calls.flatMap(({ operation }) => (operation.intent.scope === 'tree' ? operation : []));
    if (open.length > 0) return { evidence: 'during', operations: this.#nearest(open, path) };
    return this.#between;
  }

  /** Those at work in the path's own worktree, if any are. */
  #nearest(operations: readonly Operation[], path: string): readonly Operation[] {
    const worktreeOf = (inner: string): string | undefined =>
      this.worktrees.filter((folder) => isWithin(inner, folder)).sort((a, b) => b.length - a.length)[0];
    if (operations.length < 2 || /\/\.git$/.test(path)) return operations;
    const near = operations.filter(({ intent }) => worktreeOf(intent.cwd ?? '') === worktreeOf(path));
    return near.length > 0 ? near : operations;
  }

  /** An undo makes and removes folders for the sake of the files in them. */
  #revertingBelow(folder: string): Operation | undefined {
    for (const [path, { operation }] of this.#steps) if (isWithin(path, folder)) return operation;
    return undefined;
  }
}

function namesGitChange(used: readonly string[], { name, before, after }: GitChange): boolean {
  if (name.startsWith(INDEX) || name.startsWith(FLAG)) return used.some((verb) => !LEAVE_THE_INDEX.has(verb));
  const kinds = [
    [name.startsWith(BRANCH), before !== null && after !== null ? NAMED_BY.move : NAMED_BY.branch],
    [name === 'HEAD', NAMED_BY.head],
    [name.startsWith(STASH), NAMED_BY.stash],
    [name.startsWith(TAG), NAMED_BY.tag],
    [name.startsWith(CONFIG), NAMED_BY.config],
    [name === CHECKOUT, NAMED_BY.checkout],
  ] as const;
  const naming = kinds.find(([applies]) => applies)?.[1];
  return used.some((verb) => naming?.has(verb));
}
