import type { Command } from 'commander';
import { report, warn, type JsonOption } from '../common';
import { orUsageError } from './record';

export function addDiff(program: Command): void {
  program
    .command('diff')
    .summary('Show where two recorded runs part.')
    .description('Show where two recorded runs part for good. It exits 0 if they agree, and 1 if not.')
    .argument('<good>', 'The cassette of the run that went well.')
    .argument('<bad>', 'The cassette to compare with it.')
    .option('--json', 'Write the fork and any earlier differences as JSON.')
    .action(async (goodFile: string, badFile: string, options: JsonOption, command: Command) => {
      const [{ Cassette, tornNotice }, { compareRuns, earlierDifferences }, { describeComparison }] = await Promise.all(
        [
          import('../../cassette/file/reader'),
          import('../../cassette/compare/compare'),
          import('../../cassette/compare/describe'),
        ],
      );
      const [good, bad] = await orUsageError(command, () => [new Cassette(goodFile), new Cassette(badFile)] as const);
      const comparison = await orUsageError(command, () => compareRuns(good, bad));
      warn([good, bad].filter(({ isTorn }) => isTorn).map(tornNotice));
      warn([good, bad].filter(({ length }) => length === 0).map(({ file }) => `${file} holds no exchanges.`));
      const { comparable, fork, cutShort } = comparison;
      const earlier = earlierDifferences(comparison);
      const lists = Object.entries({ earlier, cutShort }).filter(([, list]) => list.length > 0);
      report(options, { comparable, fork, ...Object.fromEntries(lists) }, () =>
        describeComparison(comparison, good, bad),
      );
      process.exitCode = comparable && !fork ? 0 : 1;
    });
}
