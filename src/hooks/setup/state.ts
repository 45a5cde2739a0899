import { isRecord } from '../../core/record';
import { NewerFormatError } from '../../storage/database';
import { readTextIfPresent, writeAtomically } from '../../storage/files';

const VERSION = 1;

/** One of setup's own notes in BELAY_HOME. A damaged one counts as absent, since installing again remakes it. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the caller knows what it wrote
export function readState<State>(file: string): State | undefined {
  let value: unknown;
  try {
    value = JSON.parse(readTextIfPresent(file) ?? '');
  } catch {
    return undefined;
  }
  if (!isRecord(value) || typeof value.version !== 'number') return undefined;
  if (value.version > VERSION) throw new NewerFormatError(file, value.version, VERSION);
  return value as State;
}

export function writeState(file: string, state: object): void {
  const text = `${JSON.stringify({ version: VERSION, ...state })}\n`;
  if (readTextIfPresent(file) !== text) writeAtomically(file, text);
}
