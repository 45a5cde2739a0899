import { spawn } from 'node:child_process';
import { setPriority } from 'node:os';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { CallContext } from '../../core/call-context';
import { HOUR } from '../../core/time';
import { DATABASE_COPIER, ownBundle } from '../../storage/bundles';
import { logged } from '../../storage/debug-log';
import { attempt } from '../../storage/disk/disk-view';
import { withFileLock } from '../../storage/file-lock';
import { digest } from '../../storage/home';
import type { FollowedDatabase, Parts, Unread } from '../log/databases';
import { makeRoom } from '../objects/room';
import { locked } from '../scan/lock';
import { StoreFile, type Store } from '../store';
import { Deadline } from './engines/deadline';
import type { Target } from './find/targets';
import { faultOf, openEngine, pausedIf } from './open';
import { countsAlike, noteCopy, readDatabase, takeIn, type Reading } from './reading';
import { judgeLate, leaveToFileIfDamaged, logLate, withWriters } from './unread';

const LOW_PRIORITY = 10;
/** The process that holds the lock takes up new work too, unless it is just leaving. */
const HANDOVER_MS = 5000;

interface Job {
  /** The store's folder. */
  store: string;
  context: CallContext;
  target: Target;
}

/** Records the losses that were found, and alerts the person. */
type Tell = (context: CallContext) => Promise<void>;

/** Reads a database in a process that outlives the hook. The job holds a password, so it goes through a pipe. */
export function readInBackground(job: Job): void {
  const child = spawn(process.execPath, [ownBundle('cli.js'), DATABASE_COPIER], {
    ...{ cwd: dirname(process.execPath), detached: true, windowsHide: true },
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
  });
  child.on('error', logged('A copy of a database did not start')).unref();
  const input = serialize({ ...job, context: { ...job.context, unsaved: [], made: undefined } });
  child.stdin.on('error', logged('A copy of a database got no job')).end(input);
}

/** The body of that process. */
export async function runCopy(input: Buffer, tell: Tell): Promise<void> {
  const job = deserialize(input) as Job;
  const file = new StoreFile(dirname(job.store));
  const store = file.existing();
  if (!store) return;
  attempt(() => setPriority(LOW_PRIORITY));
  const lock = join(store.folder, 'locks', digest(`${job.context.places.workspace.root}\0${job.target.id}`));
  const reader = new BackgroundReader(store, job.context, job.target, tell);
  await withFileLock(lock, HANDOVER_MS, () => reader.run()).catch(logged('A database was not copied'));
  file.close();
}

class BackgroundReader {
  readonly #root: string;

  constructor(
    private readonly store: Store,
    private readonly context: CallContext,
    private readonly target: Target,
    private readonly tell: Tell,
  ) {
    this.#root = context.places.workspace.root;
  }

  async run(): Promise<void> {
    for (;;) {
      const followed = this.#followed();
      if (!followed || followed.fault || !(followed.isCopyDue ?? followed.unread)) return;
      await this.#read(followed).catch((error: unknown) => this.#noteFault(error, followed));
    }
  }

