import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { installableAgent } from '../agents/registry';
import { truncate } from '../core/text';
import { isAnswering } from '../host/client';
import { liveHosts, type HostCard } from '../host/registry';
import { logged } from '../storage/debug-log';
import type { Home } from '../storage/home';
import { findProgram } from '../storage/programs';
import { ownRuntime } from './bundles';
import { installRemedy, type Check } from './inspect';
import { launcherFault } from './launcher';

const PROFILE_WITHIN_MS = 20_000;

/** What a sample call does not show: it is refused by an old launcher too, and past a host that does not answer. */
export async function launcherChecks(agent: string, home: Home, silent: readonly HostCard[]): Promise<Check[]> {
  return [currentCheck(agent, home), ...silent.map(silentHostCheck), ...(await profileChecks(agent))];
}

export async function silentHosts(home: Home): Promise<HostCard[]> {
  const hosts = liveHosts(home);
  const answers = await Promise.all(hosts.map((host) => isAnswering(home, host)));
  return hosts.filter((_, index) => !answers[index]);
}

function currentCheck(agent: string, home: Home): Check {
  const fault = launcherFault(home, ownRuntime());
  if (fault !== undefined) return { id: 'current', finding: fault, remedy: installRemedy(agent) };
  const isSlow = process.platform !== 'win32' && findProgram('curl') === undefined;
  const advice = 'With curl on PATH, a call would not have to start Node.';
  return { id: 'current', finding: 'The launcher is whole and up to date.', ...(isSlow && { advice }) };
}

function silentHostCheck({ pid, asksIn }: HostCard): Check {
  return {
    id: 'host',
    finding: `The host with process id ${pid} does not answer, so it cannot ask you or record your editor's saves.`,
    remedy: asksIn === 'editor' ? 'Reload that window of the editor.' : 'Let that process go on, or end it.',
  };
}

async function profileChecks(agent: string): Promise<Check[]> {
  const isAtRisk = process.platform === 'win32' && installableAgent(agent).hooks.loadsPowerShellProfile;
  const shell = isAtRisk ? findProgram('powershell') : undefined;
  return shell === undefined ? [] : profileNoise(shell);
}

/** An agent that reads the whole of the shell's output as the reply runs the tool if a profile has printed first. */
export async function profileNoise(shell: string, env = process.env): Promise<Check[]> {
  const options = { env, timeout: PROFILE_WITHIN_MS, windowsHide: true };
  const ran = await promisify(execFile)(shell, ['-NoLogo', '-NonInteractive', '-Command', 'exit'], options).catch(
    logged('PowerShell could not be tried'),
  );
  const printed = ran?.stdout.trim();
  if (!printed) return [];
  const finding = `Your PowerShell profile prints "${truncate(printed, 60)}", which spoils every refusal.`;
  return [{ id: 'profile', finding, remedy: 'Make the profile print nothing when it runs a command.' }];
}
