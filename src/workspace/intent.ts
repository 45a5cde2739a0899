import type { ToolCall } from '../core/action';
import { commonFolder, resolvePath } from '../core/analysis/paths';
import type { Facts } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import { CATEGORIES } from '../core/category';
import type { Analysis, Effect } from '../core/effect';
import { isWithin } from '../core/places';
import type { EditorIntent } from './log/editor-changes';
import type { Intent } from './log/operations';
import type { SavePlan } from './predict/assess';
import type { Saved } from './predict/saving';

/** Keeps the cost of a command bounded, however many paths a glob gave it. */
const MAX_NAMED_BY_COMMAND = 500;

export type Reading = Pick<Analysis, 'category' | 'effects' | 'gitVerbs' | 'leavesProgram' | 'databases'>;

/** Nothing for a call that changes no file, such as a read or the wait for a sub-agent. */
export function intentOf(
  call: ToolCall,
  { category, effects, gitVerbs, leavesProgram, databases }: Reading,
  { cwd }: CallContext,
): Intent | undefined {
  const { action, subAgent, hidesCommands, endsWith } = call;
  const isFileTool = action.kind === 'write' || action.kind === 'patch';
  const mayWriteUnseen =
    category !== 'ReadOnly' && (action.kind === 'shell' || (action.kind === 'tool' && action.origin === 'external'));
  if (effects.length === 0 && !mayWriteUnseen && !hidesCommands) return undefined;
  const paths = [...new Set(effects.flatMap(pathsNamedBy))];
  const transfers = effects.flatMap((effect) => ('to' in effect ? [{ from: effect.from, to: effect.to }] : []));
  const movesBranch = effects.some(({ kind }) => kind === 'git-move-branch');
  return {
    scope: isFileTool && !effects.some((effect) => effect.kind === 'delete' && effect.recursive) ? 'named' : 'tree',
    named: isFileTool ? paths : paths.slice(0, MAX_NAMED_BY_COMMAND),
    removes: effects.flatMap((effect) =>
      effect.kind === 'delete' && !effect.only ? [effect.path] : effect.kind === 'move' ? [effect.from] : [],
    ),
    searches: effects.flatMap((effect) => (effect.kind === 'delete' && effect.only ? [effect.path] : [])),
    transfers: transfers.slice(0, MAX_NAMED_BY_COMMAND),
    gitVerbs: movesBranch ? [...gitVerbs, 'reset'] : gitVerbs,
    databases,
    isFileTool,
    isEdit: isFileTool && effects.every(({ kind }) => kind === 'edit'),
    leavesProgram,
    cwd,
    subAgent,
    task: endsWith,
  };
}

/** As `intentOf`, with what the verdict adds: the files that the call is known to take, and whether the person agreed. */
export function judgedIntentOf(
  call: ToolCall,
  facts: Facts & Reading & Pick<Analysis, 'pushes'>,
  context: CallContext,
  { isApproved = false, plan, saved }: { isApproved?: boolean; plan?: SavePlan; saved?: Saved },
): Intent | undefined {
  const intent = intentOf(call, facts, context);
  if (!intent) return undefined;
  const { effects, findings, losses, destroys, action } = facts;
  const discards = effects.some(({ kind }) => kind === 'delete' || kind.startsWith('git-'));
  const foreseen = losses.flatMap((loss) => ('path' in loss ? [loss.path] : []));
  const removes = [...new Set([...(intent.removes ?? []), ...(discards ? foreseen : [])])];
  const targets = destroys.flatMap(({ kind, name }) => (kind === 'path' ? [name] : []));
  const buffers = saved?.buffers.map(({ path }) => path) ?? [];
  return {
    ...intent,
    action,
    removes,
    sweeps: plan?.sweeps,
    replaceable: plan?.replaceable,
    extraPaths: saved?.extraPaths,
    extraCheckouts: saved?.extraCheckouts,
    approved: isApproved ? shortened([...removes, ...foreseen, ...targets, ...buffers]) : undefined,
    approvesDatabases: isApproved && findings.some(({ rule }) => rule.startsWith('database-')),
    approvesHistory: isApproved && losses.some((loss) => 'count' in loss),
    isBeyondUndo:
      facts.pushes ||
      findings.some(({ beyondUndo, rule }) => beyondUndo && !rule.startsWith('los') && rule !== 'snapshot-failed'),
  };
}

/** For a command that the person runs in the editor's terminal. Nothing if it changes no file. */
export function commandIntentOf(
  { category, effects, gitVerbs }: Reading,
  { cwd, places }: CallContext,
): EditorIntent | undefined {
  if (category === 'ReadOnly' && effects.length === 0) return undefined;
  const reach = (folder: string, pathspecs: string[] | undefined, otherwise: string): string[] =>
    pathspecs?.length ? pathspecs.map((typed) => resolvePath(folder, typed)) : [otherwise];
  const top = places.workspace.folders.findLast((folder) => isWithin(cwd, folder)) ?? cwd;
  const named = effects.flatMap((effect) =>
    effect.kind === 'git-remove' ? reach(effect.folder, effect.pathspecs, effect.folder) : pathsNamedBy(effect),
  );
  const discards = effects.flatMap((effect) => {
    if (effect.kind === 'git-discard') return reach(effect.folder, effect.pathspecs, top);
    return effect.kind === 'git-commit-or-stash' && effect.stash
      ? reach(effect.folder, effect.stash.pathspecs, top)
      : [];
  });
  const cleans = effects.flatMap((effect) => {
    if (effect.kind === 'git-clean') return reach(effect.folder, effect.pathspecs, effect.folder);
    const stash = effect.kind === 'git-commit-or-stash' ? effect.stash : undefined;
    return stash && stash.reach !== 'tracked' ? reach(cwd, stash.pathspecs, top) : [];
  });
  const hasUnlistedFiles = (effect: Effect): boolean =>
    effect.kind === 'unpack' ||
    (effect.kind === 'delete' && !!effect.only) ||
    (effect.kind === 'git-checkout' && !!effect.pops);
  return {
    ...{ folder: cwd, named: named.slice(0, MAX_NAMED_BY_COMMAND), gitVerbs, discards, cleans },
    mayWriteUnseen:
      CATEGORIES.indexOf(category) >= CATEGORIES.indexOf('ProcessExec') ||
      effects.some(hasUnlistedFiles) ||
      named.length > MAX_NAMED_BY_COMMAND ||
      // The command is read just after it has started, when a glob may no longer match what it took.
      [...named, ...discards, ...cleans].some((path) => /[*?]/.test(path)),
  };
}

function shortened(paths: readonly string[]): string[] {
  const distinct = [...new Set(paths)];
  return distinct.length > MAX_NAMED_BY_COMMAND ? [commonFolder(distinct)] : distinct;
}

function pathsNamedBy(effect: Effect): string[] {
  if (effect.kind === 'move') return [effect.from, effect.to];
  if (effect.kind === 'copy') return [effect.to];
  return 'path' in effect && !(effect.kind === 'delete' && effect.only) ? [effect.path] : [];
}
