import type { CallContext } from '../../core/call-context';
import { messageOf, plural } from '../../core/text';
import { debug } from '../../storage/debug-log';
import { CHECKOUT } from '../git/checkout-state';
import type { Intent, Operation } from '../log/operations';
import { sessionKey } from '../log/version';
import type { Digests } from '../objects/digests';
import { withLockedWorkspace } from '../scan/scan';
import type { Store } from '../store';
import { describeDatabaseStep } from './database-text';
import type { DatabaseStep } from './plan/database-plan';
import { fileIn } from './plan/file-plan';
import { nextSteps } from './next-steps';
import { digestOf, hasSteps, leftWithSchema, makePlan, type Plan } from './plan/plan';
import { PresentFiles } from './plan/present-files';
import { PLAN_IS_STALE, type Outcome, type Reverted, type RevertRequest } from './request';
import { describeRevert } from './revert-text';
import { describeGitStep } from './git-text';
import { selectBeside } from './select/beside';
import { selectRewind } from './select/rewind';
import { nothingToUndo, selectNamed, selectOperation, selectPath, undoChoices } from './select/undo';
import { entryPathIn, type Selection } from './select/selection';
import { numbersOf } from './plan/walk-back';
import { writeDatabases } from './write/databases';
import { writePlan, type Written } from './write/writer';

export type { Reverted, RevertRequest } from './request';

const MAX_PATHS_IN_NOTICE = 200;
const MAX_HARMLESS_NOTES = 10;

type Result = Written & { databases: DatabaseStep[]; isPartial?: boolean };
type Scan = (options?: { paths?: string[]; copies?: string[]; reverting?: number }) => Promise<unknown>;

/** Undo, rewind and the restoring of a version: take back some changes, as an operation that can itself be taken back. */
export function revert(store: Store, context: CallContext, request: RevertRequest): Promise<Reverted> {
  return withLockedWorkspace(store, context, (scan) => new Revert(store, context, request, scan).run());
}

class Revert {
  /** Why the log could not be written, as on a full disk. What is gone can still come back then. */
  #fault: string | undefined;

  constructor(
    private readonly store: Store,
    private readonly context: CallContext,
    private readonly request: RevertRequest,
    private readonly scan: Scan,
  ) {}

