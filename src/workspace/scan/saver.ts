import type { Stats } from 'node:fs';
import type { Policy } from '../../core/policy/policy';
import { debug } from '../../storage/debug-log';
import { entryKind, statOf } from '../../storage/disk/disk-view';
import { errorCode } from '../../storage/files';
import { isRacy, signatureOf, stampOf } from '../disk/stamps';
import { committedVersion, compacted, type UnsavedReason, type Version } from '../log/version';
import type { WorkspaceState } from '../log/workspace-state';
import { formatOf } from '../objects/digests';
import type { Copy } from '../objects/object-store';
import { makeRoom, maxBytesOf } from '../objects/room';
import type { Store } from '../store';
import type { Difference } from './comparison';
import type { PathKinds } from './path-kinds';

export const MAX_FILE_BYTES = 256 * 2 ** 20;
/** How long one scan goes on saving bulk data. The next scans take up the rest. */
const BULK_BUDGET_MS = 5000;
/** More than this is saved while the workspace's lock is free. */
const MAX_LOCKED = { bytes: 4 * 2 ** 20, files: 200 };
/** Left free for the log itself. */
const SPARE_DISK_BYTES = 256 * 1024;
const BLOCK_BYTES = 512;
const OF_THE_FILE = ['EACCES', 'EPERM', 'EBUSY', 'ENOENT', 'EISDIR', 'EINVAL', 'ELOOP', 'EIO'];

interface Read {
  copy?: Copy;
  unsaved?: UnsavedReason;
  /** A write may have come too close to the reading for the signature to show it. */
  isRacy?: boolean;
  tookMs?: number;
}

/** Reads and saves the files of one scan. */
export class Saver {
  /** A fault of the store itself, such as a full disk. The scan goes on, so that it can still tell what is lost. */
  fault: unknown;
  /** A scan that starts again, and a file that was only renamed, need no second reading. */
  readonly #bySignature = new Map<string, Read>();
  readonly #byObject = new Map<string, Copy>();
  #spentMs = 0;
  #addedBytes = { work: 0, all: 0 };

  constructor(
    private readonly store: Store,
    private readonly limits: Policy['snapshots'],
    private readonly kinds: PathKinds,
  ) {}

  isBulk(differences: readonly Difference[]): boolean {
    const unread = differences.flatMap(({ needsReading, stats }) => (needsReading && stats ? stats : []));
    return unread.length > MAX_LOCKED.files || unread.reduce((sum, { size }) => sum + size, 0) > MAX_LOCKED.bytes;
  }

