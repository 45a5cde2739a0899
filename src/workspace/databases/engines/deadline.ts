/** The time for a reading ran out. */
export class LateError extends Error {
  constructor() {
    super('it took too long');
  }
}

/** Bounds all that is asked of one database: its connections, its dump tool and the work of this thread. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly #at: number;

  constructor(ms: number) {
    this.#at = performance.now() + ms;
  }

  get leftMs(): number {
    return this.#at - performance.now();
  }

  /** Fires only if `race` gives its work up. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** For work that holds up the thread, so that no timer can end it. */
  check(): void {
    if (this.leftMs <= 0) throw new LateError();
  }

  async race<Result>(work: Promise<Result>): Promise<Result> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(
        () => {
          reject(new LateError());
          this.#controller.abort();
        },
        Math.max(0, this.leftMs),
      );
    });
    try {
      return await Promise.race([work, late]);
    } catch (error) {
      // SQLite puts its own error in the place of one that a function threw.
      this.check();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}
