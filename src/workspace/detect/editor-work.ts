import { withinAny } from '../../core/analysis/paths';
import { isWithin } from '../../core/places';
import type { EditorIntent } from '../log/editor-changes';
import type { Log } from '../log/log';
import type { Operation } from '../log/operations';
import { isCommitted, type Change } from '../log/version';

/** What the person had going in the editor since the scan before, which began at `listedAt`. */
export class EditorWork {
  readonly #intents: EditorIntent[];
  readonly #names: (path: string) => boolean;
  readonly #discards: (path: string) => boolean;
  readonly #cleans: (path: string) => boolean;

  constructor(log: Log, unclosed: readonly Operation[], listedAt: number) {
    const turns = unclosed.flatMap(({ turn }) => (turn === null ? [] : (log.sessions.turn(turn)?.started ?? [])));
    // A command that was running before the prompt is a server, or the agent itself under whatever name.
    this.#intents = turns.length === 0 ? [] : log.editorChanges.work(Math.min(...turns), listedAt);
    this.#names = withinAny(this.#intents.flatMap(({ named = [] }) => named));
    this.#discards = withinAny(this.#intents.flatMap(({ discards = [] }) => discards));
    this.#cleans = withinAny(this.#intents.flatMap(({ cleans = [] }) => cleans));
  }

  /** Whether it said that it would make this change. */
  explains({ path, before, after }: Change): boolean {
    if (this.#names(path)) return true;
    if (after) return isCommitted(after) && this.#discards(path);
    return !!before && before.committed === undefined && !before.isIgnored && this.#cleans(path);
  }

  /** The git commands that it ran in any of these checkouts. */
  gitVerbsIn(checkouts: readonly string[]): string[] {
    const isThere = withinAny(checkouts);
    return this.#intents.flatMap(({ folder, gitVerbs = [] }) => (isThere(folder) ? gitVerbs : []));
  }

  /** Whether a program of the person's ran in one of these folders. */
  ranProgramIn(folders: readonly string[]): boolean {
    return this.#intents.some(
      ({ folder, mayWriteUnseen }) => mayWriteUnseen && folders.some((each) => isWithin(folder, each)),
    );
  }
}
