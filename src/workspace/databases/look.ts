import type { CallContext } from '../../core/call-context';
import { formatBytes } from '../../core/text';
import { HOUR, MINUTE } from '../../core/time';
import type { FollowedDatabase, PartChange, Parts, Unread } from '../log/databases';
import type { Store } from '../store';
import { Deadline, LateError } from './engines/deadline';
import { NotCoveredError, type Engine } from './engines/engine';
import type { Target } from './find/targets';
import { faultOf, isPaused, openEngine, pausedIf } from './open';
import { readDatabase, takeIn, type Reading } from './reading';
import { leaveToFileIfDamaged, withWriters } from './unread';

/** Shares of the time that the policy lets a call wait. */
const SHARE = {
  /** For both of a call's scans. The rest is for recording what they read. */
  call: 0.8,
  /** A prompt is rare, and all of its turn rests on what it copies. */
  prompt: 2,
  /** Left for the mark, whatever the call has waited already. */
  least: 0.1,
  /** A copy that took longer than this would often be late. */
  copy: 0.6,
};
/** A copy of up to this much is slow only because the machine is busy. */
const SMALL_BYTES = 16 * 2 ** 20;
/** No copy of this much is done in time. */
const LARGE_BYTES = 128 * 2 ** 20;
/** An application that keeps writing makes every call pay for a copy, which matters from this cost on. */
const RESTLESS = { streak: 3, tookMs: 500 };
/** A fault that took this long to find would be felt at every call. */
const SLOW_FAULT_MS = 1000;

export interface DatabaseRequest {
  /** A prompt: faults are looked into again, and slow databases are copied in the background. */
  beginsTurn?: boolean;
  /** The scan before a call, which shares its time with the one after. */
  beginsCall?: boolean;
  /** An undo or a rewind, which has to know of every change and so waits for it. */
  isPatient?: boolean;
  /** The ids of the databases that a call names. */
  databases?: readonly string[];
  /** The ids of those to copy now, however long that takes. */
  copies?: readonly string[];
}

interface Facts extends DatabaseRequest {
  /** The file was not there at the scan before. */
  isNew: boolean;
  isBetweenCalls: boolean;
  room: number;
  /** What the scan took to save this database as a file, and to look at the others. */
  savingMs: number;
  spentMs: number;
}

/** One scan's look at one database. It ends in time, and leaves the rest to the background. */
export class Look {
  /** Absent if they are as they were. */
  parts: Parts | undefined;
  copy: Reading['copy'];
  changes: PartChange[] = [];
  /** Who may have made the changes, if some are older than the scan before. */
  writers: Unread | undefined;
  goesOn = false;
  #mark: string | undefined;
  readonly #root: string;
  readonly #waitMs: number;
  readonly #mustCopy: boolean;
  readonly #isThorough: boolean;

  constructor(
    private readonly store: Store,
    { places, policy }: CallContext,
    readonly target: Target,
    readonly followed: FollowedDatabase,
    private readonly facts: Facts,
  ) {
    this.#root = places.workspace.root;
    this.#waitMs = policy.databases.waitSeconds * 1000;
    this.#mustCopy = facts.copies?.includes(target.id) ?? false;
    this.#isThorough = facts.beginsTurn === true || this.#mustCopy;
  }

