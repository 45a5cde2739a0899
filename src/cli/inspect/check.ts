import { createInterface } from 'node:readline';
import { Option, type Command } from 'commander';
import { DEFAULT_AGENT } from '../../agents/registry';
import { SHELLS, type Action, type Shell } from '../../core/action';
import type { Verdict } from '../../core/arbiter/verdict';
import { isRecord } from '../../core/record';
import { shellWord } from '../../core/shell-word';
import { messageOf, onOneLine } from '../../core/text';
import { explainVerdict } from '../../governor/wording/person-text';
import { agentName, drained, existingFolder, report, warn, withGovernor, type JsonOption } from '../common';

interface CheckOptions extends JsonOption {
  cwd?: string;
  agent: string;
  shell: Shell;
  batch?: boolean;
  verbose?: boolean;
}

const HINT = 'A command with options of its own goes after --, as in: belay check -- git reset --hard\n';

export function addCheck(program: Command): void {
  program
    .command('check')
    .summary('Explain what Belay would do about a command.')
    .description(
      'Explain what Belay would do about a command, and run nothing. It exits 0 if the command would pass, and 1 if not.',
    )
    .usage('[options] -- COMMAND')
    .argument('[command...]', 'A command line as one argument, or a program and its arguments.')
    .option('--cwd <dir>', 'The folder that the command would run in.', existingFolder)
    .option('--agent <agent>', 'Whose trust applies.', agentName, DEFAULT_AGENT)
    .addOption(new Option('--shell <shell>', 'The language of the command.').choices(SHELLS).default('bash'))
    .option('--batch', 'Read lines of {"command", "shell"?} and write one JSON verdict a line.')
    .option('--verbose', 'Show the scores too.')
    .option('--json', 'Write the verdict as JSON.')
    .configureOutput({ outputError: (text, write) => write(text.includes('unknown option') ? text + HINT : text) })
    .action(async (words: string[], options: CheckOptions, command: Command) => {
      if (Boolean(options.batch) === words.length > 0)
        command.error('error: Give either a command after --, or --batch.');
      await withGovernor(async (governor) => {
        const context = await governor.contextAt(options.cwd ?? '.');
        const preview = governor.previewer(options.agent, context);
        warn(governor.faultsIn(context));
        if (options.batch) return checkBatch(preview, options.shell, command);
        const verdict = await preview({
          kind: 'shell',
          command: commandLine(words, options.shell),
          shell: options.shell,
        });
        report(options, verdict, () => explainVerdict(verdict, options));
        process.exitCode = verdict.allowed ? 0 : 1;
      });
    });
}

/** The user's shell has already split several words, so those that held spaces get their quotes back. */
function commandLine(words: string[], shell: Shell): string {
  if (words.length === 1) return words.join('');
  const quote = (word: string): string =>
    shell === 'cmd' ? `"${word}"` : shell === 'bash' ? shellWord(word) : `'${word.replaceAll("'", "''")}'`;
  return words.map((word) => (/[\s'"]|^$/.test(word) ? quote(word) : word)).join(' ');
}

async function checkBatch(
  preview: (action: Action) => Promise<Verdict>,
  shell: Shell,
  command: Command,
): Promise<void> {
  let number = 0;
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    number++;
    if (line.trim() === '') continue;
    let action: Action;
    try {
      action = readRow(line, shell);
    } catch (error) {
      process.stdin.destroy();
      command.error(`error: line ${number}: ${onOneLine(messageOf(error))}`);
    }
    const verdict = await preview(action);
    // The lines that came together are answered in one write.
    if (process.stdout.writableCorked === 0) {
      process.stdout.cork();
      setImmediate(() => process.stdout.uncork());
    }
    process.stdout.write(`${JSON.stringify(verdict)}\n`);
    await drained();
  }
}

function readRow(line: string, defaultShell: Shell): Action {
  const row: unknown = JSON.parse(line.trim());
  if (!isRecord(row) || typeof row.command !== 'string') throw new Error('expected an object with a "command" string');
  const shell = SHELLS.find((name) => name === (row.shell ?? defaultShell));
  if (!shell) throw new Error(`"shell" must be one of ${SHELLS.join(', ')}`);
  return { kind: 'shell', command: row.command, shell };
}
