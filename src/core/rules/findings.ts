import picomatch from 'picomatch';
import type { Verdict } from '../arbiter/verdict';
import type { Places } from '../places';
import { namedDisposable } from '../policy/named-disposable';
import { canBeDisposable, type Disposable, type Policy } from '../policy/policy';
import { ruleById } from './catalogue';
import { interrupts, type Finding, type Match, type Rule, type Target } from './rule';

/** The list in a policy that names disposable targets of each kind. */
export const DISPOSABLE_LIST: Partial<Record<Target['kind'], keyof Disposable>> = {
  path: 'paths',
  composeProject: 'composeProjects',
  database: 'databases',
  host: 'hosts',
};

/** Gives each match its stance under the policy, and drops those that only touch what is disposable. */
export function findingsFor(matches: readonly Match[], policy: Policy, places: Places): Finding[] {
  return matches.flatMap((match) => {
    const rule = ruleById(match.rule) ?? ownRules(policy).find(({ id }) => id === match.rule);
    if (!rule) throw new Error(`There is no rule named ${match.rule}.`);
    const { stance, source } = policy.stances.get(rule.id) ?? { stance: rule.stance, source: 'default' as const };
    const canBeWaived = stance !== 'deny' && (source === 'default' || source === 'user');
    if (canBeWaived && match.within?.some((target) => isDisposable(target, policy.disposable, places))) return [];
    return [
      {
        ...match,
        ...(rule.beyondUndo && { beyondUndo: true }),
        stance,
        source,
        reason: rule.reason,
        remedy: rule.remedy,
      },
    ];
  });
}

/** The rules that the policy defines, without the patterns that it adds to built-in ones. */
export function ownRules({ customRules }: Policy): Omit<Rule, 'examples'>[] {
  return customRules.flatMap(({ id, stance, reason, remedy = 'The person can run it themselves.' }) =>
    stance && reason ? { id, stance, reason, remedy } : [],
  );
}

/** The targets of which any one, if it were disposable, would have spared the question. */
export function disposableCandidates(
  { findings, losses }: Pick<Verdict, 'findings' | 'losses'>,
  places: Places,
): Target[] {
  // What git tracks or an editor has open is being worked on, so it is never suggested.
  if (losses.some(({ kind }) => kind !== 'untracked' && kind !== 'ignored' && kind !== 'outside')) return [];
  const [first, ...others] = findings.filter(({ stance }) => interrupts(stance));
  return (first?.within ?? []).filter(
    ({ kind, name }) =>
      DISPOSABLE_LIST[kind] &&
      (kind !== 'path' || canBeDisposable(name, places)) &&
      others.every(({ within }) => within?.some((other) => other.kind === kind && other.name === name)),
  );
}

function isDisposable({ kind, name }: Target, disposable: Disposable, places: Places): boolean {
  const list = DISPOSABLE_LIST[kind];
  if (!list) return false;
  const fits = (pattern: string): boolean =>
    pattern === name || (pattern.includes('@') === name.includes('@') && picomatch.isMatch(name, pattern));
  if (kind !== 'path') return disposable[list].some(fits);
  return namedDisposable(disposable.paths, places)(name);
}
