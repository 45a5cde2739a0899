import type { CallContext } from '../../core/call-context';
import { plural } from '../../core/text';
import { logged } from '../../storage/debug-log';
import { statOf } from '../../storage/disk/disk-view';
import { stampOf } from '../disk/stamps';
import { Operations, type Operation } from '../journal/operations';
import { Scan } from '../journal/scan';
import { isOnlyInGit, type Change } from '../journal/version';
import { WorkspaceState } from '../journal/workspace-state';
import { Capture } from '../store/capture';
import type { SavedFile } from '../store/snapshot';
import type { SnapshotStore } from '../store/snapshot-store';
import { FileWriter } from './apply-files';
import { applyGit, describeGitSteps } from './apply-git';
import { planGit } from './git-plan';
import { FilePlanner, type Left, type RevertPlan } from './plan';

/** What an undo or a rewind did, or in a dry run would do. */
export interface Reverted {
  /** The files and links that were written. */
  restored: string[];
  /** The files that were removed, because they were not there before. */
  removed: string[];
  /** How many already had the right content. */
  unchanged: number;
  /** What was done to branches, the index, stashes and folders that were in the way, a sentence each. */
  notes: string[];
  /** What could not be put back. */
  failed: Left[];
  /** The snapshot that undoes this. */
  replaced?: string;
}

export interface RevertRequest {
  /** In the order they happened. */
  operations: readonly Operation[];
  /** Narrows it to some files, and then git is left alone. */
  only?: (path: string) => boolean;
  /** Whether a file comes back even though it has changed since. */
  isForced?: (path: string) => boolean;
}

/** Undo and rewind are both this: take back some operations, as an operation that can itself be taken back. */
export class Revert {
  readonly #operations: Operations;

  constructor(
    private readonly store: SnapshotStore,
    private readonly context: CallContext,
  ) {
    this.#operations = new Operations(store.database);
  }

  /** Call first, so that the journal has what is there now. An undo must not depend on it, since the disk may be full. */
  async catchUp(finishing?: number): Promise<void> {
    await new Scan(this.store, this.context, { depth: 'whole', finishing })
      .run()
      .catch(logged('The scan around an undo failed'));
  }

  /** `savedFiles` gives what a snapshot adds, once it is known what happens to git. */
  async plan(
    { operations, only, isForced }: RevertRequest,
    savedFiles: (git: RevertPlan['git']) => SavedFile[] = () => [],
  ): Promise<RevertPlan> {
    const state = new WorkspaceState(this.store.database, this.context.places.workspace.root);
    const git = await planGit(
      only ? [] : operations.flatMap(({ number }) => this.#operations.gitChangesOf(number)),
      state.checkouts,
    );
    const followsHead = ({ before, after }: Change): boolean =>
      [before, after].every((side) => !side || (isOnlyInGit(side) && git.stuck.has(side.checkout ?? '')));
    const changes = operations.flatMap(({ number }) => this.#operations.changesOf(number));
    const planner = new FilePlanner(state, this.store.objects);
    planner.revert(
      changes.filter((change) => (only?.(change.path) ?? true) && !(git.stuck.size > 0 && followsHead(change))),
      isForced,
    );
    const saved = savedFiles(git.steps).filter(({ path }) => only?.(path) ?? true);
    planner.restore(saved);
    const { files, unchanged, left } = planner.plan();
    const folders = saved.filter(({ path, kind }) => kind === 'folder' && !statOf(path)?.isDirectory());
    const inTheWay = folders
      .filter(({ path }) => statOf(path) && !files.some((file) => file.path === path))
      .map(({ path }) => ({ path }));
    return { files: [...files, ...inTheWay], folders, git: git.steps, unchanged, left: [...left, ...git.left] };
  }

  preview({ files, git, unchanged, left }: RevertPlan): Reverted {
    const pathsOf = (isWritten: boolean): string[] =>
      files.filter(({ after }) => !!after === isWritten).map(({ path }) => path);
    return {
      restored: pathsOf(true),
      removed: pathsOf(false),
      unchanged,
      notes: [...describeGitSteps(git), ...this.#warnings(files)],
      failed: left,
    };
  }

  /** What it replaces is saved first, or nothing is written. `id` names a folder that has to be moved out of the way. */
  async apply(
    plan: RevertPlan,
    about: { kind: 'undo' | 'rewind'; id: string; description: string; since: number },
  ): Promise<Reverted & { operation?: number }> {
    if (plan.files.length + plan.git.length + plan.folders.length === 0) return this.preview(plan);
    const { operation, replaced } = await this.#writeAhead(plan, about.kind, about.description);
    const git = await applyGit(plan.git);
    const files = await new FileWriter(
      this.store.objects,
      about.id,
      about.since,
      this.context.places.workspace.root,
    ).apply(plan);
    await this.catchUp(operation);
    this.#operations.setState(operation, 'closed');
    return {
      ...files,
      unchanged: plan.unchanged,
      notes: [...describeGitSteps(git.done), ...files.notes, ...this.#warnings(plan.files)],
      failed: [...plan.left, ...[...git.failed, ...files.failed].map((left) => ({ ...left, canRetry: true }))],
      replaced,
      operation,
    };
  }

  /** Recorded before anything is written, so that one which is killed half way can be undone. It ignores the size limit. */
  async #writeAhead(
    { files, git }: RevertPlan,
    kind: 'undo' | 'rewind',
    description: string,
  ): Promise<{ operation: number; replaced: string }> {
    const { store } = this;
    const workspace = this.context.places.workspace.root;
    const current = new Map(files.map(({ path, before }) => [path, before]));
    const moving = new Set(files.map(({ movedFrom }) => movedFrom));
    // The journal's copy will do, unless the file has been written since the plan was made.
    const capture = new Capture(store.objects, undefined, (path, stats) =>
      current.get(path)?.stamp === stampOf(stats) ? current.get(path)?.object : undefined,
    );
    await capture.take(
      files
        .filter(({ path }) => !moving.has(path) && statOf(path)?.isDirectory() === false)
        .map(({ path }) => ({ path, bytes: 0, owner: 'person' })),
    );
    const saved = new Map(capture.files.map((file) => [file.path, file]));
    return store.database.transaction(() => {
      const intent = { scope: 'named' as const, named: files.map(({ path }) => path) };
      const { number: operation } = this.#operations.add({ workspace, kind, description, intent });
      for (const { path, before, after } of files) {
        const { kind: entry, mode = 0, object, bytes } = saved.get(path) ?? {};
        const replaced =
          entry && object
            ? { authors: [], ...before, kind: entry, mode, object, bytes, unsaved: undefined }
            : undefined;
        this.#operations.recordChange(operation, { path, before: moving.has(path) ? before : replaced, after });
      }
      for (const step of git) this.#operations.recordGitChange(operation, step);
      const facts = {
        description,
        summary: plural(files.length, 'file'),
        gated: false,
        personal: true,
        complete: true,
      };
      return {
        operation,
        replaced: store.add({ workspace, kind, ...facts, operation, files: capture.files, refs: [], unsaved: [] }),
      };
    });
  }

  #warnings(files: readonly Change[]): string[] {
    const paths = new Set(files.map(({ path }) => path));
    return this.context.unsaved
      .filter(({ path }) => paths.has(path))
      .map(({ path }) => `${path} has unsaved text in the editor, and saving that would replace what is put back.`);
  }
}
