import { below } from '../../core/places';
import { onDisk, splitAtNul } from '../../storage/disk/byte-names';
import type { Checkout } from '../disk/locate';
import { signatureOfAll } from '../disk/stamps';
import { runGitIn } from './git';
import { parseIndexEntry, type IndexEntry } from './output';

/** Past this many questions, one pass over the listing is cheaper than a search for each. */
const MAX_SEARCHES = 100;
const MAX_KEPT = 8;

const kept = new Map<string, { signature: string; listing: Promise<IndexListing> }>();

export function indexSignatureOf({ gitFolder }: Checkout): string {
  return signatureOfAll([`${gitFolder}/index`]);
}

/** A checkout's index. It is kept for as long as that is unchanged, so that a scan of a few paths starts no git. */
export class IndexListing {
  private constructor(
    private readonly root: string,
    private readonly output: Buffer,
  ) {}

  static of(checkout: Checkout): Promise<IndexListing> {
    const [signature, known] = [indexSignatureOf(checkout), kept.get(checkout.root)];
    if (known?.signature === signature) return known.listing;
    const listing = runGitIn(checkout, ['ls-files', '-v', '--stage', '--full-name', '-z']).then(
      (output) => new IndexListing(checkout.root, output),
    );
    if (kept.size >= MAX_KEPT) kept.clear();
    kept.set(checkout.root, { signature, listing });
    listing.catch(() => kept.delete(checkout.root));
    return listing;
  }

  entriesAt(paths: readonly string[]): Map<string, IndexEntry> {
    const wanted = new Set(paths);
    const records = wanted.size > MAX_SEARCHES ? splitAtNul(this.output) : paths.flatMap((path) => this.#search(path));
    const entries = records.map((record) => parseIndexEntry(this.root, record));
    return new Map(entries.flatMap((entry) => (wanted.has(entry.path) ? [[entry.path, entry]] : [])));
  }

  tracksAnyIn(folder: string): boolean {
    return this.output.includes(Buffer.from(onDisk(`\t${below(this.root, folder)}/`)));
  }

  /** Submodules, and files that `git status` is told to overlook. */
  unusual(): IndexEntry[] {
    return splitAtNul(this.output).flatMap((record) =>
      /^[HM] 1[02]/.test(record) ? [] : parseIndexEntry(this.root, record),
    );
  }

  #search(path: string): string[] {
    const needle = Buffer.from(onDisk(`\t${below(this.root, path)}\0`));
    const at = this.output.indexOf(needle);
    return at < 0 ? [] : splitAtNul(this.output.subarray(this.output.lastIndexOf(0, at) + 1, at + needle.length));
  }
}
