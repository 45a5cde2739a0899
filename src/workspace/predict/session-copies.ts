import { createHash } from 'node:crypto';
import { createReadStream, type Stats } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { parentOf, relocated } from '../../core/analysis/paths';
import { looksIrreplaceable } from '../../core/disposable';
import type { Made } from '../../core/arbiter/made';
import { below, isWithin } from '../../core/places';
import { onDisk } from '../../storage/disk/byte-names';
import { diskView, statOf } from '../../storage/disk/disk-view';
import { namesIn } from './archives';
import type { Uncommitted } from './inventory';

const MAX_TEXT_BYTES = 2 ** 20;
const MAX_COMPARED_BYTES = 200 * 2 ** 20;

/** Finds a file's content in what the session's earlier calls wrote. Each claim is checked against the disk. */
export class SessionCopies {
  readonly #listings = new Map<string, Promise<string[] | undefined>>();
  #written: Map<string, Set<string>> | undefined;
  #compared = 0;

  constructor(
    private readonly made: readonly Made[],
    /** Whether the action leaves that file alone. */
    private readonly isKept: (path: string) => boolean,
  ) {}

  async hold({ path, stats }: Uncommitted): Promise<boolean> {
    if (!stats?.isFile()) return false;
    for (const { kind, name, from } of this.made) {
      if (from === undefined || !isWithin(path, from)) continue;
      const isHeld =
        kind === 'copy'
          ? this.#isCopied(path, stats, relocated(path, from, name))
          : this.#isPacked(below(parentOf(from), path), stats, name);
      if (await isHeld) return true;
    }
    return this.#isSpreadOut(path);
  }

  async #isCopied(path: string, { size }: Stats, copy: string): Promise<boolean> {
    const stats = statOf(copy);
    if (!stats?.isFile() || stats.size !== size || !this.isKept(copy)) return false;
    this.#compared += size;
    if (this.#compared > MAX_COMPARED_BYTES) return false;
    const [one, other] = await Promise.all([digestOf(path), digestOf(copy)]);
    return one !== undefined && one === other;
  }

  /** A file that has changed since it was packed is not what the archive holds. */
  async #isPacked(member: string, { ctimeMs }: Stats, archive: string): Promise<boolean> {
    if (ctimeMs > (statOf(archive)?.mtimeMs ?? 0) || !this.isKept(archive)) return false;
    const format = archive.endsWith('.zip') ? 'zip' : 'tar';
    const listing = this.#listings.get(archive) ?? namesIn({ path: archive, format });
    this.#listings.set(archive, listing);
    return (await listing)?.some((name) => `/${name}`.endsWith(`/${member}`)) ?? false;
  }

  /** Whether each of its lines is in some other file that the session wrote, as after a split or a merge. */
  #isSpreadOut(path: string): boolean {
    const files = this.made.filter(({ kind }) => kind === 'file').map(({ name }) => name);
    if (files.length === 0 || looksIrreplaceable(path)) return false;
    this.#written ??= new Map(files.filter(this.isKept).map((file) => [file, new Set(linesIn(file))]));
    const holders = [...this.#written.values()];
    const lines = linesIn(path);
    return lines.length > 0 && lines.every((line) => holders.some((held) => held.has(line)));
  }
}

/** None unless it is text. */
function linesIn(path: string): string[] {
  const text = diskView.kindOf(path) === 'file' ? (diskView.readText(path, MAX_TEXT_BYTES) ?? '') : '';
  if (/[\0\uFFFD]/.test(text)) return [];
  return text.split(/\r\n?|\n/).flatMap((line) => line.trim() || []);
}

/** Nothing if the file cannot be read, and then it counts as not copied. */
function digestOf(path: string): Promise<string | undefined> {
  const hash = createHash('sha256');
  return pipeline(createReadStream(onDisk(path)), hash).then(
    () => hash.digest('hex'),
    () => undefined,
  );
}
