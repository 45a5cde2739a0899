import { placeOf } from '../../core/analysis/files/zones';
import { isWithin, type Places } from '../../core/places';
import { statOf } from '../../storage/disk/disk-view';
import { companionOf } from '../disk/sqlite-file';
import { birthOf, isRacy, signatureOf } from '../disk/stamps';
import type { ObjectFormat } from '../store/digests';
import { WORTH } from '../store/room';
import type { Attribution, Cause } from './attribution';
import { combined, creditAfter, creditOf, type Credit, type Provenance } from './authorship';
import type { Observation, View } from './observe';
import type { Content, Saver } from './saver';
import {
  committedVersion,
  haveSameContent,
  isCommitted,
  isSameVersion,
  PERSON,
  withAuthors,
  type Change,
  type Version,
} from './version';
import { worthOf, type KnownFile } from './workspace-state';

export interface Tools {
  attribution: Attribution;
  provenance: Provenance;
  saver: Saver;
  places: Places;
  /** Paths at which work may have been moved or copied out of every listing's sight. */
  strays: ReadonlySet<string>;
}

interface Reading extends Observation {
  cause: Cause;
  isEssential: boolean;
  content?: Content;
}

/** Turns what a scan observed into changes, and into the journal's new record of each path. */
export class Comparison {
  readonly changes: (Change & { cause: Cause })[] = [];
  readonly updates = new Map<string, KnownFile | undefined>();
  /** The authors of work that is no longer uncommitted, as after a commit or a stash. */
  readonly absorbed = new Set<string>();

  constructor(
    private readonly view: View,
    private readonly tools: Tools,
    observations: readonly Observation[],
  ) {
    const readings = observations.map((observation) => this.#attribute(observation));
    for (const { before, stats } of readings) if (before && !stats) tools.saver.remember(before);
    // What matters most is saved first, in case room or time runs out.
    const order = (reading: Reading): number => (reading.isEssential ? 0 : 2 ** 40) + (reading.stats?.size ?? 0);
    for (const reading of readings.toSorted((a, b) => order(a) - order(b))) reading.content = this.#read(reading);
    for (const { path, before, content, isOld } of readings) {
      if (!isOld) tools.provenance.noteGone({ path, before, after: content && { ...content, authors: [] } });
    }
    for (const reading of readings) this.#record(reading);
    this.#passOnToCopies();
    this.#creditUnstashed();
    this.#addCompanions();
  }

  fileAt(path: string): KnownFile | undefined {
    return this.updates.has(path) ? this.updates.get(path) : this.view.state.file(path);
  }

  /** Changes whose work a followed file is, and nothing else. */
  recredit(path: string, change: (credit: Credit) => Credit): void {
    const file = this.fileAt(path);
    if (file?.version && !isCommitted(file.version))
      this.updates.set(path, { ...file, version: { ...file.version, ...change(creditOf(file.version)) } });
  }

  #attribute(observation: Observation): Reading {
    const { path, stats, known, isOld } = observation;
    const cause = isOld ? 'between' : this.tools.attribution.causeOf(path, stats, stats?.ctimeMs, known !== undefined);
    return { ...observation, cause, isEssential: this.tools.saver.isEssential(observation) };
  }

  #read(reading: Reading): Content | undefined {
    const { path, stats, known, committed, checkout, before, cause, isClean, isFollowed, isUntouched, isEssential } =
      reading;
    if (!stats) return undefined;
    const place = { checkout, committed: committed?.id };
    const isSettled = isUntouched && known?.version && (!isFollowed || (!known.isRacy && !known.version.unsaved));
    if (isSettled) return { ...(known.version as Version), ...place };
    if (isClean && !isFollowed && committed) return committedVersion(committed, checkout);