  async run(): Promise<Reverted> {
    const { request } = this;
    await this.#record(() => this.scan());
    const plan = await this.#choose();
    if (request.digest !== undefined && request.digest !== digestOf(plan)) throw new Error(PLAN_IS_STALE);
    const preview: Result = {
      files: plan.files,
      git: plan.git,
      databases: plan.databases,
      checkedOut: [],
      notes: [],
      failed: [],
    };
    if (request.dryRun) return { ...plan.selection.subject, ...this.#outcomeOf(plan, preview) };

    const operation = await this.#record(() => this.#writeAhead(plan));
    if (!operation) return { ...plan.selection.subject, ...this.#outcomeOf(plan, await this.#writeUnrecorded(plan)) };
    const written = hasSteps(plan) ? await this.#write(plan, operation) : { ...preview, files: [] };
    const outcome = this.#outcomeOf(plan, written);
    const hasChanged = written.files.length + written.git.length + written.databases.length > 0 || written.isPartial;
    await this.#record(() => this.#close(operation, plan, written, hasChanged ? outcome : undefined));
    return { ...plan.selection.subject, ...outcome, replaced: hasChanged ? operation.id : undefined };
  }

  async #choose(): Promise<Plan> {
    const { store, request } = this;
    const { workspace } = this.context.places;
    const planOf = (selection: Selection): Promise<Plan> =>
      makePlan(store, workspace, selection, request, (what) => this.#record(() => this.scan(what)));
    if (request.kind === 'rewind') return planOf(selectRewind(store, workspace, request));
    if (request.id !== undefined) {
      const selection = selectNamed(store, workspace.root, request.id, request);
      return planOf(request.beside ? selectBeside(selection) : selection);
    }
    const [path, ...others] = request.paths ?? [];
    if (others.length > 0) throw new Error('Name one path, or else the snapshot to take them from.');
    if (path !== undefined)
      return planOf(
        selectPath(store, workspace.root, path, new PresentFiles(store.log.state(workspace.root), workspace), request),
      );

    // A loss of which nothing more can come back must not hide the ones before it.
    const tried = store.log.operations.tried(workspace.root);
    let stuck: Plan | undefined;
    for (const choice of undoChoices(store, workspace.root)) {
      if (stuck && !choice.operation.label?.gated && !store.log.losses.get(choice.operation.number)) break;
      const plan = await planOf(selectOperation(store, choice, request));
      if (hasSteps(plan) || !tried.has(choice.operation.number)) return plan;
      stuck ??= plan;
    }
    if (stuck) return stuck;
    throw nothingToUndo(store, workspace.root);
  }

  /** What it is about to write is on disk first, and so are the copies of what that replaces. */
  async #writeAhead(plan: Plan): Promise<Operation> {
    const { log, objects } = this.store;
    const { subject, operations, isWhole } = plan.selection;
    await objects.sync([
      ...plan.databases.map(({ present }) => present.object),
      ...plan.files.flatMap(({ present }) =>
        objects.has(present.version?.object) ? (present.version?.object ?? []) : [],
      ),
    ]);
    const intent: Intent = {
      scope: 'named',
      named: [],
      takesBack: isWhole ? numbersOf(operations) : undefined,
      extraPaths: plan.held,
      extraCheckouts: operations.flatMap((operation) => operation.intent.extraCheckouts ?? []),
      writes: {
        files: plan.files.map(({ path, after, reverts }) => ({ path, after, reverts })),
        git: plan.git.map(({ root, name, before, after, reverts }) => ({ root, name, before, after, reverts })),
        databases: plan.databases.flatMap(({ id, parts }) =>
          parts.map(({ name, reverts }) => ({ path: id, name, reverts })),
        ),
      },
    };
    const count = plan.files.filter(({ present, after }) => fileIn(present.version) ?? fileIn(after)).length;
    const contents = [
      (count > 0 || plan.databases.length === 0) && plural(count, 'file'),
      plan.databases.length > 0 && plural(plan.databases.length, 'database'),
    ];
    const facts = { summary: contents.filter(Boolean).join(', '), gated: false, personal: true, complete: true };
    const { kind, workspace } = subject;
    const description = describeRevert(subject, this.request.paths);
    const label = hasSteps(plan) ? { taken: this.store.now(), kind, ...facts } : null;
    return log.durably(() => log.operations.add({ workspace, kind, description, intent, label }));
  }

  /** Databases go first, since a server may refuse, and the code must then stay with its schema. */
  async #write(plan: Plan, operation: Operation): Promise<Result> {
    const { store, context } = this;
    const { subject } = plan.selection;
    const { done: databases, failed, isPartial } = await writeDatabases(store, context, plan.databases);
    const kept = plan.databases.find((step) => step.changesSchema && !databases.includes(step));
    if (kept && subject.kind === 'rewind' && plan.files.length + plan.git.length > 0)
      return {
        files: [],
        git: [],
        checkedOut: [],
        notes: [],
        databases,
        isPartial,
        failed: [...failed, leftWithSchema(kept.id, subject)],
      };
    const written = await writePlan(store, context.places.workspace, plan, (contents) =>
      this.#expect(operation, contents),
    );
    return { ...written, databases, isPartial, failed: [...failed, ...written.failed] };
  }

