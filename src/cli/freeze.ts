import type { Command } from 'commander';
import { freeze } from '../governor/supervisor';
import { agentName, report, warnIfUnknown, withGovernor, type JsonOption } from './common';

export function addFreeze(program: Command): void {
  program
    .command('freeze')
    .description('refuse every call of an agent until it is restored')
    .argument('[agent]', 'every agent, if none is named', agentName)
    .option('--json', 'write the result as JSON')
    .action((agent: string | undefined, options: JsonOption) =>
      withGovernor((governor) => {
        freeze(governor, agent);
        if (agent !== undefined) warnIfUnknown(governor, agent);
        report(options, { agent: agent ?? null, frozen: true }, () => {
          return `${agent ?? 'Every agent'} is frozen. \`belay restore ${agent ?? 'AGENT'} L4\` lifts it.`;
        });
      }),
    );
}
