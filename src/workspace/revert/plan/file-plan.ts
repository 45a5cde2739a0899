import { ancestry, nameOf, parentOf } from '../../../core/analysis/paths';
import { isTransient } from '../../../core/disposable';
import { plural } from '../../../core/text';
import { statOf } from '../../../storage/disk/disk-view';
import { companionOf, isHeldOpen, isSqlite, WAL } from '../../disk/sqlite-file';
import { walk } from '../../disk/walk';
import { groupBy } from '../../group-by';
import { versionIdOf } from '../../history/file-history';
import type { LoggedChange } from '../../log/changes';
import {
  contentKeysOf,
  haveSameContent,
  isPlainFolder,
  isSameVersion,
  UNSAVED_BECAUSE,
  type Version,
} from '../../log/version';
import { whyUnavailable } from '../../objects/contents';
import type { Store } from '../../store';
import type { PresentFile, PresentFiles } from './present-files';
import type { Left } from '../request';
import type { Selection } from '../select/selection';
import { numbersOf, walkBack } from './walk-back';

const CHANGED_SINCE = 'someone else has changed it too';
const MOVED_IN = 'it was moved here from a place that Belay does not watch, and may be the only copy';
const ARCHIVE = /\.(?:tar|t[gbx]z2?|gz|bz2|xz|zst|zip|7z|rar|lz4|bak|gpg|age)$/i;
const MAX_CLEARED = 20_000;

export interface FileStep {
  path: string;
  /** What must still be there when the step is taken. */
  present: PresentFile;
  /** Absent if the path is to be empty. */
  after?: Version;
  /** The numbers of the changes that it takes back. */
  reverts: number[];
  /** Belay has no copy, but the file is still there under this other name, which another step removes. */
  movedFrom?: string;
  /** It is taken only if these paths come back, since what it removes may hold their content. */
  needs?: readonly string[];
  /** Output, or a folder that may still have something in it. It is no failure if this cannot be done. */
  isOptional?: boolean;
  /** The log does not have this folder's mode, so it gets what any new one does. */
  hasDefaultMode?: boolean;
  /** No call named the change. */
  isUncertain?: boolean;
}

export interface FilePlan {
  steps: FileStep[];
  left: Left[];
  notes: string[];
  /** How many files already are as they should be. */
  unchanged: number;
  /** The numbers of the changes that need no step to be taken back. */
  settled: number[];
}

/** The paths that a scan must have saved before these changes can be planned. */
export function pathsToHold(
  changes: readonly LoggedChange[],
  { versions, mayReplace }: Selection,
  present: PresentFiles,
): string[] {
  const wanted = [
    ...versions.map(({ path, version }) => ({ path, before: version, after: undefined })),
    ...changes.filter(({ before, after }) => !(before ?? after)?.isOutput && (fileIn(before) ?? fileIn(after))),
  ];
  const paths = new Set<string>();
  for (const { path, before } of wanted) {
    const isFolder = statOf(path)?.isDirectory();
    const mayClear = fileIn(before) && (mayReplace(path) || versions.length > 0);
    const others = [present.obstacleAbove(path), present.otherSpellingOf(path), statOf(path + WAL) && path + WAL];
    for (const each of [...(!isFolder ? [path] : mayClear ? entriesIn(path) : []), ...others])
      if (each !== undefined && !statOf(each)?.isDirectory()) paths.add(each);
  }
  return [...paths];
}

/** Works out which files to write and remove. Changes nothing. */
export class FilePlanner {
  readonly #steps = new Map<string, FileStep>();
  readonly #left = new Map<string, Left>();
  readonly #plan: Omit<FilePlan, 'steps' | 'left'> = { notes: [], unchanged: 0, settled: [] };
  readonly #chains: Map<string, LoggedChange[]>;
  /** Where each file that is moved back goes. */
  readonly #moving = new Map<string, string>();
  #unsavedOutput = 0;

