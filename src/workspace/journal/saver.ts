import type { Stats } from 'node:fs';
import type { CallContext } from '../../core/call-context';
import { looksIrreplaceable, looksLikeSource } from '../../core/disposable';
import { debug } from '../../storage/debug-log';
import { entryKind, statOf } from '../../storage/disk/disk-view';
import { errorCode } from '../../storage/files';
import { WAL } from '../disk/sqlite-file';
import { stampOf } from '../disk/stamps';
import type { ObjectFormat } from '../store/digests';
import type { Room, Worth } from '../store/room';
import type { SnapshotStore } from '../store/snapshot-store';
import type { Observation } from './observe';
import { ProtectedPaths } from './protected-paths';
import type { UnsavedReason, Version } from './version';

export const MAX_FILE_BYTES = 256 * 2 ** 20;
/** How long one scan goes on saving bulk data. The next scans take up the rest. */
const BULK_BUDGET_MS = 5000;

/** A version's content alone. */
export type Content = Omit<Version, 'authors'>;

/** Reads and saves the files of one scan. */
export class Saver {
  /** A fault of the store itself, such as a full disk. The scan goes on, so that it can still tell what is lost. */
  fault: unknown;
  /** The time spent reading and copying. */
  spentMs = 0;
  readonly #room: Room;
  readonly #protected: ProtectedPaths;
  /** A scan that has to start again, and a file that was only renamed, need no second reading. */
  readonly #byStamp = new Map<string, Content>();

  constructor(
    private readonly store: SnapshotStore,
    context: CallContext,
  ) {
    this.#room = store.room(context.policy.snapshots);
    this.#protected = new ProtectedPaths(context);
  }

  isEssential({ path, committed }: Observation): boolean {
    const subject = path.endsWith(WAL) ? path.slice(0, -WAL.length) : path;
    return committed !== undefined || looksLikeSource(path) || looksIrreplaceable(subject) || this.#protected.has(path);
  }

  /** Offers the content of a file that has left its path, in case it turns up at another. */
  remember({ stamp, object, blob, lfBlob, bytes, kind, mode }: Version): void {
    if (stamp && object) this.#byStamp.set(stamp, { stamp, object, blob, lfBlob, bytes, kind, mode });
  }

  read(observation: Observation, stats: Stats, worth: Worth, format: ObjectFormat, isUrgent: boolean): Content {
    const { path, sample, known } = observation;
    const kind = entryKind(stats) as Version['kind'];
    const base = { kind, mode: stats.mode & 0o7777, bytes: stats.size, stamp: stampOf(stats) };
    if (sample)
      return { ...base, bytes: sample.reduce((sum, file) => sum + (statOf(file)?.size ?? 0), 0), unsaved: 'too-many' };
    const earlier = known ? undefined : this.#byStamp.get(base.stamp);
    if (earlier) return { ...earlier, mode: base.mode };

    const unsaved = (reason: UnsavedReason): Content => ({ ...base, unsaved: reason });
    if (stats.size > MAX_FILE_BYTES) return unsaved('too-large');
    if (!isUrgent && this.spentMs > BULK_BUDGET_MS) return unsaved('not-yet');
    const isSavedAlready = observation.isUntouched && known?.version?.object !== undefined;
    if (!isSavedAlready && !this.#room.take(stats.size, worth)) return unsaved('no-room');
    const began = performance.now();
    try {
      const content = { ...base, ...this.store.objects.putEntry(path, stats, format) };
      this.#byStamp.set(base.stamp, content);
      return content;
    } catch (error) {
      debug(`${path} could not be saved`, error);
      const isOfFile =
        ['EACCES', 'EPERM', 'EBUSY', 'ENOENT', 'EISDIR'].includes(errorCode(error) ?? '') &&
        !isOfStore(error, this.store);
      if (!isOfFile) this.fault ??= error;
      return unsaved(isOfFile ? 'unreadable' : 'no-room');
    } finally {
      this.spentMs += performance.now() - began;
    }
  }
}

function isOfStore(error: unknown, { objects }: SnapshotStore): boolean {
  return String((error as NodeJS.ErrnoException).path).startsWith(objects.folder);
}
