/** A tool that failed, or changed nothing, saves nothing. */
const SAVE_WITHIN_MS = 1500;

/**
 * The editor's own agent hands its edits to the editor and does not wait. The save may then come after the call has
 * reported its end, when it would count as the person's. So that report waits for the save.
 */
export class AwaitedSaves {
  readonly #awaited = new Map<string, { saved: Promise<void>; resolve: () => void }>();

  expect(paths: readonly string[]): void {
    for (const path of paths) {
      let resolve = (): void => undefined;
      const saved = new Promise<void>((done) => (resolve = done));
      this.#awaited.get(path)?.resolve();
      this.#awaited.set(path, { saved, resolve });
    }
  }

  /** Call this once the journal knows of the save. */
  noteSaved(path: string): void {
    this.#awaited.get(path)?.resolve();
    this.#awaited.delete(path);
  }

  async waitFor(paths: readonly string[]): Promise<void> {
    const timer = setTimeout(() => paths.forEach((path) => this.noteSaved(path)), SAVE_WITHIN_MS);
    await Promise.all(paths.flatMap((path) => this.#awaited.get(path)?.saved ?? []));
    clearTimeout(timer);
  }
}
