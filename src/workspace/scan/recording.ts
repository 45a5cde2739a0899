import type { Places } from '../../core/places';
import { combined, Provenance, THE_PERSON, withAuthorship } from '../detect/authorship';
import { EditorWork } from '../detect/editor-work';
import { BY_EDITOR, Witness, type Cause } from '../detect/evidence';
import { companionOf } from '../disk/sqlite-file';
import { BRANCH, checkoutsOf } from '../git/checkout-state';
import type { Link } from '../log/changes';
import type { PartChange } from '../log/databases';
import type { EditorChange } from '../log/editor-changes';
import type { Log } from '../log/log';
import type { Operation } from '../log/operations';
import {
  compacted,
  haveSameContent,
  isCommitted,
  isPlainFolder,
  isSameVersion,
  PERSON,
  withAuthors,
  type Authorship,
  type Change,
  type GitChange,
} from '../log/version';
import type { KnownFile, WorkspaceState } from '../log/workspace-state';
import { signatureOfEntry, wasEmptied, type Difference } from './comparison';
import type { Saver } from './saver';
import type { View } from './view';

interface Sources {
  log: Log;
  state: WorkspaceState;
  places: Places;
  view: View;
  saver: Saver;
  unclosed: readonly Operation[];
  editorChanges: readonly EditorChange[];
  /** Where the open calls' moves and copies have put uncommitted work. */
  arrivals: ReadonlySet<string>;
}

/** Turns what one scan has read into changes with their evidence, and into the journal's new record of each path. */
export class Recording {
  readonly changes: (Change & { cause: Cause })[] = [];
  readonly gitChanges: (GitChange & { cause: Cause })[];
  readonly updates = new Map<string, KnownFile | undefined>();
  /** The authors of work that is no longer uncommitted, as after a commit or a stash. */
  readonly absorbed = new Set<string>();
  readonly #witness: Witness;
  readonly #provenance: Provenance;
  /** The numbers of earlier changes that turn out to be the editor's. */
  readonly #ofEditor: number[] = [];
  readonly #headMoves = new Map<string, Cause | undefined>();

