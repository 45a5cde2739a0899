import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { causesOf } from '../core/arbiter/explain';
import type { Level } from '../core/arbiter/levels';
import { effectiveTrust, type TrustProfile } from '../core/arbiter/trust';
import { probationOf, trustIn, withCleanSlate } from '../core/arbiter/trust-state';
import { decideOrdinary } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import { CATEGORIES, type Category } from '../core/category';
import type { Grant } from '../core/grants/grant';
import type { Entry } from '../ledger/entries';
import { exportFaults } from '../ledger/export-progress';
import type { AskedCall } from '../ledger/grants';
import type { Contact } from '../ledger/ledger';
import { locateWorkspace } from '../workspace/disk/locate';
import { faultOf } from '../workspace/faults';
import type { Protection } from '../workspace/workspaces';
import { writeAtomically } from '../storage/files';
import { installedPlaces } from '../storage/installs';
import type { Governor } from './governor';
import { listGrants, listMissed } from './grants/grant-store';
import { freezeAlert } from './notify/alerts';
import { trustByCategory } from './session-transaction';

export type { NotCovered } from '../workspace/scan/coverage';

/** The scripted agent of "Try the Demo". It says nothing about whether a real agent is protected. */
export const DEMO_AGENT = 'demo';

export interface CategoryStatus {
  level: Level;
  trust: number;
  confidence: number;
  evidenceCount: number;
  /** Why the level is below L3 and what would lift it, if it is. */
  limit: { reason: string; remedy: string } | null;
}

/** It holds for every session that began in that workspace, wherever the session is working now. */
export interface ProbationStatus {
  workspace: string;
  until: number;
}

export interface AgentStatus {
  agent: string;
  /** The level that an ordinary shell command would get now. */
  level: Level;
  frozen: boolean;
  frozenSessions: number;
  cap: Level | null;
  /** When a hook last called in, from any workspace. */
  lastSeen: string | null;
  /** `removed` is a hook that Belay took out, which sessions that were running may still call. */
  hook: 'installed' | 'removed' | null;
  probations: ProbationStatus[];
  baselineReady: boolean;
  categories: Record<Category, CategoryStatus>;
}

export interface Status {
  home: string;
  workspace: string;
  profile: TrustProfile;
  /** Whether a freeze of every agent stands. */
  allFrozen: boolean;
  /** The most recently seen first. */
  agents: AgentStatus[];
  /** This workspace's, a pause among them. */
  grants: Grant[];
  /** What was refused for want of a person, in any workspace, and can still be approved. */
  refused: AskedCall[];
  faults: string[];
}

/** A workspace's open losses, the newest first, and what Belay could not put back there. */
export async function protectionAt(governor: Governor, folder: string): Promise<Protection> {
  const context = await governor.contextAt(folder);
  const found = await governor.stores.bestEffort((workspaces) =>
    workspaces.protectionOf(workspaces.rootAt(folder, governor.editor.openFolders()), context),
  );
  return found ?? { losses: [], notCovered: [], databases: [] };
}

/** Where each known agent stands in the workspace at `folder`. */
export async function statusAt(governor: Governor, folder: string): Promise<Status> {
  const context = await governor.contextAt(folder);
  const workspace = context.places.workspace.root;
  const contacts = contactsOf(governor).filter(
    (contact) => contact.agent !== DEMO_AGENT || contact.workspace === workspace,
  );
  const installed = installedPlaces(governor.home.folder).map(({ agent }) => agent);
  const agents = [
    ...new Set([...contacts.map(({ agent }) => agent), ...governor.stores.freezes.agents(), ...installed]),
  ];
  return {
    home: governor.home.folder,
    workspace,
    profile: context.policy.profile,
    allFrozen: governor.stores.freezes.freezesAll,
    agents: agents.map((agent) => agentStatus(governor, agent, context, contacts, installed.includes(agent))),
    grants: listGrants(governor.stores).filter((grant) => grant.workspace === workspace),
    refused: listMissed(governor.stores),
    faults: [...allFaults(governor, context), ...journalFaults(governor, folder)],
  };
}

/** Why Belay cannot save in the workspace at `folder`, whichever process found that out. */
export function journalFaults(governor: Governor, folder: string): string[] {
  const fault = faultOf(
    join(governor.home.folder, 'snapshots'),
    locateWorkspace(folder, governor.editor.openFolders()).root,
  );
  return fault === undefined || governor.stores.journalFault !== undefined
    ? []
    : [`Belay cannot save your work, because ${fault}.`];
}

/** With those that concern the person's team and no call, and so are not worth a warning in every session. */
export function allFaults(governor: Governor, context: CallContext): string[] {
  return [...governor.faultsIn(context), ...exportFaults(governor.home.folder, context.policy.collectors)];
}

