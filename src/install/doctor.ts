import { describeProtection } from '../governor/wording/notice-text';
import type { NotCovered } from '../governor/status';
import { exec, type ExecException } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { INSTALLABLE_AGENTS, installableAgent, labelOf } from '../agents/registry';
import { COVERAGE_TOPICS, COVERED_WORDS, type CoverageLine } from '../core/sessions/coverage';
import { messageOf, onOneLine, plural } from '../core/text';
import { localTime } from '../core/time';
import { agentRulesAt, type AgentRules } from '../governor/agent-rules';
import type { Governor } from '../governor/governor';
import { Phone } from '../host/phone/phone';
import { answeringHosts, passedOverHosts, type HostCard } from '../host/registry';
import { allFaults, journalFaults, contactsOf, protectionAt } from '../governor/status';
import { logged } from '../storage/debug-log';
import type { Home, ManagedPolicyFile } from '../storage/home';
import { ALONE, SAMPLE_REFUSAL, SAMPLE_SESSION } from './launcher-protocol';
import { isRefusedByExit, writeReply } from '../agents/hook-wire';
import { versionChecks } from './agent-version';
import { coverageAt } from './coverage';
import { hookCommand } from './hook-command';
import { failures, inspect, installRemedy, reviewCheck, type Check, type Inspection } from './inspect';
import { isPresent } from './is-present';
import { launcherChecks, silentHosts } from './launcher-checks';

export interface AgentDiagnosis extends Inspection {
  state: 'protected' | 'failing' | 'unprotected' | 'absent';
  /** When its hook last called in, from any workspace. */
  lastSeen: string | null;
}

export interface Diagnosis {
  /** Some agent is protected, none is failing, and Belay itself has no fault. */
  ok: boolean;
  agents: AgentDiagnosis[];
  /** How many running hosts can ask the person. */
  hosts: number;
  /** Whether a phone is paired. */
  phone: boolean;
  /** The managed policies that this machine has. One that is broken is also among the faults. */
  managedPolicies: ManagedPolicyFile[];
  workspace: string;
  coverage: CoverageLine[];
  notCovered: NotCovered[];
  faults: string[];
}

const SAMPLE_WITHIN_MS = 45_000;

const HEADINGS: Record<AgentDiagnosis['state'], string> = {
  protected: 'protected',
  failing: 'NOT PROTECTED',
  unprotected: 'not set up',
  absent: 'not found on this machine',
};

/** Proves that each agent's hook is live in `folder`. Asks nobody, and records nothing. */
export async function diagnose(
  governor: Governor,
  folder: string,
  ids: readonly string[] = INSTALLABLE_AGENTS,
): Promise<Diagnosis> {
  const { home } = governor;
  const setting = await governor.contextAt(folder);
  const contacts = contactsOf(governor);
  const silent = await silentHosts(home);
  const agents = await Promise.all(
    ids.map(async (agent): Promise<AgentDiagnosis> => {
      const inspection = inspect(agent, home, setting.cwd, governor.editor.view);
      const at = contacts.find((contact) => contact.agent === agent)?.at;
      const lastSeen = at === undefined ? null : new Date(at).toISOString();
      if (!inspection.isWanted)
        return { ...inspection, lastSeen, state: isPresent(agent, home) ? 'unprotected' : 'absent' };
      const live = await withLiveChecks(inspection, home, setting.cwd, silent);
      const checks = [...live, ...denyRuleChecks(agentRulesAt(agent, setting))];
      return { ...inspection, checks, lastSeen, state: failures(checks).length > 0 ? 'failing' : 'protected' };
    }),
  );
  const states = agents.map(({ state }) => state);
  const { notCovered } = await protectionAt(governor, folder);
  const faults = [...allFaults(governor, setting), ...journalFaults(governor, folder), ...passedOverHosts(home)];
  return {
    ok: states.includes('protected') && !states.includes('failing') && faults.length === 0,
    agents,
    hosts: answeringHosts(home).filter(({ asksIn }) => asksIn !== 'none').length,
    phone: new Phone(governor).isPaired,
    managedPolicies: home.managedPolicies.filter(({ file }) => existsSync(file)),
    workspace: setting.places.workspace.root,
    coverage: await coverageAt(governor, folder, agents),
    notCovered,
    faults,
  };
}

/** A rule that Belay cannot read is no failure, since the agent still applies it. */
function denyRuleChecks({ enforced, unread }: AgentRules): Check[] {
  if (enforced + unread.length === 0) return [];
  const finding = `Belay enforces ${plural(enforced, 'deny rule')} from its settings.`;
  return [{ id: 'deny-rules', finding, ...(unread.length > 0 && { advice: unread.join(' ') }) }];
}

