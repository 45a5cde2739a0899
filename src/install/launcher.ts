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
import { shellCommand, shellLauncher, startScript, windowsCommand, windowsLauncher } from './launcher-scripts';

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
 * and neither is a newer Belay's launcher, for as long as it can run.
 */
export function writeLauncher(home: Home, { executable, bundle }: Runtime): void {
  ensurePrivateFolder(home.folder);
  const state = readNote<LauncherState>(stateFile(home));
  // Earlier ones stay first, so that two editors do not take turns at rewriting the launcher.
  const kept = (state?.executables ?? []).filter((path) => fs.existsSync(path));
  const isNewer = state !== undefined && state.belay.localeCompare(belayVersion, 'en', { numeric: true }) > 0;
  if (isNewer && kept.length > 0 && fs.existsSync(launcherFile(home))) return;

  const executables = [...new Set([...kept, executable])].slice(-MAX_EXECUTABLES);
  if (dirname(bundle) !== binFolder(home)) copyBundles(binFolder(home), bundle);
  const isWindows = process.platform === 'win32';
  writeScript(launcherFile(home), (isWindows ? windowsLauncher : shellLauncher)(home, executables));
  writeScript(commandFile(home), (isWindows ? windowsCommand : shellCommand)(home, executables));
  writeNote(stateFile(home), { belay: belayVersion, executables } satisfies LauncherState);
}

/** An update moves the editor's executable and brings new bundles. */
export function refreshLauncher(home: Home, runtime: Runtime): void {
  if (fs.existsSync(binFolder(home))) writeLauncher(home, runtime);
}

function copyBundles(bin: string, bundle: string): void {
  // A package.json further up, in the person's home, could declare .js files to be modules.
  writeIfChanged(join(bin, 'package.json'), '{ "type": "commonjs" }\n');
  for (const name of SIBLING_BUNDLES) {
    const sibling = readTextIfPresent(join(dirname(bundle), name));
    if (sibling !== undefined) writeIfChanged(join(bin, name), sibling);
  }
  const source = fs.readFileSync(bundle, 'utf8');
  const bundleDigest = digest(source);
  writeIfChanged(join(bin, HOOK_COPY), `${source}\n// ${bundleDigest}\n`);
  writeIfChanged(join(bin, 'start.cjs'), startScript(bundleDigest));
  linkSqlite(bin, bundle);
  for (const name of fs.readdirSync(bin)) {
    if (name.includes('.cache') && !name.startsWith(bundleDigest)) fs.rmSync(join(bin, name), { force: true });
  }
}

function stateFile(home: Home): string {
  return join(binFolder(home), 'launcher.json');
}

function writeScript(file: string, content: string): void {
  writeIfChanged(file, content, 0o700);
  fs.chmodSync(file, 0o700);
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