/** With no agent, freezes every agent, including those not seen yet. The freeze holds before the promise settles. */
export function freeze(governor: Governor, agent?: string): Promise<void> {
  governor.stores.freezes.freeze(agent);
  governor.stores.ledger.write(() => ({ entries: [{ kind: 'freeze' as const, at: governor.now(), agent }] }));
  return governor.notify(freezeAlert(agent, governor.now()), { isForDesktop: false });
}

/** Lifts every freeze on the agent, clears its record in every workspace, and caps it. With no agent, all of them. */
export async function unfreeze(governor: Governor, agent: string | undefined, level: Level): Promise<void> {
  const known = [...contactsOf(governor).map((contact) => contact.agent), ...governor.stores.freezes.agents()];
  for (const name of agent === undefined ? new Set(known) : [agent]) await unfreezeOne(governor, name, level);
  if (agent === undefined) governor.stores.freezes.liftFreezeOfAll();
}

/** When each agent last called in from each workspace, newest first. */
export function contactsOf({ stores }: Governor): Contact[] {
  return stores.ledger.read((ledger) => ledger.contacts()) ?? [];
}

/** Whether the agent's calls reach Belay, or will from its next session. */
export function isProtected({ hook, lastSeen }: AgentStatus): boolean {
  return hook === 'installed' || (hook === null && lastSeen !== null);
}

export function probationsOf(governor: Governor, agent: string): ProbationStatus[] {
  const probations = governor.stores.ledger.read((ledger) =>
    ledger.workspacesOf(agent).flatMap((workspace) => {
      const probation = probationOf(ledger.trustState(agent, workspace), governor.now());
      return probation ? [{ workspace, until: probation.until }] : [];
    }),
  );
  return probations ?? [];
}

/** Once its hook is uninstalled, neither an agent's last call nor a late one may make it look protected. */
export function forgetContacts(governor: Governor, agent: string): void {
  writeAtomically(removalMarker(governor, agent), '');
  if (!contactsOf(governor).some((contact) => contact.agent === agent)) return;
  governor.stores.ledger.write((ledger) => {
    ledger?.forgetContacts(agent);
    return { entries: [] };
  });
}

function removalMarker({ home }: Governor, agent: string): string {
  return join(home.folder, 'uninstalled-v1', agent);
}

async function unfreezeOne(governor: Governor, agent: string, level: Level): Promise<void> {
  const workspaces = governor.stores.ledger.read((ledger) => ledger.workspacesOf(agent)) ?? [];
  const profiles = await Promise.all(
    workspaces.map(async (workspace) => [workspace, (await governor.contextAt(workspace)).policy.profile] as const),
  );
  governor.stores.freezes.unfreeze(agent, level);
  governor.stores.ledger.write((ledger) => {
    const at = governor.now();
    const entries: Entry[] = [{ kind: 'restore', at, agent, level }];
    if (!ledger) return { entries };
    ledger.forgetDetours(agent);
    for (const [workspace, profile] of profiles) {
      const trustState = withCleanSlate(ledger.trustState(agent, workspace), profile, at);
      ledger.saveTrustState(agent, workspace, trustState);
      const trust = trustByCategory(trustState, CATEGORIES, profile, at);
      entries.push({ kind: 'trust', at, agent, workspace, cause: 'Restore', trust });
    }
    return { entries };
  });
}

function agentStatus(
  governor: Governor,
  agent: string,
  context: CallContext,
  contacts: Contact[],
  isInstalled: boolean,
): AgentStatus {
  const decision = governor.stores.decisionContextOf(agent, context);
  const { trustState, freeze, policy, now } = decision;
  const statusOf = (category: Category): CategoryStatus => {
    const verdict = decideOrdinary(category, decision);
    const trust = trustIn(trustState, category, policy.profile, now);
    const [cause] = causesOf(verdict);
    return {
      level: verdict.level,
      trust: effectiveTrust(trust),
      confidence: trust.confidence,
      evidenceCount: trust.evidenceCount,
      limit: cause ? { reason: cause.reason, remedy: cause.remedy } : null,
    };
  };
  const categories = Object.fromEntries(CATEGORIES.map((name) => [name, statusOf(name)])) as AgentStatus['categories'];
  const contact = contacts.find((seen) => seen.agent === agent);
  return {
    agent,
    level: categories.ProcessExec.level,
    frozen: freeze.frozen !== undefined,
    frozenSessions: governor.stores.freezes.frozenSessions(agent),
    cap: freeze.cap ?? null,
    lastSeen: contact ? new Date(contact.at).toISOString() : null,
    hook: isInstalled ? 'installed' : existsSync(removalMarker(governor, agent)) ? 'removed' : null,
    probations: probationsOf(governor, agent),
    baselineReady: trustState.detector.baseline !== undefined,
    categories,
  };
}
