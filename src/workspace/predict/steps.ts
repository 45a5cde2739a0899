import { ancestry, commonFolder, relocated, resolvePath, withinAny } from '../../core/analysis/paths';
import { looksIrreplaceable } from '../../core/disposable';
import type { Added, Effect } from '../../core/effect';
import { below, isWithin, type EntryKind } from '../../core/places';
import { diskView, statOf } from '../../storage/disk/disk-view';
import { worktreesOf } from '../disk/locate';
import type { StatusEntry } from '../git/output';
import { isSelected, type Pathspecs } from '../git/pathspecs';
import type { Repositories } from '../git/repositories';
import type { Repository } from '../git/repository';
import { filesBroughtOver, filesInTheWay } from './checkout-overwrites';
import { filesExposedBy } from './clean-targets';
import { MAX_COPIES, type FileStep, type Removal } from './step-simulator';

type EffectOf<Kind extends Effect['kind']> = Extract<Effect, { kind: Kind }>;

/** What the action has done by the time of an effect. */
interface Before {
  effects: readonly Effect[];
  steps: readonly FileStep[];
}

/** What one effect does to files. Git is asked only about its own commands. */
export async function stepsOf(effect: Effect, before: Before, repositories: Repositories): Promise<FileStep[]> {
  const removal = { kind: 'removal', segment: effect.segment } as const;
  switch (effect.kind) {
    case 'edit':
    case 'unpack':
      return [];
    case 'overwrite':
      return [{ ...removal, cause: 'overwrite', ...onlyTheFile(effect.path) }];
    case 'delete': {
      const { path, recursive, only, cleanRecipe } = effect;
      if (only) return [{ ...removal, cause: 'delete', cleanRecipe, path, covers: acceptedBy(only, path) }];
      return [
        { ...removal, cause: 'delete', cleanRecipe, ...(recursive ? { path: trueCase(path) } : onlyTheFile(path)) },
      ];
    }
    case 'move':
    case 'copy': {
      const { kind, from, to } = effect;
      if (from === to) return [];
      // Writing to a device, such as /dev/null, keeps nothing.
      if (diskView.kindOf(to) === 'other') return kind === 'move' ? [{ ...removal, cause: 'delete', path: from }] : [];
      if (effect.packs) return [{ kind, path: from, to, packs: true }];
      const count = before.steps.length;
      const covers = (path: string): boolean =>
        path === to || existsAfter(before.steps, count, relocated(path, to, from));
      return [
        { ...removal, cause: 'overwrite', path: to, covers },
        { kind, path: from, to },
      ];
    }
    default: {
      const repository = repositories.meantBy(effect);
      return repository ? gitSteps(effect, before.effects, repository, repositories) : [];
    }
  }
}

/** Whether a file is there once the first `count` steps have run. */
function existsAfter(steps: readonly FileStep[], count: number, file: string): boolean {
  let names = [file];
  for (const step of steps.slice(0, count).reverse()) {
    if (step.kind === 'save') continue;
    if (step.kind !== 'removal') {
      const sources = names
        .filter((name) => isWithin(name, step.to))
        .map((name) => relocated(name, step.to, step.path));
      const kept = names.filter((name) => step.kind === 'copy' || !isWithin(name, step.path));
      names = [...new Set([...kept, ...sources])];
    } else if (step.cause === 'overwrite' && names.includes(step.path)) return true;
    else if (step.cause === 'delete' && !step.takes) {
      names = names.filter((name) => !isWithin(name, step.path) || step.covers?.(name, 'file') === false);
    }
    if (names.length > MAX_COPIES) return true;
  }
  return names.some(statOf);
}

