import type { Effect } from '../core/effect';

type Recording = Extract<Effect, { kind: 'git-record' }>;

/** A stash that the same action drops, or a commit that it resets away, is a discard by another name. */
export function withDroppedSavesUndone(effects: readonly Effect[]): Effect[] {
  const stashes: Recording[] = [];
  let commits: Recording[] = [];
  const undone = new Map<Effect | undefined, Effect[]>();
  for (const effect of effects) {
    if (effect.kind === 'git-record') (effect.stash ? stashes : commits).push(effect);
    else if (effect.kind === 'git-bring-in') commits = [];
    else if (effect.kind === 'git-drop-stash') {
      const depth = Number(/^(?:stash@\{)?(\d+)\}?$/.exec(effect.entry ?? '')?.[1] ?? 0);
      const dropped =
        effect.entry === undefined ? stashes.splice(0) : depth < stashes.length ? stashes.splice(-1 - depth, 1) : [];
      for (const stash of dropped) undone.set(stash, discardsFor(stash, effect.segment));
    } else if (effect.kind === 'git-move-branch' && effect.branch === undefined && !effect.isKept) {
      for (const commit of commits.filter(({ folder }) => folder === effect.folder)) undone.set(commit, [commit]);
    }
  }
  return effects.flatMap((effect, at) =>
    effect.kind === 'git-save' && undone.has(effects[at - 1]) ? [] : (undone.get(effect) ?? [effect]),
  );
}

function discardsFor({ folder, stash }: Recording, segment: string): Effect[] {
  const { pathspecs, reach, added } = stash ?? {};
  const discard: Effect = { kind: 'git-discard', folder, segment, pathspecs, source: 'HEAD', added };
  if (reach === 'tracked') return [discard];
  const ignored = reach === 'all' ? 'also' : 'keep';
  return [
    discard,
    { kind: 'git-clean', folder, segment, pathspecs: pathspecs ?? [':/'], folders: true, ignored, excludes: [] },
  ];
}