  async #noteFault(error: unknown, { isCopyDue }: FollowedDatabase): Promise<void> {
    const { target } = this;
    let writers: Unread | undefined;
    await this.#update((now) => {
      const fault = faultOf(error, target);
      if (isCopyDue) Object.assign(now, { copyFault: fault.why, isCopyDue: undefined });
      else if (now.unread) {
        now.fault = pausedIf(now.unread.mark === undefined, { ...fault, mark: now.unread.mark });
        writers = leaveToFileIfDamaged(error, target, now);
      }
      return undefined;
    });
    await this.#judge(writers);
  }

  async #judge(writers: Unread | undefined): Promise<void> {
    if (await judgeLate(this.store, this.context, writers))
      await this.tell(this.context).catch(logged('A loss in a database was not recorded'));
  }

  async #read({ isCopyDue, isSlow, unread, readAt, copy }: FollowedDatabase): Promise<void> {
    const { store, context, target } = this;
    const deadline = new Deadline(HOUR);
    const engine = openEngine(store, target, deadline);
    const how = { mark: await engine.mark(), copies: isCopyDue ?? !isSlow };
    const reading = await deadline.race(readDatabase(store, engine, how));
    const markAfter = await engine.mark();
    let writers: Unread | undefined;
    await this.#update((followed) => {
      if (reading.copy && !store.objects.keep(reading.copy)) throw new Error('the store had no room for it');
      const earlier = store.log.databases.partsOf(this.#root, target.id);
      // A scan may have been quicker.
      if (followed.copy && followed.copy.at !== copy?.at) return undefined;
      const database = { root: this.#root, id: target.id };
      if (!unread || !followed.unread || followed.readAt !== readAt) {
        const { calls } = withWriters(store.log, database, followed.unread, undefined);
        return adopt(followed, earlier, reading, { mayHoldCall: calls.length > 0 });
      }
      const newer = followed.unread.at === unread.at ? undefined : followed.unread;
      writers = withWriters(store.log, database, followed.unread, markAfter);
      const parts = this.#catchUp(followed, earlier, reading, writers);
      const wasAtWork = (call: number): boolean => (store.log.operations.get(call)?.ended ?? Infinity) >= reading.at;
      if (newer && (newer.mark === undefined || newer.mark !== reading.mark))
        followed.unread = { ...newer, calls: newer.calls.filter(wasAtWork) };
      return parts;
    });
    await this.#judge(writers);
    makeRoom(store, context.policy.snapshots);
  }

  #catchUp(followed: FollowedDatabase, earlier: Parts, reading: Reading, writers: Unread): Parts {
    const [{ log }, { since, isSlow }] = [this.store, followed];
    const { parts, changes } = takeIn(this.target.id, followed, earlier, reading);
    // What no count shows may have been done at any time since the last copy.
    const news = changes.filter(({ before, after }) => !isSlow || !countsAlike(before, after));
    if (since === undefined) followed.since = log.changes.latestNumber;
    else logLate(log, this.#root, news, writers);
    return parts;
  }

  #followed(): FollowedDatabase | undefined {
    return this.store.log.databases.of(this.#root).get(this.target.id);
  }

  /** `change` gives the parts, if they differ. */
  #update(change: (followed: FollowedDatabase) => Parts | undefined): Promise<void> {
    const { log } = this.store;
    return locked(this.store, this.#root, () => {
      const followed = this.#followed();
      if (followed) log.transaction(() => log.databases.put(this.#root, this.target.id, followed, change(followed)));
      return Promise.resolve();
    });
  }
}

/**
 * A part that a scan saw otherwise keeps its older copy if it may have been emptied, or changed by a call that is not
 * in the log yet, just before this one began. Any other difference is the application's, which may never stop writing.
 */
function adopt(
  followed: FollowedDatabase,
  parts: Parts,
  reading: Reading,
  { mayHoldCall }: { mayHoldCall: boolean },
): Parts | undefined {
  if (!reading.copy) return undefined;
  const copy = { object: reading.copy.object, bytes: reading.copy.bytes, copiedAt: reading.at };
  let isWhole = parts.size === reading.parts.size;
  for (const [name, part] of parts) {
    const fresh = reading.parts.get(name);
    const isAlike = countsAlike(part, fresh);
    const isNear = fresh?.definition === part.definition && (fresh.table?.rows ?? 0) * 2 >= (part.table?.rows ?? 0);
    if (isNear && (isAlike || !mayHoldCall)) parts.set(name, { ...(isAlike ? fresh : part), ...copy });
    isWhole &&= isAlike;
  }
  noteCopy(followed, { ...reading, mark: isWhole ? reading.mark : undefined });
  return parts;
}
