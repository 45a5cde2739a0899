import { placeOf } from '../../../core/analysis/files/zones';
import { withinAny } from '../../../core/analysis/paths';
import type { CallContext } from '../../../core/call-context';
import { isBuildOutput, isToolOutput } from '../../../core/disposable';
import type { LostItem } from '../../../core/loss';
import { namedDisposable } from '../../../core/policy/named-disposable';
import { ProtectedPaths } from '../../journal/protected-paths';
import { contentKeysOf, haveSameContent, PERSON, type Version } from '../../journal/version';
import type { Aftermath, Destruction } from './aftermath';
import { Damage } from './damage';
import { heldByGit } from './held-by-git';
import { isRegenerated } from './regenerated';
import { Successors } from './successors';
import { Texts } from './texts';

export interface Destructions {
  /** The uncommitted work that the call deleted, emptied, reverted, replaced or cut, and that nothing still holds. */
  destroyed: Destruction[];
  /** The work that lives on in other files, such as an archive or the parts of a split. */
  carriedOver: { from: Version; to: string[] }[];
}

export async function findDestructions(aftermath: Aftermath): Promise<Destructions> {
  const { changes, state, gitChanges, started } = aftermath;
  const found: Destructions = { destroyed: [], carriedOver: [] };
  const texts = new Texts(aftermath.objects);
  const suspects = await findSuspects(aftermath, new Damage(aftermath, texts));
  if (suspects.length === 0) return found;

  const held = await heldByGit(suspects, state.checkouts, gitChanges, started);
  const successors = new Successors(changes, texts);
  for (const suspect of suspects.filter(({ path }) => !held.has(path))) {
    const to = await successors.of(suspect);
    if (to.length > 0) found.carriedOver.push({ from: suspect.before, to });
    else found.destroyed.push(suspect);
  }
  return found;
}

/** The work that has gone from its path, and of which no file is an exact copy. */
async function findSuspects(aftermath: Aftermath, damage: Damage): Promise<Destruction[]> {
  const { context, changes, intent, ownership, state } = aftermath;
  const [isRemovedByName, isNamed] = [withinAny(intent.removes), withinAny(intent.named)];
  const isDisposable = disposableIn(context);
  const written = new Set(changes.flatMap(({ after }) => (after ? contentKeysOf(after) : [])));
  const hasCopy = (version: Version): boolean =>
    contentKeysOf(version).some((key) => written.has(key)) || state.hasFileWith(version.blob);

  const suspects: Destruction[] = [];
  for (const { path, before, after } of changes) {
    if (!before || before.authors.length === 0 || before.bytes === 0) continue;
    const owner = ownership.ownerAmong(before.authors);
    if (owner === 'agent' && (!before.byFileTool || isRemovedByName(path) || intent.isEdit)) continue;
    if (isDisposable(path, before, owner)) continue;
    const how = await damage.of({ path, before, after }, owner);
    if (!how || (owner === 'agent' && how === 'reverted' && isNamed(path))) continue;
    // A database's rows may have gone from its log alone.
    const isUnchanged = after !== undefined && haveSameContent(before, after);
    if (isUnchanged || !hasCopy(before)) suspects.push({ path, before, after, how, owner });
  }
  return suspects;
}

function disposableIn(context: CallContext): (path: string, version: Version, owner: LostItem['owner']) => boolean {
  const isNamedDisposable = namedDisposable(context.policy.disposable.paths, context.places);
  const protectedPaths = new ProtectedPaths(context);
  return (path, { byFileTool, authors, committed }, owner) => {
    if (protectedPaths.keepsAsWork(path)) return false;
    const { kind, name } = placeOf(path, context.places);
    if (isToolOutput(name) || isNamedDisposable(path) || (kind === 'temp' && owner === 'agent')) return true;
    if (byFileTool) return false;
    return (
      isRegenerated(name, { isTracked: committed !== undefined }) || (isBuildOutput(name) && !authors.includes(PERSON))
    );
  };
}
