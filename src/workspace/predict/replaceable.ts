import { placeOf } from '../../core/analysis/files/zones';
import { isSecretFile } from '../../core/analysis/secret-files';
import { OutputEvidence } from '../disk/output';
import { blobIdOf } from '../git/blob-id';
import type { Repository } from '../git/repository';
import type { AssessmentDeps } from './deps';
import type { Uncommitted } from './inventory';
import { SessionCopies } from './session-copies';
import type { FileOutcome } from './step-simulator';

/** Of the files that an action would take from somebody, those that a tool can make again or that are held elsewhere. */
export async function replaceableAmong(
  atStake: readonly { file: Uncommitted; outcome: FileOutcome }[],
  isKept: (path: string) => boolean,
  { context: { places, made = [] }, ownership }: AssessmentDeps,
): Promise<Set<FileOutcome>> {
  const evidenceIn = remembered((root: string) => new OutputEvidence(root));
  const blobsOf = remembered(committedBlobs);
  const isProjects = remembered((recipe: string) => {
    return placeOf(recipe, places).kind === 'workspace' && !ownership.wroteLast(recipe);
  });
  const copies = new SessionCopies(made, isKept);

  async function isOutput({ path, kind, stats, repository }: Uncommitted, recipe?: string): Promise<boolean> {
    const place = placeOf(path, places);
    if (kind === 'modified' || place.kind !== 'workspace' || place.name.startsWith('.git/')) return false;
    const evidence = evidenceIn(path.slice(0, -place.name.length - 1));
    const isSecret = isSecretFile(path, places);
    if (!isSecret && evidence.isOutput(path, { isIgnored: kind === 'ignored' })) return true;
    if (kind !== 'ignored' || isSecret || evidence.mayBeData(path)) return false;
    if (recipe !== undefined && isProjects(recipe)) return true;
    const id = stats && blobIdOf(path, stats);
    return id !== undefined && repository !== undefined && (await blobsOf(repository)).has(id);
  }

  const replaceable = new Set<FileOutcome>();
  for (const { file, outcome } of atStake) {
    const { cause, cleanRecipe } = outcome.removal;
    if (cause !== 'delete' || file.isMovedWork) continue;
    if ((await isOutput(file, cleanRecipe)) || (await copies.hold(file))) replaceable.add(outcome);
  }
  return replaceable;
}

/** None before the first commit. */
async function committedBlobs(repository: Repository): Promise<Set<string>> {
  const head = await repository.commitOf('HEAD');
  return new Set(head === undefined ? [] : (await repository.blobsIn(head, [repository.root])).values());
}

function remembered<Key, Value>(work: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, work(key));
    return known.get(key) as Value;
  };
}
