import { accessSync, constants, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { messageOf } from '../core/text';
import type { Home } from '../storage/home';
import { agentFolder, AGENTS, hooksFile, isAgentId, type AgentId } from './agents';
import { isReviewOnRecord } from './codex-trust';
import { ownEntries, readSettings, requireReadable, unsoundEvents, type OwnEntry } from './entries';
import { installsOf } from './install';
import { launcherFile } from './launcher';
import { offSwitch } from './switches';

/** One thing that must hold for an agent to be protected. It has failed exactly when it has a remedy. */
export interface Check {
  id: 'installed' | 'launcher' | 'trusted' | 'switched-on' | 'refuses';
  finding: string;
  remedy?: string;
}

export interface Inspection {
  agent: AgentId;
  file: string;
  /** Whether the person has put Belay's hook there, and not had Belay take it out. */
  isWanted: boolean;
  checks: Check[];
}

export function installRemedy(agent: AgentId): string {
  return `Run "Belay: Protect an Agent" or \`belay install ${agent}\`.`;
}

export function trustCheck(isTrusted: boolean, finding: string): Check {
  if (isTrusted) return { id: 'trusted', finding };
  return {
    id: 'trusted',
    finding: 'Codex silently skips the hook until you have reviewed it.',
    remedy: "Start Codex, run /hooks, and trust each of Belay's entries.",
  };
}

export function failures(checks: readonly Check[]): Check[] {
  return checks.filter(({ remedy }) => remedy !== undefined);
}

/** Whether the agent has a folder of settings, or is on PATH. */
export function isPresent(agent: AgentId, home: Home): boolean {
  const names = process.platform === 'win32' ? [`${agent}.exe`, `${agent}.cmd`] : [agent];
  const programs = (process.env.PATH ?? '').split(delimiter).flatMap((bin) => names.map((name) => join(bin, name)));
  return [agentFolder(agent, home), ...programs].some((path) => existsSync(path));
}

/** The checks that only read a few files. They start no program. */
export function inspect(agent: AgentId, home: Home, cwd: string): Inspection {
  const file = hooksFile(agent, home);
  let isWanted = false;
  const notInstalled = (finding: string, remedy = installRemedy(agent)): Inspection => ({
    agent,
    file,
    isWanted,
    checks: [{ id: 'installed', finding, remedy }],
  });

  let entries: OwnEntry[];
  try {
    isWanted = file in installsOf(agent, home);
    const text = readSettings(file) ?? '';
    entries = ownEntries(text, agent);
    isWanted ||= entries.length > 0;
    if (entries.length > 0) requireReadable(text, agent);
  } catch (error) {
    return notInstalled(
      `${file}, ${messageOf(error)}.`,
      `Mend the file, so that ${AGENTS[agent].name} can load its hooks.`,
    );
  }
  if (entries.length === 0) return notInstalled(`The hook is ${isWanted ? 'no longer' : 'not'} in ${file}.`);
  const unsound = unsoundEvents(entries, agent, home);
  if (unsound.length > 0)
    return notInstalled(`In ${file}, the hook is missing, doubled or altered for ${unsound.join(', ')}.`);

  const checks: Check[] = [
    { id: 'installed', finding: `The hook is in ${file}.` },
    launcherCheck(agent, home),
    ...(agent === 'codex' ? [trustCheck(isReviewOnRecord(file, entries), 'A review of the hook is on record.')] : []),
    switchCheck(agent, home, cwd),
  ];
  return { agent, file, isWanted, checks };
}

/** Whether this agent will itself run Belay's hook in `cwd`. */
export function hasLiveEntry(agent: string, home: Home, cwd: string): boolean {
  return isAgentId(agent) && failures(inspect(agent, home, cwd).checks).length === 0;
}

function launcherCheck(agent: AgentId, home: Home): Check {
  const file = launcherFile(home);
  try {
    accessSync(file, constants.X_OK);
    return { id: 'launcher', finding: `The launcher is ${file}.` };
  } catch {
    return { id: 'launcher', finding: `${file} is missing or cannot be run.`, remedy: installRemedy(agent) };
  }
}

function switchCheck(agent: AgentId, home: Home, cwd: string): Check {
  const off = offSwitch(agent, home, cwd);
  if (!off) return { id: 'switched-on', finding: `No setting switches it off in ${cwd}.` };
  return {
    id: 'switched-on',
    finding: `${off.file} switches the hook off.`,
    remedy: `Remove ${off.setting} from that file, and start ${AGENTS[agent].name} again.`,
  };
}
