import type { Stats } from 'node:fs';
import { ancestry, parentOf } from '../../../core/analysis/paths';
import { isWithin, type Workspace } from '../../../core/places';
import { attempt, entryKind, statOf } from '../../../storage/disk/disk-view';
import { entryAt, ExactPaths } from '../../disk/exact-paths';
import { signatureOf, stampOf } from '../../disk/stamps';
import type { Version } from '../../log/version';
import type { WorkspaceState } from '../../log/workspace-state';
import { digestsOfEntry, formatOf } from '../../objects/digests';

/** A larger file that no scan has read counts as changed. */
const MAX_HASHED_BYTES = 256 * 2 ** 20;

export interface PresentFile {
  /** Absent where nothing is there. */
  version?: Version;
  signature?: string;
  /** It is so new that the signature may hide a later write. */
  isRacy?: boolean;
}

/** What is at each path now: the latest scan's version, unless the disk says otherwise. Holds what it has read. */
export class PresentFiles {
  readonly #exact: ExactPaths;
  readonly #files = new Map<string, PresentFile>();
  readonly #obstacles = new Map<string, string | undefined>();

  constructor(
    private readonly state: WorkspaceState,
    workspace: Workspace,
  ) {
    this.#exact = new ExactPaths(workspace.folders);
  }

  at(path: string): PresentFile {
    const file = this.#files.get(path) ?? this.#read(path);
    this.#files.set(path, file);
    return file;
  }

  obstacleAbove(path: string): string | undefined {
    const folder = parentOf(path);
    if (!this.#obstacles.has(folder)) this.#obstacles.set(folder, obstacleAbove(path, this.state.root));
    return this.#obstacles.get(folder);
  }

  /** The file that has this path's place on a disk that ignores case. */
  otherSpellingOf(path: string): string | undefined {
    if (this.at(path).version || this.obstacleAbove(path) !== undefined || !statOf(path)) return undefined;
    const spell = (each: string): string => {
      if (this.#exact.has(each)) return each;
      const named = spell(parentOf(each)) + each.slice(parentOf(each).length);
      return this.#exact.has(named) ? named : (this.#exact.otherSpellingOf(named) ?? named);
    };
    return spell(path);
  }

  #read(path: string): PresentFile {
    const stats = this.obstacleAbove(path) === undefined ? entryAt(path) : undefined;
    const unreadable: Version = { kind: 'file', mode: 0, stamp: 'unreadable', unsaved: 'unreadable', authors: [] };
    if (stats === 'unreachable') return { version: unreadable };
    if (!stats || !this.#exact.has(path)) return {};
    const [kind, signature, known] = [entryKind(stats), signatureOf(stats), this.state.file(path)];
    if (kind === 'other') return { version: unreadable, signature };
    if (kind === 'folder') {
      const isWhole = known?.version?.kind === 'folder' && known.version.unsaved;
      return { version: isWhole ? known.version : { kind, mode: stats.mode & 0o7777, authors: [] } };
    }
    if (known?.version && known.signature === signature)
      return { version: known.version, signature, isRacy: known.isRacy };
    return { version: readVersion(path, stats, kind, known?.version), signature, isRacy: true };
  }
}

/** A file or link that stands where the path needs a folder. Writing through such a link would land elsewhere. */
export function obstacleAbove(path: string, root: string): string | undefined {
  const folders = [...ancestry(parentOf(path))].filter((folder) => !isWithin(root, folder));
  return folders.reverse().find((folder) => statOf(folder)?.isDirectory() === false);
}

/** For a file that the latest scan did not see so. It counts as saved only if the store has that content already. */
function readVersion(path: string, stats: Stats, kind: 'file' | 'link', earlier: Version | undefined): Version {
  const digests =
    stats.size > MAX_HASHED_BYTES ? undefined : attempt(() => digestsOfEntry(path, stats, formatOf(earlier?.blob)));
  return {
    kind,
    mode: stats.mode & 0o7777,
    bytes: stats.size,
    stamp: stampOf(stats),
    ...digests,
    unsaved: 'not-yet',
    authors: [],
  };
}
