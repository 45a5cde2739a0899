import { childOf } from '../../core/analysis/paths';
import { splitAtNul } from '../../storage/disk/byte-names';

export interface Blob {
  id: string;
  /** Git's own, such as `100755`. */
  mode: string;
}

export interface StatusEntry {
  kind: 'modified' | 'untracked' | 'ignored';
  /** Git did not look into it. */
  isFolder?: boolean;
  path: string;
  committed?: Blob;
  /** The index does not have what the last commit has. */
  isStaged?: boolean;
  /** What the index has. */
  indexed?: Blob;
  /** The index's content, where it is not the last commit's. */
  staged?: Blob;
  differsFromIndex: boolean;
  isConflicted?: boolean;
}

export interface IndexEntry extends Blob {
  path: string;
  /** `git status` is told not to look at these. */
  hidden?: 'assume-unchanged' | 'skip-worktree';
}

/** A file that differs between two commits. A side is absent where that commit lacks it. */
export interface TreeChange {
  from?: Blob;
  to?: Blob;
}

/** One record of `git status --porcelain=v2`. Nothing for a header or a submodule. */
export function parseStatus(root: string, record: string): StatusEntry | undefined {
  if (/^[?!]/.test(record)) {
    const kind = record.startsWith('?') ? 'untracked' : 'ignored';
    return { kind, path: absolute(root, record.slice(2)), isFolder: record.endsWith('/'), differsFromIndex: true };
  }
  const fields = record.split(' ');
  const pathFrom = (field: number): string => absolute(root, fields.slice(field).join(' '));
  const [type, state = '', , headMode, mode = '', , headId, id] = fields;
  if (type === 'u') {
    const committed = blobOf(fields[4], fields[8]);
    return {
      kind: 'modified',
      path: pathFrom(10),
      committed,
      differsFromIndex: true,
      isStaged: true,
      isConflicted: true,
    };
  }
  if (type !== '1' || mode === '160000') return undefined;
  const [isStaged, indexed] = [!state.startsWith('.'), blobOf(mode, id)];
  return {
    kind: 'modified',
    path: pathFrom(8),
    committed: blobOf(headMode, headId),
    isStaged,
    indexed,
    staged: isStaged && id !== headId ? indexed : undefined,
    differsFromIndex: !state.endsWith('.'),
  };
}

/** One record of `git ls-files -v --stage`. */
export function parseIndexEntry(root: string, record: string): IndexEntry {
  const [tag = '', mode = '', id = ''] = record.split(' ', 3);
  const hidden = /s/i.test(tag) ? 'skip-worktree' : tag === 'h' ? 'assume-unchanged' : undefined;
  return { path: absolute(root, record.slice(record.indexOf('\t') + 1)), mode, id, hidden };
}

/** What `--raw -z` prints. */
export function parseRawChanges(root: string, output: Buffer): [string, TreeChange][] {
  const records = splitAtNul(output);
  const changes: [string, TreeChange][] = [];
  for (let at = 0; at < records.length; at += 2) {
    const [fromMode, toMode, from, to] = records[at]?.replace(/^\s*:/, '').split(' ') ?? [];
    changes.push([absolute(root, records[at + 1] ?? ''), { from: blobOf(fromMode, from), to: blobOf(toMode, to) }]);
  }
  return changes;
}

/** The path of a name that git gave from the top of a checkout. */
export function absolute(root: string, name: string): string {
  return childOf(root, name.endsWith('/') ? name.slice(0, -1) : name);
}

/** Git writes an absent object as zeros. */
function blobOf(mode: string | undefined, id: string | undefined): Blob | undefined {
  return mode === undefined || id === undefined || /^0+$/.test(id) ? undefined : { id, mode };
}
