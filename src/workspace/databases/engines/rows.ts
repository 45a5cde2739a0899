import { crc32 } from 'node:zlib';
import type { Table } from '../../log/databases';

const NEWLINE = 10;

/** Cuts a stream into lines, without their ends. `at` is where each begins. */
export class Lines {
  #pieces: Buffer[] = [];
  #at = 0;

  constructor(private readonly take: (line: Buffer, at: number) => void) {}

  write(block: Buffer): void {
    let start = 0;
    for (let end; (end = block.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const last = block.subarray(start, end);
      const line = this.#pieces.length === 0 ? last : Buffer.concat([...this.#pieces.splice(0), last]);
      this.take(line, this.#at);
      this.#at += line.length + 1;
    }
    if (start < block.length) this.#pieces.push(block.subarray(start));
  }
}

/** A number for a row. A sum of them is a digest of the rows in any order, since a restore may change that. */
export function hashOf(row: Buffer | string): number {
  const hash = crc32(row);
  return Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 0;
}

/** Sums up a table's rows as a dump goes by. */
export class Tally {
  rows = 0;
  #sum = 0;
  readonly #samples: (number | null)[];
  #unfilled: number;

  /** `valuesOf` gives null for a column with no value. */
  constructor(
    private readonly columns: readonly string[],
    private readonly valuesOf: (row: Buffer) => (string | null)[],
  ) {
    this.#samples = columns.map(() => null);
    this.#unfilled = columns.length;
  }

  get content(): string {
    return `${this.rows}:${this.#sum}`;
  }

  add(row: Buffer): void {
    this.rows++;
    this.#sum = (this.#sum + hashOf(row)) % 2 ** 48;
    if (this.#unfilled === 0) return;
    for (const [at, value] of this.valuesOf(row).entries()) {
      if (value === null || this.#samples[at] !== null) continue;
      this.#samples[at] = hashOf(value);
      this.#unfilled--;
    }
  }

  table(name: string): Table {
    const columns = this.columns.map((column, at) => ({ name: column, sample: this.#samples[at] }));
    return { name, rows: this.rows, content: this.content, columns };
  }
}
