import picomatch from 'picomatch';
import { placeOf } from '../../core/analysis/files/zones';
import { ancestry } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import { isIgnoredOutput } from '../../core/disposable';
import { isWithin, type Places } from '../../core/places';
import { expandPath } from '../../core/policy/policy';

/** The policy's `protectedPaths`. These count as work even where they are named like output. */
export class ProtectedPaths {
  readonly #places: Places;
  readonly #patterns: string[];
  readonly #matches: (path: string) => boolean;

  constructor({ policy, places }: Pick<CallContext, 'policy' | 'places'>) {
    this.#places = places;
    this.#patterns = policy.protectedPaths.map((typed) => expandPath(typed, places));
    this.#matches = picomatch(this.#patterns, { dot: true });
  }

  has(path: string): boolean {
    return this.#outermostMatch(path) !== undefined;
  }

  /** Whether it counts as work, whatever its name. The `dist` of a protected source folder is still output. */
  keepsAsWork(path: string): boolean {
    const match = this.#outermostMatch(path);
    return match !== undefined && (match === path || isIgnoredOutput(`${placeOf(match, this.#places).name}/_`));
  }

  /** Whether the folder is kept as work, or a pattern names something inside it. */
  reaches(folder: string): boolean {
    return this.keepsAsWork(folder) || this.#patterns.some((pattern) => isWithin(pattern, folder));
  }

  #outermostMatch(path: string): string | undefined {
    if (this.#patterns.length === 0) return undefined;
    return [...ancestry(path)].findLast((at) => this.#patterns.includes(at) || this.#matches(at));
  }
}
