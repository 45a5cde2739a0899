import type { CallContext } from '../../core/call-context';
import { formatBytes } from '../../core/text';
import { MINUTE } from '../../core/time';
import { isSamePart, type FollowedDatabase, type Part, type PartChange, type Parts } from '../log/databases';
import type { WorkspaceState } from '../log/workspace-state';
import { maxBytesOf } from '../objects/room';
import type { Difference } from '../scan/comparison';
import { MAX_FILE_BYTES } from '../scan/saver';
import type { Store } from '../store';
import { startCopy } from './background';
import { NotCoveredError, type Engine } from './engines/engine';
import { fileTargets, serverTargets, type Target } from './find/targets';
import { faultOf, openEngine, takeCopy, type Taken } from './open';

const COPY_MS = 1800;
const COUNT_MS = 1200;
/** A copy of up to this much is slow only because the machine is busy, so it gets longer. */
const SMALL_BYTES = 16 * 2 ** 20;
const SMALL_COPY_MS = 20_000;
/** No copy of this much is done in time. */
const LARGE_BYTES = 128 * 2 ** 20;
/** An application that keeps writing makes every call pay for a copy, which matters from this cost on. */
const RESTLESS = { streak: 3, tookMs: 500 };
/** A server that took this long to give no mark is not asked at every call. */
const SLOW_FAULT_MS = 1000;

export interface DatabaseRequest {
  /** A prompt: faults are looked into again, and slow databases are copied in the background. */
  beginsTurn?: boolean;
  /** The ids of the databases that a call names. */
  databases?: readonly string[];
  /** The ids of those to copy now, however long that takes. */
  copies?: readonly string[];
}

/** What one scan found of one database. */
interface Reading {
  target: Target;
  followed: FollowedDatabase;
  /** Absent if they are as they were. */
  parts?: Parts;
  copy?: Taken['copy'];
  changes: PartChange[];
  needsCopy?: boolean;
}

/** The part of a scan that looks at databases. Call `read` and `save` under the workspace's lock. */
export class DatabaseScan {
  #readings: Reading[] = [];
  #earlier = new Map<string, FollowedDatabase>();
  readonly #root: string;

  constructor(
    private readonly store: Store,
    private readonly context: CallContext,
    private readonly request: DatabaseRequest,
  ) {
    this.#root = context.places.workspace.root;
  }

  get changes(): PartChange[] {
    return this.#readings.flatMap(({ changes }) => changes);
  }

