import { logged } from '../../storage/debug-log';
import { attempt } from '../../storage/disk/disk-view';
import type { ByteSource } from '../disk/sqlite-file';
import { runGit } from '../git/git';
import type { Version } from '../log/version';
import { gitIdOf, isInGit } from '../objects/contents';
import type { ObjectStore } from '../objects/object-store';

const MAX_TEXT_BYTES = 8 * 2 ** 20;
/** Past these, the rest of a call's files are judged by their sizes and hashes alone. */
const MAX_BYTES_READ = 64 * 2 ** 20;
const MAX_FILES_READ = 4000;
const MAX_READ_FROM_GIT = 100;
const HEAD_BYTES = 1024;

/** Reads the texts on either side of one call's changes. Gives nothing for a file that is missing, large or binary. */
export class Texts {
  readonly #byId = new Map<string, string | undefined>();
  #bytesRead = 0;
  #readFromGit = 0;

  constructor(private readonly objects: ObjectStore) {}

  async of(version: Version | undefined): Promise<string | undefined> {
    if (version?.kind !== 'file') return undefined;
    const { object, bytes = 0, checkout } = version;
    if (object === undefined) return isInGit(version) ? this.#inGit(checkout, gitIdOf(version)) : undefined;
    if (!this.#byId.has(object) && this.#byId.size < MAX_FILES_READ) {
      const isReadable = bytes <= Math.min(MAX_TEXT_BYTES, MAX_BYTES_READ - this.#bytesRead);
      if (isReadable) this.#bytesRead += bytes;
      this.#byId.set(object, isReadable ? textOf(attempt(() => this.objects.read(object))) : undefined);
    }
    return this.#byId.get(object);
  }

  /** What the last commit had at the version's path. */
  committed({ checkout, committed }: Version): Promise<string | undefined> {
    return this.#inGit(checkout, committed);
  }

  source(version: Version | undefined): ByteSource | undefined {
    return version?.kind === 'file' && version.object ? this.objects.sourceOf(version.object) : undefined;
  }

  /** How the content begins, read as Latin-1. */
  head(version: Version | undefined): string {
    const source = this.source(version);
    return attempt(() => source?.read(0, Math.min(source.size, HEAD_BYTES)).toString('latin1')) ?? '';
  }

  async #inGit(checkout: string | undefined, id: string | undefined): Promise<string | undefined> {
    if (checkout === undefined || id === undefined) return undefined;
    if (!this.#byId.has(id) && this.#readFromGit++ < MAX_READ_FROM_GIT)
      this.#byId.set(
        id,
        textOf(await runGit(checkout, ['cat-file', 'blob', id]).catch(logged('A committed file could not be read'))),
      );
    return this.#byId.get(id);
  }
}

function textOf(content: Buffer | undefined): string | undefined {
  return content && content.length <= MAX_TEXT_BYTES && !content.includes(0) ? content.toString() : undefined;
}
