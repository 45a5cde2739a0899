import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { ancestry, childOf, parentOf } from '../../../core/analysis/paths';
import { messageOf } from '../../../core/text';
import { onDisk } from '../../../storage/disk/byte-names';
import { attempt, statOf } from '../../../storage/disk/disk-view';
import { errorCode, renameWhenFree } from '../../../storage/files';
import { signatureOf, stampOf } from '../../disk/stamps';
import { isPlainFolder } from '../../log/version';
import { digestsOfEntry } from '../../objects/digests';
import type { Drafts } from './drafts';
import { fileIn, type FileStep } from '../plan/file-plan';
import { obstacleAbove } from '../plan/present-files';
import type { Left } from '../request';

const CHANGED_MEANWHILE = 'someone changed it just now';

/** Takes a plan's steps on files and folders. It replaces nothing but what the plan expects to be there. */
export class FileWriter {
  readonly #failed = new Map<string, Left>();
  /** The stamp of each file that was put in place. */
  readonly #stamps = new Map<string, string>();

  /** `isDisposable` says of a folder, which no step is about, whether it goes once it is empty. */
  constructor(
    private readonly steps: readonly FileStep[],
    private readonly drafts: Drafts,
    private readonly root: string,
    private readonly isDisposable: (folder: string) => boolean,
  ) {}

  write(): void {
    const { steps } = this;
    for (const { path } of steps) {
      const draft = this.drafts.of(path);
      if (draft instanceof Error) this.#fail(path, draft.message);
    }
    const sources = new Map(steps.flatMap((step) => (step.movedFrom === undefined ? [] : [[step.movedFrom, step]])));
    // A file that is to be moved back has no copy, so it is never removed.
    const removals = steps.filter(
      ({ path, present, after }) => fileIn(present.version) && !fileIn(after) && !sources.has(path),
    );
    const isInTheWay = inTheWayOf(steps);
    const folders = steps.filter(({ after }) => isPlainFolder(after));

    for (const step of removals) if (isInTheWay(step.path)) this.#take(step, () => this.#remove(step));
    this.#removeFolders(isInTheWay);
    for (const step of folders) this.#take(step, () => this.#makeFolder(step));
    for (const step of steps) if (fileIn(step.after)) this.#take(step, () => this.#put(step));
    for (const [source, { path }] of sources)
      if (this.#failed.has(path)) this.#fail(source, `it is the only copy of ${path}`);
    for (const step of removals) if (!isInTheWay(step.path)) this.#take(step, () => this.#remove(step));
    this.#removeFolders(() => true);
    // A folder gets its mode last, since that may forbid writing to it.
    for (const step of folders.filter(({ hasDefaultMode }) => !hasDefaultMode).reverse())
      this.#take(step, () => fs.chmodSync(onDisk(step.path), step.after?.mode ?? 0o700));
  }

  /** Looks at the disk again, and gives the steps whose result is not there. */
  check(): Map<string, Left> {
    const written = new Set(this.#stamps.values());
    for (const { path, after } of this.steps) {
      const stats = obstacleAbove(path, this.root) === undefined ? statOf(path) : undefined;
      const stamp = stats && stampOf(stats);
      // On a disk that ignores case, a removed path may answer for a restored one.
      const isGone = !stats || written.has(stamp ?? '');
      if (!after && stats?.isDirectory()) this.#fail(path, 'there is still something in it');
      else if (
        !(isPlainFolder(after) ? stats?.isDirectory() : after ? stats && stamp === this.#stamps.get(path) : isGone)
      )
        this.#fail(path, 'someone changed it again at once');
    }
    return this.#failed;
  }

  #take({ path, needs = [] }: FileStep, work: () => void): void {
    if (this.#failed.has(path)) return;
    try {
      const needed = this.#failed.size > 0 ? needs.find((other) => this.#failed.has(other)) : undefined;
      if (needed !== undefined) throw new Error(`it may hold what is left of ${needed}`);
      const obstacle = obstacleAbove(path, this.root);
      if (obstacle !== undefined) throw new Error(`${obstacle} is in the way`);
      work();
    } catch (error) {
      this.#fail(path, plainMessageOf(error));
    }
  }

  #fail(path: string, reason: string): void {
    if (!this.#failed.has(path)) this.#failed.set(path, { path, reason });
  }

  #makeFolder({ path, hasDefaultMode }: FileStep): void {
    if (!statOf(path)?.isDirectory()) fs.mkdirSync(onDisk(path), hasDefaultMode ? 0o777 : 0o700);
  }

  #put(step: FileStep): void {
    const { path, present, movedFrom } = step;
    const source = movedFrom === undefined ? undefined : this.steps.find((other) => other.path === movedFrom);
    if (source) expectUnchanged(source);
    const draft = source?.path ?? this.drafts.of(path);
    if (typeof draft !== 'string') throw draft ?? new Error('Belay has no copy of it');
    if (isPlainFolder(present.version) && statOf(path)) fs.rmdirSync(onDisk(path));
    const place = (from: string): void => {
      const stats = fs.lstatSync(onDisk(from));
      if (fileIn(present.version)) this.#replace(step, from);
      else create(from, path);
      this.#stamps.set(path, stampOf(stats));
    };
    try {
      place(draft);
    } catch (error) {
      if (errorCode(error) !== 'EXDEV' || source) throw error;
      // Two mounts of one disk allow no rename between them.
      const beside = childOf(parentOf(path), `.belay-draft-${randomUUID()}`);
      try {
        if (statOf(draft)?.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(onDisk(draft), 'buffer'), onDisk(beside));
        else fs.copyFileSync(onDisk(draft), onDisk(beside));
        place(beside);
      } finally {
        fs.rmSync(onDisk(beside), { force: true });
      }
    }
  }

  /** A second name for the old file shows a write that came between the check and the rename. */
  #replace(step: FileStep, draft: string): void {
    const [stats, target, aside] = [expectUnchanged(step), onDisk(step.path), this.drafts.nameNear(step.path)];
    const isLinked = stats.isFile() && attempt(() => (fs.linkSync(target, onDisk(aside)), true));
    // Windows does not rename over a file that is read-only.
    if (process.platform === 'win32' && stats.isFile()) fs.chmodSync(target, 0o666);
    renameWhenFree(onDisk(draft), target);
    if (isLinked) this.#putBackIfWritten(aside, step.path, stats);
  }

