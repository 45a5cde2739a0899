import { request } from 'node:http';
import type { Home } from '../storage/home';
import { ALIVE_ROUTE, ALIVE_WITHIN_MS, HOOK_ROUTE, readPayload, STUCK_AFTER_MS } from './protocol';
import { markStuck, socketPath, type HostCard } from './registry';

/** What the hook must print, or nothing if this host is gone, stuck, or failed before it had answered. */
export async function askHost(
  home: Home,
  host: HostCard,
  agent: string,
  payload: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  // A host that was stopped would otherwise judge the call once more when it goes on.
  if (!(await isAnswering(home, host))) return undefined;
  const reply = await send(
    home,
    host,
    { method: 'POST', path: HOOK_ROUTE + agent, timeout: STUCK_AFTER_MS, signal },
    payload,
  );
  return reply?.status === 200 ? reply.body.trimStart() : undefined;
}

export async function isAnswering(home: Home, host: HostCard): Promise<boolean> {
  return (await send(home, host, { method: 'GET', path: ALIVE_ROUTE, timeout: ALIVE_WITHIN_MS })) !== undefined;
}

function send(
  home: Home,
  { id }: HostCard,
  options: { method: string; path: string; timeout: number; signal?: AbortSignal },
  payload?: string,
): Promise<{ status: number | undefined; body: string } | undefined> {
  return new Promise((resolve) => {
    const fail = (): void => {
      resolve(undefined);
      call.destroy();
    };
    const call = request({ ...options, socketPath: socketPath(home, id), agent: false }, (response) => {
      readPayload(response).then((body) => resolve({ status: response.statusCode, body }), fail);
    });
    call.on('error', fail).on('timeout', () => {
      markStuck(home, id);
      fail();
    });
    call.end(payload);
  });
}
