import { expandHome, resolvePath, windowsSpelling } from '../analysis/paths';
import { DEFAULT_BANDS, type Bands } from '../arbiter/levels';
import type { DomainScope } from '../arbiter/scope';
import { DEFAULT_WEIGHTS, type SubScores } from '../arbiter/score';
import type { TrustProfile } from '../arbiter/trust';
import { isWithin, type Places } from '../places';
import type { CustomRule } from '../rules/pattern';
import type { PolicyOwner, Stance } from '../rules/rule';

export const POLICY_VERSION = 1;

/** What may be destroyed without a question. */
export interface Disposable {
  paths: readonly string[];
  composeProjects: readonly string[];
  databases: readonly string[];
  hosts: readonly string[];
}

/** How to reach a person who is not looking at Belay. */
export interface Notify {
  command?: readonly string[];
  url?: string;
  format?: 'json' | 'ntfy' | 'teams';
  desktop?: boolean;
}

/** The policy in force: the defaults, then the user's file, then what the workspace's and managed files tighten. */
export interface Policy {
  profile: TrustProfile;
  throttle: { perMinute: number };
  weights: SubScores;
  bands: Bands;
  scope?: DomainScope;
  stances: ReadonlyMap<string, { stance: Stance; source: PolicyOwner }>;
  customRules: readonly CustomRule[];
  protectedPaths: readonly string[];
  protectedBranches: readonly string[];
  disposable: Disposable;
  /** What a workspace's or a managed policy names, which no grant covers. */
  setByTeam: { rules: readonly string[]; branches: readonly string[] };
  notify: Notify;
  /** `add` has URLs, and `exclude` names or globs. */
  databases: { isOn: boolean; add: readonly string[]; exclude: readonly string[]; waitSeconds: number };
  snapshots: { maxMegabytes: number; maxDays: number };
  /** The OpenTelemetry collectors to which a host sends the ledger's entries. */
  collectors: readonly string[];
  /** Whether a hook may start a host when none is there. */
  backgroundHost: boolean;
  ledger: { retentionDays: number; prompts: boolean };
}

export const DEFAULT_POLICY: Policy = {
  profile: 'balanced',
  throttle: { perMinute: 30 },
  weights: DEFAULT_WEIGHTS,
  bands: DEFAULT_BANDS,
  stances: new Map(),
  customRules: [],
  protectedPaths: [],
  protectedBranches: [],
  disposable: { paths: [], composeProjects: [], databases: [], hosts: [] },
  setByTeam: { rules: [], branches: [] },
  notify: {},
  databases: { isOn: true, add: [], exclude: [], waitSeconds: 2 },
  snapshots: { maxMegabytes: 2048, maxDays: 7 },
  collectors: [],
  backgroundHost: true,
  ledger: { retentionDays: 180, prompts: true },
};

/** A path as typed in a policy: absolute, under `~`, or relative to the workspace. */
export function expandPath(typed: string, { home, workspace }: Places): string {
  const path = /^(?:[a-z]:|~|\\)\\/i.test(typed) ? windowsSpelling(typed) : typed;
  return resolvePath(workspace.root, expandHome(path, home));
}

/** The workspace, with each of its worktrees, and the home folder are never disposable, nor is anything that holds them. */
export function canBeDisposable(path: string, { home, workspace }: Places): boolean {
  const folder = path.replace(/(?:\/\*{1,2})+$/, '') || '/';
  return ![home, ...workspace.folders].some((kept) => isWithin(kept, folder));
}