  #remove(step: FileStep): void {
    if (!statOf(step.path)) return;
    const [stats, aside] = [expectUnchanged(step), this.drafts.nameNear(step.path)];
    try {
      renameWhenFree(onDisk(step.path), onDisk(aside));
    } catch (error) {
      if (errorCode(error) !== 'EXDEV') throw error;
      return fs.unlinkSync(onDisk(step.path));
    }
    this.#putBackIfWritten(aside, step.path, stats);
  }

  #putBackIfWritten(aside: string, path: string, expected: fs.Stats): void {
    if (stampOf(fs.lstatSync(onDisk(aside))) === stampOf(expected)) return fs.unlinkSync(onDisk(aside));
    renameWhenFree(onDisk(aside), onDisk(path));
    throw new Error(CHANGED_MEANWHILE);
  }

  /** Only an empty folder goes. */
  #removeFolders(isDue: (path: string) => boolean): void {
    const wanted = new Set(this.steps.flatMap(({ path, after }) => (isPlainFolder(after) ? [path] : [])));
    const folders = new Set<string>();
    for (const { path, present, after } of this.steps) {
      if (isPlainFolder(after) || this.#failed.has(path)) continue;
      if (isPlainFolder(present.version)) folders.add(path);
      for (const folder of after ? [] : ancestry(parentOf(path))) {
        if (folders.has(folder) || !this.isDisposable(folder)) break;
        folders.add(folder);
      }
    }
    for (const folder of [...folders].sort().reverse()) {
      const isFree = !wanted.has(folder) && isDue(folder) && obstacleAbove(folder, this.root) === undefined;
      if (isFree) attempt(() => fs.rmdirSync(onDisk(folder)));
    }
  }
}

/** Tells what must go before something else can come: at its path, above it or below it, in any spelling. */
function inTheWayOf(steps: readonly FileStep[]): (path: string) => boolean {
  const written = steps.filter(({ after }) => after);
  const places = new Set(written.map(({ path }) => path.toLowerCase()));
  const takesOver = new Set(
    written.filter(({ present, after }) => fileIn(after) ?? !present.version).map(({ path }) => path.toLowerCase()),
  );
  return (path) =>
    places.has(path.toLowerCase()) || [...ancestry(path.toLowerCase())].some((folder) => takesOver.has(folder));
}

function expectUnchanged({ path, present }: FileStep): fs.Stats {
  const stats = statOf(path);
  if (!stats || signatureOf(stats) !== present.signature) throw new Error(CHANGED_MEANWHILE);
  const { object } = present.version ?? {};
  if (present.isRacy && object !== undefined && digestsOfEntry(path, stats).object !== object)
    throw new Error(CHANGED_MEANWHILE);
  return stats;
}

/** A link fails if anything has come to be there, which a rename would replace. Not every disk has links. */
function create(draft: string, path: string): void {
  const isFile = statOf(draft)?.isFile();
  if (isFile && attempt(() => (fs.linkSync(onDisk(draft), onDisk(path)), true))) return fs.unlinkSync(onDisk(draft));
  if (statOf(path)) throw new Error(CHANGED_MEANWHILE);
  renameWhenFree(onDisk(draft), onDisk(path));
}

/** The system's message names the draft, which means nothing to a person. */
function plainMessageOf(error: unknown): string {
  return errorCode(error) ? messageOf(error).replace(/, \w+ '.*$/s, '') : messageOf(error);
}
