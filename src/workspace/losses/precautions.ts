import { placeOf } from '../../core/analysis/files/zones';
import { mayBeResults } from '../../core/disposable';
import type { Effect } from '../../core/effect';
import { statOf } from '../disk/disk-view';
import type { Repository, StatusEntry } from '../git/repository';
import { Scan, type Uncommitted } from '../journal/scan';
import type { Absorbed, SnapshotItem } from '../store/snapshot';
import type { AssessmentDeps } from './deps';
import { stagedVersionOf } from './lost-files';
import type { StepSimulator } from './step-simulator';

const MIB = 2 ** 20;
const MAX_EDITED_BYTES = 20 * MIB;
const MAX_OUTPUT_FILES = 500;
const MAX_OUTPUT_BYTES = 20 * MIB;
const MAX_LISTED_FILES = 5000;

/** What is worth saving or noting before an action, though it is no loss to ask about. */
export class Precautions {
  readonly spare: SnapshotItem[] = [];
  readonly extras: SnapshotItem[] = [];
  readonly absorbed: Absorbed[] = [];
  /** A version that someone else staged would go. */
  takesStagedWork = false;
  /** Output that someone else made would be deleted. */
  takesOutput = false;

  constructor(private readonly deps: AssessmentDeps) {}

  /** Starts no git, since that would cost more than the copy. */
  beforeEdit({ path, blind }: Extract<Effect, { kind: 'edit' }>): void {
    const stats = statOf(path);
    if (!stats?.isFile() || placeOf(path, this.deps.context.places).kind === 'temp') return;
    const wanted = { path, bytes: stats.size };
    if (blind) this.spare.push(wanted);
    else if (stats.size <= MAX_EDITED_BYTES && this.deps.mayBeOthersWork(path, stats)) this.extras.push(wanted);
  }

  async beforeUnstaging(effect: Extract<Effect, { kind: 'git-unstage' }>, repository: Repository): Promise<void> {
    const { folder, pathspecs = [] } = effect;
    // What git cannot list, it cannot unstage either.
    for (const status of await repository.status({ folder, pathspecs }, 'tracked').catch(() => [])) {
      if (!status.staged || !status.differsFromIndex) continue;
      const file = fileOf(status, repository);
      const owner = this.deps.ownerOf(file);
      // Once the agent has written the file, what is staged is most likely its own earlier draft.
      const isOthers = owner !== 'agent' && !this.deps.wroteLast(file.path);
      (isOthers ? this.spare : this.extras).push(...stagedVersionOf(file, owner));
      this.takesStagedWork ||= isOthers;
    }
  }

  async beforeRecording(
    { stash }: Extract<Effect, { kind: 'git-commit-or-stash' }>,
    later: readonly Effect[],
    repository: Repository,
  ): Promise<void> {
    if (stash) return this.#beforeStashing(repository);
    // The commit does not exist yet, so it cannot be saved with its branch.
    if (later.some(({ kind }) => kind === 'git-delete-branch' || kind === 'git-move-branch'))
      await this.saveOthersWork(repository.root, { ignored: false });
  }

  /** A stash hides the times that tell whose each file is. Where they cannot be listed, all count. */
  async #beforeStashing(repository: Repository): Promise<void> {
    const { root } = repository;
    const entries = await repository.status({ folder: root, pathspecs: [] }, 'unignored').catch(() => undefined);
    if (!entries || entries.length > MAX_LISTED_FILES) {
      this.absorbed.push({ path: root, owner: 'person' });
      return;
    }
    for (const status of entries) {
      const owner = this.deps.ownerOf(fileOf(status, repository));
      if (owner !== 'agent') this.absorbed.push({ path: status.path, owner });
    }
  }

  /** For an action that may take any file in the folder, as an archive that cannot be listed may. */
  async saveOthersWork(folder: string, { ignored }: { ignored: boolean }): Promise<void> {
    const { context, repositories, moves, ownerOf } = this.deps;
    if (placeOf(folder, context.places).kind !== 'workspace') return;
    const scan = new Scan(context.places, repositories, moves, MAX_LISTED_FILES);
    await scan.examine([{ path: folder }]);
    const wanted = [...scan.files.values()].flatMap((file) => {
      const owner = ownerOf(file);
      const isWanted = owner !== 'agent' && (ignored || file.kind !== 'ignored');
      return file.stats && isWanted ? [{ path: file.path, owner, bytes: file.stats.size }] : [];
    });
    this.extras.push(...wanted.sort((a, b) => a.bytes - b.bytes));
  }

  /** People keep results of their own under names such as `out`, and no build brings those back. */
  beforeLosingOutput(output: ReadonlySet<string>, simulator: StepSimulator): void {
    const isResult = (path: string): boolean => mayBeResults(placeOf(path, this.deps.context.places).name);
    const paths = [...output];
    let room = MAX_OUTPUT_BYTES;
    for (const path of [...new Set([...paths.filter(isResult), ...paths])].slice(0, MAX_OUTPUT_FILES)) {
      const outcome = simulator.outcomeFor({ path, entry: 'file', git: 'ignored' });
      const bytes = statOf(path)?.size ?? 0;
      if (!outcome || bytes > room || this.deps.wroteLast(path)) continue;
      room -= bytes;
      this.extras.push({ path, bytes });
      this.takesOutput ||= outcome.removal.cause !== 'overwrite';
    }
  }
}

function fileOf(status: StatusEntry, repository: Repository): Uncommitted {
  const { path, kind } = status;
  return { path, kind, stats: statOf(path), repository, status };
}