  /** A scan knows what this wrote by its content. */
  #expect({ number, intent }: Operation, contents: ReadonlyMap<string, Digests>): void {
    for (const step of intent.writes?.files ?? []) step.after &&= { ...step.after, ...contents.get(step.path) };
    this.store.log.operations.update(number, { intent });
  }

  /** With no log to say what was replaced, only what replaces nothing is done. */
  async #writeUnrecorded(plan: Plan): Promise<Result> {
    const reason = `Belay could not record what is there now (${this.#fault ?? ''})`;
    const files = plan.files.filter(
      ({ present, after, movedFrom }) => !present.version && after && movedFrom === undefined,
    );
    const git = plan.git.filter(({ before }) => before === null);
    const written = await writePlan(this.store, this.context.places.workspace, { ...plan, files, git });
    const skipped = plan.files.filter((step) => !files.includes(step) && !step.isOptional).map(({ path }) => path);
    if (git.length < plan.git.length) skipped.push("git's branches and index");
    skipped.push(...plan.databases.map(({ id }) => id));
    return { ...written, databases: [], failed: [...written.failed, ...skipped.map((path) => ({ path, reason }))] };
  }

  async #close(operation: Operation, plan: Plan, written: Result, outcome: Outcome | undefined): Promise<void> {
    const { log } = this.store;
    // Otherwise the latest copy of a large database would be of what was just replaced.
    const copies = plan.databases.map(({ id }) => id);
    if (hasSteps(plan)) await this.scan({ paths: plan.held, copies, reverting: operation.number });
    log.transaction(() => {
      const { files, git, databases } = log.changes.of(operation.number);
      const done = [
        ...plan.settled,
        ...[...written.files, ...written.git, ...written.databases].flatMap(({ reverts }) => reverts),
      ];
      const taken = log.changes.takenBack(
        done.reduce((least, number) => Math.min(least, number), Number.MAX_SAFE_INTEGER),
      );
      // What led to no change of its own counts as taken back for as long as one that did is.
      const anchor =
        git.find(({ name }) => name === CHECKOUT) ??
        databases[0] ??
        files.find(({ before, after }) => fileIn(before) ?? fileIn(after)) ??
        git[0];
      log.changes.noteReverted(
        done.filter((number) => !taken.has(number)),
        anchor?.number ?? 0,
      );
      log.operations.update(operation.number, { ended: Date.now(), ...(!outcome && { label: null }) });
      log.operations.close(operation);

      const { subject } = plan.selection;
      if (subject.kind !== 'rewind' || !outcome) return;
      const paths = [...outcome.restored, ...outcome.removed].sort().slice(0, MAX_PATHS_IN_NOTICE);
      const about = { workspace: subject.workspace, from: subject.title, operation: operation.number };
      log.sessions.leaveNotice(sessionKey(subject), { kind: 'rewind', ...about, paths, notes: outcome.notes });
    });
  }

  #outcomeOf(plan: Plan, written: Result): Outcome {
    const { subject } = plan.selection;
    const changed = written.files.filter(({ present, after }) => fileIn(present.version) ?? fileIn(after));
    const restored = [
      ...changed.flatMap(({ path, after }) => (fileIn(after) ? [path] : [])),
      ...written.checkedOut,
    ].sort();
    const paths = new Set(changed.map(({ path }) => path));
    // An undo is for what was lost, and so does not fail over what was only added.
    const harmless = subject.kind === 'undo' ? plan.left.filter(({ isHarmless }) => isHarmless) : [];
    const returning = new Set(
      written.git.flatMap(({ root, name, before }) =>
        name === CHECKOUT && before === null ? [root, `${root}/.git`] : [],
      ),
    );
    const steps = written.git.filter(({ root, name }) => name === CHECKOUT || !returning.has(root));
    const databases = written.databases.map((step) => ({
      name: step.id,
      sentence: describeDatabaseStep(step, subject, !this.request.dryRun),
    }));
    const notes = [
      ...databases.map(({ sentence }) => sentence),
      ...new Set(steps.map(describeGitStep)),
      ...plan.notes,
      ...harmless.slice(0, MAX_HARMLESS_NOTES).map(({ path, reason }) => `Not taken back: ${path}, because ${reason}.`),
      ...(harmless.length > MAX_HARMLESS_NOTES
        ? [`Not taken back: ${plural(harmless.length - MAX_HARMLESS_NOTES, 'other')}.`]
        : []),
      ...written.notes,
      ...this.context.unsaved
        .filter(({ path }) => paths.has(path))
        .map(({ path }) => `${path} has unsaved text in the editor, and saving that would replace what is put back.`),
      ...(paths.size + steps.length > 0 ? nextSteps(restored, subject.workspace) : []),
      ...(this.#fault === undefined ? [] : [`Belay could not write to its journal: ${this.#fault}.`]),
    ];
    return {
      restored,
      removed: changed.flatMap(({ path, after }) => (fileIn(after) ? [] : [path])),
      uncertain:
        subject.kind === 'rewind' ? changed.flatMap(({ path, isUncertain }) => (isUncertain ? [path] : [])) : [],
      unchanged: plan.unchanged,
      git: steps.flatMap((step) =>
        entryPathIn(step.name) ? [] : [{ name: step.name, sentence: describeGitStep(step) }],
      ),
      databases,
      notes,
      failed: [...plan.left.filter((left) => !harmless.includes(left)), ...written.failed],
      digest: digestOf(plan),
    };
  }

  async #record<Value>(work: () => Promise<Value>): Promise<Value | undefined> {
    try {
      return await work();
    } catch (error) {
      debug('The journal could not be written around an undo', error);
      this.#fault ??= messageOf(error);
      return undefined;
    }
  }
}
