import type { LostItem } from '../../core/loss';
import { hasWholePages, isSqlite, WAL } from '../disk/sqlite-file';
import { haveSameContent, isCommitted, type Change, type Version } from '../log/version';
import type { CallChanges } from './call-changes';
import { saysItIsGenerated } from './regenerated';
import { distinctLines, lengthOf, substanceOf, wasReplaced, wereEditsDropped, wereEditsReplaced } from './shrinkage';
import type { Texts } from './texts';

/** An agent that shortens a small file of its own is at work on it. */
const MIN_OWN_CUT_BYTES = 256;
/** A line or two that a program takes out of a file that it leaves standing is ordinary editing. */
const MIN_DROPPED_EDITS_LENGTH = 80;
/** No program edits a trained model, an array or a key. It writes a new one. */
const WRITTEN_WHOLE =
  /\.(?:ckpt|pth?|safetensors|gguf|onnx|keras|tflite|h5|hdf5|pkl|pickle|joblib|rds|np[yz]|mat|parquet|feather|p12|pfx|key|pem)$/i;

type How = LostItem['how'] | undefined;
type Overwrite = Required<Change>;

/** Says how much a change took from the file at its own path, whether or not that is kept elsewhere. */
export class Damage {
  readonly #byPath: Map<string, Change>;

  constructor(
    private readonly changes: CallChanges,
    private readonly texts: Texts,
  ) {
    this.#byPath = new Map(changes.files.map((change) => [change.path, change]));
  }

  async of({ path, before, after }: Change & { before: Version }, owner: LostItem['owner']): Promise<How> {
    // A log comes and goes with its database, whose tables tell whether anything was lost.
    if (path.endsWith(WAL) && this.#byPath.has(path.slice(0, -WAL.length))) return undefined;
    if (!after || (after.kind === 'folder') !== (before.kind === 'folder')) return 'deleted';
    if (before.kind === 'folder') return after.unsaved ? undefined : 'emptied';
    if (haveSameContent(before, after)) return undefined;
    return after.bytes === 0 ? 'emptied' : this.#ofOverwrite({ path, before, after }, owner);
  }

  /** Whether the file was written from an old copy, or reverted and then edited, so that its edits have gone. */
  async isFromOldCopy({ path, before, after }: Overwrite): Promise<boolean> {
    const { call, store } = this.changes;
    const [was, is] = [await this.texts.of(before), await this.texts.of(after)];
    if (call.intent.isEdit || haveSameContent(before, after)) return false;
    const isOldCopy = after.blob !== undefined && !!store.log.changes.lastReplaced(call.workspace, after.blob, path);
    if (was === undefined || is === undefined || lengthOf(distinctLines(was, is)) < MIN_DROPPED_EDITS_LENGTH)
      return false;
    if (isOldCopy) return true;
    const committed = await this.texts.committed(before);
    const hadEdits = committed !== undefined && lengthOf(distinctLines(was, committed)) >= MIN_DROPPED_EDITS_LENGTH;
    return hadEdits && wereEditsDropped(committed, was, is);
  }

  async #ofOverwrite({ path, before, after }: Overwrite, owner: LostItem['owner']): Promise<How> {
    const { ownership, call } = this.changes;
    const isReverted = isCommitted(after) && !isCommitted(before);
    const isSmaller = after.bytes !== undefined && after.bytes * 2 < (before.bytes ?? 0);
    const lastWriter = { authors: before.authors.slice(-1) };
    const othersWroteLast = owner !== 'agent' && ownership.ownerAmong(lastWriter) !== 'agent';
    if (!isReverted && !isSmaller && owner === 'agent') return undefined;
    const isWrittenWhole = othersWroteLast && WRITTEN_WHOLE.test(path);

    const [was, is] = [await this.texts.of(before), await this.texts.of(after)];
    if (was === undefined || is === undefined) {
      if (isReverted || isSmaller) return isReverted ? 'reverted' : 'cut';
      return isWrittenWhole || this.#isRuinedDatabase({ path, before, after }) ? 'replaced' : undefined;
    }

    if (!isReverted && is.startsWith(was)) return undefined;
    const [had, has] = [substanceOf(was), substanceOf(is)];
    if (had === has) return undefined;
    if (has === '') return 'emptied';
    const isShorter = has.length * 2 < had.length;
    // A file that the call cut short and then committed was not reverted.
    if (isReverted && (!isShorter || after.committed === before.committed)) return 'reverted';
    if (isShorter) return owner === 'agent' && was.length - is.length < MIN_OWN_CUT_BYTES ? undefined : 'cut';
    if (owner === 'agent' || (saysItIsGenerated(was) && saysItIsGenerated(is))) return undefined;
    if (isWrittenWhole ? !has.includes(had) : wasReplaced(path, was, is)) return 'replaced';
    if (!othersWroteLast || call.intent.isEdit) return undefined;
    if (await this.isFromOldCopy({ path, before, after })) return 'reverted';
    const committed = await this.texts.committed(before);
    return committed !== undefined && wereEditsReplaced(committed, was, is) ? 'replaced' : undefined;
  }

  #isRuinedDatabase({ path, before, after }: Overwrite): boolean {
    if (!hasWholePages(before.bytes) || !isSqlite(this.texts.source(before))) return false;
    const [{ store, call }, now] = [this.changes, this.texts.source(after)];
    return (!!now && !isSqlite(now)) || store.log.databases.of(call.workspace).get(path)?.fault?.isNewDamage === true;
  }
}
