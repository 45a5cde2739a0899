import { createReadStream, statSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { TranscriptFormat } from '../agents/shared/transcript-format';
import { isRecord } from '../core/record';
import { MAX_PAYLOAD_BYTES } from '../host/protocol';
import { logged } from '../storage/debug-log';

export interface Transcript {
  file: string;
  bytes: number;
}

/** One tool call that an agent wrote down. */
export interface PastCall {
  id: string | undefined;
  tool: string;
  input: unknown;
  cwd: string;
  /** Where its transcript began. */
  origin: string;
  /** Milliseconds, or NaN. */
  at: number;
}

const NEWLINE = 10;

/** The file itself, or every `.jsonl` below the folder, those of sub-agents included. */
export async function findTranscripts(path: string): Promise<Transcript[]> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`There are no transcripts to read: ${path} does not exist.`);
  if (!stats.isDirectory()) return [{ file: path, bytes: stats.size }];
  const found: Transcript[] = [];
  for (const name of (await readdir(path, { recursive: true })).sort()) {
    const file = join(path, name);
    const entry = /\.jsonl$/i.test(name) ? await stat(file).catch(logged(`Could not look at ${file}`)) : undefined;
    if (entry?.isFile()) found.push({ file, bytes: entry.size });
  }
  return found;
}

/** A transcript's calls, and the number of each line that cannot be read. It holds one line at a time. */
export async function* readCalls(
  file: string,
  format: TranscriptFormat,
  onBytes: (count: number) => void,
): AsyncGenerator<PastCall | number> {
  let origin: string | undefined;
  let number = 0;
  for await (const line of linesOf(file, onBytes)) {
    number++;
    if (line === '') continue;
    // Most of a transcript is results and prose, which need no parsing.
    const isPlainlyNoCall = line?.startsWith('{') && line.endsWith('}') && !line.includes(format.callMark);
    if (isPlainlyNoCall && origin !== undefined) continue;
    const entry = parsed(line);
    if (!isRecord(entry)) {
      yield number;
      continue;
    }
    const { cwd = origin, timestamp = '', calls } = format.read(entry);
    origin ??= cwd;
    for (const { id, tool, input } of calls) {
      if (tool === undefined || cwd === undefined) yield number;
      else yield { id, tool, input, cwd, origin: origin ?? cwd, at: Date.parse(timestamp) };
    }
  }
}

function parsed(line: string | undefined): unknown {
  try {
    return JSON.parse(line ?? '');
  } catch {
    return undefined;
  }
}

/** Trimmed lines, with nothing in place of one that is longer than any hook call. `readline` has no such limit. */
async function* linesOf(file: string, onBytes: (count: number) => void): AsyncGenerator<string | undefined> {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer): void => {
    size += part.length;
    if (size <= MAX_PAYLOAD_BYTES) parts.push(part);
  };
  const take = (): string | undefined => {
    const line = size <= MAX_PAYLOAD_BYTES ? Buffer.concat(parts).toString().trim() : undefined;
    [parts, size] = [[], 0];
    return line;
  };
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      start = end + 1;
      yield take();
    }
    add(chunk.subarray(start));
    onBytes(chunk.length);
  }
  if (size > 0) yield take();
}
