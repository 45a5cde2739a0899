import { placeOf } from '../../core/analysis/files/zones';
import { withinAny } from '../../core/analysis/paths';
import {
  COMPILED_HEADER,
  isBuildOutput,
  isToolOutput,
  looksLikeData,
  OUTPUT_MARKERS,
  REPORT_HEADER,
} from '../../core/disposable';
import type { LostItem } from '../../core/loss';
import { namedDisposable } from '../../core/policy/named-disposable';
import { OutputEvidence } from '../disk/output';
import { mainFileOf } from '../disk/sqlite-file';
import type { LoggedChange } from '../log/changes';
import { contentKeysOf, PERSON, type Change, type Version } from '../log/version';
import { ProtectedPaths } from '../scan/protected-paths';
import type { CallChanges, Destruction, Run } from './call-changes';
import { Damage } from './damage';
import { heldByGit } from './held-by-git';
import { isRegenerated } from './regenerated';
import { Successors } from './successors';
import { Texts } from './texts';

export interface Destructions {
  /** The uncommitted work that was deleted, emptied, reverted, replaced or cut, and that nothing still holds. */
  destroyed: Destruction[];
  /** The work that lives on in other files, such as an archive or the parts of a split. */
  carriedOver: { from: Version; to: string[] }[];
}

/** Looks at the changes that came after the one with the number `after`. */
export async function findDestructions(changes: CallChanges, after: number): Promise<Destructions> {
  const found: Destructions = { destroyed: [], carriedOver: [] };
  const texts = new Texts(changes.store.objects);
  const suspects = await findSuspects(changes, after, texts);
  if (suspects.length === 0) return found;

  const held = await heldByGit(suspects, changes);
  const successors = new Successors(changes.files, writtenEarlier(changes), texts);
  for (const suspect of suspects.filter((each) => !held.has(each))) {
    const to = await successors.of(suspect);
    if (to.length > 0) found.carriedOver.push({ from: suspect.before, to });
    else found.destroyed.push(suspect);
  }
  return found;
}

/** The work that has gone from its path, and of which no file is an exact copy. */
async function findSuspects(changes: CallChanges, since: number, texts: Texts): Promise<Destruction[]> {
  const { call, files, ownership, state } = changes;
  const { intent } = call;
  const damage = new Damage(changes, texts);
  const [isRemovedByName, isNamed] = [
    withinAny(intent.sweeps ? intent.named : intent.removes),
    withinAny(intent.named),
  ];
  const isDisposable = disposableIn(changes, texts);
  const written = new Set(files.flatMap(({ after }) => (after && !after.isOutput ? contentKeysOf(after) : [])));
  const hasCopy = (version: Version): boolean =>
    contentKeysOf(version).some((key) => written.has(key)) || state.hasWorkWith(version.blob);

  /** What the session may do to its own work, and to an ended session's, without a word. */
  async function ofOwnWork(
    change: Run<LoggedChange> & { before: Version },
  ): Promise<Pick<Destruction, 'how' | 'owner'> | undefined> {
    const { path, before, after } = change;
    const isInherited = ownership.isInherited(before);
    if (intent.isEdit || (isRemovedByName(path) && !(intent.sweeps && isInherited))) return undefined;
    if (!before.byFileTool && (!isInherited || before.isIgnored)) return undefined;
    const isOfEarlierTurn = before.turn !== call.turn;
    if (after && isOfEarlierTurn && before.byFileTool && (await damage.isFromOldCopy({ path, before, after })))
      return { how: 'reverted', owner: 'other-session' };
    const how = await damage.of(change, 'agent');
    if (!how || (how === 'reverted' && isNamed(path)) || (how === 'cut' && !before.byFileTool)) return undefined;
    return { how, owner: isInherited ? 'other-session' : 'agent' };
  }

  const databases = changes.store.log.databases.of(call.workspace);
  const suspects: Destruction[] = [];
  for (const run of files) {
    const { path, before, last } = run;
    if (last <= since || !before || before.authors.length === 0 || before.bytes === 0) continue;
    // A database whose tables were followed all along is judged by those.
    if ((databases.get(mainFileOf(path))?.since ?? Infinity) < run.number) continue;
    const change = { ...run, before };
    const owner = ownership.ownerAmong(before);
    const how = owner === 'agent' ? undefined : await damage.of(change, owner);
    const harm = owner === 'agent' ? await ofOwnWork(change) : how && { how, owner };
    if (!harm || isDisposable(path, before, owner)) continue;
    if (!hasCopy(before)) suspects.push({ ...change, ...harm });
  }
  return suspects;
}

function disposableIn(
  { context, files, call }: CallChanges,
  texts: Texts,
): (path: string, version: Version, owner: LostItem['owner']) => boolean {
  const isNamedDisposable = namedDisposable(context.policy.disposable.paths, context.places);
  const protectedPaths = new ProtectedPaths(context);
  const isReplaceable = withinAny(call.intent.replaceable);
  const evidence = new OutputEvidence(call.workspace);
  // The tool's marker may have gone with its folder.
  const marked = files.flatMap(({ path, after }) =>
    OUTPUT_MARKERS.flatMap(({ name }) => (!after && path.endsWith(`/${name}`) ? path.slice(0, -name.length - 1) : [])),
  );
  const wasMarked = withinAny(marked.filter((folder) => !context.places.workspace.folders.includes(folder)));
  return (path, version, owner) => {
    const { byFileTool, authors, committed, isIgnored = false } = version;
    if (protectedPaths.keepsAsWork(path)) return false;
    const { kind, name } = placeOf(path, context.places);
    if (isToolOutput(name) || isNamedDisposable(path) || isReplaceable(path) || (kind === 'temp' && owner === 'agent'))
      return true;
    if (byFileTool) return false;
    if (
      isRegenerated(name, { isTracked: committed !== undefined }) ||
      (isBuildOutput(name) && !authors.includes(PERSON))
    )
      return true;
    if (committed !== undefined || kind !== 'workspace' || looksLikeData(name)) return false;
    const head = texts.head(version);
    return (
      COMPILED_HEADER.test(head) ||
      REPORT_HEADER.test(head) ||
      evidence.isInMarkedFolder(path, isIgnored) ||
      (wasMarked(path) && isIgnored)
    );
  };
}

/** A file may be split over several calls, its parts first. */
function writtenEarlier({ store, call, state, files }: CallChanges): Change[] {
  const own = new Set(files.map(({ path }) => path));
  const firsts = new Map<string, Change>();
  for (const { path, before } of call.turn === null ? [] : store.log.changes.ofTurns([call.turn]))
    if (!own.has(path) && !firsts.has(path)) firsts.set(path, { path, before, after: state.file(path)?.version });
  return [...firsts.values()].filter(({ after }) => after).reverse();
}
