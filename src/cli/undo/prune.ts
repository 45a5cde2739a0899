import type { Command } from 'commander';
import { formatBytes } from '../../core/text';
import { report, withGovernor, type JsonOption } from '../common';

interface PruneOptions extends JsonOption {
  approved?: boolean;
  all?: boolean;
  cwd?: string;
}

export function addPrune(program: Command): void {
  program
    .command('prune')
    .summary('Free room by deleting saved copies of files.')
    .description(
      'Free room by deleting earlier versions of files, in every workspace. What may be an only copy is kept.',
    )
    .option('--approved', 'Also delete what was saved for actions that you approved.')
    .option('--all', 'Delete every stored copy of every file, so that nothing from before now can be undone.')
    .option('--cwd <dir>', 'A folder whose policy gives the limits.')
    .option('--json', 'Write the result as JSON.')
    .action((options: PruneOptions) =>
      withGovernor(async (governor) => {
        const { policy } = await governor.contextAt(options.cwd ?? '.');
        const reach = options.all ? 'all' : options.approved ? 'approved' : 'history';
        const pruned = (await governor.stores.workspaces()).prune(policy.snapshots, reach);
        report(
          options,
          pruned,
          () => `Freed ${formatBytes(pruned.freedBytes)}. Belay still keeps ${formatBytes(pruned.keptBytes)}.`,
        );
      }),
    );
}
