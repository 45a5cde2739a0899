import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { shellWord, windowsWord } from '../core/shell-word';
import { debug } from '../storage/debug-log';
import type { Home } from '../storage/home';
import { findProgram } from '../storage/programs';
import { ownBundle, ownRuntime } from './bundles';
import { commandFile } from './hook-command';
import { writeLauncher } from './launcher';

/** An agent's shell may have another PATH than this process, but every shell searches these. */
const ON_EVERY_PATH = ['/usr/local/bin', '/usr/bin'];

/** Makes sure that BELAY_HOME has a `belay` command, and gives the text that runs it in any shell. Never throws. */
export function belayCommand(home: Home): string {
  const word = process.platform === 'win32' ? windowsWord : shellWord;
  try {
    writeLauncher(home, ownRuntime());
    const found = findProgram('belay');
    const isOnPath = found !== undefined && ON_EVERY_PATH.includes(dirname(found));
    return isOnPath && realpathSync(found) === commandFile(home) ? 'belay' : word(commandFile(home));
  } catch (error) {
    debug('The belay command could not be brought up to date', error);
    return findProgram(commandFile(home)) ? word(commandFile(home)) : `node ${word(ownBundle('cli.js'))}`;
  }
}
