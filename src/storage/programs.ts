import { delimiter, dirname, resolve } from 'node:path';
import which from 'which';

/** The full path of a program, given its name on PATH or its path from `cwd`. */
export function findProgram(name: string, env = process.env, cwd = process.cwd()): string | undefined {
  if (/[\\/]/.test(name)) return which.sync(resolve(cwd, name), { nothrow: true }) ?? undefined;
  const folders = (env.PATH ?? env.Path ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => resolve(folder));
  const found = which.sync(name, { path: folders.join(delimiter), all: true, nothrow: true });
  // On Windows, `which` also looks in the current folder, where an agent could have put anything.
  return found?.find((path) => folders.includes(dirname(path)));
}
