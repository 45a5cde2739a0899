import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export interface Launch {
  command: readonly string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** The full path of the agent's program. Throws if there is none. */
export function findAgentProgram({ command: [program = ''], cwd, env }: Launch): string {
  const isPath = /[\\/]/.test(program);
  const folders = isPath ? [cwd] : (env.PATH ?? env.Path ?? '').split(delimiter).filter(Boolean);
  const endings = process.platform === 'win32' && !/\.(?:exe|cmd|bat)$/i.test(program) ? ['.exe', '.cmd'] : [''];
  const found = folders.flatMap((folder) => endings.map((end) => resolve(folder, program + end))).find(isExecutable);
  if (found) return found;
  throw new Error(`Cannot start the agent: "${program}" ${isPath ? 'is not a program' : 'was not found on PATH'}.`);
}

export function spawnAgent(launch: Launch, how: SpawnOptions): ChildProcess {
  const [program, args] = [findAgentProgram(launch), launch.command.slice(1)];
  const options = { ...how, cwd: launch.cwd, env: launch.env };
  // On Windows, npm installs a program as a batch file, which only a shell can run.
  return /\.(?:cmd|bat)$/i.test(program)
    ? spawn([program, ...args].map((word) => `"${word.replaceAll('"', '""')}"`).join(' '), { ...options, shell: true })
    : spawn(program, args, options);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
