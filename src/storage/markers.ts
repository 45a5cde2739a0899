import { writeFileSync } from 'node:fs';
import { errorCode } from './files';

/** Makes an empty file, and says whether this was the call that made it. Of any number of processes, one is told so. */
export function claimMarker(file: string): boolean {
  try {
    writeFileSync(file, '', { flag: 'wx' });
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  }
}

/** Counts from 1 to `limit` across processes, with a marker for each number. Nothing once they are all taken. */
export function claimNumber(prefix: string, limit: number): number | undefined {
  return Array.from({ length: limit }, (_, at) => at + 1).find((number) => claimMarker(`${prefix}${number}`));
}
