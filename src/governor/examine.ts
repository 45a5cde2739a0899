import { describeAction, type ToolCall } from '../core/action';
import { analyse } from '../core/analysis/analyse';
import type { Facts } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import type { Effect } from '../core/effect';
import { maskSecrets } from '../core/mask';
import { isWithin } from '../core/places';
import { findingsFor } from '../core/rules/findings';
import type { LossRuleId } from '../core/rules/loss-rules';
import { interrupts, type Finding, type Target } from '../core/rules/rule';
import { secretsKnownIn } from '../core/secrets/known';
import { messageOf } from '../core/text';
import { debug } from '../storage/debug-log';
import { diskView } from '../workspace/disk/disk-view';
import type { Assessment, WorkspaceService } from '../workspace/service';
import { actionDigest } from './call-identity';

export interface Examination extends Facts {
  effects: Effect[];
  /** Absent if the action changes nothing local, or its losses could not be worked out. */
  assessment?: Assessment;
}

/** From an action to its effects, losses and findings. Changes nothing. */
export async function examine(call: ToolCall, context: CallContext, service: WorkspaceService): Promise<Examination> {
  const { cwd, places, policy } = context;
  const { protectedPaths, customRules } = policy;
  const { category, effects, matches, resources, faults } = analyse(call.action, {
    cwd,
    places,
    disk: diskView,
    protectedPaths,
    customRules,
  });
  for (const fault of faults) debug(fault);

  let assessment: Assessment | undefined;
  let failure: { error: unknown } | undefined;
  try {
    if (effects.length > 0) assessment = await service.assess(effects, context);
  } catch (error) {
    failure = { error };
  }

  const findings = findingsFor([...matches, ...(assessment?.matches ?? [])], policy, places);
  const examination: Examination = {
    action: actionDigest(call),
    isShell: call.action.kind === 'shell',
    delegator: call.delegator ?? (call.subAgent === undefined ? 'Agent' : 'SubAgent'),
    category,
    resources,
    findings,
    losses: assessment?.losses ?? [],
    destroys: targetsOf(findings, assessment ? filesDestroyed(assessment) : [], call, context),
    undoable: (assessment?.undoable ?? true) && !findings.some(({ beyondUndo }) => beyondUndo),
    effects,
    assessment,
  };
  return failure ? withFault(examination, 'loss-unknown', failure.error, call, context) : examination;
}

/** The same examination, once it is clear that no snapshot can be had. */
export function withFault(
  examination: Examination,
  rule: LossRuleId,
  error: unknown,
  call: ToolCall,
  { policy, places }: CallContext,
): Examination {
  const match = {
    rule,
    segment: examination.effects[0]?.segment ?? describeAction(call.action),
    detail: messageOf(error),
  };
  const findings = [...examination.findings, ...findingsFor([match], policy, places)];
  return { ...examination, findings, undoable: false, assessment: undefined };
}

/** An agent that rewrites its own file is at work on it, even if the person declined to let that file be discarded. */
function filesDestroyed({ destroys, losses, plan }: Assessment): string[] {
  if (!plan.isOverwrite) return destroys;
  return losses.flatMap((loss) => ('path' in loss && loss.owner !== 'agent' ? [loss.path] : []));
}

function targetsOf(
  findings: readonly Finding[],
  files: readonly string[],
  call: ToolCall,
  context: CallContext,
): Target[] {
  const { folders } = context.places.workspace;
  let secrets: string[] | undefined;
  const masked = (name: string): string =>
    maskSecrets(name, (secrets ??= secretsKnownIn(describeAction(call.action), context, diskView)));
  // In the workspace the files are named one by one, so that declining to lose a folder does not lock its scratch.
  const isCoveredByFiles = ({ kind, name }: Target): boolean =>
    kind === 'path' && files.length > 0 && folders.some((folder) => isWithin(name, folder) || isWithin(folder, name));
  const named = findings
    .filter(({ stance }) => interrupts(stance))
    .flatMap(({ destroys = [] }) => destroys)
    .filter((target) => !isCoveredByFiles(target))
    .map(({ kind, name }) => ({ kind, name: kind === 'path' ? name : masked(name) }));
  return [...named, ...files.map((name) => ({ kind: 'path' as const, name }))];
}
