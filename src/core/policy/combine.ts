import type { Places } from '../places';
import { ruleById } from '../rules/catalogue';
import { interrupts, isStricter, type Stance } from '../rules/rule';
import { canBeDisposable, DEFAULT_POLICY, expandPath, type Disposable, type Policy } from './policy';
import type { PolicyFile } from './schema';

/** A managed list would protect nothing if the user could switch off the rules that enforce it. */
const ENFORCED_BY = {
  protectedPaths: ['protected-path'],
  protectedBranches: ['rewrite-protected-branch', 'delete-remote-ref'],
};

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
    databases: databasesIn(file, places),
    setByTeam: DEFAULT_POLICY.setByTeam,
    notify: file.notify ?? DEFAULT_POLICY.notify,
    backgroundHost: file.backgroundHost ?? DEFAULT_POLICY.backgroundHost,
    snapshots: { ...DEFAULT_POLICY.snapshots, ...file.snapshots },
    collectors: file.export ? [file.export.otlp] : [],
    ledger: { ...DEFAULT_POLICY.ledger, ...file.ledger },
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
    setByTeam: {
      rules: [
        ...policy.setByTeam.rules,
        ...stancesIn(file).flatMap(([id, stance]) => (interrupts(stance) ? id : [])),
        ...(file.protectedPaths?.length ? ['protected-path'] : []),
      ],
      branches: [...policy.setByTeam.branches, ...(file.protectedBranches ?? [])],
    },
  };
}

/**
 * A managed file tightens as a workspace's does. It also holds each rule for which it demands a question, even where
 * the stance was as strict already, so that no grant or disposable target can take that question away.
 */
export function underManagement(policy: Policy, file: PolicyFile): Policy {
  const named = stancesIn(file);
  const implied = (['protectedPaths', 'protectedBranches'] as const)
    .flatMap((list) => (file[list]?.length ? ENFORCED_BY[list] : []))
    .filter((id) => !named.some(([other]) => other === id))
    .map((id): [string, Stance] => [id, ruleById(id)?.stance ?? 'code']);
  const stances = new Map(policy.stances);
  for (const [id, stance] of [...named, ...implied]) {
    const current = stances.get(id)?.stance ?? ruleById(id)?.stance ?? stance;
    if (!isStricter(current, stance)) stances.set(id, { stance, source: 'managed' });
    else if (interrupts(stance)) stances.set(id, { stance: current, source: 'managed' });
  }
  const collectors = [...new Set([...policy.collectors, ...(file.export ? [file.export.otlp] : [])])];
  return { ...tightened(policy, file), stances, collectors };
}

function stancesIn({ customRules = [], rules = {} }: PolicyFile): [string, Stance][] {
  const declared = Object.fromEntries(customRules.map(({ id, stance }) => [id, stance]));
  return Object.entries({ ...declared, ...rules }).flatMap(([id, stance]) => (stance ? [[id, stance]] : []));
}

function databasesIn({ databases, repositories = {} }: PolicyFile, places: Places): Policy['databases'] {
  const own = Object.entries(repositories).filter(([key]) => repositoryNamed(key, places) === places.workspace.root);
  const settings = [databases, ...own.map(([, repository]) => repository.databases)];
  const all = (list: 'add' | 'exclude'): string[] => settings.flatMap((each) => (each ? each[list] : []));
  const waits = settings.flatMap((each) => (each ? (each.waitSeconds ?? []) : []));
  const waitSeconds = waits.at(-1) ?? DEFAULT_POLICY.databases.waitSeconds;
  return { isOn: !settings.includes(false), add: all('add'), exclude: all('exclude'), waitSeconds };
}

function disposableIn({ repositories = {} }: PolicyFile, places: Places): Disposable {
  const named = Object.entries(repositories).flatMap(([key, { disposable }]) =>
    repositoryNamed(key, places) === places.workspace.root ? [disposable] : [],
  );
  const all = (list: keyof Disposable): string[] => named.flatMap((disposable) => disposable[list]);
  return {
    paths: all('paths').filter((path) => canBeDisposable(expandPath(path, places), places)),
    composeProjects: all('composeProjects'),
    databases: all('databases'),
    hosts: all('hosts'),
  };
}

/** The root that a key of `repositories` means. A relative key would name every repository at once, so it names none. */
export function repositoryNamed(key: string, places: Places): string | undefined {
  return /^(?:[/\\~]|[a-z]:)/i.test(key) ? expandPath(key, places) : undefined;
}
