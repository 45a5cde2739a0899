import { realpathSync } from 'node:fs';
import { Argument, type Command } from 'commander';
import { INSTALLABLE, installHooks, uninstallHooks, type InstallableAgent } from '../hooks/install';
import { findHome } from '../storage/home';
import { report, withGovernor, type JsonOption } from './common';

function agentArgument(): Argument {
  return new Argument('<agent>').choices(Object.keys(INSTALLABLE));
}

export function addInstall(program: Command): void {
  program
    .command('install')
    .description("add Belay's hook to an agent's user settings")
    .addArgument(agentArgument())
    .option('--json', 'write the result as JSON')
    .action((agent: InstallableAgent, options: JsonOption) => {
      const { file, changed } = installHooks(agent, findHome(), {
        executable: process.execPath,
        cli: realpathSync(__filename),
      });
      report(options, { agent, file, changed }, () =>
        changed
          ? `Belay's hook is now in ${file}. It protects ${INSTALLABLE[agent]} from its next session.`
          : `Belay's hook is already in ${file}.`,
      );
    });
}

export function addUninstall(program: Command): void {
  program
    .command('uninstall')
    .description("remove Belay's hook from an agent's user settings")
    .addArgument(agentArgument())
    .option('--json', 'write the result as JSON')
    .action((agent: InstallableAgent, options: JsonOption) =>
      withGovernor(({ home, keeper }) => {
        const { file, changed } = uninstallHooks(home);
        keeper.read((ledger) => ledger.forgetContacts(agent));
        report(
          options,
          { agent, file, changed },
          () => `Belay's hook ${changed ? 'is removed from' : 'was not in'} ${file}.`,
        );
      }),
    );
}