  /** Sets what is at each path now. What matters most is saved first, in case room or time runs out. */
  readAll(differences: readonly Difference[], state: WorkspaceState): void {
    const departed = new Map(
      differences.flatMap(({ before, stats }) => (before?.stamp && !stats ? [[before.stamp, before]] : [])),
    );
    const rankOf = ({ path, listed, isHeld }: Difference): number =>
      isHeld ? 0 : listed?.isOutput ? 2 : listed?.committed || this.kinds.isEssential(path) ? 0 : 1;
    const ranked = differences.map((difference) => ({
      difference,
      rank: difference.needsReading ? rankOf(difference) : 0,
    }));
    ranked.sort((a, b) => a.rank - b.rank || (a.difference.stats?.size ?? 0) - (b.difference.stats?.size ?? 0));
    for (const { difference, rank } of ranked) {
      const { stats } = difference;
      difference.after =
        stats &&
        compacted(
          this.#versionOf(difference, stats, () => {
            const moved = difference.known ? undefined : departed.get(stampOf(stats));
            const { object, blob, lfBlob } = moved ?? {};
            if (object && blob && this.store.objects.has(object))
              return { copy: { object, blob, lfBlob, bytes: stats.size } };
            return this.#read(difference, stats, state, rank === 0);
          }),
        );
    }
  }

  isRacy({ stats, needsReading, known }: Difference): boolean {
    return needsReading ? !!stats && !!this.#bySignature.get(signatureOf(stats))?.isRacy : !!known?.isRacy;
  }

  timeSpentOn({ stats }: Difference): number {
    return (stats && this.#bySignature.get(signatureOf(stats))?.tookMs) ?? 0;
  }

  /** Call in the transaction that records the version. */
  keep(version: Version): void {
    const copy = version.object === undefined ? undefined : this.#byObject.get(version.object);
    if (copy && !this.store.objects.keep(copy)) Object.assign(version, { object: undefined, unsaved: 'not-yet' });
  }

  #versionOf({ known, listed, needsReading, isUntouched }: Difference, stats: Stats, read: () => Read): Version {
    const { committed, isClean } = listed ?? {};
    const { checkout, isIgnored, isOutput } = listed ?? known?.version ?? {};
    const place = { checkout, committed: committed?.id, isIgnored, isOutput, authors: [] };
    const [kind, mode] = [entryKind(stats) as Version['kind'], stats.mode & 0o7777];
    if (kind === 'folder')
      return { kind, mode, ...place, ...(listed?.unsaved && { unsaved: listed.unsaved, bytes: listed.bytes }) };
    const asCommitted = isClean && committed ? { blob: committed.id } : {};
    if (isUntouched && known?.version && !needsReading) return { ...known.version, ...place, ...asCommitted };
    if (!needsReading && isClean && committed) return committedVersion(committed, checkout);
    const { copy, unsaved } = needsReading ? read() : { unsaved: 'not-yet' as const };
    const hasHoles = (stats.size > 2 ** 20 && stats.blocks * BLOCK_BYTES * 2 < stats.size) || undefined;
    const content = copy && { object: copy.object, blob: copy.blob, lfBlob: copy.lfBlob, bytes: copy.bytes };
    return {
      kind,
      mode,
      bytes: stats.size,
      stamp: stampOf(stats),
      hasHoles,
      unsaved,
      ...place,
      ...content,
      ...asCommitted,
    };
  }

  #read(difference: Difference, stats: Stats, state: WorkspaceState, isUrgent: boolean): Read {
    const { path, listed } = difference;
    const signature = signatureOf(stats);
    const known = this.#bySignature.get(signature);
    if (known) return known;
    const unsaved = this.#whyNot(difference, stats, state, isUrgent);
    if (unsaved) return { unsaved };
    const began = performance.now();
    try {
      const wasRacy = isRacy(stats, Date.now());
      const format = formatOf(listed?.committed?.id ?? state.survey.checkouts[listed?.checkout ?? '']?.head);
      const copy = this.store.objects.putEntry(path, stats, format);
      const hasMovedOn = stats.size > 2 ** 20 && signature !== signatureOf(statOf(path) ?? stats);
      const read = {
        copy,
        isRacy: wasRacy || hasMovedOn || copy.bytes !== stats.size,
        tookMs: performance.now() - began,
      };
      this.#bySignature.set(signature, read);
      this.#byObject.set(copy.object, copy);
      return read;
    } catch (error) {
      debug(`${path} could not be saved`, error);
      const isOfStore = String((error as NodeJS.ErrnoException).path).startsWith(this.store.objects.folder);
      if (!isOfStore && OF_THE_FILE.includes(errorCode(error) ?? ''))
        return { unsaved: errorCode(error) === 'ENOENT' ? 'not-yet' : 'unreadable' };
      this.fault ??= error;
      return { unsaved: 'disk-full' };
    } finally {
      this.#spentMs += performance.now() - began;
    }
  }

  #whyNot(
    { known, listed }: Difference,
    { size }: Stats,
    state: WorkspaceState,
    isUrgent: boolean,
  ): UnsavedReason | undefined {
    if (size > MAX_FILE_BYTES) return 'too-large';
    if (!isUrgent && this.#spentMs > BULK_BUDGET_MS) return 'not-yet';
    const { log, objects } = this.store;
    const isSpare = !isUrgent && listed?.isOutput;
    const growth = size - (known?.version?.object ? (known.version.bytes ?? 0) : 0);
    // Work makes room for itself. Output takes only what is free.
    const taken = isSpare ? log.objects.usedBytes + this.#addedBytes.all : state.savedBytes + this.#addedBytes.work;
    if (taken + growth > maxBytesOf(this.limits)) return 'no-room';
    const lack = (): number => size + SPARE_DISK_BYTES - objects.freeSpace();
    if (lack() > 0 && !isSpare && this.fault === undefined) makeRoom(this.store, this.limits, lack());
    if (lack() > 0) {
      if (!isSpare) this.fault ??= new Error(`the disk that holds ${this.store.folder} is full`);
      return isSpare ? 'no-room' : 'disk-full';
    }
    this.#addedBytes = { work: this.#addedBytes.work + (isSpare ? 0 : growth), all: this.#addedBytes.all + size };
    return undefined;
  }
}
