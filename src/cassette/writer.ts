import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { errorCode } from '../storage/files';
import { allowedHeaders, CASSETTE_VERSION, LIMITS, megabytes, type Exchange, type Origin } from './format';
import type { Masker } from './masker';

const CLOSING = '\n]}\n';

/** The one way that an exchange reaches disk: masked, and with allowed headers only. */
export class CassetteWriter {
  count = 0;
  readonly #descriptor: number;
  /** Where the closing brackets start. */
  #end = 0;

  constructor(
    readonly file: string,
    origin: Origin,
    readonly masker: Masker,
    private readonly maxBytes = LIMITS.cassetteBytes,
  ) {
    fs.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    this.#descriptor = create(file);
    const recorded = { at: new Date().toISOString(), ...origin };
    const head = JSON.stringify({ cassette_version: CASSETTE_VERSION, id: randomUUID(), recorded });
    this.#extend(`${head.slice(0, -1)},"exchanges":[`);
  }

  append({ request, response, timing }: Omit<Exchange, 'idx'>): void {
    const exchange: Exchange = {
      idx: this.count,
      request: this.masker.request({ ...request, headers: allowedHeaders('request', request.headers) }),
      response: this.masker.payload({ ...response, headers: allowedHeaders('response', response.headers) }),
      timing,
    };
    this.#extend(`${this.count > 0 ? ',' : ''}\n${JSON.stringify(exchange)}`);
    this.count++;
  }

  close(): void {
    fs.closeSync(this.#descriptor);
  }

  /** The brackets go first, so that a write that dies leaves the start of a valid file, which readers accept. */
  #extend(text: string): void {
    const bytes = Buffer.from(text + CLOSING);
    if (bytes.length > LIMITS.exchangeBytes)
      throw new Error(`an exchange is over the limit of ${megabytes(LIMITS.exchangeBytes)}`);
    if (this.#end + bytes.length > this.maxBytes)
      throw new Error(`the cassette has reached its limit of ${megabytes(this.maxBytes)}`);
    fs.ftruncateSync(this.#descriptor, this.#end);
    for (let done = 0; done < bytes.length;)
      done += fs.writeSync(this.#descriptor, bytes, done, bytes.length - done, this.#end + done);
    this.#end += bytes.length - CLOSING.length;
  }
}

function create(file: string): number {
  try {
    return fs.openSync(file, 'wx', 0o600);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
    // An empty file, as from mktemp, holds nothing to lose.
    const stats = fs.statSync(file);
    if (stats.isFile() && stats.size === 0) return fs.openSync(file, 'r+');
    throw new Error(`${file} already exists. Remove it, or choose another name.`, { cause: error });
  }
}
