import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { debug } from '../storage/debug-log';
import { readTextIfPresent, writeAtomically } from '../storage/files';

/** Whether the person is away. It is a marker file, so that activity in any window ends it for all. */
export class Presence {
  readonly #marker: string;

  constructor(belayHome: string) {
    this.#marker = join(belayHome, 'away');
  }

  get isAway(): boolean {
    return existsSync(this.#marker);
  }

  /** `since` is when the unanswered question was asked. */
  markAway(since: number): void {
    try {
      if (!this.isAway) writeAtomically(this.#marker, JSON.stringify({ version: 1, since }));
    } catch (error) {
      debug('Could not mark the absence, so each question waits out its own time', error);
    }
  }

  /** Call on any sign of the person. Says since when they were away, if they were. */
  markActive(): number | undefined {
    if (!this.isAway) return undefined;
    try {
      const since = /"since":(\d+)/.exec(readTextIfPresent(this.#marker) ?? '')?.[1];
      rmSync(this.#marker, { force: true });
      return since === undefined ? undefined : Number(since);
    } catch (error) {
      debug('Could not end the absence', error);
      return undefined;
    }
  }
}
