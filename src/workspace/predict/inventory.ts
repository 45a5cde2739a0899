import type { Stats } from 'node:fs';
import { placeOf } from '../../core/analysis/files/zones';
import { parentOf } from '../../core/analysis/paths';
import { isBuildOutput, isIgnoredOutput, isToolOutput } from '../../core/disposable';
import type { FileLoss } from '../../core/loss';
import { isWithin, type EntryKind, type Places } from '../../core/places';
import { messageOf, plural } from '../../core/text';
import { entryKind, isReadable, statOf } from '../../storage/disk/disk-view';
import { checkoutAt } from '../disk/locate';
import { PathIndex } from '../disk/path-index';
import { walk, type Region } from '../disk/walk';
import { isBlob } from '../git/blob-id';
import type { StatusEntry } from '../git/output';
import type { Repositories } from '../git/repositories';
import type { Repository } from '../git/repository';

const MAX_WALKED = 200_000;
/** Beyond the workspace a delete is asked about whatever it holds, so a rough answer will do. */
const MAX_WALKED_OUTSIDE = 5000;
/** An output folder is searched this far for a secret or a database. */
const MAX_WALKED_IN_OUTPUT = 3000;
const MAX_REPOSITORIES = 50;

/** A file or link whose content git does not hold. */
export interface Uncommitted {
  path: string;
  kind: Exclude<FileLoss['kind'], 'unsaved'>;
  /** Absent where only the index has it. */
  stats: Stats | undefined;
  repository?: Repository;
  status?: StatusEntry;
  /** It lies in temp or among build output, and counts only because it was moved there. */
  isMovedWork?: boolean;
  /** It is named like build output, in a folder that has no repository to confirm that. */
  isPresumedOutput?: boolean;
}

/** Finds what lies in some regions of the disk that is neither disposable nor held by git. */
export class Inventory {
  readonly files = new Map<string, Uncommitted>();
  /** Ignored files that are taken for output by their names alone. */
  readonly output = new Set<string>();
  /** The repositories whose `.git` folder lies in a region. */
  readonly histories = new Set<Repository>();
  /** The repositories whose status was read. */
  readonly examined = new Set<Repository>();
  /** The paths that could not be examined in full, each with the cause. */
  readonly gaps = new Map<string, string>();
  readonly #regions = new PathIndex<Region>();
  #pending = new Map<Repository, Set<string>>();

  constructor(
    private readonly places: Places,
    private readonly repositories: Repositories,
    /** Work that was moved into temp or among build output, and the folders that hold it. */
    private readonly movedWork: () => { files: readonly string[]; holders: ReadonlySet<string> },
    private readonly maxFiles: number,
  ) {}

