import { describeAction, type ToolCall } from '../core/action';
import { analyse } from '../core/analysis/analyse';
import { placeOf } from '../core/analysis/files/zones';
import type { Facts } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import { isOnServer } from '../core/databases';
import type { Analysis } from '../core/effect';
import { needsSuccess } from '../core/arbiter/made';
import { maskSecrets } from '../core/mask';
import { isWithin } from '../core/places';
import { ruleById } from '../core/rules/catalogue';
import { findingsFor } from '../core/rules/findings';
import type { LossRuleId } from '../core/rules/loss-rules';
import { interrupts, type Finding, type Match, type Target } from '../core/rules/rule';
import { secretsKnownIn } from '../core/secrets/known';
import { phoneTopicMatches } from '../core/secrets/phone-topic';
import { messageOf, plural } from '../core/text';
import { codeScreens } from '../storage/code-screens';
import { debug } from '../storage/debug-log';
import { diskView } from '../storage/disk/disk-view';
import { receiptOf } from '../storage/undo-receipts';
import { withCopiedDatabases } from '../workspace/databases/stakes';
import { secretsInPushes } from '../workspace/git/outgoing-secrets';
import type { Assessment, Workspaces } from '../workspace/workspaces';
import { agentRulesAt } from './agent-rules';
import { actionDigest } from './call-identity';
import { effectsElsewhere } from './folders/shell-folder';
import { repositoryWorkedIn } from './folders/worked-in';

export interface Examination
  extends Facts, Pick<Analysis, 'effects' | 'pushes' | 'gitVerbs' | 'leavesProgram' | 'databases'> {
  /** The repository that it works in, where that is not its workspace. */
  workedIn?: string;
  /** Absent if the action changes nothing local, or its losses could not be worked out. */
  assessment?: Assessment;
}

/** From an action to its effects, and the rules that apply whatever is on disk. */
export function analyseCall(call: ToolCall, context: CallContext, service: Workspaces): Analysis {
  const { cwd, places, policy, made } = context;
  const { protectedPaths, customRules } = policy;
  const { action, agent, session } = call;
  const mayUndo = (id: string): boolean => {
    // The hook may have carried it out already, and the bridge now reports the same call.
    const receipt = receiptOf(places.belayHome, id);
    return (receipt?.agent === agent && receipt.session === session) || service.lossCausedBy(id, call) !== undefined;
  };
  let scripts: [string[] | undefined] | undefined;
  const surroundings = {
    cwd,
    places,
    disk: diskView,
    protectedPaths,
    customRules: [...customRules, ...agentRulesAt(agent, context).patterns],
    tool: call.tool,
    mayUndo,
    made,
    riskyScripts: () => (scripts ??= [service.riskyScripts(context)])[0],
    codeScreens: () => codeScreens(places.belayHome),
  };
  const analysis = analyse(action, surroundings);
  analysis.effects.push(...effectsElsewhere(call, surroundings, analysis.effects));
  analysis.matches.push(...phoneTopicMatches(action));
  for (const fault of analysis.faults) debug(fault);
  return analysis;
}

/** From effects to losses and findings. Changes nothing. */
export async function examine(
  call: ToolCall,
  analysis: Analysis,
  context: CallContext,
  service: Workspaces,
): Promise<Examination> {
  const { places, policy } = context;
  const { category, effects, resources } = analysis;
  const judged = withCopiedDatabases(analysis.matches, () => service.databasesOf(places.workspace.root));
  const matches = [...judged, ...(category === 'ReadOnly' ? [] : repeatedLoss(call, context, service))];
  matches.push(...(await secretsInPushes(analysis.outgoing)));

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
    undoable:
      (assessment?.undoable ?? true) &&
      !findings.some(({ beyondUndo }) => beyondUndo) &&
      staysInReach({ ...analysis, matches: judged }),
    makes: analysis.makes.filter((made) => !call.hidesFailure || !needsSuccess(made)),
    effects,
    pushes: analysis.pushes,
    gitVerbs: analysis.gitVerbs,
    databases: analysis.databases,
    leavesProgram: analysis.leavesProgram,
    workedIn: repositoryWorkedIn(analysis, context),
    assessment,
  };
  return failure ? withFault(examination, 'loss-unknown', failure.error, call, context) : examination;
}

/** A snapshot holds only what an effect names: no other system, and nothing that a rule alone has seen. */
function staysInReach({ pushes, changesRemote, matches, effects }: Analysis): boolean {
  const isUnsaved = ({ rule, segment, beyondUndo }: Match): boolean =>
    beyondUndo ??
    (interrupts(ruleById(rule)?.stance ?? 'code') && !effects.some((effect) => effect.segment === segment));
  return !pushes && !changesRemote && !matches.some(isUnsaved);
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

/** A command that has destroyed work once will do so again, though nothing in its text says so. */
function repeatedLoss(call: ToolCall, { places }: CallContext, service: Workspaces): Match[] {
  const paths = service.atRiskAgain(places.workspace.root, actionDigest(call));
  const [first] = paths;
  if (first === undefined) return [];
  const others = paths.length > 1 ? ` and ${plural(paths.length - 1, 'other file')}` : '';
  const destroys = paths.map((name) => ({ kind: 'path' as const, name }));
  return [
    {
      rule: 'repeat-loss',
      segment: describeAction(call.action),
      detail: `destroyed ${isOnServer(first) ? `data in ${first}` : placeOf(first, places).name}${others} last time`,
      destroys,
    },
  ];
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
