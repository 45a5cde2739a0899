import { Command, CommanderError } from 'commander';
import { description, version } from '../../package.json';
import { makeVisible, messageOf } from '../core/text';
import { errorCode } from '../storage/files';
import { addBacktest } from './backtest';
import { addCheck } from './check';
import { addConnect } from './connect';
import { addDiff } from './diff';
import { addDoctor } from './doctor';
import { addFreeze } from './freeze';
import { addInstall, addUninstall } from './install';
import { addLog } from './log';
import { addRecord } from './record';
import { addReplay } from './replay';
import { addRestore } from './restore';
import { addServe } from './serve';
import { addStatus } from './status';
import { addUndo } from './undo';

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
  addFreeze,
  addRestore,
  addUndo,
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
      process.stderr.write(`belay: ${makeVisible(messageOf(error))}\n`);
      process.exitCode = 1;
    }
  }
}
