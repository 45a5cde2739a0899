import type { Command } from 'commander';
import { Host } from '../governor/host';
import { handleHook } from '../hooks/handle';
import { warn, withGovernor } from './common';
import { openControllingTerminal, TerminalPrompt } from './terminal-prompt';

export function addServe(program: Command): void {
  program
    .command('serve')
    .description('run the host without an editor, and ask in this terminal')
    .action(() =>
      withGovernor(async (governor) => {
        const terminal = openControllingTerminal();
        const host = new Host(governor, terminal ? 'terminal' : 'none', handleHook);
        host.on('trouble', (message) => warn([message]));
        const stopped = stopRequested();
        await host.listen([process.cwd()]);
        const prompt = terminal && new TerminalPrompt(terminal, host);
        if (!prompt) warn(['There is no terminal to ask in, so what needs a person is refused.']);
        warn(governor.faultsIn(await governor.settingAt('.')));
        process.stdout.write('ready\n');
        await (prompt ? Promise.race([stopped, prompt.closed]) : stopped);
        await host.close();
        prompt?.close();
      }),
    );
}

function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => resolve());
  });
}
