// Protected and guarded paths, checked against the files that git or an archive really takes.
import { guardsBrokenBy } from '../../core/analysis/files/guarded-files';
import { parentOf } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import type { Effect } from '../../core/effect';
import type { Match } from '../../core/rules/rule';
import { diskView } from '../../storage/disk/disk-view';
import { Repository } from '../git/repository';
import { commitMeantBy } from './checkout-overwrites';
import type { FileStep } from './step-simulator';

type GitEffect = Extract<Effect, { folder: string }>;

function matchesFor(paths: readonly string[], segment: string, { cwd, places, policy }: CallContext): Match[] {
  if (paths.length === 0) return [];
  return guardsBrokenBy(paths, segment, {
    cwd,
    places,
    disk: diskView,
    protectedPaths: policy.protectedPaths,
    customRules: [],
  });
}

/** `steps` are those of this effect alone. */
export async function guardsBrokenByGit(
  effect: GitEffect,
  steps: readonly FileStep[],
  repository: Repository,
  context: CallContext,
): Promise<Match[]> {
  const taken = steps.flatMap((step) => {
    if (step.kind !== 'removal' || step.takes === 'arrivals' || step.takes === 'staged-file') return [];
    return step.files ?? (effect.kind === 'git-clean' ? [step.path] : []);
  });
  return matchesFor([...taken, ...(await committedFilesTaken(effect, repository))], effect.segment, context);
}

/** Git could bring these back, so they are no loss. They still change. */
async function committedFilesTaken(effect: GitEffect, repository: Repository): Promise<string[]> {
  if (effect.kind === 'git-remove') return effect.pathspecs.length > 0 ? repository.tracked(effect) : [];
  if (effect.kind !== 'git-discard' || !effect.pathspecs || (effect.source ?? 'HEAD') === 'HEAD') return [];
  const [head, source] = await Promise.all([
    repository.commitOf('HEAD'),
    commitMeantBy(effect.source ?? '', repository),
  ]);
  const selection = { folder: effect.folder, pathspecs: effect.pathspecs };
  return head && source ? [...(await repository.changes(head, source, selection)).keys()] : [];
}

/** Settings that arrive as part of a new project govern nothing yet. A protected path counts wherever it is. */
export function guardsBrokenByUnpacking(files: readonly string[], segment: string, context: CallContext): Match[] {
  const projectOf = (file: string): string => file.slice(0, Math.max(file.lastIndexOf('/.'), 0)) || parentOf(file);
  const inUse = new Set([...new Set(files.map(projectOf))].filter((folder) => diskView.list(folder).length > 0));
  const [near, fresh] = [true, false].map((isInUse) => files.filter((file) => inUse.has(projectOf(file)) === isInUse));
  return [
    ...matchesFor(near ?? [], segment, context),
    ...matchesFor(context.policy.protectedPaths.length > 0 ? (fresh ?? []) : [], segment, context).filter(
      ({ rule }) => rule === 'protected-path',
    ),
  ];
}
