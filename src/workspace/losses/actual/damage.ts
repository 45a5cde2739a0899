import type { LostItem } from '../../../core/loss';
import { filledBytesOf, usedBytesOf, WAL } from '../../disk/sqlite-file';
import { haveSameContent, isCommitted, type Change, type Version } from '../../journal/version';
import type { Aftermath } from './aftermath';
import { saysItIsGenerated } from './regenerated';
import { distinctLines, lengthOf, substanceOf, wasReplaced, wereEditsDropped } from './shrinkage';
import type { Texts } from './texts';

/** An agent that shortens a small file of its own is at work on it. */
const MIN_OWN_CUT_BYTES = 256;
/** A line or two that a program takes out of a file that it leaves standing is ordinary editing. */
const MIN_DROPPED_EDITS_LENGTH = 80;
/** No program edits one of these. It writes a new one. */
const TRAINED_OR_KEY = /\.(?:ckpt|pt|safetensors|p12|pfx|key|pem)$/i;
const SQLITE_PAGE_UNIT = 512;
const MIN_SHARE_AFTER_VACUUM = 0.8;

type How = LostItem['how'] | undefined;
type Overwrite = Required<Change>;

/** Says how much a change took from the file at its own path, whether or not that is kept elsewhere. */
export class Damage {
  readonly #byPath: Map<string, Change>;

  constructor(
    private readonly aftermath: Aftermath,
    private readonly texts: Texts,
  ) {
    this.#byPath = new Map(aftermath.changes.map((change) => [change.path, change]));
  }

  async of({ path, before, after }: Change & { before: Version }, owner: LostItem['owner']): Promise<How> {
    // A log comes and goes with its database, whose used pages tell whether anything was lost.
    if (path.endsWith(WAL) && this.#byPath.has(path.slice(0, -WAL.length))) return undefined;
    if (!after) return 'deleted';
    const used = this.#usedBytes(path, before);
    if (used) return used.after * 2 < used.before && !this.#wasOnlyVacuumed(path, before) ? 'cut' : undefined;
    if (haveSameContent(before, after)) return undefined;
    return after.bytes === 0 ? 'emptied' : this.#ofOverwrite({ path, before, after }, owner);
  }

  async #ofOverwrite({ path, before, after }: Overwrite, owner: LostItem['owner']): Promise<How> {
    const { ownership, intent } = this.aftermath;
    const isReverted = isCommitted(after) && !isCommitted(before);
    const isSmaller = after.bytes !== undefined && after.bytes * 2 < (before.bytes ?? 0);
    const othersWroteLast = ownership.ownerAmong(before.authors.slice(-1)) !== 'agent';
    if (!isReverted && !isSmaller && !othersWroteLast) return undefined;
    const isNewKeyOrModel = othersWroteLast && TRAINED_OR_KEY.test(path);

    const [was, is] = [this.texts.saved(before), this.texts.onDisk(path)];
    if (was === undefined || is === undefined)
      return isReverted ? 'reverted' : isSmaller ? 'cut' : isNewKeyOrModel ? 'replaced' : undefined;

    if (!isReverted && is.startsWith(was)) return undefined;
    const [had, has] = [substanceOf(was), substanceOf(is)];
    if (had === has) return undefined;
    if (has === '') return 'emptied';
    const isShorter = has.length * 2 < had.length;
    // A file that the call cut short and then committed was not reverted.
    if (isReverted && (!isShorter || after.committed === before.committed)) return 'reverted';
    if (isShorter) return owner === 'agent' && was.length - is.length < MIN_OWN_CUT_BYTES ? undefined : 'cut';
    if (!othersWroteLast || (saysItIsGenerated(was) && saysItIsGenerated(is))) return undefined;
    if (isNewKeyOrModel ? !has.includes(had) : wasReplaced(path, was, is)) return 'replaced';

    // A file that is written from an old copy, or reverted and then edited, loses its edits though it keeps its size.
    if (intent.isEdit || lengthOf(distinctLines(was, is)) < MIN_DROPPED_EDITS_LENGTH) return undefined;
    const committed = await this.texts.committed(before);
    const hadEdits = committed !== undefined && lengthOf(distinctLines(was, committed)) >= MIN_DROPPED_EDITS_LENGTH;
    return hadEdits && wereEditsDropped(committed, was, is) ? 'reverted' : undefined;
  }

  /** A vacuum packs the same rows into fewer pages. */
  #wasOnlyVacuumed(path: string, { object = '' }: Version): boolean {
    if (this.#byPath.has(path + WAL)) return false;
    const [was, is] = [filledBytesOf(this.aftermath.objects.pathOf(object)), filledBytesOf(path)];
    return was !== undefined && is !== undefined && is >= was * MIN_SHARE_AFTER_VACUUM;
  }

  #usedBytes(path: string, before: Version): { before: number; after: number } | undefined {
    const copyOf = (version?: Version): string | undefined =>
      version?.object && this.aftermath.objects.pathOf(version.object);
    const [copy, log] = [copyOf(before), this.#byPath.get(path + WAL)];
    if (copy === undefined || (before.bytes ?? 0) % SQLITE_PAGE_UNIT !== 0) return undefined;
    const was = usedBytesOf(copy, copyOf(log?.before));
    const is = was === undefined ? undefined : usedBytesOf(path, log?.after && path + WAL);
    return was === undefined || is === undefined ? undefined : { before: was, after: is };
  }
}
