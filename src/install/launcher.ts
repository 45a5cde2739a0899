import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { version as belayVersion } from '../../package.json';
import { messageOf } from '../core/text';
import { debug } from '../storage/debug-log';
import { readTextIfPresent, writeAtomically } from '../storage/files';
import { digest, ensurePrivateFolder, type Home } from '../storage/home';
import { readNote, writeNote } from '../storage/notes';
import { HOOK_COPY, SIBLING_BUNDLES, type Runtime } from './bundles';
import { binFolder, commandFile, launcherFile } from './hook-command';
import {
  inScript,
  shellCommand,
  shellLauncher,
  startScript,
  windowsCommand,
  windowsLauncher,
} from './launcher-scripts';

export type { Runtime };

interface LauncherState {
  /** The version of Belay whose bundle this is. */
  belay: string;
  executables: string[];
}

const MAX_EXECUTABLES = 4;
const SQLITE_PACKAGE = '@photostructure/sqlite';

/**
 * Puts the launcher, the `belay` command and a copy of the bundles in BELAY_HOME. What is already right is not touched,
 * and neither is a newer Belay's launcher.
 */
export function writeLauncher(home: Home, { executable, bundle }: Runtime): void {
  ensurePrivateFolder(home.folder);
  const state = readNote<LauncherState>(stateFile(home));
  // Earlier ones stay first, so that two editors do not take turns at rewriting the launcher.
  const kept = (state?.executables ?? []).filter((path) => fs.existsSync(path));
  const executables = [...new Set([...kept, executable])].slice(-MAX_EXECUTABLES);
  if (state && compareWithOwn(state) > 0 && isWhole(home)) {
    if (kept.length === 0) replaceExecutable(home, state, executable);
    return;
  }

  const bin = binFolder(home);
  for (const [file, content] of copies(bin, bundle)) writeIfChanged(file, content);
  for (const [file, content] of scripts(home, executables)) {
    writeIfChanged(file, content, 0o700);
    fs.chmodSync(file, 0o700);
  }
  writeNote(stateFile(home), { belay: belayVersion, executables } satisfies LauncherState);
  if (dirname(bundle) === bin) return;
  linkSqlite(bin, bundle);
  const current = digest(fs.readFileSync(bundle, 'utf8'));
  for (const name of fs.readdirSync(bin)) {
    if (name.includes('.cache') && !name.startsWith(current)) fs.rmSync(join(bin, name), { force: true });
  }
}

/** An update moves the editor's executable and brings new bundles. */
export function refreshLauncher(home: Home, runtime: Runtime): void {
  if (fs.existsSync(binFolder(home))) writeLauncher(home, runtime);
}

/** Replaces only an older Belay's launcher, whose hook could not open the stores once this Belay has migrated them. */
export function upgradeLauncher(home: Home, runtime: Runtime): void {
  const state = readNote<LauncherState>(stateFile(home));
  if (state && compareWithOwn(state) < 0) writeLauncher(home, runtime);
}

/** Why the launcher is not what an install would leave, in a sentence, if it is not. */
export function launcherFault(home: Home, { bundle }: Runtime): string | undefined {
  const state = readNote<LauncherState>(stateFile(home));
  if (!state) return `${stateFile(home)} is missing or damaged.`;
  if (!state.executables.some((path) => fs.existsSync(path)))
    return 'The Node or editor that ran the hook is gone, so the hook depends on what the agent has on its PATH.';
  const age = compareWithOwn(state);
  if (age < 0) return `The launcher is that of Belay ${state.belay}, and this is ${belayVersion}.`;
  if (age > 0) return isWhole(home) ? undefined : `Files are missing from ${binFolder(home)}.`;
  const wanted = [...copies(binFolder(home), bundle), ...scripts(home, state.executables)];
  const [file] = wanted.find(([path, content]) => readTextIfPresent(path) !== content) ?? [];
  return file && `The launcher is damaged, or from another build of Belay: ${file} differs.`;
}

function compareWithOwn({ belay }: LauncherState): number {
  // 1.0.0-rc.1 comes before 1.0.0.
  const sortable = (version: string): string => (version.includes('-') ? version : `${version}-z`);
  return sortable(belay).localeCompare(sortable(belayVersion), 'en', { numeric: true });
}

function isWhole(home: Home): boolean {
  return [launcherFile(home), join(binFolder(home), HOOK_COPY)].every((file) => fs.existsSync(file));
}

/** Gives a newer Belay's scripts a runtime in place of one that is gone, and leaves the rest as that Belay wrote it. */
function replaceExecutable(home: Home, state: LauncherState, executable: string): void {
  const [gone, ...others] = state.executables;
  if (gone === undefined) return;
  for (const file of [launcherFile(home), commandFile(home)]) {
    const script = readTextIfPresent(file)?.split(inScript(gone)).join(inScript(executable));
    if (script !== undefined) writeIfChanged(file, script);
  }
  writeNote(stateFile(home), { ...state, executables: [executable, ...others] });
}

/** Each file with its content. None if this is the copy itself that is running. */
function copies(bin: string, bundle: string): [string, string][] {
  if (dirname(bundle) === bin) return [];
  const source = fs.readFileSync(bundle, 'utf8');
  return [
    // A package.json further up, in the person's home, could declare .js files to be modules.
    [join(bin, 'package.json'), '{ "type": "commonjs" }\n'],
    ...SIBLING_BUNDLES.flatMap((name): [string, string][] => {
      const sibling = readTextIfPresent(join(dirname(bundle), name));
      return sibling === undefined ? [] : [[join(bin, name), sibling]];
    }),
    [join(bin, HOOK_COPY), `${source}\n// ${digest(source)}\n`],
    [join(bin, 'start.cjs'), startScript(digest(source))],
  ];
}

function scripts(home: Home, executables: readonly string[]): [string, string][] {
  const isWindows = process.platform === 'win32';
  return [
    [launcherFile(home), (isWindows ? windowsLauncher : shellLauncher)(home, executables)],
    [commandFile(home), (isWindows ? windowsCommand : shellCommand)(home, executables)],
  ];
}

function stateFile(home: Home): string {
  return join(binFolder(home), 'launcher.json');
}

function writeIfChanged(file: string, content: string, mode?: number): void {
  if (readTextIfPresent(file) !== content) writeAtomically(file, content, mode);
}

/**
 * Node 20 has no SQLite of its own, and the copy cannot see the package that came with Belay. This names the package's
 * entry file, because resolving its `exports` takes Node several milliseconds on every call.
 */
function linkSqlite(bin: string, bundle: string): void {
  let entry: string;
  try {
    entry = createRequire(bundle).resolve(SQLITE_PACKAGE);
  } catch (error) {
    // The extension ships without it, since the editor's Node has SQLite.
    debug(`The hook goes without ${SQLITE_PACKAGE}`, messageOf(error));
    return;
  }
  writeIfChanged(
    join(bin, 'node_modules', `${SQLITE_PACKAGE}.js`),
    `module.exports = require(${JSON.stringify(entry)});\n`,
  );
}