  /** `changes` are those of the selection that no commit holds in place, in the order they happened. */
  constructor(
    private readonly store: Store,
    private readonly selection: Selection,
    private readonly changes: readonly LoggedChange[],
    private readonly present: PresentFiles,
  ) {
    this.#chains = groupBy(changes, ({ path }) => path);
  }

  plan(): FilePlan {
    const returning = new Set(
      [...this.#chains.values()].flatMap(([first]) => (first?.before ? identitiesOf(first.before) : [])),
    );
    for (const [path, chain] of this.#chains) {
      if ((chain[0]?.before ?? chain[0]?.after)?.isOutput) this.#planOutput(path, chain);
      else if (chain.some(({ before, after }) => fileIn(before) ?? fileIn(after)))
        this.#planFile(path, chain, returning);
      else this.#planFolder(path, chain);
    }
    for (const { path, version, reverts } of this.selection.versions) this.#want(path, version, { reverts });
    this.#removeNewerLogs();
    this.#findMoves();
    this.#findNeeds();
    // Leaving one path may leave another, which was waiting for it.
    for (let size = -1; size !== this.#steps.size + 2 * this.#left.size;) {
      size = this.#steps.size + 2 * this.#left.size;
      for (const step of [...this.#steps.values()]) this.#check(step);
    }
    this.#addFolders();
    if (this.#unsavedOutput > 0)
      this.#plan.notes.push(
        `Not taken back: ${plural(this.#unsavedOutput, 'file')} of output, of which Belay has no copy.`,
      );
    const steps = [...this.#steps.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
    return { ...this.#plan, steps, left: [...this.#left.values()] };
  }

  /** A tool makes output again, so only what is gone comes back. */
  #planOutput(path: string, chain: readonly LoggedChange[]): void {
    const version = chain[0]?.before;
    if (!version || chain.at(-1)?.after || isTransient(path) || this.present.at(path).version) return;
    if (whyUnavailable(version, this.store.objects)) this.#unsavedOutput++;
    else this.#want(path, version, { reverts: numbersOf(chain), isOptional: true });
  }

  #planFolder(path: string, chain: readonly LoggedChange[]): void {
    const [was, now] = [chain[0]?.before, this.present.at(path).version];
    if (fileIn(now) || (was && now && now.mode !== chain.at(-1)?.after?.mode)) return;
    this.#want(path, was, { reverts: numbersOf(chain), isOptional: !was });
  }

  #planFile(path: string, chain: readonly LoggedChange[], returning: ReadonlySet<string>): void {
    const { lost, mayReplace } = this.selection;
    const [first, now] = [chain[0]?.before, fileIn(this.present.at(path).version)];
    const sides = chain.map(({ before, after }) => ({ before: fileIn(before), after: fileIn(after) }));
    const reached = walkBack(sides, now, isSameVersion);
    const isUncertain = chain.some(({ evidence }) => evidence === 'during');
    const isOnlyCopy = ({ after }: LoggedChange): boolean =>
      after?.wasMovedIn === true && !identitiesOf(after).some((key) => returning.has(key));
    const holdsLoss = chain.slice(reached).some(({ number }) => lost.has(number));

    if (mayReplace(path)) {
      const later = reached === 0 ? [] : this.store.log.changes.ofPath(path, chain[0]?.number);
      this.#want(path, first, {
        reverts: numbersOf([...chain, ...later.filter((change) => change.path === path)]),
        isUncertain,
      });
    } else if (reached === 0 && !first && now && chain.some(isOnlyCopy)) {
      this.#leave(path, MOVED_IN, { canForce: true });
    } else if (reached === 0 || (!holdsLoss && isSameVersion(fileIn(first), now))) {
      this.#want(path, first, { reverts: numbersOf(chain), isUncertain });
    } else if (holdsLoss) {
      // What was destroyed comes back, though the way further back is barred.
      this.#want(path, chain[reached]?.before, { reverts: numbersOf(chain.slice(reached)), isUncertain });
      this.#plan.notes.push(`Not taken back: the earlier changes to ${path}, because ${CHANGED_SINCE}.`);
    } else {
      const version = chain.find(({ number }) => lost.has(number))?.before ?? fileIn(first);
      const isKept = version && !whyUnavailable(version, this.store.objects);
      this.#leave(path, CHANGED_SINCE, { canForce: true, ...(isKept && { version: versionIdOf(version) }) });
    }
  }

