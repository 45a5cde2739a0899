import { Argument, type Command } from 'commander';
import { INSTALLABLE_AGENTS } from '../../agents/registry';
import { describeDiagnosis, diagnose } from '../../install/doctor';
import { existingFolder, report, withGovernor, type JsonOption } from '../common';

export function addDoctor(program: Command): void {
  program
    .command('doctor')
    .summary('Check that each agent is protected.')
    .description("Check that each agent's hook is installed, switched on and able to refuse.")
    .addArgument(new Argument('[agent]').choices(INSTALLABLE_AGENTS))
    .option('--cwd <dir>', 'The project to check.', existingFolder, '.')
    .option('--json', 'Write the result as JSON.')
    .action((agent: string | undefined, options: JsonOption & { cwd: string }) =>
      withGovernor(async (governor) => {
        const diagnosis = await diagnose(governor, options.cwd, agent ? [agent] : undefined);
        report(options, diagnosis, () => describeDiagnosis(diagnosis));
        if (!diagnosis.ok) process.exitCode = 1;
      }),
    );
}
