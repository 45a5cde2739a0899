import { Command, CommanderError } from 'commander';
import { description, version } from '../../package.json';
import { makeVisible, messageOf } from '../core/text';
import { debug } from '../storage/debug-log';
import { errorCode } from '../storage/files';
import { addConnect } from './bridge/connect';
import { addServe } from './bridge/serve';
import { addDiff } from './cassette/diff';
import { addRecord } from './cassette/record';
import { addReplay } from './cassette/replay';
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
import { addPrune } from './undo/prune';
import { addRewind } from './undo/rewind';
import { addUndo } from './undo/undo';

const COMMANDS: ((program: Command) => void)[] = [
  addCheck,
  addInstall,
  addUninstall,
  addDoctor,
  addBacktest,
  addServe,
  addConnect,
  addRecord,
  addReplay,
  addDiff,
  addStatus,
  addLog,
  addReport,
  addExport,
  addGrants,
  addReview,
  addFreeze,
  addUnfreeze,
  addRestore,
  addUndo,
  addRewind,
  addPrune,
];

const USAGE_ERROR = 2;

export async function runCommandLine(argv: string[]): Promise<void> {
  process.stdout.on('error', (error) => {
    // A reader such as `head` may stop early.
    if (errorCode(error) !== 'EPIPE') throw error;
    process.exit();
  });
  const program = new Command('belay').description(description).version(version).exitOverride();
  for (const add of COMMANDS) add(program);
  program.command('hook').argument('<agent>').description("answer one hook call, with the agent's payload on stdin");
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
