import { isRecord } from '../core/record';
import { NewerFormatError } from './database';
import { debug } from './debug-log';
import { readTextIfPresent, writeAtomically } from './files';

const VERSION = 1;

/** A versioned JSON file that an install leaves. A damaged one counts as absent, since installing again remakes it. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the caller knows what it wrote
export function readNote<Note>(file: string): Note | undefined {
  let value: unknown;
  try {
    value = JSON.parse(readTextIfPresent(file) ?? 'null');
  } catch (error) {
    debug(`${file} cannot be read, so it counts as absent`, error);
    return undefined;
  }
  if (!isRecord(value) || typeof value.version !== 'number') return undefined;
  if (value.version > VERSION) throw new NewerFormatError(file, value.version, VERSION);
  return value as Note;
}

export function writeNote(file: string, note: object): void {
  const text = `${JSON.stringify({ version: VERSION, ...note })}\n`;
  if (readTextIfPresent(file) !== text) writeAtomically(file, text);
}
