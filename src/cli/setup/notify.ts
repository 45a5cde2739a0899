import { InvalidArgumentError, type Command } from 'commander';
import { renderUnicodeCompact } from 'uqr';
import { messageOf } from '../../core/text';
import type { Governor } from '../../governor/governor';
import { PendingCode } from '../../governor/grants/pending-grant';
import { hostOf } from '../../governor/notify/ntfy';
import { forgetPairing } from '../../governor/notify/pairing';
import { Phone } from '../../host/phone/phone';
import { DEFAULT_SERVER, describePairing, pairPhone, sendTest, serverAddress } from '../../host/phone/setup';
import { report, withGovernor, type JsonOption } from '../common';
import { askForCode, withTerminal } from '../permissions/confirm';
import type { Terminal } from '../terminal';

/** What is written on the alternate screen stays out of the scrollback, where an agent could later read it. */
const ALTERNATE_SCREEN = { enter: '\x1b[?1049h\x1b[H', leave: '\x1b[2J\x1b[?1049l' };
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

export function addNotify(program: Command): void {
  const notify = program.command('notify').description('Answer requests from your phone, through ntfy.');
  const add = (name: string, description: string): Command =>
    notify.command(name).description(description).option('--json', 'Write the result as JSON.');

  add('setup', 'Pair a phone, once you type a confirmation code.')
    .option('--server <url>', 'The ntfy server.', server, DEFAULT_SERVER)
    .action((options: JsonOption & { server: string }) =>
      withGovernor(async (governor) => {
        await withTerminal(governor, notify, (terminal) => setUp(governor, terminal, options.server));
        const paired = `Your phone is paired, through ${hostOf(options)}. \`belay notify off\` ends that.`;
        report(options, { paired: true, server: options.server }, () => paired);
      }),
    );

  add('test', 'Send a test message to the phone.').action((options: JsonOption) =>
    withGovernor(async ({ home }) => {
      const host = await sendTest(home.folder);
      report(options, { sent: true }, () => `${host} has taken a test message for your phone.`);
    }),
  );

  add('off', "Forget the phone's topic.").action((options: JsonOption) =>
    withGovernor(({ home }) => {
      const wasPaired = forgetPairing(home.folder);
      report(options, { paired: false, wasPaired }, () =>
        wasPaired ? 'Belay has forgotten the topic. Its codes and buttons no longer work.' : 'No phone was paired.',
      );
    }),
  );
}

async function setUp(governor: Governor, terminal: Terminal, address: string): Promise<void> {
  terminal.write(`${describePairing(address, { isReplacing: new Phone(governor).isPaired })}\n`);
  const answer = await askForCode(governor, terminal, new PendingCode(address, governor.now), 'to go on, or "no"');
  if (answer !== 'granted') throw new Error('No phone was paired.');

  const stopped = new AbortController();
  const stop = (): void => stopped.abort();
  let leaveScreen = '';
  const screen = {
    askForToken: (why: string) => terminal.readUnseen(`${why}\nPaste it here, where it will not be shown: `),
    showTopic(link: string, steps: string[]) {
      for (const signal of STOP_SIGNALS) process.on(signal, stop);
      leaveScreen = ALTERNATE_SCREEN.leave;
      // White on black whatever the theme, since not every camera reads a code that is inverted.
      const code = renderUnicodeCompact(link, { border: 2 }).replace(/^.+$/gm, '\x1b[97;40m$&\x1b[0m');
      terminal.write(`${ALTERNATE_SCREEN.enter}${code}\n${steps.join('\n')}\nWaiting for it. Ctrl+C cancels.`);
    },
  };
  try {
    await pairPhone(governor.home.folder, address, screen, stopped.signal);
  } finally {
    terminal.write(leaveScreen);
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  }
}

function server(text: string): string {
  try {
    return serverAddress(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}
