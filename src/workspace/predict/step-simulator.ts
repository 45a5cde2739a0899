import { ancestry, relocated } from '../../core/analysis/paths';
import { isWithin, type EntryKind } from '../../core/places';
import { PathIndex } from '../disk/path-index';
import type { Region } from '../disk/walk';

/** Copying a folder into itself doubles its files each time. Forgetting a copy can only add a question. */
export const MAX_COPIES = 16;

export interface Removal extends Region {
  kind: 'removal';
  segment: string;
  /** `tree` is a discard of a whole working tree. */
  cause: 'delete' | 'discard' | 'tree' | 'overwrite';
  /**
   * What the step takes, if not simply the files: their staged versions too, only those that earlier steps brought
   * there, or nothing unless the index changes first.
   */
  takes?: 'file-and-index' | 'arrivals' | 'staged-file';
  /** It is part of a `git clean` that names no path. */
  isWholeClean?: boolean;
  /** All that it covers, where git has already listed that. */
  files?: readonly string[];
  /** The file whose clean recipe this is a part of. */
  cleanRecipe?: string;
}

/** What an action does to files, one step at a time. */
export type FileStep =
  | Removal
  | { kind: 'move' | 'copy'; path: string; to: string; packs?: true }
  /** A commit or stash of the tree at `path`. */
  | { kind: 'save'; path: string; untracked: boolean };

export interface FileOutcome {
  /** The step that takes the file's last copy, or else the first that takes any. */
  removal: Removal;
  /** A copy, stash or commit made by the same action still holds the content. */
  survives: boolean;
  /** It had been moved by then. */
  hadMoved: boolean;
}

export interface TracedFile {
  path: string;
  entry: EntryKind;
  git: 'tracked' | 'untracked' | 'ignored';
}

/** Follows files through the steps of one action, without touching the disk. */
export class StepSimulator {
  readonly #stepsAt = new PathIndex<number>();

  constructor(private readonly steps: readonly FileStep[]) {
    steps.forEach(({ path }, at) => this.#stepsAt.add(path, at));
  }

  /** Where, before the action, the files lie that its removals could reach. */
  regionsAtRisk(): Region[] {
    const regions: Region[] = [];
    const reached = new Set<string>();
    const reachedBelow = new Set<string>();
    const mark = (path: string): void => {
      reached.add(path);
      for (const folder of ancestry(path)) {
        if (reachedBelow.has(folder)) break;
        reachedBelow.add(folder);
      }
    };
    const reach = (region: Region): void => {
      regions.push(region);
      mark(region.path);
    };
    for (const step of this.steps.toReversed()) {
      if (step.kind === 'removal') {
        if (step.files) for (const path of step.files) reach({ path, mayBeOnlyStaged: true });
        else if (step.takes === 'arrivals') mark(step.path);
        else reach(step);
      } else if (step.kind === 'move') {
        const isReached = reachedBelow.has(step.to) || [...ancestry(step.to)].some((folder) => reached.has(folder));
        if (isReached) reach({ path: step.path });
      }
    }
    return regions;
  }

  /** Nothing if no step removes the file. */
  outcomeFor(file: TracedFile): FileOutcome | undefined {
    let places = [file.path];
    let isSaved = false;
    let first: FileOutcome | undefined;
    for (let at = this.#nextStep(places, -1); at !== undefined; at = this.#nextStep(places, at)) {
      const step = this.steps[at];
      if (!step) break;
      const touched = places.filter((place) => isWithin(place, step.path));
      if (step.kind === 'save') {
        isSaved ||= file.git === 'tracked' || (file.git === 'untracked' && step.untracked);
      } else if (step.kind === 'removal') {
        const taken = touched.filter(
          (place) => (step.takes !== 'arrivals' || place !== file.path) && (step.covers?.(place, file.entry) ?? true),
        );
        if (taken.length === 0) continue;
        if (step.takes !== 'staged-file') places = places.filter((place) => !taken.includes(place));
        const outcome = { removal: step, survives: places.length > 0 || isSaved, hadMoved: !taken.includes(file.path) };
        if (!outcome.survives) {
          const isOverwrite = step.cause === 'overwrite';
          return isOverwrite ? { ...outcome, removal: this.#deleteAfter(at, file) ?? step } : outcome;
        }
        first ??= outcome;
      } else {
        const kept = step.kind === 'copy' ? places : places.filter((place) => !touched.includes(place));
        const arrived = touched.map((place) => (step.packs ? step.to : relocated(place, step.path, step.to)));
        places = [...new Set([...kept, ...arrived])];
        places.length = Math.min(places.length, MAX_COPIES);
      }
    }
    return first;
  }

  /** Overwriting a file first must not excuse deleting it. */
  #deleteAfter(after: number, { path, entry }: TracedFile): Removal | undefined {
    for (let at = this.#nextStep([path], after); at !== undefined; at = this.#nextStep([path], at)) {
      const step = this.steps[at];
      if (step?.kind !== 'removal' || step.cause === 'overwrite' || step.takes === 'arrivals') continue;
      if (step.covers?.(path, entry) ?? true) return step;
    }
    return undefined;
  }

  #nextStep(places: readonly string[], after: number): number | undefined {
    let next: number | undefined;
    for (const place of places) {
      for (const at of this.#stepsAt.over(place)) if (at > after && at < (next ?? Infinity)) next = at;
    }
    return next;
  }
}
