import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../core/text';
import { logged } from '../storage/debug-log';

/** One request from the agent. */
export interface ProviderRequest {
  incoming: IncomingMessage;
  reply: ServerResponse;
  /** With its query, and without the secret prefix. */
  path: string;
}

export interface Loopback {
  /** The base address for the agent. Its path is a secret, which keeps out other users and web pages. */
  url: string;
  /** Ends the calls in flight, and waits until they have been dealt with. */
  close(): Promise<void>;
}

/** `onClosed` runs once, when no call is left in flight. */
export async function listenOnLoopback(
  handle: (call: ProviderRequest) => Promise<void>,
  onClosed: () => void,
): Promise<Loopback> {
  const prefix = Buffer.from(`/${randomBytes(16).toString('hex')}`);
  const inFlight = new Set<Promise<void>>();
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 120_000 }, (incoming, reply) => {
    const target = incoming.url ?? '';
    const given = Buffer.from(target.slice(0, prefix.length));
    if (given.length !== prefix.length || !timingSafeEqual(given, prefix)) {
      refuse(reply, 403, 'Use the whole base address that Belay gave, with its path.');
      return;
    }
    const path = target.slice(prefix.length).replace(/^\/*/, '/');
    const work = handle({ incoming, reply, path })
      .catch((error: unknown) => refuse(reply, 500, messageOf(error)))
      .finally(() => inFlight.delete(work));
    inFlight.add(work);
  });
  // Codex tries a WebSocket first, and falls back to HTTP on this status.
  server.on('upgrade', (_, socket) => {
    socket
      .on('error', logged('Could not refuse a WebSocket'))
      .end('HTTP/1.1 426 Upgrade Required\r\nconnection: close\r\ncontent-length: 0\r\n\r\n', () => socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  let closing: Promise<void> | undefined;
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix.toString()}`,
    close() {
      server.close();
      server.closeAllConnections();
      return (closing ??= Promise.all(inFlight).then(onClosed));
    },
  };
}

/** Answers in the shape that all four providers use for errors, so that the agent shows the message. */
export function refuse(reply: ServerResponse, status: number, message: string): void {
  if (reply.headersSent) {
    reply.destroy();
    return;
  }
  const error = { type: 'belay_error', code: status, message: `Belay: ${message}` };
  reply.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
}

/** Drops the connection once what was written has left, as a provider that fails in mid-stream does. */
export function hangUp(reply: ServerResponse): void {
  reply.socket?.destroySoon();
}

export function headerPairs(headers: IncomingHttpHeaders): [string, string][] {
  return Object.entries(headers).flatMap(([name, value]) =>
    [value ?? []].flat().map((one): [string, string] => [name, one]),
  );
}
