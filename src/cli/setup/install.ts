import { Argument, type Command } from 'commander';
import { INSTALLABLE_AGENTS, labelOf } from '../../agents/registry';
import { canonicalFolder } from '../../governor/call-context';
import { forgetContacts } from '../../governor/status';
import { ownRuntime } from '../../install/bundles';
import { failures, inspect } from '../../install/inspect';
import { installHooks, uninstallHooks } from '../../install/install';
import { findHome } from '../../storage/home';
import { report, withGovernor, type JsonOption } from '../common';

export function addInstall(program: Command): void {
  program
    .command('install')
    .summary('Protect an agent.')
    .description("Protect an agent, by adding Belay's hook to its user settings.")
    .addArgument(new Argument('<agent>').choices(INSTALLABLE_AGENTS))
    .option('--json', 'Write the result as JSON.')
    .action((agent: string, options: JsonOption) => {
      const home = findHome();
      const { file, before, after } = installHooks(agent, home, ownRuntime());
      const changed = before !== after;
      const { checks } = inspect(agent, home, canonicalFolder('.'));
      const remaining = failures(checks);
      const steps = remaining.map(({ finding, remedy = '' }) => `${finding} ${remedy}`);
      report(options, { agent, file, changed, remaining }, () =>
        [
          `Belay's hook is ${changed ? 'now' : 'already'} in ${file}.`,
          ...(steps.length > 0 ? steps : [`It protects ${labelOf(agent)} from its next session.`]),
          ...checks.flatMap(({ advice }) => advice ?? []),
        ].join('\n'),
      );
    });
}

export function addUninstall(program: Command): void {
  program
    .command('uninstall')
    .summary('Stop protecting an agent.')
    .description("Remove Belay's hook from an agent's user settings.")
    .addArgument(new Argument('<agent>').choices(INSTALLABLE_AGENTS))
    .option('--json', 'Write the result as JSON.')
    .action((agent: string, options: JsonOption) =>
      withGovernor((governor) => {
        const { file, before, after } = uninstallHooks(agent, governor.home);
        const changed = before !== after;
        forgetContacts(governor, agent);
        report(
          options,
          { agent, file, changed },
          () => `Belay's hook ${changed ? 'is removed from' : 'was not in'} ${file}.`,
        );
      }),
    );
}
