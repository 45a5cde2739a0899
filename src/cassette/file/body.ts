import * as zlib from 'node:zlib';
import { Decompress } from 'fzstd';
import { errorCode } from '../../storage/files';
import { CASSETTE_LIMITS, megabytes, type Payload } from './format';
import { parseJson, textOf } from './json';

type Decoder = (bytes: Buffer) => Buffer;

const TOO_LARGE = `it is over the limit of ${megabytes(CASSETTE_LIMITS.bodyBytes)}`;

// Flushing keeps what a cut-off stream held.
const bounded = { maxOutputLength: CASSETTE_LIMITS.bodyBytes };
const flushed = { ...bounded, finishFlush: zlib.constants.Z_SYNC_FLUSH };
const DECODERS = new Map<string, Decoder>([
  ['identity', (bytes) => bytes],
  ['gzip', (bytes) => zlib.gunzipSync(bytes, flushed)],
  ['x-gzip', (bytes) => zlib.gunzipSync(bytes, flushed)],
  // Some servers leave out the zlib header.
  ['deflate', (bytes) => (((bytes[0] ?? 0) & 0x0f) === 8 ? zlib.inflateSync : zlib.inflateRawSync)(bytes, flushed)],
  [
    'br',
    (bytes) => zlib.brotliDecompressSync(bytes, { ...bounded, finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH }),
  ],
  ['zstd', unzstd],
]);

/** Node 20 has no zstd of its own, and Codex compresses its requests with it. */
function unzstd(bytes: Buffer): Buffer {
  const blocks: Uint8Array[] = [];
  let size = 0;
  new Decompress((block) => {
    size += block.length;
    if (size > CASSETTE_LIMITS.bodyBytes) throw new Error(TOO_LARGE);
    blocks.push(block);
  }).push(bytes);
  return Buffer.concat(blocks);
}

/** Narrows an `accept-encoding` to what can be read back. */
export function readableEncodings(accepted: string): string {
  const kept = accepted.split(',').filter((entry) => DECODERS.has(entry.replace(/;.*/, '').trim().toLowerCase()));
  return kept.join(',').trim() || 'identity';
}

/** Gathers a body as it passes. Past the limit it keeps nothing. */
export class Collector {
  #chunks: Buffer[] = [];
  #size = 0;

  readonly add = (chunk: Buffer): void => {
    this.#size += chunk.length;
    if (this.#size > CASSETTE_LIMITS.bodyBytes) this.#chunks = [];
    else this.#chunks.push(chunk);
  };

  get bytes(): Buffer {
    if (this.#size > CASSETTE_LIMITS.bodyBytes) throw new Error(TOO_LARGE);
    return Buffer.concat(this.#chunks);
  }

  /** The body as a cassette holds it. Throws, with the reason, if it cannot be read. */
  stored(contentEncoding: string | undefined): Payload {
    try {
      return storeBody(decompress(this.bytes, contentEncoding));
    } catch (error) {
      throw errorCode(error) === 'ERR_BUFFER_TOO_LARGE' ? new Error(TOO_LARGE) : error;
    }
  }
}

function decompress(bytes: Buffer, contentEncoding = ''): Buffer {
  const names = bytes.length > 0 ? (contentEncoding.toLowerCase().match(/[^\s,]+/g) ?? []) : [];
  return names.reduceRight((packed, name) => {
    const decode = DECODERS.get(name);
    if (!decode) throw new Error(`Belay cannot read the encoding "${name}"`);
    return decode(packed);
  }, bytes);
}

/** Parsing would round such a number. */
const LONG_NUMBER = /[:,[]\s*-?\d{16,}\s*[,\]}]/;

function storeBody(bytes: Buffer): Payload {
  const text = bytes.toString();
  if (text.includes('\ufffd') && !isTextCutShort(bytes)) return { body: bytes.toString('base64'), body_kind: 'base64' };
  const value = LONG_NUMBER.test(text) ? undefined : parseJson(text);
  return value === undefined ? { body: text, body_kind: 'text' } : { body: value, body_kind: 'json' };
}

/** A stream may be cut inside its last character, and is text all the same. */
function isTextCutShort(bytes: Buffer): boolean {
  try {
    new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: true });
    return true;
  } catch {
    return false;
  }
}

/** Files from other writers do not say. There a string is text that was not JSON. */
export function kindOf({ body, body_kind }: Payload): NonNullable<Payload['body_kind']> {
  return body_kind ?? (typeof body === 'string' || body === undefined ? 'text' : 'json');
}

export function bytesOf(payload: Payload): Buffer {
  const kind = kindOf(payload);
  if (kind === 'json') return Buffer.from(JSON.stringify(payload.body ?? null));
  return Buffer.from(textOf(payload.body), kind === 'base64' ? 'base64' : 'utf8');
}

/** The body as JSON where it is JSON, or else as text. */
export function valueOf(payload: Payload): unknown {
  return kindOf(payload) === 'text' ? (parseJson(textOf(payload.body)) ?? textOf(payload.body)) : payload.body;
}
