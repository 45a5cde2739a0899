import type { Parts, ServerPlace } from '../../log/databases';
import type { Address } from '../find/address';

/** One database, whatever its engine. One that does not exist has no parts. */
export interface Engine {
  /** Cheap, and equal for as long as nothing has changed. Nothing if that cannot be told just now. */
  mark: () => Promise<string | undefined>;
  /** About how many bytes a copy takes. */
  size: () => Promise<number>;
  /** Writes a copy of the whole, and says what that holds. */
  save: (write: (block: Buffer) => void) => Promise<Parts>;
  /** As `save`, but it copies nothing, and only counts each table's rows. */
  describe: () => Promise<Parts>;
  /** Checks the row counts. If it throws, nothing has changed, unless that is a `PartlyRestoredError`. */
  restore: (restoration: Restoration) => Promise<void>;
}

export interface Server extends Address {
  port: number;
  user: string;
  /** Ends its connections and its dump tool. */
  signal: AbortSignal;
  /** Throws unless the server runs on this machine. Nothing connects without it. */
  place: () => Promise<ServerPlace>;
}

export interface Restoration {
  /** A file with the copy that was just taken, and what that holds. What is replaced must still be as it is there. */
  present: { file: string; parts: Parts };
  /** For each part to put back, a file with the copy to take it from, or nothing if it is to go. */
  sources: ReadonlyMap<string, string | undefined>;
}

/** How long a restore waits for the application to let go of a table. */
export const LOCK_WAIT_SECONDS = 5;

/** Its message is a cause and a remedy, for `status`. */
export class NotCoveredError extends Error {
  constructor(
    message: string,
    readonly facts: { isStopped?: boolean } = {},
  ) {
    super(message);
  }
}

export function noAnswer(): Error {
  return new NotCoveredError('its server does not answer. Check it, or restart it');
}

/** The engine could not roll back. */
export class PartlyRestoredError extends Error {}

export function writtenJustNow(table: string): Error {
  return new Error(`someone wrote to ${table} just now`);
}

export function expectRows(table: string, found: number, wanted: number): void {
  if (found !== wanted) throw new Error(`${table} would have had ${found} rows, and not the ${wanted} that were saved`);
}
