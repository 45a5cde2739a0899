import type { Command } from 'commander';
import { backtest, transcriptsFolder } from '../../backtest/backtest';
import { describeBacktest } from '../../backtest/report';
import { report, withGovernor, type JsonOption } from '../common';

const CLEAR_LINE = '\r\x1b[K';

export function addBacktest(program: Command): void {
  program
    .command('backtest')
    .summary('Try the policy on past Claude Code sessions.')
    .description('Report what the policy would have stopped in past Claude Code transcripts.')
    .argument('[dir]', "A folder of transcripts, or one of them. The default is Claude Code's projects folder.")
    .option('--json', 'Write the result as JSON.')
    .action((source: string | undefined, options: JsonOption) =>
      withGovernor(async (governor) => {
        const { isTTY } = process.stderr;
        let shown = -1;
        const onProgress = (fraction: number): void => {
          const percent = Math.floor(100 * fraction);
          if (isTTY && percent > shown) process.stderr.write(`${CLEAR_LINE}Reading transcripts: ${(shown = percent)}%`);
        };
        const result = await backtest(governor, source ?? transcriptsFolder(governor.home), { onProgress });
        if (isTTY) process.stderr.write(CLEAR_LINE);
        report(options, result, () => describeBacktest(result));
        if (result.calls === 0 && result.unreadable.count > 0) process.exitCode = 1;
      }),
    );
}
