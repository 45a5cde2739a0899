import { request } from 'node:http';
import type { Home } from '../storage/home';
import { socketPath, type HostCard } from './host-registry';
import { HOOK_ROUTE, readPayload } from './protocol';

/** A host acknowledges a call at once. One that does not is stuck, and must not hold up the agent. */
const ACKNOWLEDGE_WITHIN_MS = 10_000;

/** What the hook must print, or nothing if this host is gone, stuck, or failed before it had answered. */
export function askHost(home: Home, { id }: HostCard, agent: string, payload: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    const fail = (): void => {
      clearTimeout(timer);
      call.destroy();
      resolve(undefined);
    };
    const timer = setTimeout(fail, ACKNOWLEDGE_WITHIN_MS);
    const options = { socketPath: socketPath(home, id), method: 'POST', path: HOOK_ROUTE + agent, agent: false };
    const call = request(options, (response) => {
      clearTimeout(timer);
      if (response.statusCode === 200) readPayload(response).then(resolve, fail);
      else fail();
    });
    call.on('error', fail).end(payload);
  });
}
