import { posix } from 'node:path';
import { ancestry, parentOf } from '../../core/analysis/paths';
import { below, isWithin } from '../../core/places';
import type { Change } from '../log/version';
import { namesIn } from '../predict/archives';
import type { Destruction } from './call-changes';
import { distinctLines, lengthOf, shareKept, wordsOf } from './shrinkage';
import type { Texts } from './texts';

/** Also with the number or date that a rotation adds. */
const COMPRESSED = /(?:[.-][\d-]+)?\.(?:gz|bz2|xz|zst|zip|br|lz4)$/;
const COMPRESSION = /\.\w+$/;
const ARCHIVE = /\.(?:zip|tar|tgz|tbz2?|txz|tar\.\w+)$/;
/** What a compressor writes for no input at all. */
const EMPTY_COMPRESSED_BYTES = 32;
const MAX_ARCHIVES = 5;
const MAX_FILES_SEARCHED = 500;
/** A file with less of the old one's lines than this only has some in common with it, such as imports. */
const MIN_SHARE_OF_LINES = 0.05;
const MIN_SHARE_OF_WORDS = 0.9;

/** Finds the files that a call wrote in which a destroyed file lives on, though not byte for byte. */
export class Successors {
  readonly #written: Map<string, Change>;
  readonly #compressedAs = new Map<string, string>();
  readonly #addedByStem = new Map<string, string>();
  #archived: Promise<Map<string, string>> | undefined;
  #newLines: Promise<Map<string, string>> | undefined;

  /** `earlier` has what the same turn's earlier calls wrote, and that is still there. */
  constructor(
    changes: readonly Change[],
    private readonly earlier: readonly Change[],
    private readonly texts: Texts,
  ) {
    this.#written = new Map(
      changes.filter(({ after }) => after?.bytes && after.kind !== 'folder').map((change) => [change.path, change]),
    );
    for (const { path, before, after } of this.#written.values()) {
      if (!before) this.#addedByStem.set(posix.parse(path).name, path);
      if (!COMPRESSED.test(path) || (after?.bytes ?? 0) <= EMPTY_COMPRESSED_BYTES) continue;
      for (const ending of [COMPRESSED, COMPRESSION]) this.#compressedAs.set(path.replace(ending, ''), path);
    }
  }

  /** Empty if there are none. */
  async of(destruction: Destruction): Promise<string[]> {
    const { path, how } = destruction;
    if (how === 'reverted' || how === 'replaced') return [];
    const holder = this.#compressedAs.get(path) ?? this.#decompressed(path) ?? (await this.#archiveWith(path));
    return holder === undefined ? this.#withItsText(destruction) : [holder];
  }

  #decompressed(path: string): string | undefined {
    const plain = path.replace(COMPRESSION, '');
    return COMPRESSED.test(path) && this.#written.has(plain) ? plain : undefined;
  }

  async #archiveWith(path: string): Promise<string | undefined> {
    const archived = await (this.#archived ??= this.#listArchives());
    // An archive does not say which folder its names start from. A bare name counts only from a folder that holds it.
    for (const folder of ancestry(parentOf(path))) {
      const name = below(folder, path);
      const archive = archived.get(name);
      if (archive !== undefined && (name.includes('/') || isWithin(archive, folder))) return archive;
    }
    return undefined;
  }

  async #listArchives(): Promise<Map<string, string>> {
    const archived = new Map<string, string>();
    for (const path of [...this.#written.keys()].filter((file) => ARCHIVE.test(file)).slice(0, MAX_ARCHIVES)) {
      const names = await namesIn({ path, format: path.endsWith('.zip') ? 'zip' : 'tar' });
      for (const name of names ?? []) archived.set(name.replace(/^\.?\//, ''), path);
    }
    return archived;
  }

  /** As after a split, a merge, or a rename with edits. */
  async #withItsText({ path, before, after }: Destruction): Promise<string[]> {
    const text = this.#written.size + this.earlier.length > 0 ? await this.texts.of(before) : undefined;
    if (text === undefined) return [];
    const newLines = await (this.#newLines ??= this.#findNewLines());
    const lines = distinctLines(text, await this.texts.committed(before));
    const linesLeft = distinctLines((await this.texts.of(after)) ?? '');
    const lengths = new Map<string, number>();
    let kept = 0;
    for (const line of lines) {
      const holder = linesLeft.has(line) ? path : newLines.get(line);
      if (holder === undefined || (holder === path && !linesLeft.has(line))) continue;
      lengths.set(holder, (lengths.get(holder) ?? 0) + line.length);
      kept += line.length;
    }
    if (kept * 2 > lengthOf(lines)) {
      const least = Math.min(kept * MIN_SHARE_OF_LINES, Math.max(...lengths.values()));
      return [...lengths].filter(([, length]) => length >= least).map(([holder]) => holder);
    }
    // A conversion to another language or format may touch every line.
    const namesake = this.#addedByStem.get(posix.parse(path).name);
    if (namesake === undefined) return [];
    const words = new Set(wordsOf((await this.texts.of(this.#written.get(namesake)?.after)) ?? ''));
    return words.size > 0 && shareKept(wordsOf(text), words) >= MIN_SHARE_OF_WORDS ? [namesake] : [];
  }

  /** Each line that was added, with a file that has it. */
  async #findNewLines(): Promise<Map<string, string>> {
    const work = [...this.#written.values(), ...this.earlier].filter(({ after }) => after?.object && !after.isOutput);
    const found = new Map<string, string>();
    for (const { path, before, after } of work.slice(0, MAX_FILES_SEARCHED).reverse()) {
      const added = distinctLines((await this.texts.of(after)) ?? '', before?.object && (await this.texts.of(before)));
      for (const line of added) found.set(line, path);
    }
    return found;
  }
}
