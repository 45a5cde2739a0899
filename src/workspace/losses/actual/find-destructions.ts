import { placeOf } from '../../../core/analysis/files/zones';
import type { CallContext } from '../../../core/call-context';
import { isBuildOutput, isToolOutput } from '../../../core/disposable';
import type { LostItem } from '../../../core/loss';
import { namedDisposable } from '../../../core/policy/named-disposable';
import { usedBytesOf, WAL } from '../../disk/sqlite-file';
import { withinAny, type GitChange, type Intent } from '../../journal/operations';
import type { Ownership } from '../../journal/ownership';
import { contentKeysOf, haveSameContent, isCommitted, PERSON, type Change, type Version } from '../../journal/version';
import type { WorkspaceState } from '../../journal/workspace-state';
import type { ObjectStore } from '../../store/object-store';
import { heldByGit, uncommittedLinesOf } from './held-by-git';
import { linesOf, shareKept, substanceOf, textIn, wasReplaced } from './shrinkage';

/** An agent that shortens a small file of its own is at work on it. */
const MIN_OWN_CUT_BYTES = 256;
/** Past this many, files are judged by their sizes and hashes alone. */
const MAX_TEXTS_READ = 500;
const COMPRESSED = ['.gz', '.bz2', '.xz', '.zst', '.zip', '.br', '.lz4'];

/** A change that destroyed work. */
export interface Destruction extends Change {
  before: Version;
  how: LostItem['how'];
  owner: LostItem['owner'];
}

export interface Aftermath {
  context: CallContext;
  changes: readonly Change[];
  gitChanges: readonly GitChange[];
  intent: Intent;
  started: number;
  state: WorkspaceState;
  ownership: Ownership;
  objects: ObjectStore;
}

/** The uncommitted work that a call deleted, emptied, reverted or cut by more than half, and that nothing still holds. */
export async function findDestructions(aftermath: Aftermath): Promise<Destruction[]> {
  const { context, changes, intent, ownership, state } = aftermath;
  const isNamedDisposable = namedDisposable(context.policy.disposable.paths, context.places);
  const isMeant = withinAny(intent.removes);
  const measure = new Measure(aftermath);
  const kept = new Set(changes.flatMap(({ after }) => (after ? contentKeysOf(after) : [])));
  const arrived = new Set(changes.flatMap(({ path, after }) => (after ? [path] : [])));

  const suspects = changes.flatMap(({ path, before, after }): Destruction[] => {
    if (!before || before.authors.length === 0 || before.bytes === 0) return [];
    const owner = ownership.ownerAmong(before.authors);
    if (owner === 'agent' && (!before.byFileTool || isMeant(path) || intent.isEdit)) return [];
    const { kind, name } = placeOf(path, context.places);
    const isOutput =
      isToolOutput(name) || (isBuildOutput(name) && !before.byFileTool && !before.authors.includes(PERSON));
    if (isOutput || isNamedDisposable(path) || (kind === 'temp' && owner === 'agent')) return [];
    const how = measure.howLost({ path, before, after }, owner);
    // A database's rows may have gone from its log alone.
    if (how && after && haveSameContent(before, after)) return [{ path, before, after, how, owner }];
    if (!how || contentKeysOf(before).some((key) => kept.has(key))) return [];
    if (before.blob !== undefined && state.holdersOf(before.blob).size > 0) return [];
    return COMPRESSED.some((ending) => arrived.has(path + ending)) ? [] : [{ path, before, after, how, owner }];
  });
  if (suspects.length === 0) return [];

  const held = await heldByGit(suspects, state.checkouts, aftermath.gitChanges, aftermath.started);
  const lost: Destruction[] = [];
  for (const suspect of suspects) if (!held.has(suspect.path) && !(await measure.livesOn(suspect))) lost.push(suspect);
  return lost;
}

class Measure {
  readonly #byPath: Map<string, Change>;
  #textsRead = 0;
  #newLines: Set<string> | undefined;

  constructor(private readonly aftermath: Aftermath) {
    this.#byPath = new Map(aftermath.changes.map((change) => [change.path, change]));
  }

  howLost(
    { path, before, after }: Change & { before: Version },
    owner: LostItem['owner'],
  ): LostItem['how'] | undefined {
    // A log comes and goes with its database, whose used pages tell whether anything was lost.
    if (path.endsWith(WAL) && this.#byPath.has(path.slice(0, -WAL.length))) return undefined;
    if (!after) return 'deleted';
    const used = this.#usedBytes(path, before);
    if (used) return used.after * 2 < used.before ? 'cut' : undefined;
    if (haveSameContent(before, after)) return undefined;
    if (after.bytes === 0) return 'emptied';

    const isReverted = isCommitted(after) && !isCommitted(before);
    const isSmaller = after.bytes !== undefined && after.bytes * 2 < (before.bytes ?? 0);
    const isOthers = owner !== 'agent' && this.aftermath.ownership.ownerAmong(before.authors.slice(-1)) !== 'agent';
    if (!isReverted && !isSmaller && !isOthers) return undefined;
    const [was, is] = this.#textsRead++ < MAX_TEXTS_READ ? [this.#savedText(before), textIn(path)] : [];
    if (was === undefined || is === undefined) return isReverted ? 'reverted' : isSmaller ? 'cut' : undefined;

    const [had, has] = [substanceOf(was), substanceOf(is)];
    if (had === has) return undefined;
    if (has === '') return 'emptied';
    const isShorter = has.length * 2 < had.length;
    // A file that the call cut short and then committed was not reverted.
    if (isReverted && (!isShorter || after.committed === before.committed)) return 'reverted';
    if (isShorter) return owner === 'agent' && was.length - is.length < MIN_OWN_CUT_BYTES ? undefined : 'cut';
    return isOthers && wasReplaced(path, was, is) ? 'replaced' : undefined;
  }

  /** Whether most of the uncommitted lines are in the files that the call wrote, as after a split or a rename with edits. */
  async livesOn({ before, how }: Destruction): Promise<boolean> {
    if (how === 'reverted' || how === 'replaced') return false;
    const written = this.#writtenLines();
    const text = written.size > 0 && this.#textsRead++ < 2 * MAX_TEXTS_READ ? this.#savedText(before) : undefined;
    if (text === undefined) return false;
    const lines = await uncommittedLinesOf(linesOf(text), before);
    return lines.size > 0 && shareKept(lines, written) > 0.5;
  }

  #writtenLines(): Set<string> {
    const written = this.aftermath.changes
      .filter(({ after }) => after && after.authors.length > 0)
      .slice(0, MAX_TEXTS_READ);
    return (this.#newLines ??= new Set(written.flatMap(({ path }) => [...linesOf(textIn(path) ?? '')])));
  }

  #usedBytes(path: string, before: Version): { before: number; after: number } | undefined {
    const log = this.#byPath.get(path + WAL);
    const saved = this.#savedCopy(before);
    const was =
      saved === undefined || (before.bytes ?? 0) % 512 !== 0
        ? undefined
        : usedBytesOf(saved, this.#savedCopy(log?.before));
    const is = was === undefined ? undefined : usedBytesOf(path, log?.after && path + WAL);
    return was === undefined || is === undefined ? undefined : { before: was, after: is };
  }

  #savedText(version: Version): string | undefined {
    return version.kind === 'file' ? textIn(this.#savedCopy(version)) : undefined;
  }

  #savedCopy(version: Version | undefined): string | undefined {
    return version?.object && this.aftermath.objects.pathOf(version.object);
  }
}
