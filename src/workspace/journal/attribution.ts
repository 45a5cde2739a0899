import type { Stats } from 'node:fs';
import { withinAny } from '../../core/analysis/paths';
import { isWithin, type Places } from '../../core/places';
import { MINUTE } from '../../core/time';
import { ROUNDING_MS, signatureOf, STAMP_LAG_MS } from '../disk/stamps';
import { INDEX } from './git-changes';
import type { RecordedGitChange, Operation } from './operations';

/** How long a call is taken to run when nothing is heard of it. If its end is reported later, it adopts the rest. */
const UNFINISHED_CALL_MS = 10 * MINUTE;

export interface EditorSave {
  path: string;
  saved: number;
  signature: string;
}

/** An open operation, or else what stands in for the person. */
export type Cause = Operation | 'editor' | 'between';

/** Says which operation made each change that a scan finds. */
export class Attribution {
  readonly #candidates: { operation: Operation; names: (path: string) => boolean; isActive: boolean }[];

  /** `finishing` is the operation whose end the scan is for. */
  constructor(
    open: readonly Operation[],
    private readonly finishing: number | undefined,
    private readonly saves: ReadonlyMap<string, EditorSave>,
    private readonly places: Places,
  ) {
    const isActive = ({ number, state, started }: Operation): boolean =>
      number === finishing || state === 'ended' || (state === 'running' && Date.now() - started < UNFINISHED_CALL_MS);
    this.#candidates = open
      .map((operation) => ({ operation, names: withinAny(operation.intent.named), isActive: isActive(operation) }))
      .filter(({ operation, isActive }) => isActive || Date.now() - operation.started < UNFINISHED_CALL_MS)
      .sort((a, b) => Number(a.operation.number === finishing) - Number(b.operation.number === finishing));
  }

  /** `changedAt` is absent where the disk does not tell, as for a deleted file. */
  causeOf(path: string, stats: Stats | undefined, changedAt: number | undefined, wasKnown: boolean): Cause {
    const possible = this.#candidates.filter(({ operation: { state, started, ended } }) => {
      // The scan at a call's end looked at every known file, so what has happened to one since is not that call's doing.
      if (state === 'ended' && (wasKnown || (changedAt ?? 0) > (ended ?? 0) + ROUNDING_MS)) return false;
      return (changedAt ?? Infinity) >= started - STAMP_LAG_MS;
    });
    const naming = possible.filter(({ names }) => names(path)).map(({ operation }) => operation);
    const named = naming.findLast(({ kind }) => kind !== 'call') ?? naming.at(-1);
    if (named) return named;
    if (stats && this.saves.get(path)?.signature === signatureOf(stats)) return 'editor';
    return this.#likeliest(path, possible) ?? 'between';
  }

  causeOfGit({ root, name }: RecordedGitChange): Cause {
    // An undo says beforehand what it will do to git, and so does not depend on this.
    const undo = this.#candidates.find(
      ({ operation }) => operation.kind !== 'call' && operation.number === this.finishing,
    );
    // A change of any ref makes the scan at a call's end a whole one.
    const possible = this.#candidates.filter(({ operation }) => operation.state !== 'ended' || name.startsWith(INDEX));
    return undo?.operation ?? this.#likeliest(root, possible) ?? 'between';
  }

  /** Whether the editor saved the path for the person, and not for a call that named it. */
  wasSavedByPerson(path: string): boolean {
    return this.saves.has(path) && !this.#candidates.some(({ names }) => names(path));
  }

  /** Of the calls that may write anywhere: one at work in the path's own worktree, else the latest to end or start. */
  #likeliest(path: string, possible: readonly { operation: Operation; isActive: boolean }[]): Operation | undefined {
    const calls = possible.filter(({ operation, isActive }) => isActive && operation.intent.scope === 'tree');
    const worktree = calls.length > 1 ? this.#worktreeOf(path) : undefined;
    const near = calls.findLast(({ operation }) => this.#worktreeOf(operation.intent.cwd ?? '') === worktree);
    return (near ?? calls.at(-1))?.operation;
  }

  #worktreeOf(path: string): string | undefined {
    return this.places.workspace.folders
      .filter((folder) => isWithin(path, folder))
      .sort((a, b) => b.length - a.length)[0];
  }
}
