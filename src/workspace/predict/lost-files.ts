import { placeOf } from '../../core/analysis/files/zones';
import { relocated } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import { isBuildOutput } from '../../core/disposable';
import type { FileLoss } from '../../core/loss';
import { namedDisposable } from '../../core/policy/named-disposable';
import { statOf } from '../../storage/disk/disk-view';
import { blobIdOf, isBlob } from '../git/blob-id';
import { groupBy } from '../group-by';
import type { AssessmentDeps } from './deps';
import type { Inventory, Uncommitted } from './inventory';
import { replaceableAmong } from './replaceable';
import type { FileOutcome, StepSimulator } from './step-simulator';

/** Beyond this many files a report leaves out its line counts, which cost a diff each. */
const MAX_DIFFED_FILES = 300;

/** One file that an action takes. */
export interface LostFile {
  outcome: FileOutcome;
  /** Absent if nothing is lost, and the file is saved only in case that proves wrong. */
  loss?: FileLoss;
  path: string;
  bytes: number;
  /** The editor's unsaved text, if that is what goes. */
  text?: string;
  /** The acting session made all that is uncommitted in it during its current turn. */
  isOfThisTurn?: boolean;
  /** It passes for the acting session's, but may be the person's or an ended session's. */
  isDoubtful?: boolean;
  /** It passes on evidence that it can be had again, which may be wrong. */
  mustBeSaved?: boolean;
}

/** Which of the listed files and the editor's buffers the action takes, and whose they are. */
export async function findLostFiles(
  inventory: Inventory,
  simulator: StepSimulator,
  deps: AssessmentDeps,
): Promise<LostFile[]> {
  const isNamedDisposable = namedDisposable(deps.context.policy.disposable.paths, deps.context.places);
  const taken = [...inventory.files.values()].flatMap((file) => {
    const git = file.kind === 'modified' ? 'tracked' : file.kind === 'untracked' ? 'untracked' : 'ignored';
    const outcome = simulator.outcomeFor({
      path: file.path,
      entry: file.stats?.isSymbolicLink() ? 'link' : 'file',
      git,
    });
    return outcome ? [{ file, outcome }] : [];
  });
  const files = taken.map(({ file }) => file);
  const { ownership } = deps;
  const lines = await changedLines(files);

  const isKept = (path: string): boolean => !simulator.outcomeFor({ path, entry: 'file', git: 'untracked' });
  const lostFiles = taken.flatMap(({ file, outcome }): LostFile[] => {
    const { path, kind, stats } = file;
    const owner = ownership.ownerOf(path, stats);
    // A committed file, or output, under a new name.
    const isNobodys = kind !== 'modified' && ownership.versionOf(path, stats)?.authors.length === 0;
    if (isNobodys || (file.isMovedWork && owner === 'agent')) return [];
    const takesStaged =
      outcome.removal.takes === 'file-and-index' && !!file.status?.staged && file.status.differsFromIndex;
    if (!stats && !takesStaged) return [];
    const taken = { outcome, path, bytes: stats?.size ?? 0 };
    const isOutput = file.isPresumedOutput || (owner === 'agent' && isNewOutput(file, deps.context));
    const isHeld =
      outcome.survives ||
      (!takesStaged && hasCommittedContent(file)) ||
      isCopyFromMainWorktree(file, simulator, deps.context) ||
      (outcome.removal.cause === 'discard' && !takesStaged && ownership.ownCopiesOf(path, stats).some(isKept));
    if (isHeld || isOutput || isNamedDisposable(path)) return [taken];
    const loss = { kind, path, owner, bytes: stats?.size ?? 0, ...lines.get(path) };
    return [
      {
        ...taken,
        loss,
        isOfThisTurn: ownership.isOfThisTurn(path, stats),
        isDoubtful: ownership.isDoubtful(path, stats),
      },
    ];
  });
  const lost = new Set(lostFiles.flatMap(({ loss }) => (loss && loss.owner !== 'agent' ? loss.path : [])));
  const atStake = taken.filter(({ file }) => lost.has(file.path));
  const replaceable = await replaceableAmong(atStake, isKept, deps);
  return [
    ...lostFiles.map((each) =>
      replaceable.has(each.outcome) ? { ...each, loss: undefined, mustBeSaved: true } : each,
    ),
    ...unsavedBuffers(simulator, deps.context).filter(({ loss }) => !isNamedDisposable(loss.path)),
  ];
}

/** As when only its mode has changed, or it was only taken out of the index. */
function hasCommittedContent({ path, stats, status }: Uncommitted): boolean {
  return !!stats && isBlob(path, stats, status?.committed?.id);
}

/** Such as a `.env` that was copied in when the worktree was set up. */
function isCopyFromMainWorktree(
  { path, kind, stats, repository }: Uncommitted,
  simulator: StepSimulator,
  context: CallContext,
): boolean {
  const { root, folders } = context.places.workspace;
  if (kind !== 'ignored' || !stats || !repository || repository.root === root || !folders.includes(repository.root))
    return false;
  const original = relocated(path, repository.root, root);
  const originalStats = statOf(original);
  if (originalStats?.size !== stats.size || simulator.outcomeFor({ path: original, entry: 'file', git: 'ignored' }))
    return false;
  const id = blobIdOf(path, stats);
  return id !== undefined && id === blobIdOf(original, originalStats);
}

function isNewOutput({ path, kind }: Uncommitted, { places }: CallContext): boolean {
  return kind === 'untracked' && isBuildOutput(placeOf(path, places).name);
}

function unsavedBuffers(simulator: StepSimulator, { unsaved }: CallContext): (LostFile & { loss: FileLoss })[] {
  return unsaved.flatMap(({ path, text }) => {
    const outcome = statOf(path) && simulator.outcomeFor({ path, entry: 'file', git: 'ignored' });
    if (!outcome || outcome.hadMoved) return [];
    const bytes = Buffer.byteLength(text);
    return [{ outcome, path: `${path}.unsaved`, bytes, text, loss: { kind: 'unsaved', path, owner: 'person', bytes } }];
  });
}

async function changedLines(files: readonly Uncommitted[]): Promise<Map<string, { added: number; removed: number }>> {
  const modified = files.filter(({ kind }) => kind === 'modified');
  if (modified.length > MAX_DIFFED_FILES) return new Map();
  const counts = await Promise.all(
    Array.from(
      groupBy(modified, (file) => file.repository),
      // Before the first commit there is nothing to count against.
      async ([repository, group]) =>
        (await repository?.changedLines(group.map(({ path }) => path)).catch(() => [])) ?? [],
    ),
  );
  return new Map(counts.flatMap((count) => [...count]));
}