  #want(
    path: string,
    after: Version | undefined,
    about: Pick<FileStep, 'reverts' | 'isOptional' | 'isUncertain'>,
  ): void {
    const present = this.present.at(path);
    if (isSameVersion(present.version, after)) {
      this.#plan.unchanged += Number(fileIn(after) !== undefined);
      for (const number of about.reverts) this.#plan.settled.push(number);
    } else
      this.#steps.set(path, {
        path,
        present,
        after,
        ...about,
        ...(!after && isPlainFolder(present.version) && { isOptional: true }),
      });
  }

  #leave(path: string, reason: string, more: Partial<Left> = {}): void {
    const isOptional = this.#steps.get(path)?.isOptional;
    this.#steps.delete(path);
    const chain = this.#chains.get(path);
    if (!isOptional)
      this.#left.set(path, { path, reason, isHarmless: chain !== undefined && !chain[0]?.before, ...more });
  }

  /** SQLite would apply a newer log to the restored database, and so undo the restore. */
  #removeNewerLogs(): void {
    const planned = new Set([...this.#chains.keys(), ...this.selection.versions.map(({ path }) => path)]);
    for (const { path, after } of [...this.#steps.values()]) {
      if (planned.has(path + WAL) || !after?.object || !this.present.at(path + WAL).version) continue;
      if (!isSqlite(this.store.objects.sourceOf(after.object))) continue;
      const isNewer = this.store.log.changes.ofPath(path + WAL, this.#chains.get(path)?.at(-1)?.number).length > 0;
      if (isNewer && !this.#mayClear(path))
        this.#leave(path, CHANGED_SINCE, { canForce: true, version: versionIdOf(after) });
      else this.#want(path + WAL, undefined, { reverts: [] });
    }
  }

  /** A stamp stays the same when a file is renamed. */
  #findMoves(): void {
    const removals = [...this.#steps.values()].filter(({ after, present }) => !after && present.version?.stamp);
    const byStamp = new Map(removals.map(({ path, present }) => [present.version?.stamp, path]));
    for (const step of this.#steps.values()) {
      const { after } = step;
      if (after?.kind !== 'file' || !byStamp.has(after.stamp) || !whyUnavailable(after, this.store.objects)) continue;
      step.movedFrom = byStamp.get(after.stamp);
      byStamp.delete(after.stamp);
      if (step.movedFrom !== undefined) this.#moving.set(step.movedFrom, step.path);
    }
  }

  /** What a call made as it deleted something may be all that is left of that, as an archive or a moved file is. */
  #findNeeds(): void {
    const deletions = this.changes.filter(
      (change) =>
        fileIn(change.before) &&
        !fileIn(change.after) &&
        !change.before?.isOutput &&
        this.#chains.get(change.path)?.[0]?.before,
    );
    const byOperation = new Map(
      Array.from(
        groupBy(deletions, ({ operation }) => operation),
        ([operation, group]) => [operation, group.map(({ path }) => path)],
      ),
    );
    const byContent = groupBy(deletions, ({ before }) => before?.blob ?? before?.stamp);
    const unsaved = deletions.filter(({ before }) => before && whyUnavailable(before, this.store.objects));
    for (const step of this.#steps.values()) {
      const [first, now] = [this.#chains.get(step.path)?.[0], fileIn(step.present.version)];
      if (!first || !now || this.#moving.has(step.path) || this.selection.mayReplace(step.path)) continue;
      const moved = (byContent.get(now.blob ?? now.stamp) ?? []).filter(
        ({ before }) => before && now.bytes !== 0 && haveSameContent(before, now),
      );
      const mayHold = ({ path, before }: LoggedChange): boolean =>
        ARCHIVE.test(step.path) || before?.bytes === now.bytes || nameOf(step.path).startsWith(nameOf(path));
      const held = [...moved, ...(step.after ? [] : unsaved.filter(mayHold))].map(({ path }) => path);
      const ofCall = step.after || moved.length > 0 ? [] : (byOperation.get(first.operation) ?? []);
      step.needs = held.length > 0 ? [...held, ...ofCall] : ofCall;
    }
  }

  #check(step: FileStep): void {
    const { path, present, after, movedFrom, needs = [] } = step;
    const { objects } = this.store;
    const lack = after && (movedFrom === undefined || !this.#steps.has(movedFrom)) && whyUnavailable(after, objects);
    if (lack) return this.#leave(path, after.unsaved ? `Belay had no copy, because ${lack}` : lack);
    const now = fileIn(present.version);
    const unsaved =
      now && (now.kind === 'folder' ? UNSAVED_BECAUSE[now.unsaved ?? 'too-many'] : whyUnavailable(now, objects));
    if (unsaved && !this.#steps.has(this.#moving.get(path) ?? ''))
      return this.#leave(path, `what is there now cannot be saved first, because ${unsaved}`);
    const needed = this.#left.size > 0 ? needs.find((other) => this.#left.has(other)) : undefined;
    if (needed !== undefined) return this.#leave(path, `it may hold what is left of ${needed}`, { canForce: true });
    if (now && after && isHeldOpen(path))
      return this.#leave(path, 'a program has this database open. Stop that program, and try again');
    const companion = this.#left.get(companionOf(path));
    if (companion) return this.#leave(path, companion.reason, { canForce: companion.canForce });
    if (after) this.#clearWay(step);
  }

  #clearWay({ path, present, after }: FileStep): void {
    const isFolderThere = isPlainFolder(present.version) && !isPlainFolder(after);
    const above =
      this.present.obstacleAbove(path) ?? (isPlainFolder(after) ? undefined : this.present.otherSpellingOf(path));
    const inTheWay = isFolderThere ? entriesIn(path) : above === undefined ? [] : [above];
    for (const other of inTheWay) {
      const step = this.#steps.get(other);
      if (step && !fileIn(step.after)) continue;
      if (!step && !this.#left.has(other) && (this.#mayClear(path) || isPlainFolder(this.present.at(other).version)))
        this.#want(other, undefined, { reverts: [] });
      else {
        const version = fileIn(after) && after && versionIdOf(after);
        return this.#leave(path, `${other} is in the way`, { canForce: !this.#mayClear(path), version });
      }
    }
  }

  #mayClear(path: string): boolean {
    return this.selection.mayReplace(path) || this.selection.versions.length > 0;
  }

  /** Each folder that has to be made is a step too, so that undoing this removes it again. */
  #addFolders(): void {
    for (const { path, after, isOptional } of [...this.#steps.values()]) {
      for (const folder of after ? ancestry(parentOf(path)) : []) {
        const [step, present] = [this.#steps.get(folder), this.present.at(folder)];
        if (step?.after) break;
        if (present.version?.kind === 'folder') {
          if (step) this.#steps.delete(folder);
          continue;
        }
        if (!step && statOf(folder)?.isSymbolicLink() && this.present.obstacleAbove(path) === undefined) break;
        const made: Version = { kind: 'folder', mode: 0o777, authors: [] };
        this.#steps.set(folder, {
          path: folder,
          present,
          reverts: [],
          isOptional,
          ...step,
          after: made,
          hasDefaultMode: true,
        });
      }
    }
  }
}

/** A folder that only has a mode counts as no file. */
export function fileIn(version: Version | undefined): Version | undefined {
  return isPlainFolder(version) ? undefined : version;
}

/** A file that was moved and then edited is still known by its inode. */
function identitiesOf(version: Version): string[] {
  return [...contentKeysOf(version), ...(version.stamp?.split(':', 1) ?? [])];
}

function entriesIn(folder: string): string[] {
  const entries: string[] = [];
  walk(folder, MAX_CLEARED, (path) => (entries.push(path), 'enter'));
  return entries.filter((path) => path !== folder);
}
