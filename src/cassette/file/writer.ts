import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { unlessMissing } from '../../storage/files';
import { allowedHeaders, CASSETTE_VERSION, CASSETTE_LIMITS, megabytes, type Exchange, type Origin } from './format';
import type { Masker } from '../masker';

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
    private readonly maxBytes = CASSETTE_LIMITS.cassetteBytes,
  ) {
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
    if (bytes.length > CASSETTE_LIMITS.exchangeBytes)
      throw new Error(`an exchange is over the limit of ${megabytes(CASSETTE_LIMITS.exchangeBytes)}`);
    if (this.#end + bytes.length > this.maxBytes)
      throw new Error(`the cassette has reached its limit of ${megabytes(this.maxBytes)}`);
    fs.ftruncateSync(this.#descriptor, this.#end);
    for (let done = 0; done < bytes.length;)
      done += fs.writeSync(this.#descriptor, bytes, done, bytes.length - done, this.#end + done);
    this.#end += bytes.length - CLOSING.length;
  }
}

function create(file: string): number {
  const stats = unlessMissing(() => fs.statSync(file));
  if (file === '' || (stats && !stats.isFile()))
    throw new Error(`"${file}" is not a file. Name a new one for the cassette.`);
  if (stats?.size) throw new Error(`${file} already exists. Remove it, or choose another name.`);
  // An empty file, as from mktemp, holds nothing to lose.
  const descriptor = unlessMissing(() => fs.openSync(file, stats ? 'r+' : 'wx', 0o600));
  if (descriptor === undefined) throw new Error(`${file} cannot be made: there is no folder ${dirname(file)}.`);
  return descriptor;
}
