import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isIPv4 } from 'node:net';
import { onOneLine, truncate } from '../../core/text';

export const ROUTE = '/acp';
const MAX_CONNECTIONS = 64;
const BEARER_PROTOCOL = 'bearer.';

export interface Refusal {
  status: 401 | 403 | 404 | 426 | 503;
  reason: string;
}

/** It has only characters that a WebSocket subprotocol may have. */
export function newToken(): string {
  return randomBytes(32).toString('base64url');
}

export function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));
}

/** An entry that no browser would send can never match, so it is a mistake. */
export function checkOrigin(origin: string): string {
  const parsed = URL.canParse(origin) ? new URL(origin) : undefined;
  const exact = parsed?.host ? `${parsed.protocol}//${parsed.host}` : undefined;
  if (exact === origin && !origin.includes('*')) return origin;
  const example = exact && !exact.includes('*') ? exact : 'http://localhost:5173';
  throw new Error(`"${origin}" is not an exact origin. Write it as a browser sends it, such as ${example}.`);
}

/** Why a handshake may not go on, if it may not. The reason never quotes a token. */
export function refusalOf(
  { url = '', headers }: IncomingMessage,
  rules: { token: string; allowedOrigins: readonly string[]; connections: number },
): Refusal | undefined {
  const { origin, authorization = '', upgrade } = headers;
  if (origin !== undefined && !rules.allowedOrigins.includes(origin)) {
    const how = 'Add it to belay.bridge.allowedOrigins, or pass it to --allow-origin.';
    return { status: 403, reason: `The origin ${truncate(onOneLine(origin), 200)} is not allowed. ${how}` };
  }
  if (url.split('?')[0] !== ROUTE) return { status: 404, reason: `The bridge's only path is ${ROUTE}.` };

  const offered = (headers['sec-websocket-protocol'] ?? '')
    .split(',')
    .map((protocol) => protocol.trim())
    .filter((protocol) => protocol.startsWith(BEARER_PROTOCOL))
    .map((protocol) => protocol.slice(BEARER_PROTOCOL.length))
    .concat(/^Bearer +(.+)$/i.exec(authorization)?.[1] ?? []);
  if (offered.length === 0) {
    const reason = 'A token is required, as "Authorization: Bearer TOKEN" or as the subprotocol "bearer.TOKEN".';
    return { status: 401, reason };
  }
  if (!offered.some((token) => timingSafeEqual(hashOf(token), hashOf(rules.token)))) {
    return { status: 401, reason: "That is not this bridge's token." };
  }
  if (upgrade?.toLowerCase() !== 'websocket') return { status: 426, reason: 'The bridge speaks only WebSocket.' };
  if (rules.connections >= MAX_CONNECTIONS) {
    return { status: 503, reason: `The bridge already has its limit of ${MAX_CONNECTIONS} connections.` };
  }
  return undefined;
}

function hashOf(token: string): Buffer {
  return createHash('sha256').update(token).digest();
}
