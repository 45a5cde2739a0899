import type { Command } from 'commander';
import { plural } from '../../core/text';
import type { Governor } from '../../governor/governor';
import { logLine } from '../../governor/person-text';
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
    .description('show the latest verdicts, oldest first')
    .option('--limit <n>', `how many (default: ${LINES_FOR_A_PERSON}, or all with --json)`, wholeNumber)
    .option('--since <time>', 'only those since then, such as 8h or 2026-03-01', moment)
    .option('--session <id>', 'only those of one session, as `belay report` shows it')
    .option('--cwd <dir>', "only those of that folder's workspace", existingFolder)
    .option('--stopped', 'only the calls that were asked about or refused')
    .option('--verify', 'check the hash chain instead; exits 1 if it is broken')
    .option('--json', 'write one verdict a line, with its answer and outcome')
    .action((options: LogOptions) =>
      withGovernor((governor) => (options.verify ? verify(governor.ledger, options) : list(governor, options))),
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
  const { ledger } = governor;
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