  constructor(
    private readonly sources: Sources,
    differences: readonly Difference[],
  ) {
    const { log, state, places, view, unclosed, editorChanges } = sources;
    this.#witness = new Witness(
      unclosed,
      editorChanges,
      new EditorWork(log, unclosed, state.listedAt),
      places.workspace.folders,
    );
    this.#provenance = new Provenance(log, state, unclosed, places);
    this.gitChanges = view.git.changes.map((change) => {
      const inRepository = [view.survey, state.survey].flatMap((git) => checkoutsOf(git, change.root));
      return {
        ...change,
        cause: this.#witness.ofGit(change, [change.root, ...inRepository.map(({ checkout }) => checkout.root)]),
      };
    });
    if (differences.some(({ known, after }) => after && !known?.version)) {
      const running = unclosed.filter((operation) => operation.state !== 'background').map(({ number }) => number);
      for (const change of log.changes.of(...running).files) this.#provenance.noteGone(change);
    }
    for (const difference of differences) if (!difference.isFirstSight) this.#provenance.noteGone(difference);
    for (const difference of differences) this.#take(difference);
    this.#takeLateEditorChanges(new Set(this.changes.map(({ path }) => path)));
    this.#passOnToCopies();
    this.#creditUnstashed();
    this.#addCompanions();
  }

  /** Call in a transaction. */
  write(scan: number, parts: readonly PartChange[]): void {
    const { log, state, saver } = this.sources;
    const personal = new Map<string, number>();
    const personalOperation = (kind: 'editor' | 'between'): number => {
      const number =
        personal.get(kind) ??
        log.operations.add({ workspace: state.root, kind, state: 'closed', ended: Date.now() }).number;
      personal.set(kind, number);
      return number;
    };
    const found = ({
      evidence,
      operations,
      isOfEditor,
      isBesideTerminal,
      background = [],
    }: Cause): Parameters<Log['changes']['addFile']>[1] => {
      const links: Link[] = operations.map(({ number }) => ({ operation: number, kind: evidence }));
      if (links.length === 0)
        links.push(
          { operation: personalOperation(isOfEditor ? 'editor' : 'between'), kind: 'person' },
          ...background.map((call) => ({ operation: call.number, kind: 'background' as const })),
        );
      if (isBesideTerminal) links.push({ operation: personalOperation('editor'), kind: 'background' });
      return { workspace: state.root, scan, turn: operations.at(-1)?.turn ?? null, links };
    };
    for (const file of this.updates.values()) if (file?.version) saver.keep(file.version);
    for (const change of this.changes) {
      if (change.after) saver.keep(change.after);
      log.changes.noteReverted(change.cause.step?.reverts ?? [], log.changes.addFile(change, found(change.cause)));
    }
    for (const number of this.#ofEditor) log.changes.relink(number, found(BY_EDITOR).links);
    for (const change of this.gitChanges)
      log.changes.noteReverted(change.cause.step?.reverts ?? [], log.changes.addGit(change, found(change.cause)));
    for (const change of parts) {
      const cause = this.#witness.ofPart(change);
      log.changes.noteReverted(cause.step?.reverts ?? [], log.changes.addPart(change, found(cause)));
    }
  }

  #take(difference: Difference): void {
    const { path, known, listed, stats, isHeld, isFollowed, isUntouched } = difference;
    const { view, arrivals, saver } = this.sources;
    const isArrival = arrivals.has(path);
    const isFirstSight = difference.isFirstSight && !isArrival;
    const before = difference.isFirstSight ? undefined : difference.before;
    // It is followed only because some call named it a moment ago, so no other call answers for it.
    const isIdle = known?.heldAt !== undefined && !listed && !isHeld && !this.#witness.isHeld(path);
    const cause: Cause =
      isFirstSight || isIdle
        ? { evidence: 'person', operations: [] }
        : this.#witness.ofFile(
            { path, before, after: difference.after },
            stats,
            this.#headMoveIn(view.git.tree.get(path)?.checkout),
          );

    let after =
      difference.after &&
      withAuthorship(difference.after, this.#provenance.of(difference, difference.after, cause, isArrival));
    if (after?.authors.length && this.#witness.wasEditedByPerson(path))
      after.authors = withAuthors(after.authors, PERSON);
    const isMovedWork =
      !!after?.authors.length && (known?.isMovedWork === true || !!after.isOutput || (isArrival && !listed));
    after = difference.after = after && compacted(isMovedWork ? { ...after, isOutput: undefined } : after);

    const isSame =
      isUntouched && !known?.isRacy
        ? true
        : isSameVersion(before, after) && isPlainFolder(before) === isPlainFolder(after);
    const staysFolder = before?.kind === 'folder' && after?.kind === 'folder';
    if (staysFolder && wasEmptied(difference)) this.changes.push({ path, before, after, cause });
    else if (!isFirstSight && !isSame && !(staysFolder && before.mode === after?.mode))
      this.changes.push({ path, before, after, cause });
    if (!after?.authors.length) for (const author of known?.version?.authors ?? []) this.absorbed.add(author);

    if (!isFollowed) {
      if (known) this.updates.set(path, undefined);
      return;
    }
    const isOnlyHeld = !listed && !isMovedWork && (!known || known.heldAt !== undefined || !after?.authors.length);
    this.updates.set(path, {
      version: after,
      signature: stats && signatureOfEntry(stats),
      isRacy: saver.isRacy(difference) || undefined,
      committed: listed?.committed,
      isUnwatched: !listed || listed.isUnwatched,
      isMovedWork: isMovedWork || undefined,
      heldAt: isOnlyHeld ? (isHeld ? Date.now() : known?.heldAt) : undefined,
    });
  }

  /** The cause of the switch, commit or reset that gave a checkout another HEAD. */
  #headMoveIn(root: string | undefined): Cause | undefined {
    if (root === undefined) return undefined;
    if (!this.#headMoves.has(root)) {
      const { checkout, branch = '' } = this.sources.view.survey.checkouts[root] ?? {};
      const move =
        this.gitChanges.find((change) => change.root === root && change.name === 'HEAD') ??
        this.gitChanges.find((change) => change.root === checkout?.commonFolder && change.name === BRANCH + branch);
      this.#headMoves.set(root, move?.cause);
    }
    return this.#headMoves.get(root);
  }

  #fileAt(path: string): KnownFile | undefined {
    return this.updates.has(path) ? this.updates.get(path) : this.sources.state.file(path);
  }

  /** Changes whose work a followed file is, and nothing else. */
  #addAuthors(path: string, more: Authorship): void {
    const file = this.#fileAt(path);
    if (!file?.version || isCommitted(file.version) || file.version.isOutput) return;
    if (more.authors.every((author) => file.version?.authors.includes(author))) return;
    this.updates.set(path, { ...file, version: withAuthorship(file.version, combined(file.version, more)) });
  }

  /** Another scan may see what the editor did before the editor has told of it. */
  #takeLateEditorChanges(changed: ReadonlySet<string>): void {
    const { log, editorChanges, unclosed, view } = this.sources;
    for (const { path, signature } of editorChanges) {
      if (
        changed.has(path) ||
        (this.#fileAt(path)?.signature ?? null) !== signature ||
        (signature !== null && !view.paths.has(path))
      )
        continue;
      this.#addAuthors(path, THE_PERSON);
      const latest = new Map(log.changes.ofPath(path).map((change) => [change.path, change]));
      for (const { number, evidence, operation, after } of latest.values()) {
        const isOpen = unclosed.some((call) => call.number === operation && call.judged < number);
        if (evidence === 'during' && isOpen && !after === (signature === null)) this.#ofEditor.push(number);
      }
    }
  }

  /** Once the original has gone, a copy is the only one, and so its author's. */
  #passOnToCopies(): void {
    const gone = new Map<string, Authorship>();
    for (const { before, after } of this.changes) {
      if (!before?.blob || !before.authors.includes(PERSON) || before.bytes === 0) continue;
      if (!after || !haveSameContent(before, after))
        gone.set(before.blob, combined(gone.get(before.blob) ?? before, before));
    }
    for (const [blob, original] of gone) {
      for (const path of this.sources.state.holdersOf(blob).keys())
        if (this.#fileAt(path)?.version?.blob === blob) this.#addAuthors(path, original);
    }
  }

  /** What a stash put back is its author's again, and the person's if the journal never saw it go in. */
  #creditUnstashed(): void {
    for (const [path, blob] of this.sources.view.git.unstashed)
      this.#addAuthors(path, this.#provenance.returning({ blob }) ?? THE_PERSON);
  }

  /** A database and its write-ahead log are put back together, so a change to one records both. */
  #addCompanions(): void {
    const changed = new Set(this.changes.map(({ path }) => path));
    for (const { path, cause } of [...this.changes]) {
      const companion = companionOf(path);
      const version = changed.has(companion) ? undefined : this.#fileAt(companion)?.version;
      if (version)
        this.changes.push({ path: companion, before: version, after: version, cause: { ...cause, step: undefined } });
    }
  }
}
