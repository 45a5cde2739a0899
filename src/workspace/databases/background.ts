import { spawn } from 'node:child_process';
import { setPriority } from 'node:os';
import { dirname, join } from 'node:path';
import type { Policy } from '../../core/policy/policy';
import { HOUR } from '../../core/time';
import { DATABASE_COPIER, ownBundle } from '../../storage/bundles';
import { logged } from '../../storage/debug-log';
import { attempt } from '../../storage/disk/disk-view';
import { withFileLock } from '../../storage/file-lock';
import { digest } from '../../storage/home';
import { isSamePart, type FollowedDatabase, type Part } from '../log/databases';
import { makeRoom } from '../objects/room';
import { locked } from '../scan/lock';
import { StoreFile, type Store } from '../store';
import type { Target } from './find/targets';
import { faultOf, openEngine, takeCopy, type Taken } from './open';

const LOW_PRIORITY = 10;

interface Job {
  /** The store's folder. */
  store: string;
  root: string;
  target: Target;
  limits: Policy['snapshots'];
}

/** Copies a database in a process that outlives the hook. The job holds a password, so it goes through a pipe. */
export function startCopy(job: Job): void {
  const child = spawn(process.execPath, [ownBundle('cli.js'), DATABASE_COPIER], {
    ...{ cwd: dirname(process.execPath), detached: true, windowsHide: true },
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
  });
  child.on('error', logged('A copy of a database did not start')).unref();
  child.stdin.on('error', logged('A copy of a database got no job')).end(JSON.stringify(job));
}

/** The body of that process. */
export async function runCopy(input: string): Promise<void> {
  const job = JSON.parse(input) as Job;
  const file = new StoreFile(dirname(job.store));
  const store = file.existing();
  if (!store) return;
  attempt(() => setPriority(LOW_PRIORITY));
  const lock = join(store.folder, 'locks', digest(`${job.root}\0${job.target.id}`));
  await withFileLock(lock, 0, () => copy(store, job)).catch(logged('A database was not copied'));
  file.close();
}

async function copy(store: Store, job: Job): Promise<void> {
  const { root, target } = job;
  const { log } = store;
  const update = (change: (followed: FollowedDatabase) => void): Promise<void> =>
    locked(store, root, () => {
      const followed = log.databases.of(root).get(target.id);
      if (followed) log.transaction(() => change(followed));
      return Promise.resolve();
    });
  try {
    const engine = openEngine(store, target, {});
    const mark = await engine.mark();
    const taken = await takeCopy(store, engine, AbortSignal.timeout(HOUR));
    await update((followed) => adopt(store, job, followed, taken, mark));
    makeRoom(store, job.limits);
  } catch (error) {
    await update((followed) =>
      log.databases.put(root, target.id, { ...followed, copyFault: faultOf(error, target).why }),
    );
  }
}

/** A part that a scan saw otherwise keeps its older copy, since a call may have emptied it just before this one began. */
function adopt(
  { log, objects }: Store,
  { root, target }: Job,
  followed: FollowedDatabase,
  taken: Taken,
  mark?: string,
): void {
  const { copy, at, tookMs } = taken;
  if ((followed.copy?.at ?? 0) > at || !objects.keep(copy)) return;
  const parts = log.databases.partsOf(root, target.id);
  const asCounted = (part: Part): Part => ({ ...part, table: part.table && { ...part.table, content: undefined } });
  let isWhole = parts.size === taken.parts.size;
  for (const [name, part] of parts) {
    const fresh = taken.parts.get(name);
    if (fresh && isSamePart(asCounted(part), fresh)) parts.set(name, { ...fresh, copiedAt: at });
    else isWhole = false;
  }
  const kept = { object: copy.object, bytes: copy.bytes, at, mark: isWhole ? mark : undefined };
  log.databases.put(root, target.id, { ...followed, copy: kept, tookMs, copyFault: undefined }, parts);
}
