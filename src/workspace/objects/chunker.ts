import { createHash } from 'node:crypto';

const MIN_CHUNK_BYTES = 8 * 1024;
export const MAX_CHUNK_BYTES = 64 * 1024;
/** Twelve bits, so that a chunk is about 12 KiB long, and seldom much more. The top ones depend on the last 32 bytes. */
const BOUNDARY_MASK = 0xfff00000 | 0;
const GEAR = Int32Array.from({ length: 256 }, (_, byte) =>
  createHash('sha256').update(`${byte}`).digest().readInt32LE(),
);

/** Cuts content where its own bytes say, so that an insertion changes only the chunks around it. */
export class Chunker {
  #rest: Buffer = Buffer.alloc(0);

  constructor(private readonly emit: (chunk: Buffer) => void) {}

  write(block: Buffer): void {
    let start = 0;
    // Joining only as much as the carried bytes can need spares a copy of the whole block.
    while (this.#rest.length > 0 && block.length >= MAX_CHUNK_BYTES) {
      const joined = Buffer.concat([this.#rest, block.subarray(0, MAX_CHUNK_BYTES)]);
      const end = boundaryAfter(joined, 0);
      this.emit(joined.subarray(0, end));
      start = Math.max(0, end - this.#rest.length);
      this.#rest = this.#rest.subarray(end);
    }
    const content = this.#rest.length > 0 ? Buffer.concat([this.#rest, block]) : block;
    while (content.length - start > MAX_CHUNK_BYTES)
      this.emit(content.subarray(start, (start = boundaryAfter(content, start))));
    this.#rest = Buffer.from(content.subarray(start));
  }

  /** With `isWhole`, what is left is all that there was, and stays in one piece. */
  end({ isWhole }: { isWhole: boolean }): void {
    const rest = this.#rest;
    if (isWhole) return this.emit(rest);
    for (let start = 0; start < rest.length;) this.emit(rest.subarray(start, (start = boundaryAfter(rest, start))));
  }
}

function boundaryAfter(content: Buffer, start: number): number {
  const limit = Math.min(content.length, start + MAX_CHUNK_BYTES);
  let hash = 0;
  for (let at = start + MIN_CHUNK_BYTES; at < limit; at++) {
    hash = ((hash << 1) + (GEAR[content[at] ?? 0] ?? 0)) | 0;
    if ((hash & BOUNDARY_MASK) === 0) return at + 1;
  }
  return limit;
}
