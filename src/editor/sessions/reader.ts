import type { SessionMethods } from '../../governor/sessions/worker';
import { WorkerClient } from '../../storage/workers/client';
import type { Context } from '../context';

const IDLE_MS = 60_000;

let reader: WorkerClient<SessionMethods> | undefined;

/** Sessions are read on another thread, so that a long one never holds up a hook call. */
export function sessionsOf({ extension, governor }: Context): WorkerClient<SessionMethods> {
  if (!reader) {
    const options = { name: 'The reader of sessions', data: governor.home.folder, idleMs: IDLE_MS };
    reader = new WorkerClient(extension.asAbsolutePath('dist/session-worker.js'), options);
    extension.subscriptions.push(reader);
  }
  return reader;
}
