import * as fs from 'node:fs';
import { ancestry, childOf, isStrictlyWithin, nameOf, parentOf } from '../../core/analysis/paths';
import {
  COMPILED_HEADER,
  GENERATED_HEADER,
  looksIrreplaceable,
  looksLikeData,
  OUTPUT_MARKERS,
  REPORT_HEADER,
  SOURCE_MARKERS,
  type OutputMarker,
} from '../../core/disposable';
import { below } from '../../core/places';
import { onDisk } from '../../storage/disk/byte-names';
import { attempt, diskView, statOf } from '../../storage/disk/disk-view';

const HEAD_BYTES = 1024;
/** No tool puts these at the top of its folder. */
const NOTES = /\.(?:md|rst|org|pdf|patch|diff)$|^(?:notes?|todo)\b/i;
/** Inside a tool's folder, such as an installed package, `data` is only a name. */
const MAX_DATA_DEPTH = 2;
const LIBRARY = /\.(?:so(?:\.\d+)*|dylib)$/;

/** Tells output by what is on disk, where its name says nothing. It remembers folders, so make one for each use. */
export class OutputEvidence {
  readonly #markers = new Map<string, OutputMarker | undefined>();

  /** `root` is the checkout or the workspace folder that holds the files. */
  constructor(private readonly root: string) {}

  /** Whether a file or link that git does not track shows that a tool made it. It must still be on disk. */
  isOutput(path: string, { isIgnored }: { isIgnored: boolean }): boolean {
    if (this.isInMarkedFolder(path, isIgnored)) return true;
    if (looksLikeData(below(this.root, path))) return false;
    const real = diskView.kindOf(path) === 'link' ? diskView.realPath(path) : path;
    if (!statOf(real)) return real !== path && LIBRARY.test(path);
    if (!isStrictlyWithin(real, this.root)) return false;
    const head = headOf(real);
    return COMPILED_HEADER.test(head) || REPORT_HEADER.test(head) || (isIgnored && GENERATED_HEADER.test(head));
  }

  /** Whether it may hold what people or an application put there: an upload, data, a secret or a database. */
  mayBeData(path: string): boolean {
    return looksLikeData(below(this.root, path)) || isDatabase(path);
  }

  /** It holds for a file that has gone, as long as the marker has not. */
  isInMarkedFolder(path: string, isIgnored: boolean): boolean {
    const folder = [...ancestry(parentOf(path))].findLast((each) => {
      const marker = isStrictlyWithin(each, this.root) ? this.#markerIn(each) : undefined;
      const [entry = ''] = below(each, path).split('/');
      return marker && (isIgnored || !marker.onlyIfIgnored) && marker.covers?.test(entry) !== false;
    });
    if (folder === undefined) return false;
    const parts = below(folder, path).split('/');
    // Installed packages bring certificates and sample databases.
    if (parts.includes('site-packages')) return true;
    if (looksLikeData(below(this.root, childOf(folder, parts.slice(0, MAX_DATA_DEPTH).join('/'))))) return false;
    return !looksIrreplaceable(path) && !(parts.length === 1 && NOTES.test(nameOf(path))) && !isDatabase(path);
  }

  #markerIn(folder: string): OutputMarker | undefined {
    if (this.#markers.has(folder)) return this.#markers.get(folder);
    const names = new Set(diskView.list(folder));
    const marker = [...SOURCE_MARKERS].some((name) => names.has(name))
      ? undefined
      : OUTPUT_MARKERS.find(({ name, holds }) => {
          const path = childOf(folder, name);
          return names.has(name.split('/')[0] ?? '') && (holds ? holds.test(headOf(path)) : statOf(path));
        });
    this.#markers.set(folder, marker);
    return marker;
  }
}

function isDatabase(path: string): boolean {
  return /^(?:SQLite format 3\0|PGDMP|REDIS\d{4}|[^]{8}DUCK)/.test(headOf(path));
}

function headOf(path: string): string {
  if (!statOf(path)?.isFile()) return '';
  const read = (): string => {
    const descriptor = fs.openSync(onDisk(path), 'r');
    try {
      const head = Buffer.alloc(HEAD_BYTES);
      return head.toString('latin1', 0, fs.readSync(descriptor, head));
    } finally {
      fs.closeSync(descriptor);
    }
  };
  return attempt(read) ?? '';
}