async function gitSteps(
  effect: Extract<Effect, { folder: string }>,
  earlier: readonly Effect[],
  repository: Repository,
  repositories: Repositories,
): Promise<FileStep[]> {
  const removal = { kind: 'removal', segment: effect.segment, cause: 'delete' } as const;
  switch (effect.kind) {
    case 'git-backup':
      return [{ kind: 'save', path: repository.root, untracked: effect.untracked }];
    case 'git-discard':
      return discardSteps(effect, repository);
    case 'git-clean': {
      const arrivals = { ...removal, takes: 'arrivals' } as const;
      const reach = effect.pathspecs.length > 0 ? effect.pathspecs : ['.'];
      const places = effect.ignored === 'only' ? [] : reach.map((pathspec) => resolvePath(effect.folder, pathspec));
      const exposed = places.length > 0 ? await filesExposedBy(earlier, effect, repository) : [];
      const taken = [...(await repository.cleanable(effect)), ...exposed.filter((path) => isSelected(path, effect))];
      const isWholeClean = effect.pathspecs.every((pathspec) => ['.', './', ':/', '*'].includes(pathspec));
      return [
        ...taken.map((path) => ({ ...removal, path, isWholeClean })),
        ...places.map((path) => ({ ...arrivals, path })),
      ];
    }
    case 'git-checkout':
      // Where git cannot compare the commits, as in a partial clone, every checkout would otherwise be a question.
      return replacementOf(await filesBroughtOver(effect, repository).catch(() => []), effect.segment);
    case 'git-abort':
      return abortSteps(effect, repository);
    case 'git-remove-worktree': {
      const path = findWorktree(effect, repository);
      if (path === undefined) return [];
      if (!effect.unforced) return [{ ...removal, path }];
      // Git refuses if anything is edited or untracked, but an earlier step may have seen to that.
      const mayBeClean = earlier.length > 0 || (await isClean(path, repositories));
      return mayBeClean ? unforcedRemoval(path, effect.segment) : [];
    }
    default:
      return [];
  }
}

async function discardSteps(effect: EffectOf<'git-discard'>, repository: Repository): Promise<Removal[]> {
  const { folder, pathspecs = [], source, unlessRevision, picksSide, added, segment } = effect;
  if (unlessRevision !== undefined && (await repository.commitOf(unlessRevision))) return [];
  const selection = { folder, pathspecs };
  const [status, index, inTheWay] = await Promise.all([
    repository.status(selection, 'tracked'),
    repository.indexEntries(selection, new Set()),
    source === undefined || source === 'HEAD' ? [] : filesInTheWay(repository, source, selection),
  ]);
  const isTaken = (entry: StatusEntry): boolean => source !== undefined || entry.differsFromIndex;
  const resolved = new Set(status.flatMap(({ path, isConflicted }) => (picksSide && isConflicted ? [path] : [])));
  const taken = [
    ...status.flatMap((entry) => (isTaken(entry) && !resolved.has(entry.path) ? [entry.path] : [])),
    ...index.filter(({ hidden }) => hidden === 'assume-unchanged').map(({ path }) => path),
    ...inTheWay,
    ...(added ? await newlyTracked(added, selection, repository) : []),
  ];
  const staged = status.filter((entry) => !isTaken(entry)).map(({ path }) => path);
  const isWholeTree = pathspecs.length === 0 || pathspecs.some((pathspec) => namesAll(pathspec, folder, repository));
  const cause = isWholeTree ? 'tree' : 'discard';
  return [
    ...removalOf(taken, segment, cause, source === undefined ? undefined : 'file-and-index'),
    ...removalOf([...resolved], segment, 'overwrite'),
    ...removalOf(staged, segment, cause, 'staged-file'),
  ];
}

async function newlyTracked(
  { pathspecs, reach }: Added,
  selection: Pathspecs,
  repository: Repository,
): Promise<string[]> {
  const untrackedIn = async (where: Pathspecs): Promise<string[]> =>
    (await repository.status(where, reach)).filter(({ kind }) => kind !== 'modified').map(({ path }) => path);
  const [added, selected] = await Promise.all([untrackedIn({ ...selection, pathspecs }), untrackedIn(selection)]);
  return selected.filter(withinAny(added));
}

