import { parentOf } from '../../core/analysis/paths';

/** Values filed under paths. Finding those above a file costs one step, since each folder's answer is remembered. */
export class PathIndex<Value> {
  readonly #at = new Map<string, Value[]>();
  readonly #overFolder = new Map<string, readonly Value[]>();

  add(path: string, value: Value): void {
    const known = this.#at.get(path);
    if (known) known.push(value);
    else this.#at.set(path, [value]);
    this.#overFolder.clear();
  }

  /** What is filed under the path or any folder above it. */
  over(path: string): readonly Value[] {
    const own = this.#at.get(path);
    const folder = parentOf(path);
    if (folder === path) return own ?? [];
    let above = this.#overFolder.get(folder);
    if (!above) this.#overFolder.set(folder, (above = this.over(folder)));
    return own ? [...own, ...above] : above;
  }
}