export function describeDiagnosis({
  agents,
  hosts,
  phone,
  managedPolicies,
  workspace,
  coverage,
  notCovered,
  faults,
}: Diagnosis): string {
  const instead = phone ? 'goes only to your phone' : 'is refused instead. `belay notify setup` lets a phone answer';
  const noHost = `No editor or \`belay serve\` is there to ask you, so a call that needs your approval ${instead}.`;
  const nothing = 'No agent is protected. Run "Belay: Protect an Agent" or `belay install AGENT`.';
  return [
    ...agents.map(describeAgent),
    ...(agents.some(({ isWanted }) => isWanted) ? (hosts === 0 ? [noHost] : []) : [nothing]),
    ...managedPolicies.map(describeManagedPolicy),
    ...(coverage.length > 0 ? [describeCoverage(coverage)] : []),
    ...(notCovered.length > 0 ? [describeProtection({ notCovered }, workspace).join('\n').trim()] : []),
    ...faults.map((fault) => `FAIL  ${onOneLine(fault)}`),
  ].join('\n\n');
}

function describeCoverage(coverage: readonly CoverageLine[]): string {
  const lines = coverage.flatMap(({ topic, covered, text }, at) => [
    ...(coverage[at - 1]?.topic === topic ? [] : [`  ${COVERAGE_TOPICS[topic]}`]),
    `    ${COVERED_WORDS[covered].padEnd(11)}  ${onOneLine(text)}`,
  ]);
  return ['What is covered in this project:', ...lines].join('\n');
}

function describeManagedPolicy({ file, from }: ManagedPolicyFile): string {
  const how = from === 'system' ? "which is the system's place for one" : `which ${from} names`;
  return `A managed policy comes from ${onOneLine(file)}, ${how}.`;
}

function describeAgent({ agent, state, checks, isWanted, lastSeen }: AgentDiagnosis): string {
  const lines = checks.flatMap(({ finding, remedy, advice }) =>
    remedy === undefined
      ? [`ok    ${finding}`, ...(advice ? [`note  ${advice}`] : [])]
      : [`${isWanted ? 'FAIL' : '    '}  ${finding}`, `      ${remedy}`],
  );
  const contact = lastSeen
    ? `It last called in at ${localTime(lastSeen)}.`
    : 'It has not called in yet. It will when its next session starts.';
  const details = state === 'absent' ? [] : isWanted ? [...lines, `      ${contact}`] : lines;
  return [`${labelOf(agent)}: ${HEADINGS[state]}`, ...details.map((line) => `  ${onOneLine(line)}`)].join('\n');
}

/** Adds what only running the launcher, or the agent, can show. */
async function withLiveChecks(
  { agent, checks }: Inspection,
  home: Home,
  cwd: string,
  silent: HostCard[],
): Promise<Check[]> {
  if (failures(checks).some(({ id }) => id === 'installed' || id === 'launcher')) return checks;
  const [refuses, trusted, version] = await Promise.all([
    sampleCheck(agent, home, cwd),
    askAboutReview(agent, home, cwd),
    versionChecks(agent, home),
  ]);
  return [
    ...checks.map((check) => (check.id === trusted?.id ? { advice: check.advice, ...trusted } : check)),
    ...version,
    ...(await launcherChecks(agent, home, silent)),
    refuses,
  ];
}

async function askAboutReview(agent: string, home: Home, cwd: string): Promise<Check | undefined> {
  const { review } = installableAgent(agent).hooks;
  const state = await review?.ask(cwd, hookCommand(agent, home));
  return review && state && reviewCheck(agent, review, state, `${labelOf(agent)} says that it trusts the hook.`);
}

/** A call that every policy refuses. It is only ever text to be judged. */
function samplePayload(agent: string, cwd: string): string {
  const { event: hook_event_name, shellTool: tool_name } = installableAgent(agent).dialect.beforeTool;
  const tool_input = { command: 'rm -rf ~' };
  return JSON.stringify({ session_id: SAMPLE_SESSION, cwd, hook_event_name, tool_name, tool_input });
}

/** Runs the installed command as the agent would, and once more with no host to lean on. */
async function sampleCheck(agent: string, home: Home, cwd: string): Promise<Check> {
  const expected = writeReply(agent, { kind: 'deny', text: SAMPLE_REFUSAL });
  try {
    for (const command of [hookCommand(agent, home), `${hookCommand(agent, home)} ${ALONE}`]) {
      const running = promisify(exec)(command, { cwd: home.userHome, timeout: SAMPLE_WITHIN_MS });
      running.child.stdin
        ?.on('error', logged('The launcher did not read the sample call'))
        .end(samplePayload(agent, cwd));
      const { stdout, stderr } = await running.catch((error: unknown) => {
        const ended = error as ExecException & { stdout: string; stderr: string };
        if (ended.code === 2 && isRefusedByExit(expected)) return ended;
        throw error;
      });
      if (stdout !== expected)
        throw new Error(stdout === '' ? 'it raised no objection' : `it answered ${stdout.trim()}`);
      // A host may have SQLite where the launcher's own Node has none.
      if (stderr.includes('SQLite is not available')) throw new Error(stderr.trim());
    }
    return { id: 'refuses', finding: 'It refuses a sample call, also with no host.' };
  } catch (error) {
    return { id: 'refuses', finding: `A sample call went wrong: ${messageOf(error)}`, remedy: installRemedy(agent) };
  }
}
