import { plural } from '../../core/text';

const LINES_AT_ONCE = 20;
const QUIET_FOR_MS = 10 * 60_000;

/** A log for lines that an agent or a client can cause at will. Past a few, it only counts them for a while. */
export class LimitedLog {
  #since = -Infinity;
  #count = 0;

  constructor(private readonly log: (line: string) => void) {}

  readonly write = (line: string): void => {
    if (performance.now() - this.#since > QUIET_FOR_MS) {
      this.flush();
      this.#since = performance.now();
    }
    this.#count++;
    if (this.#count <= LINES_AT_ONCE) this.log(line);
    if (this.#count === LINES_AT_ONCE + 1) this.log('More such lines are only counted, for up to ten minutes.');
  };

  /** Says how many lines were left out. */
  flush(): void {
    if (this.#count > LINES_AT_ONCE) this.log(`Left out of this log: ${plural(this.#count - LINES_AT_ONCE, 'line')}.`);
    this.#count = 0;
  }
}
