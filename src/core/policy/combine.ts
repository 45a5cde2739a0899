import type { Places } from '../places';
import { ruleById } from '../rules/catalogue';
import { isStricter, type Stance } from '../rules/rule';
import { canBeDisposable, DEFAULT_POLICY, expandPath, type Disposable, type Policy } from './policy';
import type { PolicyFile } from './schema';

/** The user's file may change anything. */
export function userPolicy(file: PolicyFile, places: Places): Policy {
  return {
    profile: file.profile ?? DEFAULT_POLICY.profile,
    throttle: file.throttle ?? DEFAULT_POLICY.throttle,
    weights: file.weights ?? DEFAULT_POLICY.weights,
    bands: file.bands ?? DEFAULT_POLICY.bands,
    scope: file.scope,
    stances: new Map(stancesIn(file).map(([id, stance]) => [id, { stance, source: 'user' }])),
    customRules: file.customRules ?? [],
    protectedPaths: file.protectedPaths ?? [],
    protectedBranches: file.protectedBranches ?? [],
    disposable: disposableIn(file, places),
    snapshots: { ...DEFAULT_POLICY.snapshots, ...file.snapshots },
    ledger: file.ledger ?? DEFAULT_POLICY.ledger,
  };
}

/** A workspace's file counts only where it is stricter. */
export function tightened(policy: Policy, file: PolicyFile): Policy {
  const stances = new Map(policy.stances);
  for (const [id, stance] of stancesIn(file)) {
    const current = stances.get(id)?.stance ?? ruleById(id)?.stance;
    if (!current || isStricter(stance, current)) stances.set(id, { stance, source: 'workspace' });
  }
  return {
    ...policy,
    profile: file.profile === 'strict' ? 'strict' : policy.profile,
    throttle: { perMinute: Math.min(policy.throttle.perMinute, file.throttle?.perMinute ?? Infinity) },
    stances,
    customRules: [...policy.customRules, ...(file.customRules ?? [])],
    protectedPaths: [...policy.protectedPaths, ...(file.protectedPaths ?? [])],
    protectedBranches: [...policy.protectedBranches, ...(file.protectedBranches ?? [])],
  };
}

function stancesIn({ customRules = [], rules = {} }: PolicyFile): [string, Stance][] {
  const declared = Object.fromEntries(customRules.map(({ id, stance }) => [id, stance]));
  return Object.entries({ ...declared, ...rules }).flatMap(([id, stance]) => (stance ? [[id, stance]] : []));
}

function disposableIn({ repositories = {} }: PolicyFile, places: Places): Disposable {
  // A relative key would name every repository at once.
  const nowhere = { ...places, workspace: { ...places.workspace, root: '' } };
  const entry = Object.entries(repositories).find(([path]) => expandPath(path, nowhere) === places.workspace.root);
  if (!entry) return DEFAULT_POLICY.disposable;
  const { disposable } = entry[1];
  return { ...disposable, paths: disposable.paths.filter((path) => canBeDisposable(expandPath(path, places), places)) };
}
