import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';

const LONGEST_RENAME_WAIT_MS = 1000;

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

/** On Windows a rename fails while any program has either file open, as a virus scanner briefly does. */
export function renameWhenFree(from: fs.PathLike, to: fs.PathLike): void {
  for (let waitMs = 5; ; waitMs *= 2) {
    try {
      return fs.renameSync(from, to);
    } catch (error) {
      const isHeld = process.platform === 'win32' && ['EPERM', 'EACCES', 'EBUSY'].includes(errorCode(error) ?? '');
      if (!isHeld || waitMs > LONGEST_RENAME_WAIT_MS) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
    }
  }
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
    renameWhenFree(draft, target);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}
