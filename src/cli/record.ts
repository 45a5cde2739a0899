import { rmSync } from 'node:fs';
import type { Command } from 'commander';
import { makeVisible, messageOf, plural } from '../core/text';
import { report, warn, type JsonOption } from './common';

export interface RouteOptions {
  upstream?: string;
  env?: string;
}

export function addRecord(program: Command): void {
  program
    .command('record')
    .description("run an agent, and record its traffic with the model provider; exits with the agent's code")
    .usage('--out FILE [options] -- COMMAND')
    .argument('<command...>', 'the agent and its arguments')
    .requiredOption('--out <file>', 'the new cassette, best named NAME.cassette.json')
    .option('--upstream <url>', "the provider's base address; known agents need none")
    .option('--env <name>', 'the variable that gives the command its base address; known agents need none')
    .option('--json', 'end with a summary as one line of JSON')
    .action(async (words: string[], options: RouteOptions & JsonOption & { out: string }, command: Command) => {
      const [{ AgentCommand }, { startRecording }, { PRIVACY_NOTICE }] = await Promise.all([
        import('../cassette/agent-command'),
        import('../cassette/record/recorder'),
        import('../cassette/format'),
      ]);
      const agent = orUsageError(command, () => new AgentCommand(words, options).withUpstream());
      const { out } = options;
      const recording = await startRecording({
        out,
        upstream: agent.upstream,
        origin: agent.origin,
        onWarning: (text) => warn([text]),
      });
      warn([`Recording to ${out}. ${PRIVACY_NOTICE}`]);
      const { recorder } = recording;
      let exitCode: number;
      try {
        exitCode = await agent.run(recording.url);
      } catch (error) {
        await recording.close();
        if (recorder.count === 0) rmSync(out);
        throw error;
      }
      await recording.close();
      const hint = recorder.count === 0 ? ' No request reached the recorder, or none was answered.' : '';
      warn([`Recorded ${plural(recorder.count, 'exchange')} in ${out}.${hint}`]);
      if (options.json)
        report(options, { file: out, exchanges: recorder.count, fault: recorder.fault, exitCode }, () => '');
      process.exitCode = exitCode || (recorder.fault ? 1 : 0);
    });
}

export function orUsageError<Result>(command: Command, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    return command.error(`error: ${makeVisible(messageOf(error))}`);
  }
}
