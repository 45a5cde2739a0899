import { request } from 'node:http';
import type { Home } from '../storage/home';
import { HOOK_ROUTE, readPayload, STUCK_AFTER_MS } from './protocol';
import { socketPath, type HostCard } from './registry';

/** What the hook must print, or nothing if this host is gone, stuck, or failed before it had answered. */
export function askHost(
  home: Home,
  { id }: HostCard,
  agent: string,
  payload: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  return new Promise((resolve) => {
    const fail = (): void => {
      resolve(undefined);
      call.destroy();
    };
    const target = { socketPath: socketPath(home, id), method: 'POST', path: HOOK_ROUTE + agent };
    const call = request({ ...target, agent: false, timeout: STUCK_AFTER_MS, signal }, (response) => {
      if (response.statusCode === 200) readPayload(response).then((body) => resolve(body.trimStart()), fail);
      else fail();
    });
    call.on('error', fail).on('timeout', fail).end(payload);
  });
}
