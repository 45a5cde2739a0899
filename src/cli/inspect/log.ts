import type { Command } from 'commander';
import { plural } from '../../core/text';
import { logLine } from '../../governor/person-text';
import type { ChainCheck } from '../../ledger/chain';
import type { ResilientLedger } from '../../ledger/resilient-ledger';
import { drained, report, wholeNumber, withGovernor, type JsonOption } from '../common';

interface LogOptions extends JsonOption {
  limit?: number;
  verify?: boolean;
}

const LINES_FOR_A_PERSON = 50;

export function addLog(program: Command): void {
  program
    .command('log')
    .description('show the latest verdicts, oldest first')
    .option('--limit <n>', `how many (default: ${LINES_FOR_A_PERSON}, or all with --json)`, wholeNumber)
    .option('--verify', 'check the hash chain instead; exits 1 if it is broken')
    .option('--json', 'write one verdict a line, with its answer and outcome')
    .action((options: LogOptions) =>
      withGovernor(({ ledger }) => (options.verify ? verify(ledger, options) : list(ledger, options))),
    );
}

function verify(ledger: ResilientLedger, options: LogOptions): void {
  const check: ChainCheck = ledger.read((open) => open.verify()) ?? { intact: true, entries: 0 };
  if (ledger.fault) throw new Error(ledger.fault);
  report(options, check, () =>
    check.intact
      ? `The hash chain is intact: ${plural(check.entries, 'entry', 'entries')}.`
      : `The hash chain is broken: entry ${check.entry} ${check.problem}.`,
  );
  process.exitCode = check.intact ? 0 : 1;
}

async function list(ledger: ResilientLedger, options: LogOptions): Promise<void> {
  const limit = options.limit ?? (options.json ? Number.MAX_SAFE_INTEGER : LINES_FOR_A_PERSON);
  const verdicts = ledger.read((open) => open.latest(limit)) ?? [];
  if (ledger.fault) throw new Error(ledger.fault);
  let isEmpty = true;
  for (const verdict of verdicts) {
    isEmpty = false;
    report(options, verdict, () => logLine(verdict));
    await drained();
  }
  if (isEmpty && limit > 0 && !options.json) process.stdout.write('No verdicts yet.\n');
}
