import type { ToolCall } from '../../core/action';
import { placeOf } from '../../core/analysis/files/zones';
import { commonFolder } from '../../core/analysis/paths';
import type { Facts } from '../../core/arbiter/verdict';
import type { CallContext } from '../../core/call-context';
import { isIgnoredOutput } from '../../core/disposable';
import type { Analysis, Effect } from '../../core/effect';
import type { Intent } from '../journal/operations';

/** Keeps the cost of a command bounded, however many paths a glob gave it. */
const MAX_NAMED_BY_COMMAND = 500;

/** Nothing for a call that changes no file, such as a read or the wait for a sub-agent. */
export function intentOf(
  { action, subAgent }: ToolCall,
  { category, effects }: Pick<Analysis, 'category' | 'effects'>,
  { cwd, places }: CallContext,
): Intent | undefined {
  const isFileTool = action.kind === 'write' || action.kind === 'patch';
  const mayWriteUnseen =
    category !== 'ReadOnly' && (action.kind === 'shell' || (action.kind === 'tool' && action.origin === 'external'));
  if (effects.length === 0 && !mayWriteUnseen) return undefined;
  const paths = [...new Set(effects.flatMap(pathsNamedBy))];
  // A command's log or build product is not worth a copy at each call.
  const named = isFileTool
    ? paths
    : paths.slice(0, MAX_NAMED_BY_COMMAND).filter((path) => !isIgnoredOutput(placeOf(path, places).name));
  const transfers = effects.flatMap((effect) => ('to' in effect ? [{ from: effect.from, to: effect.to }] : []));
  return {
    scope: isFileTool && !effects.some((effect) => effect.kind === 'delete' && effect.recursive) ? 'named' : 'tree',
    named,
    removes: effects.flatMap((effect) =>
      effect.kind === 'delete' && !effect.only ? [effect.path] : effect.kind === 'move' ? [effect.from] : [],
    ),
    transfers: transfers.slice(0, MAX_NAMED_BY_COMMAND),
    isFileTool,
    isEdit: isFileTool && effects.every(({ kind }) => kind === 'edit'),
    cwd,
    subAgent,
  };
}

/** As `intentOf`, with what the verdict adds: the files that the call is known to take, and whether the person agreed. */
export function judgedIntentOf(
  call: ToolCall,
  facts: Facts & Pick<Analysis, 'effects' | 'pushes'>,
  context: CallContext,
  { isApproved = false },
): Intent | undefined {
  const intent = intentOf(call, facts, context);
  if (!intent) return undefined;
  const { effects, findings, losses, destroys, action } = facts;
  const discards = effects.some(({ kind }) => kind === 'delete' || kind.startsWith('git-'));
  const foreseen = losses.flatMap((loss) => ('path' in loss ? [loss.path] : []));
  const removes = [...(intent.removes ?? []), ...(discards ? foreseen : [])];
  const targets = destroys.flatMap(({ kind, name }) => (kind === 'path' ? [name] : []));
  return {
    ...intent,
    action,
    removes: shortened(removes),
    approved: isApproved ? shortened([...removes, ...foreseen, ...targets]) : undefined,
    approvesDatabases: isApproved && findings.some(({ rule }) => rule.startsWith('database-')),
    isBeyondUndo:
      facts.pushes ||
      findings.some(({ beyondUndo, rule }) => beyondUndo && !rule.startsWith('los') && rule !== 'snapshot-failed'),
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
