import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import { makeVisible, onOneLine, plural, truncate } from '../../core/text';
import { canonicalFolder } from '../../governor/call-context';
import type { Governor } from '../../governor/governor';
import { rewindStartOf } from '../../governor/sessions/rewind-start';
import type { Reverted, RevertRequest } from '../../workspace/revert/request';
import { revertedLines } from '../../workspace/revert/revert-text';
import { report, withGovernor, type JsonOption } from '../common';
import { entryPath, repeated, requireWritableStore } from './common';

interface RewindOptions extends JsonOption {
  path?: string[];
  keep?: string[];
  force?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  cwd?: string;
}

const MAX_TITLE = 100;

export function addRewind(program: Command): void {
  program
    .command('rewind')
    .summary("Take back an agent's latest turn.")
    .description("Take back an agent's latest turn, and leave your own edits alone.")
    .argument(
      '[id]',
      'A turn or a call, as `belay report` shows them: all that its session did from there on is taken back.',
    )
    .option('--path <path>', 'Take back only this file, folder or database. May be repeated.', repeated)
    .option('--keep <path>', 'Leave this file, folder or database as it is. May be repeated.', repeated)
    .option('--force', 'Also replace newer work, and take back commits that may be yours. All that is saved first.')
    .option('--dry-run', 'Show what would change, and change nothing.')
    .option('--yes', 'Do not ask first.')
    .option('--cwd <dir>', 'A folder of the workspace.')
    .option('--json', 'Write the result as JSON.')
    .action((id: string | undefined, options: RewindOptions) =>
      withGovernor((governor) => rewind(governor, id, options)),
    );
}

async function rewind(governor: Governor, id: string | undefined, options: RewindOptions): Promise<void> {
  const { cwd = '.', dryRun = false, yes = false, force } = options;
  requireWritableStore(governor.home);
  const workspaces = await governor.stores.workspaces();
  const [paths, keep] = [options.path, options.keep].map((given) =>
    given?.map((path) => entryPath(workspaces, path, cwd)),
  );
  const root = workspaces.rootAt(cwd);
  if (!workspaces.existing()?.log.upkeep.has(root))
    throw new Error(`There is nothing to rewind: no agent has changed ${root}.`);
  const request: RevertRequest = {
    kind: 'rewind',
    from: rewindStartOf(governor, id),
    folder: canonicalFolder(cwd),
    paths,
    keep,
    force,
  };
  if (!dryRun && !yes) {
    const preview = await governor.revert(root, { ...request, dryRun: true });
    process.stderr.write(`${makeVisible(describe(preview, { dryRun: true }))}\n`);
    if (!(await isConfirmed())) return;
    request.digest = preview.digest;
  }
  const result = await governor.revert(root, { ...request, dryRun });
  report(options, { ...result, dryRun }, () => describe(result, { dryRun }));
  if (result.failed.length > 0) process.exitCode = 1;
}

async function isConfirmed(): Promise<boolean> {
  if (!process.stdin.isTTY) {
    process.stderr.write('belay: Nothing was changed. There is no terminal to ask in, so pass --yes to rewind.\n');
    process.exitCode = 2;
    return false;
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question('Rewind? [y/N] ').catch(() => '');
  terminal.close();
  if (/^y(?:es)?$/i.test(answer.trim())) return true;
  process.stderr.write('Nothing was changed.\n');
  process.exitCode = 1;
  return false;
}

function describe(result: Reverted, options: { dryRun: boolean }): string {
  if (result.kind !== 'rewind') return '';
  const { agent, calls, title } = result;
  const heading = `${options.dryRun ? 'This takes' : 'Taking'} back ${plural(calls, 'call')} by ${agent}, to before "${truncate(onOneLine(title), MAX_TITLE)}".`;
  return [heading, ...revertedLines(result, canonicalFolder('.'), options)].join('\n');
}