    const credit = isUntouched && known?.version ? known.version : creditAfter(path, before, cause);
    const isNamed = this.view.held.has(path);
    const worth = worthOf({ version: { kind: 'file', mode: 0, ...credit }, isEssential });
    const isUrgent = isEssential || isNamed;
    const content = this.tools.saver.read(
      reading,
      stats,
      isClean ? WORTH.work : worth,
      this.#formatOf(checkout),
      isUrgent,
    );
    return { ...content, ...place, ...(isClean && { committed: content.blob }) };
  }

  #record(reading: Reading): void {
    const { path, known, stats, content, committed, isFollowed, isEssential } = reading;
    const { credit, change } = content ? this.#judge(reading, content) : { credit: undefined, change: !reading.isOld };
    const after = content && credit && { ...content, byFileTool: undefined, turn: undefined, ...credit };
    const before = reading.isOld ? undefined : reading.before;
    const cause = typeof change === 'boolean' ? reading.cause : change;
    if (change !== false && !isSameVersion(before, after)) this.changes.push({ path, before, after, cause });
    if (!after || after.authors.length === 0)
      for (const author of known?.version?.authors ?? []) this.absorbed.add(author);

    const isStray = known?.isStray ?? (this.tools.strays.has(path) || undefined);
    if (!isFollowed && known) this.updates.set(path, undefined);
    if (!isFollowed) return;
    const signature = stats && signatureOf(stats);
    const hasMovedOn = stats?.isFile() && stats.size > 2 ** 20 && signature !== signatureOf(statOf(path) ?? stats);
    const racy = (stats && isRacy(stats, Date.now() - this.tools.saver.spentMs)) || hasMovedOn || undefined;
    this.updates.set(path, { version: after, signature, isRacy: racy, committed, isStray, isEssential });
  }

  /** Whose work the file is now. `change` is false if it only came into view, or else its cause where that differs. */
  #judge(reading: Reading, content: Content): { credit: Credit; change: boolean | Cause } {
    const { path, stats, known, before, cause, isClean, isOld, isUntouched } = reading;
    const { provenance, attribution } = this.tools;
    const version = { ...content, authors: [] };
    const isSame =
      known?.version !== undefined && (haveSameContent(known.version, version) || (isUntouched && !known.isRacy));
    const change = !isOld && !(isSame && isUntouched);
    if (isClean || isCommitted(version)) return { credit: { authors: [] }, change };
    // A commit that was taken back leaves files that differ from HEAD, though nothing wrote to them.
    if (isSame && known.version) return { credit: creditOf(known.version), change };
    const wasCommitted = before && !isOld && haveSameContent(before, version);
    if (wasCommitted)
      return { credit: provenance.returning(content, { isCopy: false }) ?? { authors: [PERSON] }, change };

    const source = provenance.sourceOf(path);
    const origin = provenance.movedFrom(content);
    const replaced = before && !isOld && before.authors.length > 0 ? before : undefined;
    if (origin) {
      const mover = source?.operation ?? attribution.causeOf(path, stats, undefined, false);
      const credit = replaced && origin.authors.length > 0 ? combined(origin, replaced) : creditOf(origin);
      return { credit, change: cause === 'between' || isOld ? mover : true };
    }
    if (isOld && source && stats) {
      const credit = provenance.creditOfArrival(source.path, source.operation, birthOf(stats));
      return { credit, change: source.operation };
    }
    if (isOld) return { credit: provenance.returning(content, { isCopy: true }) ?? this.#creditOfOld(reading), change };
    const isUndo = typeof cause !== 'string' && cause.kind !== 'call';
    const returning = typeof cause === 'string' ? undefined : provenance.returning(content, { isCopy: !isUndo });
    if (returning && (isUndo || !replaced)) return { credit: returning, change };
    const credit = creditAfter(path, before, cause);
    return { credit: returning ? combined(credit, returning) : credit, change };
  }

  /** An old file that no listing has shown is clean or output, if it lies where listings look. */
  #creditOfOld({ path }: Reading): Credit {
    const { state, whole } = this.view;
    if (whole?.listing.files.has(path) ?? state.listedAt === 0) return { authors: [PERSON] };
    const isUnseen = state.gaps.some((gap) => isWithin(path, gap.path)) || this.#liesInCrowdedFolder(path);
    return { authors: isUnseen || placeOf(path, this.tools.places).kind !== 'workspace' ? [PERSON] : [] };
  }

  #liesInCrowdedFolder(path: string): boolean {
    return [...this.view.state.unsavedFiles()].some(
      ([folder, { version }]) => version?.kind === 'folder' && isWithin(path, folder),
    );
  }

  /** Once the original has gone, a copy is the only one, and so its author's. */
  #passOnToCopies(): void {
    const gone = new Map<string, Credit>();
    for (const { before, after } of this.changes) {
      if (!before?.blob || !before.authors.includes(PERSON) || before.bytes === 0) continue;
      if (!after || !haveSameContent(before, after))
        gone.set(before.blob, combined(gone.get(before.blob) ?? before, before));
    }
    for (const [blob, original] of gone) {
      for (const path of this.view.state.holdersOf(blob).keys()) {
        const copy = this.fileAt(path)?.version;
        if (copy?.blob === blob && !original.authors.every((author) => copy.authors.includes(author)))
          this.recredit(path, (credit) => combined(credit, original));
      }
    }
  }

  /** What a stash put back is its author's again, and the person's if the journal never saw it go in. */
  #creditUnstashed(): void {
    for (const [path, blob] of this.view.whole?.git.unstashed ?? []) {
      const stashed = this.tools.provenance.returning({ blob }, { isCopy: false });
      this.recredit(path, (credit) =>
        stashed ? combined(credit, stashed) : { authors: withAuthors(credit.authors, PERSON) },
      );
    }
  }

  /** A database and its write-ahead log are put back together, so a change to one records both. */
  #addCompanions(): void {
    const changed = new Set(this.changes.map(({ path }) => path));
    for (const { path, cause } of [...this.changes]) {
      const companion = companionOf(path);
      const version = changed.has(companion) ? undefined : this.fileAt(companion)?.version;
      if (version) this.changes.push({ path: companion, before: version, after: version, cause });
    }
  }

  #formatOf(checkout: string | undefined): ObjectFormat {
    const { state, whole } = this.view;
    const root = checkout ?? state.root;
    const head = (whole?.listing.checkouts.get(root) ?? state.checkouts[root])?.head;
    return head?.length === 64 ? 'sha256' : 'sha1';
  }
}