/** Giving up a rebase resets every file. Giving up a merge or a pick keeps the edits that were never part of it. */
async function abortSteps({ segment, always }: EffectOf<'git-abort'>, repository: Repository): Promise<Removal[]> {
  const isUnderWay = (...markers: string[]): boolean =>
    markers.some((name) => statOf(`${repository.checkout.gitFolder}/${name}`));
  const isRebase = !always && isUnderWay('rebase-merge', 'rebase-apply');
  if (!always && !isRebase && !isUnderWay('MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD')) return [];
  const status = await repository.status({ folder: repository.root, pathspecs: [] }, 'tracked');
  const files = status
    .filter(({ staged, isConflicted }) => isRebase || (staged ?? isConflicted))
    .map(({ path }) => path);
  return removalOf(files, segment, 'discard', 'file-and-index');
}

async function isClean(folder: string, repositories: Repositories): Promise<boolean> {
  return (await repositories.holding(folder)?.status({ folder, pathspecs: [] }, 'unignored'))?.length === 0;
}

/** Git takes the ignored files without a word. */
function unforcedRemoval(path: string, segment: string): Removal[] {
  const removal = { kind: 'removal', segment, path } as const;
  return [
    { ...removal, cause: 'discard', covers: looksIrreplaceable },
    { ...removal, cause: 'overwrite', covers: (file) => !looksIrreplaceable(file) },
  ];
}

/** Nobody means to rewrite a secret or a database this way, so replacing one is discarding it. */
export function replacementOf(files: readonly string[], segment: string): Removal[] {
  const ordinary = files.filter((path) => !looksIrreplaceable(path));
  return [
    ...removalOf(ordinary, segment, 'overwrite'),
    ...removalOf(files.filter(looksIrreplaceable), segment, 'discard'),
  ];
}

function removalOf(files: string[], segment: string, cause: Removal['cause'], takes?: Removal['takes']): Removal[] {
  if (files.length === 0) return [];
  return [{ kind: 'removal', segment, cause, takes, files, path: commonFolder(files), covers: withinAny(files) }];
}

function namesAll(pathspec: string, folder: string, { root }: Repository): boolean {
  if (/^:(\/|\(top\))[.*]?$/.test(pathspec)) return true;
  const path = pathspec.replace(/(^|\/)\*+$/, '$1');
  return resolvePath(folder, path || '.') === root;
}

/** Git takes a path, or the end of one. It refuses to remove the main worktree. */
export function findWorktree(
  { folder, worktree }: EffectOf<'git-remove-worktree'>,
  from: Repository,
): string | undefined {
  const linked = worktreesOf(from.checkout).filter((root) => diskView.kindOf(`${root}/.git`) === 'file');
  const typed = worktree.replace(/(.)\/+$/, '$1');
  const path = diskView.realPath(resolvePath(folder, typed));
  return linked.find((root) => root.endsWith(`/${typed}`)) ?? linked.find((root) => root === path);
}

function onlyTheFile(typed: string): Pick<Removal, 'path' | 'covers'> {
  const path = trueCase(typed);
  return { path, covers: (candidate, kind) => candidate === path && kind !== 'folder' };
}

/** Git matches names exactly, also on a file system that does not. */
function trueCase(path: string): string {
  const kind = diskView.kindOf(path);
  return kind === 'file' || kind === 'folder' ? diskView.realPath(path) : path;
}

function acceptedBy(only: NonNullable<EffectOf<'delete'>['only']>, root: string): Removal['covers'] {
  return (path: string, kind: EntryKind) =>
    [...ancestry(path)].some((at) => {
      if (!isWithin(at, root)) return false;
      const depth = at === root ? 0 : below(root, at).split('/').length;
      return only({ path: at, kind: at === path ? kind : 'folder', depth });
    });
}
