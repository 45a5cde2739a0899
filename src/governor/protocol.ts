import type { Readable } from 'node:stream';
import { MINUTE } from '../core/time';

// A hook posts the agent's payload, as it came, to /v1/hook/AGENT on a host's socket. The body of a complete
// 200 answer is what the hook must print. That is the whole protocol: nothing on the socket can approve anything.

export const HOOK_ROUTE = '/v1/hook/';
export const MAX_PAYLOAD_BYTES = 64 * 1024 * 1024;

/** An agent runs the tool when its hook times out, so Belay refuses first. Claude Code's default is ten minutes. */
export const HOST_DEADLINE_MS = 9 * MINUTE;
export const HOOK_DEADLINE_MS = 9.5 * MINUTE;

export async function readPayload(stream: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_PAYLOAD_BYTES) throw new PayloadTooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString('utf8');
}

export class PayloadTooLarge extends Error {
  constructor() {
    super('The call is larger than 64 MiB, which is the most that Belay reads.');
  }
}
