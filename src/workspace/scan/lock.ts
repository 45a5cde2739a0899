import { join } from 'node:path';
import { MINUTE } from '../../core/time';
import { withFileLock } from '../../storage/file-lock';
import { digest } from '../../storage/home';
import type { Store } from '../store';

const LOCK_TIMEOUT_MS = 2 * MINUTE;

/** Runs `work` under the workspace's lock. */
export function locked<Result>(store: Store, root: string, work: () => Promise<Result>): Promise<Result> {
  return withFileLock(join(store.folder, 'locks', digest(root)), LOCK_TIMEOUT_MS, work);
}
