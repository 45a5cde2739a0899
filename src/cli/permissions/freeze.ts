import type { Command } from 'commander';
import { freeze } from '../../governor/status';
import { agentName, ALL_AGENTS, report, warnIfUnknown, withGovernor, type JsonOption } from '../common';

export function addFreeze(program: Command): void {
  program
    .command('freeze')
    .summary('Refuse every call of an agent.')
    .description('Refuse every call of an agent until you unfreeze it.')
    .argument('[agent]', `A name such as claude, or ${ALL_AGENTS}.`, agentName, ALL_AGENTS)
    .option('--json', 'Write the result as JSON.')
    .action((name: string, options: JsonOption) =>
      withGovernor(async (governor) => {
        const agent = name === ALL_AGENTS ? undefined : name;
        await freeze(governor, agent);
        warnIfUnknown(governor, agent);
        report(options, { agent: agent ?? null, frozen: true }, () => {
          return `${agent ?? 'Every agent'} is frozen. \`belay unfreeze ${name}\` lifts it.`;
        });
      }),
    );
}