  async read(
    state: WorkspaceState,
    differences: readonly Difference[],
    { isWhole, isBetweenCalls }: { isWhole: boolean; isBetweenCalls: boolean },
  ): Promise<void> {
    const { context, request } = this;
    const earlier = (this.#earlier = this.store.log.databases.of(this.#root));
    const kept = [...earlier].filter(([, { isFromCall, fault }]) => isFromCall && !(fault && request.beginsTurn));
    const fromCalls = [...kept.map(([id]) => id), ...(request.databases ?? [])];
    const known = request.beginsTurn
      ? Array.from(state.files(), ([path, { version }]) => [path, version] as const)
      : [];
    const servers = await serverTargets(context, state, earlier, {
      changed: differences.map(({ path }) => path),
      isWhole,
      fromCalls,
    });
    const files = fileTargets(context, earlier, [
      ...differences.map(({ path, after }) => [path, after] as const),
      ...known,
    ]);
    const isNew = (id: string): boolean =>
      differences.some((each) => each.path === id && !each.isFirstSight && !each.before);
    const room = maxBytesOf(context.policy.snapshots);
    const read = (target: Target, left: number): Promise<Reading> =>
      this.#readOne(target, { isNew: isNew(target.id), isBetweenCalls, room: left });
    this.#readings = await Promise.all(servers.map((target) => read(target, room - state.savedBytes)));
    // SQLite holds up this thread, and a server would then seem not to answer.
    for (const target of files) this.#readings.push(await read(target, room));
  }

  /** Call in the scan's transaction, once its changes are in the log. */
  save(): void {
    const { log, objects } = this.store;
    for (const { target, followed, parts, copy } of this.#readings) {
      if (copy && !objects.keep(copy)) Object.assign(followed, { copy: undefined, mark: undefined });
      if (parts) followed.since ??= log.changes.latestNumber;
      if (parts ?? JSON.stringify(followed) !== JSON.stringify(this.#earlier.get(target.id)))
        log.databases.put(this.#root, target.id, followed, parts);
    }
    for (const id of this.#earlier.keys())
      if (!this.#readings.some(({ target }) => target.id === id)) log.databases.forget(this.#root, id);
  }

  /** Starts the copies that no call waits for. */
  finish(): void {
    const limits = this.context.policy.snapshots;
    for (const { target, needsCopy } of this.#readings)
      if (needsCopy) startCopy({ store: this.store.folder, root: this.#root, target, limits });
  }

  async #readOne(target: Target, facts: { isNew: boolean; isBetweenCalls: boolean; room: number }): Promise<Reading> {
    const { beginsTurn, copies } = this.request;
    const followed: FollowedDatabase = { ...this.#earlier.get(target.id), isFromCall: target.isFromCall };
    const reading: Reading = { target, followed, changes: [] };
    const [{ fault }, mustCopy, began] = [followed, copies?.includes(target.id) ?? false, performance.now()];
    const isRetry = beginsTurn === true || mustCopy;
    if (!isRetry && fault?.retryAt !== undefined && Math.abs(fault.retryAt - Date.now() - MINUTE / 2) < MINUTE / 2)
      return reading;
    if (beginsTurn) followed.streak = undefined;
    let mark: string | undefined;
    try {
      const engine = openEngine(this.store, target, followed);
      mark = await engine.mark();
      const isAsIt = (was: string | undefined): boolean => mark !== undefined && mark === was;
      if (!isRetry && isAsIt(fault?.mark)) return reading;
      followed.fault = undefined;
      const hasCopy = isAsIt(followed.copy?.mark) && (!isRetry || this.store.objects.has(followed.copy?.object));
      if (facts.isBetweenCalls && !beginsTurn)
        followed.streak = isAsIt(followed.mark) ? undefined : (followed.streak ?? 0) + 1;
      const isCurrent = isAsIt(followed.mark) && (hasCopy || (followed.isSlow === true && !mustCopy));
      if (!isCurrent) await this.#look(reading, engine, { ...facts, mustCopy, mark });
      reading.needsCopy ||= followed.isSlow === true && beginsTurn === true && !hasCopy;
    } catch (error) {
      const retryAt =
        mark === undefined && target.address && performance.now() - began > SLOW_FAULT_MS
          ? Date.now() + MINUTE
          : undefined;
      followed.fault = { ...faultOf(error, target), mark, retryAt };
      followed.place = undefined;
      // From here on the file's own versions are all that can bring it back.
      if (!target.address) Object.assign(followed, { since: undefined, mark: undefined });
    }
    return reading;
  }

  async #look(
    reading: Reading,
    engine: Engine,
    { isNew, room, mustCopy, mark }: { isNew: boolean; room: number; mustCopy: boolean; mark: string | undefined },
  ): Promise<void> {
    const { target, followed } = reading;
    const size = await engine.size();
    if (size > room)
      throw new NotCoveredError(
        `the store has no room for its ${formatBytes(size)}. Raise \`snapshots.maxMegabytes\` in the policy`,
      );
    const allowedMs = size > SMALL_BYTES ? COPY_MS : SMALL_COPY_MS;
    const { tookMs = 0, streak = 0, isSlow: wasSlow } = followed;
    const isRestless = streak >= RESTLESS.streak && tookMs > RESTLESS.tookMs;
    // A scan reads all of a changed file of up to that size anyway.
    let isSlow = target.address ? size > LARGE_BYTES || tookMs >= allowedMs || isRestless : size > MAX_FILE_BYTES;
    const signal = mustCopy ? undefined : AbortSignal.timeout(allowedMs);
    const taken =
      isSlow && !mustCopy
        ? undefined
        : await takeCopy(this.store, engine, signal).catch((error: unknown) => {
            if (!signal?.aborted || !target.address) throw error;
            [isSlow, followed.tookMs] = [true, allowedMs];
          });
    const earlier = this.store.log.databases.partsOf(this.#root, target.id);
    if (!taken) for (const part of earlier.values()) part.copiedAt ??= part.object ? followed.copy?.at : undefined;
    const counting = AbortSignal.timeout(COUNT_MS);
    const parts = taken?.parts ?? withCopies(await engine.describe(counting), earlier);
    if (taken) {
      const { copy, at } = taken;
      Object.assign(followed, { copy: { object: copy.object, bytes: copy.bytes, at, mark }, copyFault: undefined });
      [reading.copy, followed.tookMs] = [copy, taken.tookMs];
    }
    Object.assign(followed, { mark, isSlow: isSlow || undefined });
    reading.needsCopy = !taken && !wasSlow;
    reading.parts = parts;
    if (followed.since === undefined && !isNew) return;
    for (const name of new Set([...earlier.keys(), ...parts.keys()])) {
      const [before, after] = [earlier.get(name), parts.get(name)];
      if (!isSamePart(before, after)) reading.changes.push({ path: target.id, name, before, after });
    }
  }
}

/** What was only counted goes on referring to the last copy that had it. */
function withCopies(counted: Parts, earlier: Parts): Parts {
  const merged = (part: Part, known: Part | undefined): Part => {
    if (!known) return part;
    const { object, bytes, copiedAt } = known;
    if (isSamePart(known, part)) return known;
    const sampled = (name: string): number | null | undefined =>
      known.table?.columns.find((column) => column.name === name)?.sample ?? undefined;
    const columns = part.table?.columns.map(({ name }) => ({ name, sample: sampled(name) })) ?? [];
    return { ...part, table: part.table && { ...part.table, columns }, object, bytes, copiedAt };
  };
  return new Map(Array.from(counted, ([name, part]) => [name, merged(part, earlier.get(name))]));
}
