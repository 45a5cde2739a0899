import type { Command } from 'commander';
import { plural } from '../../core/text';
import type { Governor } from '../../governor/governor';
import { logLine } from '../../governor/wording/person-text';
import type { ChainCheck } from '../../ledger/chain';
import { selectVerdicts } from '../../ledger/queries/verdicts';
import type { ResilientLedger } from '../../ledger/resilient-ledger';
import {
  drained,
  existingFolder,
  moment,
  report,
  wholeNumber,
  withGovernor,
  workspaceOf,
  type JsonOption,
} from '../common';

interface LogOptions extends JsonOption {
  limit?: number;
  verify?: boolean;
  since?: number;
  session?: string;
  cwd?: string;
  stopped?: boolean;
}

const LINES_FOR_A_PERSON = 50;

export function addLog(program: Command): void {
  program
    .command('log')
    .summary('List the latest calls, and what Belay did about each.')
    .description('List the latest calls, oldest first, and what Belay did about each.')
    .option('--limit <n>', `How many. The default is ${LINES_FOR_A_PERSON}, or all with --json.`, wholeNumber)
    .option('--since <time>', 'Only those since then, such as 8h or 2026-03-01.', moment)
    .option('--session <id>', 'Only those of one session, as `belay report` shows it.')
    .option('--cwd <dir>', "Only those of that folder's workspace.", existingFolder)
    .option('--stopped', 'Only the calls that were asked about or refused.')
    .option('--verify', 'Check the hash chain instead. It exits 1 if it is broken.')
    .option('--json', 'Write one verdict a line, with its answer and outcome.')
    .action((options: LogOptions) =>
      withGovernor((governor) => (options.verify ? verify(governor.stores.ledger, options) : list(governor, options))),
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

async function list(governor: Governor, options: LogOptions): Promise<void> {
  const { ledger } = governor.stores;
  const { since, session, cwd, stopped } = options;
  const limit = options.limit ?? (options.json ? Number.MAX_SAFE_INTEGER : LINES_FOR_A_PERSON);
  const workspace = cwd === undefined ? undefined : await workspaceOf(governor, cwd);
  const filter = { since, session, workspace, result: stopped ? ('stopped' as const) : undefined };
  const rows = ledger.readOrThrow((open) => selectVerdicts<{ id: string }>(open, 'id', { ...filter, limit })) ?? [];
  for (const { id } of rows.reverse()) {
    const verdict = ledger.readOrThrow((open) => open.verdict(id));
    if (!verdict) continue;
    report(options, verdict, () => logLine(verdict));
    await drained();
  }
  const isFiltered = Object.values(filter).some((value) => value !== undefined);
  if (rows.length === 0 && limit > 0 && !options.json)
    process.stdout.write(isFiltered ? 'No verdict matches.\n' : 'No verdicts yet.\n');
}
