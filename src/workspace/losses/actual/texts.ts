import * as fs from 'node:fs';
import { logged } from '../../../storage/debug-log';
import { onDisk } from '../../../storage/disk/byte-names';
import { attempt, statOf } from '../../../storage/disk/disk-view';
import { runGit } from '../../git/git';
import type { Version } from '../../journal/version';
import type { ObjectStore } from '../../store/object-store';

const MAX_TEXT_BYTES = 8 * 2 ** 20;
/** Past these, the rest of a call's files are judged by their sizes and hashes alone. */
const MAX_BYTES_READ = 64 * 2 ** 20;
const MAX_FILES_READ = 4000;
const MAX_READ_FROM_GIT = 100;

/** Reads the texts on either side of one call's changes. Gives nothing for a file that is missing, large or binary. */
export class Texts {
  readonly #byFile = new Map<string, string | undefined>();
  #bytesRead = 0;
  #readFromGit = 0;

  constructor(private readonly objects: ObjectStore) {}

  onDisk(file: string): string | undefined {
    if (!this.#byFile.has(file) && this.#byFile.size < MAX_FILES_READ) this.#byFile.set(file, this.#read(file));
    return this.#byFile.get(file);
  }

  saved(version: Version | undefined): string | undefined {
    return version?.kind === 'file' && version.object ? this.onDisk(this.objects.pathOf(version.object)) : undefined;
  }

  /** What the last commit had at the version's path. */
  async committed({ checkout, committed }: Version): Promise<string | undefined> {
    if (checkout === undefined || committed === undefined || this.#readFromGit++ >= MAX_READ_FROM_GIT) return undefined;
    const reading = runGit(checkout, ['cat-file', 'blob', committed]);
    return (await reading.catch(logged('A committed file could not be read')))?.toString();
  }

  #read(file: string): string | undefined {
    const stats = statOf(file);
    if (!stats?.isFile() || stats.size > Math.min(MAX_TEXT_BYTES, MAX_BYTES_READ - this.#bytesRead)) return undefined;
    this.#bytesRead += stats.size;
    const content = attempt(() => fs.readFileSync(onDisk(file)));
    return content && !content.includes(0) ? content.toString() : undefined;
  }
}
