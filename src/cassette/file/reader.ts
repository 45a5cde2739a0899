import * as fs from 'node:fs';
import type * as z from 'zod/mini';
import { messageOf, truncate } from '../../core/text';
import { unlessMissing } from '../../storage/files';
import {
  CASSETTE_VERSION,
  exchangeSchema,
  headSchema,
  CASSETTE_LIMITS,
  megabytes,
  type Exchange,
  type Head,
} from './format';
import { Scanner, type Span } from './scanner';

const CHUNK_BYTES = 2 ** 20;

/** A cassette on disk. Opening checks its syntax; exchanges are read one at a time, so size costs no memory. */
export class Cassette {
  readonly head: Head;
  /** The recorder died while writing. Every whole exchange is still here. */
  readonly isTorn: boolean;
  readonly #spans: readonly Span[];

  /** `firstBytes` is for a quick look: what lies beyond is treated as not yet written. */
  constructor(
    readonly file: string,
    firstBytes = Infinity,
  ) {
    const scanner = this.#scan(firstBytes);
    this.#spans = scanner.exchanges;
    this.isTorn = !scanner.isComplete;
    if (this.isTorn && !scanner.hasExchangeList)
      throw this.#damage(`line ${scanner.line}: the file ends before its exchanges begin`);
    const field = (name: string): unknown => {
      const span = scanner.fields.get(name);
      return span && this.#read(span);
    };
    const version = field('cassette_version');
    if (typeof version !== 'string') throw new Error(`${file} is not a cassette: it has no "cassette_version" string.`);
    if (version !== CASSETTE_VERSION)
      throw new Error(
        `${file} has cassette version ${truncate(version, 40)}, and this Belay reads only ${CASSETTE_VERSION}.`,
      );
    const list = scanner.fields.get('exchanges');
    if (list && !scanner.hasExchangeList) throw this.#damage(`line ${list.line}: "exchanges" is not a list`);
    const id = field('id') ?? (this.isTorn ? '' : undefined);
    this.head = this.#check(
      headSchema,
      { cassette_version: version, id, recorded: field('recorded') },
      'its top level',
    );
  }

  get length(): number {
    return this.#spans.length;
  }

  /** Exchanges are numbered by their place in the file, whatever their `idx` says. */
  exchange(idx: number): Exchange {
    const span = this.#spans[idx];
    if (!span) throw new Error(`${this.file} has no exchange ${idx}.`);
    return { ...this.#check(exchangeSchema, this.#read(span), `line ${span.line}, in exchange ${idx}`), idx };
  }

  *[Symbol.iterator](): Generator<Exchange> {
    for (let idx = 0; idx < this.length; idx++) yield this.exchange(idx);
  }

  #scan(firstBytes: number): Scanner {
    const stats = unlessMissing(() => fs.statSync(this.file));
    if (!stats?.isFile()) throw new Error(`${this.file} ${stats ? 'is not a file' : 'does not exist'}.`);
    if (stats.size > CASSETTE_LIMITS.cassetteBytes)
      throw new Error(`${this.file} is over the limit of ${megabytes(CASSETTE_LIMITS.cassetteBytes)} for a cassette.`);
    const scanner = new Scanner();
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    this.#withFile((descriptor) => {
      try {
        for (let done = 0, size; done < firstBytes && (size = fs.readSync(descriptor, chunk)) > 0; done += size)
          scanner.feed(chunk.subarray(0, size));
      } catch (error) {
        throw error instanceof SyntaxError ? this.#damage(error.message) : error;
      }
    });
    return scanner;
  }

  #read({ start, end, line }: Span): unknown {
    if (end - start > CASSETTE_LIMITS.exchangeBytes)
      throw new Error(
        `${this.file}, line ${line}: over the limit of ${megabytes(CASSETTE_LIMITS.exchangeBytes)} for an exchange.`,
      );
    const bytes = Buffer.allocUnsafe(end - start);
    const size = this.#withFile((descriptor) => fs.readSync(descriptor, bytes, 0, bytes.length, start));
    try {
      return JSON.parse(bytes.toString('utf8', 0, size));
    } catch (error) {
      throw new Error(`${this.file} changed while it was open: ${messageOf(error)}`, { cause: error });
    }
  }

  #check<Value>(schema: z.ZodMiniType<Value>, value: unknown, place: string): Value {
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const [issue] = result.error.issues;
    const field = issue?.path.length ? `"${issue.path.join('.')}"` : 'it';
    const fault =
      issue?.code === 'invalid_type' ? `must be of type ${issue.expected}` : 'has a value that is not allowed';
    throw this.#damage(`${place}: ${field} ${fault}`);
  }

  #withFile<Result>(work: (descriptor: number) => Result): Result {
    const descriptor = fs.openSync(this.file, 'r');
    try {
      return work(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  #damage(where: string): Error {
    return new Error(`${this.file} is damaged at ${where}.`);
  }
}

export function tornNotice({ file, length }: Cassette): string {
  return `${file} was cut short while it was written. Its whole exchanges (${length}) are used.`;
}
