import { nameOf, parentOf } from '../../core/analysis/paths';
import type { Effect } from '../../core/effect';
import { diskView } from '../../storage/disk/disk-view';
import type { Pathspecs } from '../git/pathspecs';
import type { Repository } from '../git/repository';
import { commitMeantBy } from './checkout-overwrites';

const MAX_RULES_BYTES = 2 ** 20;

/** What a `git clean` would spare now, and will take once the action's earlier steps have run. */
export async function filesExposedBy(
  earlier: readonly Effect[],
  selection: Pathspecs,
  repository: Repository,
): Promise<string[]> {
  const exposed = earlier.map(async (effect) => {
    if (effect.kind === 'git-unstage') return untrackedBy(effect, repository);
    const patterns = await ignoreRulesDroppedBy(effect, repository);
    return patterns.length > 0 ? repository.untrackedMatching(patterns, selection) : [];
  });
  return (await Promise.all(exposed)).flat();
}

async function untrackedBy(
  { folder, pathspecs = [], untracks }: Extract<Effect, { kind: 'git-unstage' }>,
  repository: Repository,
): Promise<string[]> {
  const entries = await repository.status({ folder, pathspecs }, 'tracked');
  return entries.filter(({ committed }) => untracks ?? committed === undefined).map(({ path }) => path);
}

/** A switch, a stash or a discard may bring a `.gitignore` that lacks some of today's lines. */
async function ignoreRulesDroppedBy(effect: Effect, repository: Repository): Promise<string[]> {
  const isStash = effect.kind === 'git-commit-or-stash' && effect.stash !== undefined;
  if (effect.kind !== 'git-checkout' && effect.kind !== 'git-discard' && !isStash) return [];
  const revision = effect.kind === 'git-checkout' ? effect.target : 'source' in effect ? effect.source : undefined;
  const target = await commitMeantBy(revision ?? 'HEAD', repository);
  if (!target) return [];

  const reach = isStash && effect.stash?.reach !== 'tracked' ? 'unignored' : 'tracked';
  const everyFile = { folder: repository.root, pathspecs: [':(glob)**/.gitignore'] };
  const edited = effect.kind === 'git-checkout' ? [] : await repository.status(everyFile, reach);
  const switched = await repository.changes('HEAD', target);
  const files = [...edited.map(({ path }) => path), ...switched.keys()].filter((path) => nameOf(path) === '.gitignore');
  if (files.length === 0) return [];

  const blobs = await repository.blobsIn(target, files);
  const dropped = files.map(async (file) => {
    const blob = blobs.get(file);
    const kept = blob ? (await repository.lines('cat-file', 'blob', blob)).map((line) => line.trim()) : [];
    const lines = (diskView.readText(file, MAX_RULES_BYTES) ?? '').split('\n').map((line) => line.trim());
    const gone = lines.filter((line) => /^[^#!]/.test(line) && !kept.includes(line));
    // Git takes these from the top folder, so a nested file's are let match at any depth.
    return parentOf(file) === repository.root ? gone : gone.map((line) => `**/${line.replace(/^\//, '')}`);
  });
  return (await Promise.all(dropped)).flat();
}
