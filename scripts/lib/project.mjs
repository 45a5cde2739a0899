// Uses only Node's own modules, so that it works in a fresh clone.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const inProject = (...parts) => join(root, ...parts);
export const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));
export const manifest = readJson(inProject('package.json'));

/** The machine lacks something, or a step failed. The message says which, and needs no stack. */
export class SetupError extends Error {}

/** Runs a script's body, and exits with the code that it returns. */
export async function main(body) {
  try {
    process.exitCode = await body();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}

/** The full path of the first of these programs that is on PATH. */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const suffixes = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  return names
    .flatMap((name) => folders.flatMap((folder) => suffixes.map((suffix) => join(folder, name + suffix))))
    .find((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile());
}

/** Like `spawn`, but also for the .cmd launchers of Windows, which only start through a shell. */
export function launch([program, ...args], options) {
  if (!program.endsWith('.cmd')) return spawn(program, args, options);
  return spawn([program, ...args].map((word) => `"${word}"`).join(' '), { ...options, shell: true });
}

/** Runs a command on this terminal, from the project's root, and says whether it succeeded. */
export async function succeeds(command, options = {}) {
  const [code] = await once(launch(command, { cwd: root, stdio: 'inherit', ...options }), 'exit');
  return code === 0;
}

export async function mustSucceed(command, options) {
  if (!(await succeeds(command, options))) throw new SetupError(`This command failed: ${command.join(' ')}`);
}

export const npm = (...args) => [findProgram('npm') ?? 'npm', ...args];

/** The command line for a program in one of the project's dependencies. */
export function dependencyCommand(name, program = name) {
  const { bin } = readJson(inProject('node_modules', name, 'package.json'));
  return [process.execPath, inProject('node_modules', name, typeof bin === 'string' ? bin : bin[program])];
}

function isInstalled([name, version]) {
  const file = inProject('node_modules', name, 'package.json');
  return fs.existsSync(file) && readJson(file).version === version.replace(/^npm:.+@/, '');
}

/** Installs the pinned dependencies if one is missing or out of date, then builds dist/. */
export async function build() {
  if (!Object.entries(manifest.devDependencies).every(isInstalled)) {
    if (fs.lstatSync(inProject('node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
      throw new SetupError('node_modules is out of date. It is a link that `npm ci` would empty, so update it there.');
    }
    await mustSucceed(npm('ci', '--include=dev', '--no-audit', '--no-fund'));
  }
  await mustSucceed([process.execPath, inProject('scripts', 'build.mjs')]);
}
