import type { ChildProcess, SpawnOptions } from 'node:child_process';
import spawn from 'cross-spawn';
import { findProgram } from '../storage/programs';

export interface Launch {
  command: readonly string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** The full path of the agent's program. Throws if there is none. */
export function findAgentProgram({ command: [program = ''], cwd, env }: Launch): string {
  const found = findProgram(program, env, cwd);
  if (found) return found;
  const why = /[\\/]/.test(program) ? 'is not a program' : 'was not found on PATH';
  throw new Error(`Cannot start the agent: "${program}" ${why}.`);
}

/** On Windows, npm installs a program as a batch file, which Node's own `spawn` cannot run. */
export function spawnAgent(launch: Launch, how: SpawnOptions): ChildProcess {
  return spawn(findAgentProgram(launch), launch.command.slice(1), { ...how, cwd: launch.cwd, env: launch.env });
}
