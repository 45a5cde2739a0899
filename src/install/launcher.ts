import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { version as belayVersion } from '../../package.json';
import { messageOf } from '../core/text';
import { debug } from '../storage/debug-log';
import { readTextIfPresent, writeAtomically } from '../storage/files';
import { digest, ensurePrivateFolder, type Home } from '../storage/home';
import { readNote, writeNote } from '../storage/notes';
import { launcherFile } from './hook-command';
import { shellLauncher, startScript, windowsLauncher } from './launcher-scripts';

/** What runs the hook: Node or the editor's own executable, and Belay's hook bundle. */
export interface Runtime {
  executable: string;
  bundle: string;
}

interface LauncherState {
  /** The version of Belay whose bundle this is. */
  belay: string;
  executables: string[];
}

const MAX_EXECUTABLES = 4;
const SQLITE_PACKAGE = '@photostructure/sqlite';

/** Puts the launcher and a copy of the bundle in BELAY_HOME. What is already right is not touched. */
export function writeLauncher(home: Home, { executable, bundle }: Runtime): void {
  ensurePrivateFolder(home.folder);
  const bin = dirname(launcherFile(home));
  const known = readNote<LauncherState>(stateFile(home))?.executables ?? [];
  // Earlier ones stay first, so that two editors do not take turns at rewriting the launcher.
  const kept = known.filter((path) => fs.existsSync(path));
  const executables = [...new Set([...kept, executable])].slice(-MAX_EXECUTABLES);
  const source = fs.readFileSync(bundle, 'utf8');
  const bundleDigest = digest(source);

  writeIfChanged(join(bin, 'hook.cjs'), `${source}\n// ${bundleDigest}\n`);
  writeIfChanged(join(bin, 'start.cjs'), startScript(bundleDigest));
  linkSqlite(bin, bundle);
  const script = process.platform === 'win32' ? windowsLauncher : shellLauncher;
  writeIfChanged(launcherFile(home), script(home, executables));
  fs.chmodSync(launcherFile(home), 0o700);
  writeNote(stateFile(home), { belay: belayVersion, executables } satisfies LauncherState);
  for (const name of fs.readdirSync(bin)) {
    if (name.includes('.cache') && !name.startsWith(bundleDigest)) fs.rmSync(join(bin, name), { force: true });
  }
}

/** An update moves the editor's executable and brings a new bundle. An older Belay leaves a newer one's alone. */
export function refreshLauncher(home: Home, runtime: Runtime): void {
  if (!fs.existsSync(dirname(launcherFile(home)))) return;
  const state = readNote<LauncherState>(stateFile(home));
  const isNewer = state !== undefined && state.belay.localeCompare(belayVersion, 'en', { numeric: true }) > 0;
  if (!isNewer || !state.executables.some((path) => fs.existsSync(path))) writeLauncher(home, runtime);
}

function stateFile({ folder }: Home): string {
  return join(folder, 'bin', 'launcher.json');
}

function writeIfChanged(file: string, content: string): void {
  if (readTextIfPresent(file) !== content) writeAtomically(file, content);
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
