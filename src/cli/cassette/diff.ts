import type { Command } from 'commander';
import { report, warn, type JsonOption } from '../common';
import { orUsageError } from './record';

export function addDiff(program: Command): void {
  program
    .command('diff')
    .description('show where two recorded runs part; exits 0 if they agree, else 1')
    .argument('<good>', 'the cassette of the run that went well')
    .argument('<bad>', 'the cassette to compare with it')
    .option('--json', 'write {"comparable", "fork"} as JSON')
    .action(async (goodFile: string, badFile: string, options: JsonOption, command: Command) => {
      const [{ Cassette, tornNotice }, { compareRuns }, { describeComparison }] = await Promise.all([
        import('../../cassette/file/reader'),
        import('../../cassette/compare/compare'),
        import('../../cassette/compare/describe'),
      ]);
      const [good, bad] = await orUsageError(command, () => [new Cassette(goodFile), new Cassette(badFile)] as const);
      const comparison = await orUsageError(command, () => compareRuns(good, bad));
      warn([good, bad].filter(({ isTorn }) => isTorn).map(tornNotice));
      warn([good, bad].filter(({ length }) => length === 0).map(({ file }) => `${file} holds no exchanges.`));
      const { comparable, fork } = comparison;
      report(options, { comparable, fork }, () => describeComparison(comparison, good, bad));
      process.exitCode = comparable && !fork ? 0 : 1;
    });
}
