import type { RequestId } from '@agentclientprotocol/sdk';
import { isRecord, type Fields } from '../../core/record';

export const MAX_FRAME_BYTES = 16 * 2 ** 20;
/** For what back-pressure cannot slow: requests that wait for a verdict, and Belay's own replies. */
export const MAX_QUEUED_BYTES = 4 * MAX_FRAME_BYTES;
export const SUBPROTOCOL = 'acp.v1';
export const TOKEN_VARIABLE = 'BELAY_BRIDGE_TOKEN';

const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;

/** One JSON-RPC message. Belay reads the fields that it needs and keeps the rest. */
export interface RpcMessage extends Fields {
  id?: RequestId;
  method?: string;
}

export interface Request extends RpcMessage {
  id: RequestId;
  method: string;
}

/** An error that goes back to the sender as the reply. */
export class RpcError extends Error {
  constructor(
    message: string,
    readonly code = INTERNAL_ERROR,
  ) {
    super(message);
  }
}

export function parseMessage(text: string): RpcMessage {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new RpcError('That is not JSON. Send one whole JSON-RPC message at a time.', PARSE_ERROR);
  }
  if (Array.isArray(value)) throw new RpcError('ACP has no batches. Send one message at a time.', INVALID_REQUEST);
  if (isRecord(value)) {
    const { id, method } = value;
    const hasId = id === null || typeof id === 'string' || typeof id === 'number';
    const isCall = typeof method === 'string' && (hasId || id === undefined);
    if (isCall || (method === undefined && hasId)) return value;
  }
  throw new RpcError('That is not a JSON-RPC request, notification or response.', INVALID_REQUEST);
}

export function isRequest(message: RpcMessage): message is Request {
  return message.method !== undefined && message.id !== undefined;
}

/** The first of the values that is text. */
export function frameText(...values: unknown[]): string | undefined {
  return values.find((value) => typeof value === 'string');
}

/** In valid JSON a line break can only be white space, so this changes no value, not even a long number. */
export function asOneLine(json: string): string {
  return json.trim().replace(/[\r\n]/g, ' ');
}

/** Puts lines back together across chunks, which may end in the middle of a character. */
export class LineReader {
  #parts: Buffer[] = [];
  #bytes = 0;

  constructor(private readonly onLine: (line: string) => void) {}

  /** Throws once a line is longer than a frame may be. */
  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; start = end + 1, end = chunk.indexOf(10, start)) {
      if (this.#bytes === 0 && end - start <= MAX_FRAME_BYTES) {
        this.#emit(chunk.toString('utf8', start, end));
      } else {
        this.#keep(chunk.subarray(start, end));
        this.flush();
      }
    }
    if (start < chunk.length) this.#keep(chunk.subarray(start));
  }

  /** At the end of the stream, for a last line with no line break. */
  flush(): void {
    const line = Buffer.concat(this.#parts).toString();
    this.#parts = [];
    this.#bytes = 0;
    this.#emit(line);
  }

  #keep(part: Buffer): void {
    this.#bytes += part.length;
    if (this.#bytes <= MAX_FRAME_BYTES) return void this.#parts.push(part);
    this.#parts = [];
    throw new Error('A message is over the limit of 16 MiB.');
  }

  #emit(line: string): void {
    if (line.trim() !== '') this.onLine(line);
  }
}
