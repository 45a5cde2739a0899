import type { CallContext } from '../../core/call-context';
import { plural } from '../../core/text';
import { stagedVersionOf } from '../losses/lost-files';
import { Capture } from '../store/capture';
import type { SavedFile } from '../store/snapshot';
import type { SnapshotStore } from '../store/snapshot-store';
import type { Owner } from './ownership';
import type { Uncommitted } from './scan';

const MIB = 2 ** 20;
const MAX_IGNORED_FILE_BYTES = MIB;
const MAX_FILE_BYTES = 20 * MIB;
const MAX_CHECKPOINT_BYTES = 100 * MIB;
/** Each takes a run of git. */
const MAX_STAGED_VERSIONS = 20;

/** Saves the uncommitted files against what no rule sees. Returns no id if the last checkpoint already has them. */
export async function checkpoint(
  store: SnapshotStore,
  { places, policy }: CallContext,
  files: readonly Uncommitted[],
  owners: ReadonlyMap<string, Owner>,
): Promise<string | undefined> {
  const workspace = places.workspace.root;
  const rank = ({ kind }: Uncommitted): number => ['modified', 'untracked', 'ignored'].indexOf(kind);
  const ownerOf = ({ path }: Uncommitted): Owner => owners.get(path) ?? 'person';
  const present = files
    .filter(({ kind, stats, isPresumedOutput }) => {
      const limit = kind === 'ignored' ? MAX_IGNORED_FILE_BYTES : MAX_FILE_BYTES;
      return stats && stats.size <= limit && !isPresumedOutput;
    })
    .sort((a, b) => rank(a) - rank(b) || (a.stats?.size ?? 0) - (b.stats?.size ?? 0))
    .map((file) => ({ path: file.path, bytes: file.stats?.size ?? 0, owner: ownerOf(file) }));
  // A `git add` replaces these, and is too common to wait for git.
  const staged = files.flatMap((file) => (ownerOf(file) === 'agent' ? [] : stagedVersionOf(file, ownerOf(file))));
  const wanted = [...present, ...staged.slice(0, MAX_STAGED_VERSIONS)];
  if (wanted.length === 0) return undefined;

  const last = store.latestCheckpoint(workspace);
  const capture = new Capture(store.objects, store.room(policy.snapshots), last?.files);
  await capture.takeIfPossible(wanted, MAX_CHECKPOINT_BYTES);
  const saved = capture.files;
  if (saved.length === 0) return undefined;
  if (last && haveSameContent(last.files, saved)) {
    store.renew(last.id);
    return undefined;
  }
  return store.add({
    workspace,
    kind: 'checkpoint',
    description: 'Checkpoint at the start of a turn',
    summary: plural(saved.length, 'uncommitted file'),
    gated: false,
    personal: saved.some(({ owner }) => owner !== 'agent'),
    complete: saved.length === wanted.length,
    files: saved,
    refs: [],
  });
}

function haveSameContent(before: readonly SavedFile[], after: readonly SavedFile[]): boolean {
  const keyOf = ({ path, signature, object, owner }: SavedFile): string =>
    JSON.stringify([path, signature ?? object, owner]);
  const known = new Set(before.map(keyOf));
  return before.length === after.length && after.every((file) => known.has(keyOf(file)));
}
