import type { Effect } from '../../core/effect';
import { isWithin } from '../../core/places';
import { statOf } from '../../storage/disk/disk-view';
import { isSelected } from '../git/pathspecs';

type Recording = Extract<Effect, { kind: 'git-commit-or-stash' }>;

/**
 * A stash that the same action drops, or a commit that it resets away, is a discard by another name. One that it pops
 * holds nothing for the steps that follow.
 */
export function withDroppedSavesUndone(effects: readonly Effect[]): Effect[] {
  const stashes: Recording[] = [];
  const commits: Recording[] = [];
  const undone = new Map<Effect | undefined, Effect[]>();
  const takeStash = (entry: string): Recording[] => {
    const depth = Number(/^(?:stash@\{)?(\d+)\}?$/.exec(entry)?.[1] ?? 0);
    return depth < stashes.length ? stashes.splice(-1 - depth, 1) : [];
  };
  for (const [at, effect] of effects.entries()) {
    if (effect.kind === 'git-commit-or-stash') (effect.stash ? stashes : commits).push(effect);
    else if (effect.kind === 'git-drop-stash') {
      for (const stash of effect.entry === undefined ? stashes.splice(0) : takeStash(effect.entry))
        undone.set(stash, discardsFor(stash, effect.segment));
    } else if (effect.kind === 'git-checkout' && effect.pops) {
      const [stash] = takeStash(effect.target);
      // The name now means this action's own stash, which git cannot be asked about yet.
      if (stash) undone.set(effect, []);
      if (stash && effects.slice(at).some(isRemoval)) undone.set(stash, [stash]);
    } else if (effect.kind === 'git-move-branch' && effect.branch === undefined && !effect.isKept) {
      for (const commit of commits) undone.set(commit, [commit]);
    }
  }
  return effects.flatMap((effect, at) =>
    effect.kind === 'git-backup' && undone.has(effects[at - 1]) ? [] : (undone.get(effect) ?? [effect]),
  );
}

/** Whether the step could take a file that an earlier pop has put back. */
export function mayTakePopped(effect: Effect, file: string): boolean {
  switch (effect.kind) {
    case 'overwrite':
      return effect.path === file;
    case 'delete':
      return isWithin(file, effect.path) && (effect.only?.({ path: file, kind: 'file', depth: 1 }) ?? true);
    case 'git-discard':
      return isSelected(file, effect);
    case 'git-clean':
      return effect.ignored !== 'only' && !statOf(file) && isSelected(file, effect);
    default:
      return false;
  }
}

function isRemoval({ kind }: Effect): boolean {
  return kind === 'overwrite' || kind === 'delete' || kind === 'git-discard' || kind === 'git-clean';
}

function discardsFor({ folder, store, stash }: Recording, segment: string): Effect[] {
  const { pathspecs, reach, added } = stash ?? {};
  const discard: Effect = { kind: 'git-discard', folder, store, segment, pathspecs, source: 'HEAD', added };
  if (reach === 'tracked') return [discard];
  const ignored = reach === 'all' ? 'also' : 'keep';
  return [
    discard,
    { kind: 'git-clean', folder, store, segment, pathspecs: pathspecs ?? [':/'], folders: true, ignored, excludes: [] },
  ];
}
