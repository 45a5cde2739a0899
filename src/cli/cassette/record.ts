import type { Command } from 'commander';
import { makeVisible, messageOf, plural } from '../../core/text';
import { report, warn, type JsonOption } from '../common';

export interface RouteOptions {
  upstream?: string;
  env?: string;
}

export function addRecord(program: Command): void {
  program
    .command('record')
    .summary('Run an agent, and record it as a cassette.')
    .description("Run an agent, and record its traffic with the model provider. It exits with the agent's code.")
    .usage('--out FILE [options] -- COMMAND')
    .argument('<command...>', 'The agent and its arguments.')
    .requiredOption('--out <file>', 'The new cassette, best named NAME.cassette.json.')
    .option('--upstream <url>', "The provider's base address. Known agents need none.")
    .option('--env <name>', 'The variable that gives the command its base address. Known agents need none.')
    .option('--json', "Write a summary as JSON, and the agent's output to stderr.")
    .action(async (words: string[], options: RouteOptions & JsonOption & { out: string }, command: Command) => {
      const [{ AgentCommand }, { startRecording }, { PRIVACY_NOTICE }] = await Promise.all([
        import('../../cassette/agent-command'),
        import('../../cassette/record/recorder'),
        import('../../cassette/file/format'),
      ]);
      const { out, json } = options;
      const agent = await orUsageError(command, () => new AgentCommand(words, options).withUpstream());
      const { upstream, origin } = agent;
      const recording = await orUsageError(command, () =>
        startRecording({ out, upstream, origin, onWarning: (text) => warn([text]) }),
      );
      warn([`Recording to ${out}. ${PRIVACY_NOTICE}`]);
      const run = (): Promise<number> => agent.run(recording.url, { keepsStdout: json });
      const exitCode = await orUsageError(command, run).finally(() => recording.close());
      const { count, fault = null } = recording.recorder;
      const hint = count === 0 ? ' No request reached the recorder, or none was answered.' : '';
      warn([`Recorded ${plural(count, 'exchange')} in ${out}.${hint}`]);
      if (json) report(options, { file: out, exchanges: count, fault, exitCode }, () => '');
      process.exitCode = exitCode || (fault ? 1 : 0);
    });
}

/** What stops a command before its work begins exits 2, so that it cannot pass for a miss or a fork. */
export async function orUsageError<Result>(command: Command, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    return command.error(`error: ${makeVisible(messageOf(error))}`);
  }
}
