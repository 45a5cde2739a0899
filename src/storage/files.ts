import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** The result of `read`, or nothing if the path is not there. Other faults are thrown. */
export function unlessMissing<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function readTextIfPresent(file: string): string | undefined {
  return unlessMissing(() => fs.readFileSync(file, 'utf8'));
}

/** Readers see the old content or the new, never a part. A link is written through, and an existing mode is kept. */
export function writeAtomically(file: string, content: string | Uint8Array, newFileMode = 0o600): void {
  const target = unlessMissing(() => fs.realpathSync(file)) ?? file;
  const mode = unlessMissing(() => fs.statSync(target).mode & 0o7777) ?? newFileMode;
  const draft = `${target}.${randomUUID()}.tmp`;
  fs.mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  try {
    fs.writeFileSync(draft, content, { mode, flush: true });
    fs.chmodSync(draft, mode);
    fs.renameSync(draft, target);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}
