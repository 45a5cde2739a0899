import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { installableAgent } from '../agents/registry';
import { shellWord } from '../core/shell-word';
import { logged } from '../storage/debug-log';
import type { Home } from '../storage/home';
import { findProgram } from '../storage/programs';
import { hooksFile } from './hook-command';
import { installRemedy, type Check } from './inspect';
import { readSettings } from './settings/entries';
import { isEarlierPlugin } from './settings/plugin-file';

const ANSWER_WITHIN_MS = 20_000;

const isBefore = (version: string, other: string): boolean => version.localeCompare(other, 'en', { numeric: true }) < 0;

/** Asks the agent on PATH for its version. No check if it has none to tell, or is not there. */
export async function versionChecks(agent: string, home: Home): Promise<Check[]> {
  const { label, hooks } = installableAgent(agent);
  const program = hooks.versions && findProgram(agent);
  if (!hooks.versions || !program) return [];
  const { tested, oldest } = hooks.versions;
  const version = await versionOf(program, home);
  const check = (finding: string, more?: Partial<Check>): Check[] => [{ id: 'version', finding, ...more }];
  if (version === undefined)
    return check(`${program} is there.`, { advice: `It did not tell its version. Belay is tested with ${tested}.` });
  if (oldest && isBefore(version, oldest.version))
    return check(`${label} ${version} is too old: it ${oldest.before}.`, {
      remedy: `Update it to ${tested} or later.`,
    });
  const failsFrom = hooks.shape === 'plugin' ? hooks.earlier.failsFrom : undefined;
  if (
    failsFrom &&
    !isBefore(version, failsFrom) &&
    isEarlierPlugin(readSettings(hooksFile(agent, home)) ?? '', agent, home)
  )
    return check(`${label} ${version} does not load the plugin of an earlier Belay.`, { remedy: installRemedy(agent) });
  const advice = `Belay is tested with ${tested}. An older version may run a call when the hook fails.`;
  return check(`${label} is version ${version}.`, isBefore(version, tested) ? { advice } : {});
}

async function versionOf(program: string, { userHome }: Home): Promise<string | undefined> {
  // Through a shell, since on Windows npm installs a batch file.
  const word = process.platform === 'win32' ? `"${program}"` : shellWord(program);
  const running = promisify(exec)(`${word} --version`, { cwd: userHome, timeout: ANSWER_WITHIN_MS });
  running.child.stdin?.end();
  const { stdout } = await running.catch(logged(`${program} did not tell its version`, { stdout: '' }));
  return /\d+\.\d+\.\d+/.exec(stdout)?.[0];
}