  async run(): Promise<this> {
    const [{ followed, facts }, began] = [this, performance.now()];
    if (facts.beginsTurn) followed.streak = undefined;
    try {
      if (this.#isThorough || !isPaused(followed.fault)) await this.#ask(new Deadline(this.#allowedMs()));
      else followed.unread &&= this.#writers();
    } catch (error) {
      if (error instanceof LateError)
        [followed.unread, followed.fault, this.goesOn] = [this.#writers(), undefined, true];
      else this.#noteFault(error, performance.now() - began);
    }
    const waitedMs = Math.round(facts.savingMs + facts.spentMs + performance.now() - began);
    if (facts.beginsCall) followed.waitedMs = waitedMs > this.#waitMs * SHARE.least ? waitedMs : undefined;
    return this;
  }

  #allowedMs(): number {
    const { beginsTurn, beginsCall, isPatient, savingMs, spentMs } = this.facts;
    if (this.#mustCopy) return HOUR;
    if (isPatient) return MINUTE;
    const waitedMs = beginsTurn || beginsCall ? 0 : (this.followed.waitedMs ?? 0);
    const allMs = this.#waitMs * (beginsTurn ? SHARE.prompt : SHARE.call);
    return Math.max(allMs - savingMs - spentMs - waitedMs, this.#waitMs * SHARE.least);
  }

  async #ask(deadline: Deadline): Promise<void> {
    const { store, followed, facts } = this;
    const { fault, unread, copy, isSlow: wasSlow } = followed;
    const engine = openEngine(store, this.target, deadline, followed);
    const mark = (this.#mark = await deadline.race(engine.mark()));
    const isAsIt = (was: string | undefined): boolean => mark !== undefined && mark === was;
    if (!this.#isThorough && (fault ? isAsIt(fault.mark) : isAsIt(unread?.mark) && !facts.isPatient)) return;
    followed.fault = undefined;
    if (facts.isBetweenCalls && !facts.beginsTurn)
      followed.streak = isAsIt(followed.mark) ? undefined : (followed.streak ?? 0) + 1;
    const hasCopy = isAsIt(copy?.mark) && (!this.#isThorough || store.objects.has(copy?.object));
    const isCurrent = isAsIt(followed.mark) && (hasCopy || (wasSlow === true && !this.#mustCopy));
    if (!isCurrent) followed.isSlow = this.#isSlow(await deadline.race(engine.size())) || undefined;
    const copies = this.#mustCopy || !followed.isSlow;
    if (!copies && !hasCopy && (facts.beginsTurn === true || !wasSlow || (fault && followed.isCopyDue)))
      followed.isCopyDue = this.goesOn = true;
    if (isCurrent) followed.unread = undefined;
    else await this.#read(engine, deadline, copies);
  }

  async #read(engine: Engine, deadline: Deadline, copies: boolean): Promise<void> {
    const { store, followed, target } = this;
    if (!copies && (followed.countMs ?? 0) > deadline.leftMs) throw new LateError();
    const reading = await deadline.race(readDatabase(store, engine, { mark: this.#mark, copies }));
    this.writers = followed.unread && this.#writers();
    const { parts, changes } = takeIn(target.id, followed, store.log.databases.partsOf(this.#root, target.id), reading);
    [this.parts, this.copy] = [parts, reading.copy];
    if (followed.since !== undefined || this.facts.isNew) this.changes = changes;
  }

  /** Whether to copy it only once a turn. Throws if there is no room for a copy. */
  #isSlow(size: number): boolean {
    if (size > this.facts.room)
      throw new NotCoveredError(
        `the store has no room for its ${formatBytes(size)}. Raise \`snapshots.maxMegabytes\` in the policy`,
      );
    const { tookMs = 0, streak = 0 } = this.followed;
    const isRestless = streak >= RESTLESS.streak && tookMs > RESTLESS.tookMs;
    const longMs = this.#waitMs * (size > SMALL_BYTES ? SHARE.copy : SHARE.prompt);
    return size > LARGE_BYTES || isRestless || tookMs + this.facts.savingMs > longMs;
  }

  #noteFault(error: unknown, tookMs: number): void {
    const { followed, target } = this;
    const isSilent = this.#mark === undefined && target.address !== undefined && tookMs > SLOW_FAULT_MS;
    followed.fault = pausedIf(isSilent, { ...faultOf(error, target), mark: this.#mark });
    followed.place = undefined;
    this.writers = leaveToFileIfDamaged(error, target, followed);
    // From here on the file's own versions are all that can bring it back.
    if (!target.address && !followed.unread) Object.assign(followed, { since: undefined, mark: undefined });
    // A fault may last for weeks, and the calls of earlier turns are not blamed for all that happens in them.
    if (this.facts.beginsTurn) followed.unread = undefined;
    else if (followed.since !== undefined && !followed.fault.isStopped) followed.unread = this.#writers();
  }

  #writers(): Unread {
    return withWriters(this.store.log, { root: this.#root, id: this.target.id }, this.followed.unread, this.#mark);
  }
}
