import type { Command } from 'commander';
import { messageOf, plural } from '../../core/text';
import { exportWorker } from '../../export/client';
import { logsAddress } from '../../ledger/export-progress';
import { findHome } from '../../storage/home';
import { report, warn, type JsonOption } from '../common';

export function addExport(program: Command): void {
  program
    .command('export')
    .summary('Send the ledger to an OpenTelemetry collector.')
    .description("Send the ledger's new entries to an OpenTelemetry collector. It exits 1 if any are left waiting.")
    .requiredOption('--otlp <url>', "The collector's base address. Headers come from BELAY_OTLP_HEADERS.")
    .option('--json', 'Write the result as JSON.')
    .action(async (options: JsonOption & { otlp: string }, command: Command) => {
      try {
        logsAddress(options.otlp);
      } catch (error) {
        command.error(`error: ${messageOf(error)}`);
      }
      const worker = exportWorker(findHome().folder);
      const result = await worker.call('sendOnce', options.otlp).finally(() => worker.close());
      const { collector, sent, waiting, fault, warnings } = result;
      warn(fault ? [...warnings, fault] : warnings);
      const rest = waiting > 0 ? ` ${plural(waiting, 'entry is', 'entries are')} still waiting.` : '';
      report(options, result, () => `Sent ${plural(sent, 'new entry', 'new entries')} to ${collector}.${rest}`);
      if (fault) process.exitCode = 1;
    });
}
