import { Command, CommanderError } from 'commander';
import { description, version } from '../../package.json';
import { makeVisible, messageOf } from '../core/text';
import { ownRuntime } from '../install/bundles';
import { upgradeLauncher } from '../install/launcher';
import { debug } from '../storage/debug-log';
import { errorCode } from '../storage/files';
import { findHome } from '../storage/home';
import { addConnect } from './bridge/connect';
import { addServe } from './bridge/serve';
import { addDiff } from './cassette/diff';
import { addRecord } from './cassette/record';
import { addReplay } from './cassette/replay';
import { warn } from './common';
import { addCheck } from './inspect/check';
import { addExport } from './inspect/export';
import { addLog } from './inspect/log';
import { addReport } from './inspect/report';
import { addStatus } from './inspect/status';
import { addFreeze } from './permissions/freeze';
import { addGrants } from './permissions/grants';
import { addRestore, addUnfreeze } from './permissions/restore';
import { addReview } from './permissions/review';
import { addBacktest } from './setup/backtest';
import { addDoctor } from './setup/doctor';
import { addInstall, addUninstall } from './setup/install';
import { addNotify } from './setup/notify';
import { addHistory } from './undo/history';
import { addPrune } from './undo/prune';
import { addRewind } from './undo/rewind';
import { addUndo } from './undo/undo';

/** In the order of `--help`, under its headings. */
const COMMANDS: Record<string, ((program: Command) => void)[]> = {
  'Every day:': [addStatus, addReport, addUndo, addRewind, addHistory, addReview, addLog, addCheck],
  'Setting up:': [addInstall, addDoctor, addNotify, addServe, addBacktest, addPrune, addUninstall],
  'Asking less, or stopping an agent:': [addGrants, addFreeze, addUnfreeze, addRestore],
  'Recording and replaying:': [addRecord, addReplay, addDiff],
  'For other programs:': [addExport, addConnect, addHook],
};

const FOOTER = '\nNew here? Run `belay install claude`. For more on a command, run `belay help COMMAND`.';

const USAGE_ERROR = 2;

export async function runCommandLine(argv: string[]): Promise<void> {
  process.stdout.on('error', (error) => {
    // A reader such as `head` may stop early.
    if (errorCode(error) !== 'EPIPE') throw error;
    process.exit();
  });
  const program = new Command('belay')
    .description(description)
    .version(version, '-V, --version', "Show Belay's version.")
    .helpOption('-h, --help', 'Show this help.')
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .addHelpText('after', FOOTER)
    .hook('preAction', (_, command) => finishUpgrade(command))
    .exitOverride();
  for (const [heading, commands] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program);
  }
  program.commandsGroup('Help:').helpCommand('help [command]', "Show a command's options.");
  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : USAGE_ERROR;
    } else {
      debug('The command failed', error);
      process.stderr.write(`belay: ${makeVisible(messageOf(error))}\n`);
      process.exitCode = 1;
    }
  }
}

/** Doctor reports an old launcher, and changes nothing. */
function finishUpgrade(command: Command): void {
  if (command.name() === 'doctor') return;
  try {
    upgradeLauncher(findHome(), ownRuntime());
  } catch (error) {
    warn([`Your agents still run an older Belay, because its launcher could not be updated: ${messageOf(error)}`]);
  }
}

/** Only for `--help`: main.ts answers a hook call before this module is loaded. */
function addHook(program: Command): void {
  program.command('hook').argument('<agent>').description("Answer one hook call, with the agent's payload on stdin.");
}