  async examine(regions: readonly Region[]): Promise<void> {
    for (const region of regions) this.#regions.add(region.path, region);
    const roots = new Set(
      regions.flatMap(({ path, mayBeOnlyStaged }) => (mayBeOnlyStaged || statOf(path) ? [path] : [])),
    );
    if (roots.size === 0) return;
    // These count even inside temp or build output, which is otherwise not looked into.
    for (const path of [...this.places.workspace.folders, this.places.home, ...this.movedWork().files]) {
      if (this.#regions.over(path).length > 0 && statOf(path)) roots.add(path);
    }
    for (const path of roots) this.#enter(path);
    while (this.#pending.size > 0) {
      const round = this.#pending;
      this.#pending = new Map();
      await Promise.all(Array.from(round, ([repository, paths]) => this.#askGit(repository, paths)));
    }
  }

  #enter(path: string): void {
    const isFolder = statOf(path)?.isDirectory();
    const place = placeOf(path, this.places);
    if (place.kind === 'temp' && !this.#isMovedWork(path)) return;
    const isGitWorthAsking = place.kind === 'workspace' || (place.kind === 'outside' && !isFolder);
    const repository = isGitWorthAsking && this.repositories.holding(isFolder ? path : parentOf(path));
    if (!repository || path.startsWith(`${repository.root}/.git/`)) {
      this.#collect(path, place.kind === 'outside' ? 'outside' : 'untracked');
      return;
    }
    if (path === `${repository.root}/.git` || path === repository.root) this.#noteHistory(repository);
    if (!path.endsWith('/.git')) this.#pending.set(repository, (this.#pending.get(repository) ?? new Set()).add(path));
  }

  #noteHistory(repository: Repository): void {
    const { root, commonFolder } = repository.checkout;
    if (commonFolder === `${root}/.git` && this.#isCovered(commonFolder, 'folder')) this.histories.add(repository);
  }

  async #askGit(repository: Repository, paths: ReadonlySet<string>): Promise<void> {
    if (this.examined.size >= MAX_REPOSITORIES) {
      this.gaps.set(repository.root, `it holds more than ${MAX_REPOSITORIES} repositories`);
      return;
    }
    this.examined.add(repository);
    const selection = repository.select([...paths]);
    const named = new Set([...paths].filter((path) => !statOf(path)?.isDirectory()));
    try {
      const [status, index] = await Promise.all([
        repository.status(selection, 'all'),
        repository.indexEntries(selection, named),
      ]);
      for (const entry of status) this.#takeStatus(entry, repository, paths);
      for (const { path, mode, id, hidden } of index) {
        named.delete(path);
        const stats = (hidden ?? mode === '160000') ? statOf(path) : undefined;
        if (stats?.isDirectory()) this.#enterNested(path);
        else if (stats && !isBlob(path, stats, id, 'any')) {
          this.#takeStatus(
            { kind: 'modified', path, committed: { id, mode }, differsFromIndex: true },
            repository,
            paths,
          );
        }
      }
      if (named.size > 0) for (const { path } of status) named.delete(path);
      // Git says nothing of a file in an ignored folder, or of one whose name differs in case.
      for (const path of named) this.#add({ path, kind: 'ignored', stats: statOf(path), repository });
    } catch (error) {
      this.examined.delete(repository);
      for (const path of paths) this.gaps.set(path, messageOf(error));
    }
  }

  #takeStatus(status: StatusEntry, repository: Repository, asked: ReadonlySet<string>): void {
    const { path, kind } = status;
    if (kind !== 'modified' && this.#isFull(path)) return;
    const stats = statOf(path);
    if (kind === 'modified') {
      const onDisk = stats?.isDirectory() ? undefined : stats;
      if (onDisk ?? status.staged) this.#add({ path, kind, stats: onDisk, repository, status });
    } else if (!stats?.isDirectory()) this.#add({ path, kind, stats, repository, status });
    else if (this.#regions.over(path).length > 0) this.#collect(path, kind, repository);
    else for (const inner of asked) if (isWithin(inner, path)) this.#collect(inner, kind, repository);
  }

  /** Takes everything at or below `root`, where git has nothing more to say. */
  #collect(root: string, kind: Uncommitted['kind'], repository?: Repository): void {
    const visit = (path: string, entry: EntryKind): 'enter' | 'skip' | 'stop' => {
      if (this.#isFull(root)) return 'stop';
      if (entry !== 'folder') {
        if (!this.#isCovered(path, entry)) return 'skip';
        if (!this.#isMovedWork(path) && this.#isOutput(path, kind, repository)) this.#noteOutput(path);
        else this.#add({ path, kind, stats: statOf(path), repository });
        return 'skip';
      }
      if (path === this.places.belayHome || (isToolOutput(this.#nameOf(path)) && !this.#isMovedWork(path)))
        return 'skip';
      if (path !== root && placeOf(path, this.places).kind === 'temp' && !this.#isMovedWork(path)) return 'skip';
      // A filtered delete cannot reach into a folder that it cannot read either.
      if (!this.#isCovered(path, entry) && !isReadable(path)) return 'skip';
      return this.#enterNested(path) ? 'skip' : 'enter';
    };
    const stats = statOf(root);
    if (!stats || visit(root, entryKind(stats)) !== 'enter') return;
    const isOutput = !this.#isMovedWork(root) && this.#isOutput(`${root}/_`, kind, repository);
    const limit = isOutput ? MAX_WALKED_IN_OUTPUT : kind === 'outside' ? MAX_WALKED_OUTSIDE : MAX_WALKED;
    if (!walk(root, limit, visit) && !isOutput && !this.gaps.has(root)) {
      this.gaps.set(root, 'it is too large to examine, or part of it cannot be read');
    }
  }

  /** Hands a repository within the workspace over to git. One that a build fetched is output like the rest. */
  #enterNested(folder: string): boolean {
    if (!checkoutAt(folder)) return false;
    const place = placeOf(folder, this.places);
    if (place.kind !== 'workspace') return false;
    if (this.#regions.over(folder).length > 0 && !isBuildOutput(parentOf(place.name))) this.#enter(folder);
    return true;
  }

  #add(file: Uncommitted): void {
    const { path, stats, repository } = file;
    if (!stats && !file.status?.staged) return;
    const entry = stats ? entryKind(stats) : 'file';
    if (entry === 'other' || this.files.get(path)?.kind === 'modified' || !this.#isCovered(path, entry)) return;
    const place = placeOf(path, this.places);
    const isOutput = file.kind !== 'modified' && (place.kind === 'temp' || this.#isOutput(path, file.kind, repository));
    const wasMovedHere = this.#isMovedWork(path);
    if (isOutput && !wasMovedHere) return this.#noteOutput(path);
    const isPresumedOutput = !repository && place.kind === 'workspace' && !wasMovedHere && isBuildOutput(place.name);
    const kind = place.kind === 'outside' && file.kind !== 'modified' ? 'outside' : file.kind;
    this.files.set(path, {
      path,
      kind,
      stats,
      repository,
      status: file.status,
      isMovedWork: isOutput,
      isPresumedOutput,
    });
  }

  #noteOutput(path: string): void {
    const { kind, name } = placeOf(path, this.places);
    if (kind === 'workspace' && !isToolOutput(name)) this.output.add(path);
  }

  #isOutput(path: string, kind: Uncommitted['kind'], repository: Repository | undefined): boolean {
    const name = this.#nameOf(path);
    return kind === 'ignored' && repository ? isIgnoredOutput(name) : isToolOutput(name);
  }

  #nameOf(path: string): string {
    return placeOf(path, this.places).name;
  }

  #isMovedWork(path: string): boolean {
    return this.movedWork().holders.has(path);
  }

  #isFull(path: string): boolean {
    if (this.files.size < this.maxFiles) return false;
    for (const region of this.#regions.over(path)) {
      if (!this.gaps.has(region.path))
        this.gaps.set(region.path, `it holds more than ${plural(this.maxFiles, 'uncommitted file')}`);
    }
    return true;
  }

  #isCovered(path: string, kind: EntryKind): boolean {
    return this.#regions.over(path).some(({ covers }) => covers?.(path, kind) ?? true);
  }
}
