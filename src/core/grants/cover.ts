import picomatch from 'picomatch';
import { escapeGlob } from '../analysis/glob';
import { isStrictlyWithin, resolvePath } from '../analysis/paths';
import { canBeDisposable, type Policy } from '../policy/policy';
import { ruleById } from '../rules/catalogue';
import type { Finding } from '../rules/rule';
import type { Grant, RuleScope } from './grant';
import { coversSubject, pathSubject, pushedRefOf, subjectsOf, type CallSetting } from './subjects';

const BLINDS_BELAY = 'it guards Belay itself, or what lets Belay see the calls';
const NOT_UNDERSTOOD = 'Belay cannot tell what such a call would take, or cannot save it first';
const NEVER_GRANTED: Record<string, string> = {
  'belay-tamper': BLINDS_BELAY,
  'agent-settings': BLINDS_BELAY,
  'bare-shell': BLINDS_BELAY,
  unreadable: NOT_UNDERSTOOD,
  'loss-unknown': NOT_UNDERSTOOD,
  'snapshot-failed': NOT_UNDERSTOOD,
};
const MAX_OFFERED = 3;
const MAX_OFFERED_TARGET = 200;

/** Why no grant can cover this rule, as a clause. Nothing if one can. */
export function obstacleToGrant(rule: string, policy: Policy): string | undefined {
  const { stance = ruleById(rule)?.stance, source } = policy.stances.get(rule) ?? {};
  if (stance === undefined) return 'there is no such rule';
  if (stance === 'deny') return 'its stance is "deny"';
  if (source === 'managed' || policy.setByTeam.rules.includes(rule)) return "a workspace's or a managed policy sets it";
  return NEVER_GRANTED[rule];
}

/** The grants that between them cover every one of these findings, or nothing if they do not. */
export function coveringGrants(
  findings: readonly Finding[],
  grants: readonly Grant[],
  policy: Policy,
  setting: CallSetting,
): Grant[] | undefined {
  if (!findings.every((finding) => canBeGranted(finding, policy))) return undefined;
  const used = findings.flatMap((finding) =>
    subjectsOf(finding, setting).map(
      (subject) =>
        grants.find((grant) => grant.kind === 'rule' && grant.rule === finding.rule && coversSubject(grant, subject)) ??
        grants.find(({ kind }) => kind === 'pause'),
    ),
  );
  return used.every((grant) => grant !== undefined) ? [...new Set(used)] : undefined;
}

/** The narrowest grants that would cover these findings. None if that would take more than a person can weigh. */
export function narrowestScopes(findings: readonly Finding[], policy: Policy, setting: CallSetting): RuleScope[] {
  const scopes = new Map<string, RuleScope>();
  for (const finding of findings) {
    const needed = canBeGranted(finding, policy) ? scopesFor(finding, setting) : [];
    if (needed.length === 0) return [];
    for (const scope of needed) scopes.set(JSON.stringify(scope), scope);
  }
  return scopes.size > MAX_OFFERED ? [] : [...scopes.values()];
}

function scopesFor(finding: Finding, setting: CallSetting): RuleScope[] {
  const { rule, within = [] } = finding;
  const subjects = subjectsOf(finding, setting);
  if (subjects.some(({ isStable, exact }) => !isStable || exact.length > MAX_OFFERED_TARGET)) return [];
  const named = folderNamedBy(finding, setting);
  if (named === undefined && subjects.length <= MAX_OFFERED)
    return subjects.map(({ exact }) => ({ rule, target: exact, isExact: true }));
  const folder =
    named ?? within.find(({ kind, name }) => kind === 'path' && canBeDisposable(name, setting.places))?.name;
  return folder ? [{ rule, target: escapeGlob(pathSubject(folder, setting.places).exact) }] : [];
}

/** The folder that the command clears, as in `rm -rf uploads`. Next time it will hold files of other names. */
function folderNamedBy(
  { segment, folder, destroys = [], within = [] }: Finding,
  { cwd, places }: CallSetting,
): string | undefined {
  const words = (segment.match(/(?:"[^"]*"|'[^']*'|\\ |\S)+/g) ?? []).map((word) =>
    word.replace(/["']|\\(?= )/g, '').replace(/(?<=.)\/\*?$/, ''),
  );
  const holder = within.find(({ kind }) => kind === 'path')?.name;
  // The command may have changed folder first, and then only the name's end is the same.
  const isNamed =
    holder !== undefined && words.some((word) => holder.endsWith(`/${word.replace(/^(?:\.\.?\/)+/, '')}`));
  return [...(isNamed ? [holder] : []), ...words.map((word) => resolvePath(folder ?? cwd, word))].find(
    (path) =>
      destroys.length > 0 &&
      destroys.every(({ kind, name }) => kind === 'path' && isStrictlyWithin(name, path)) &&
      canBeDisposable(path, places),
  );
}

function canBeGranted({ rule, destroys = [] }: Finding, policy: Policy): boolean {
  const isTeams = (branch: string): boolean =>
    policy.setByTeam.branches.some((pattern) => picomatch.isMatch(branch, pattern));
  const branches = destroys.flatMap((target) => pushedRefOf(target)?.branch ?? []);
  return obstacleToGrant(rule, policy) === undefined && !branches.some(isTeams);
}
