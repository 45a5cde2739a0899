import type { DiskView, EntryKind } from '../../places';
import { childOf, isRoot, isWindowsPath, MAX_PATH, nameOf, parentOf } from '../paths';
import { isKnown, withoutMarks } from '../values';

export type Planned =
  | { kind: 'file'; content: string }
  | { kind: 'folder' }
  | { kind: 'link'; to: string }
  /** A copy, or a moved entry, that has the content which `of` has on the real disk. */
  | { kind: 'copy'; of: string };

const MAX_LINKS = 8;

/** The disk with what the action has made so far. Nothing is ever taken away, as a delete may not have run. */
export class PlannedDisk implements DiskView {
  readonly #planned = new Map<string, Planned>();
  /** The planned names in each folder. */
  readonly #names = new Map<string, Set<string>>();
  #hasLinks = false;

  constructor(
    private readonly disk: DiskView,
    private readonly home: string,
  ) {}

  plan(path: string, entry: Planned): void {
    this.#planned.set(path, entry);
    const folder = parentOf(path);
    this.#names.set(folder, (this.#names.get(folder) ?? new Set<string>()).add(nameOf(path)));
    this.#hasLinks ||= entry.kind === 'link';
  }

  planned(path: string): Planned | undefined {
    return this.#planned.get(path);
  }

  plannedFiles(): { path: string; content: string }[] {
    return [...this.#planned].flatMap(([path, entry]) =>
      entry.kind === 'file' ? { path, content: entry.content } : [],
    );
  }

  /** Where the content at `path` came from, if the action copied or moved it or a folder above it. */
  originOf(path: string): string {
    if (this.#planned.size === 0 || !this.#canAsk(path)) return path;
    for (let above = path; !isRoot(above); above = parentOf(above)) {
      const entry = this.#planned.get(above);
      if (entry?.kind === 'copy') return entry.of + path.slice(above.length);
    }
    return path;
  }

  /** Whether the path was there before the action. */
  existed(path: string): boolean {
    return this.#canAsk(path) && this.disk.kindOf(path) !== undefined;
  }

  kindOf(path: string): EntryKind | undefined {
    const entry = this.#planned.get(path);
    if (entry && entry.kind !== 'copy') return entry.kind;
    return this.#canAsk(path) ? (this.disk.kindOf(this.originOf(path)) ?? this.disk.kindOf(path)) : undefined;
  }

  isFolder(path: string): boolean {
    const kind = this.kindOf(path);
    return kind === 'folder' || (kind === 'link' && this.kindOf(this.realPath(path)) === 'folder');
  }

  list(folder: string): readonly string[] {
    const names = this.#canAsk(folder) ? this.disk.list(this.originOf(this.#throughLinks(folder))) : [];
    const made = this.#names.get(folder);
    return made ? [...new Set([...names, ...made])] : names;
  }

  realPath(path: string): string {
    const linked = this.#throughLinks(path);
    return this.#canAsk(linked) ? this.disk.realPath(linked) : linked;
  }

  /** With links resolved in the folders above, but not in the last part. */
  realParent(path: string): string {
    if (isRoot(path) || !isKnown(path)) return path;
    const typed = childOf(this.realPath(parentOf(path)), nameOf(path));
    // Where the disk ignores case and composition, the rules must see the name that the entry really has.
    const kind = this.#canAsk(typed) ? this.disk.kindOf(typed) : undefined;
    return kind === undefined || kind === 'link' ? typed : this.disk.realPath(typed);
  }

  readText(path: string, maxBytes: number): string | undefined {
    const entry = this.#planned.get(path);
    if (entry?.kind === 'file') return entry.content;
    const text = this.#canAsk(path) ? this.disk.readText(this.originOf(path), maxBytes) : undefined;
    return text && withoutMarks(text);
  }

  #throughLinks(path: string, followed = 0): string {
    if (!this.#hasLinks || followed > MAX_LINKS || !this.#canAsk(path)) return path;
    for (let above = path; !isRoot(above); above = parentOf(above)) {
      const entry = this.#planned.get(above);
      if (entry?.kind !== 'link') continue;
      const rest = path.slice(above.length + 1);
      return this.#throughLinks(rest === '' ? entry.to : childOf(entry.to, rest), followed + 1);
    }
    return path;
  }

  /** A Windows path means nothing to another system's disk. */
  #canAsk(path: string): boolean {
    const fits = isWindowsPath(path) ? isWindowsPath(this.home) : path.startsWith('/');
    return fits && path.length <= MAX_PATH && isKnown(path) && !path.includes('\0');
  }
}
