import { InvalidArgumentError, type Command } from 'commander';
import { rmSync } from 'node:fs';
import type { Bridge } from '../../bridge/bridge';
import { messageOf } from '../../core/text';
import { handleHook } from '../../hooks/handle';
import { Host } from '../../host/host';
import { ownBundle } from '../../storage/bundles';
import { agentName, warn, wholeNumber, withGovernor } from '../common';
import { Terminal } from '../terminal';
import { TerminalPrompt } from '../terminal-prompt';

interface ServeOptions {
  bridge?: boolean;
  agent?: string;
  port: number;
  allowOrigin?: string[];
  host: string;
  tlsCert?: string;
  tlsKey?: string;
  forwardPasses?: boolean;
  personAtClient?: boolean;
  record?: boolean;
  verbose?: boolean;
}

const MAX_PORT = 65_535;

export function addServe(program: Command): void {
  program
    .command('serve')
    .description('Answer requests in this terminal, with no editor.')
    .argument('[agent-command...]', 'With --bridge, after --: the command that starts the ACP agent.')
    .option('--verbose', 'Show the scores with each question.')
    .option('--bridge', 'Also serve ACP over WebSocket. The token is BELAY_BRIDGE_TOKEN, or a generated one.')
    .option('--agent <agent>', 'Give claude, codex, gemini or opencode for its profile, or any other name.', agentName)
    .option('--port <number>', "The bridge's port. 0 takes any free one.", portNumber, 5260)
    .option('--allow-origin <url>', 'A web page that may connect. Repeat it for more.', (url, all?: string[]) => [
      ...(all ?? []),
      url,
    ])
    .option('--host <address>', 'The address to listen on. Any but loopback needs TLS.', '127.0.0.1')
    .option('--tls-cert <file>', 'The TLS certificate, in PEM.')
    .option('--tls-key <file>', 'The TLS key, in PEM.')
    .option('--forward-passes', 'Send the client the requests that Belay has no objection to.')
    .option('--person-at-client', 'Show codes to the client, and take one as its next prompt.')
    .option('--record', 'Record each conversation as a cassette.')
    .action((agentCommand: string[], options: ServeOptions, command: Command) => {
      const given = Object.keys(options).some(
        (name) => name !== 'verbose' && command.getOptionValueSource(name) === 'cli',
      );
      if (!options.bridge && (given || agentCommand.length > 0)) command.error('error: These arguments need --bridge.');
      return serve(agentCommand, options, command);
    });
}

function serve(agentCommand: string[], options: ServeOptions, command: Command): Promise<void> {
  return withGovernor(async (governor) => {
    const terminal = Terminal.open(governor.home.folder);
    governor.useWorkers(ownBundle('pipeline-worker.js'));
    const host = new Host(governor, terminal ? 'terminal' : 'none', handleHook);
    host.on('trouble', (message) => warn([message]));
    const prompt = terminal && new TerminalPrompt(terminal, host, options.verbose);
    let bridge: Bridge | undefined;
    let tokenFile: string | undefined;
    try {
      if (options.bridge) bridge = await makeBridge(host, agentCommand, options, command);
      const stopped = stopRequested();
      await host.listen([process.cwd()]);
      if (bridge) tokenFile = await openBridge(bridge, terminal);
      if (!prompt) {
        const answerers = [bridge && 'a bridge client', host.phone.isPaired && 'your phone']
          .filter(Boolean)
          .join(' or ');
        const consequence = answerers ? `only ${answerers} can answer` : 'what needs a person is refused';
        warn([`There is no terminal to ask in, so ${consequence}.`]);
      }
      warn(governor.faultsIn(await governor.contextAt('.')));
      process.stdout.write('ready\n');
      await (prompt ? Promise.race([stopped, prompt.closed]) : stopped);
    } finally {
      if (tokenFile) rmSync(tokenFile, { force: true });
      await bridge?.close();
      await host.close();
      terminal?.close();
    }
  });
}

async function makeBridge(host: Host, words: string[], options: ServeOptions, command: Command): Promise<Bridge> {
  const [{ Bridge }, { agentNameOf, ACP_PROFILES }, { newToken }] = await Promise.all([
    import('../../bridge/bridge'),
    import('../../bridge/acp/profiles'),
    import('../../bridge/transport/admission'),
  ]);
  const {
    agent = agentNameOf(words),
    allowOrigin = [],
    forwardPasses = false,
    personAtClient = false,
    record = false,
  } = options;
  const agentCommand = words.length > 0 ? words : ACP_PROFILES.get(agent)?.command;
  if (!agentCommand)
    command.error("error: give the agent's command after --, as in: belay serve --bridge -- gemini --acp");
  try {
    return new Bridge({
      ...{ host, agent, forwardPasses, personAtClient, record },
      ...{ command: agentCommand, cwd: process.cwd(), env: process.env },
      ...{ address: options.host, port: options.port, tlsCert: options.tlsCert, tlsKey: options.tlsKey },
      token: process.env.BELAY_BRIDGE_TOKEN || newToken(),
      allowedOrigins: allowOrigin,
    });
  } catch (error) {
    command.error(`error: ${messageOf(error)}`);
  }
}

/** Returns the file that holds the token, if Belay generated it. */
async function openBridge(bridge: Bridge, terminal: Terminal | undefined): Promise<string | undefined> {
  const { host, token, allowedOrigins } = bridge.options;
  await bridge.on('log', (line) => warn([line])).listen();
  process.stdout.write(`${bridge.url}\n`);
  if (allowedOrigins.length === 0) warn(['No web page may connect until you name it with --allow-origin.']);
  if (process.env.BELAY_BRIDGE_TOKEN) return undefined;
  const { saveToken } = await import('../../bridge/transport/token-file');
  const file = saveToken(host.governor.home.folder, bridge.url, token);
  terminal?.write(`Token: ${token}\n`);
  warn([`The token is in ${file}, where \`belay connect\` finds it.`]);
  return file;
}

function portNumber(text: string): number {
  if (wholeNumber(text) > MAX_PORT) throw new InvalidArgumentError(`Expected a port from 0 to ${MAX_PORT}.`);
  return Number(text);
}

function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    // A second Ctrl+C must not cut short the ending of a bridge's agents.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve());
  });
}
