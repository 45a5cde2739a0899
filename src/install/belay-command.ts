import * as fs from 'node:fs';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { shellWord, windowsWord } from '../core/shell-word';
import { ownBundle } from '../storage/bundles';
import { debug } from '../storage/debug-log';
import { readTextIfPresent, unlessMissing } from '../storage/files';
import type { Home } from '../storage/home';
import { findProgram } from '../storage/programs';
import { ownRuntime } from './bundles';
import { commandFile } from './hook-command';
import { writeLauncher } from './launcher';
import { inScript } from './launcher-scripts';

/** An agent's shell may have another PATH than this process, but every shell searches these. */
const ON_EVERY_PATH = ['/usr/local/bin', '/usr/bin'];

/** Makes sure that BELAY_HOME has a `belay` command, and gives the text that runs it in any shell. Never throws. */
export function belayCommand(home: Home): string {
  const word = process.platform === 'win32' ? windowsWord : shellWord;
  try {
    writeLauncher(home, ownRuntime());
    const found = findProgram('belay');
    const isOnPath = found !== undefined && ON_EVERY_PATH.includes(dirname(found));
    return isOnPath && fs.realpathSync(found) === commandFile(home) ? 'belay' : word(commandFile(home));
  } catch (error) {
    debug('The belay command could not be brought up to date', error);
    return findProgram(commandFile(home)) ? word(commandFile(home)) : `node ${word(ownBundle('cli.js'))}`;
  }
}

/**
 * Links the command from a folder on PATH, and says what came of it. The folder is always in the person's home, since no
 * other user could follow the link. It replaces nobody else's file.
 */
export function putCommandOnPath(home: Home, env = process.env): string {
  const present = findProgram('belay', env);
  if (present !== undefined) return `The belay command is already on your PATH, as ${present}.`;
  const onPath = (env.PATH ?? env.Path ?? '').split(delimiter).map((folder) => resolve(folder));
  const own = join(home.userHome, '.local', 'bin');
  const usual = [own, join(home.userHome, 'bin'), join(home.userHome, 'AppData', 'Local', 'Microsoft', 'WindowsApps')];
  const folder = usual.find((each) => onPath.includes(each)) ?? own;
  const file = join(folder, basename(commandFile(home)));
  fs.mkdirSync(folder, { recursive: true });
  link(commandFile(home), file);
  return onPath.includes(folder)
    ? `The belay command is installed, as ${file}.`
    : `The belay command is installed, as ${file}. Add ${folder} to your PATH to use it by name.`;
}

function link(target: string, file: string): void {
  // On Windows a link needs a privilege, so a script stands in for it.
  const script = process.platform === 'win32' ? `@"${inScript(target)}" %*\r\n` : undefined;
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (stats) {
    const isOwn = stats.isSymbolicLink()
      ? unlessMissing(() => fs.readlinkSync(file)) === target
      : readTextIfPresent(file) === script;
    if (!isOwn) throw new Error(`${file} is there already, and is not Belay's. Remove it, and try again.`);
  } else if (script === undefined) fs.symlinkSync(target, file);
  else fs.writeFileSync(file, script, { flag: 'wx' });
}
