import { InvalidArgumentError, type Command } from 'commander';
import { findHome } from '../../storage/home';

export function addConnect(program: Command): void {
  program
    .command('connect')
    .summary('Join stdin and stdout to a bridge.')
    .description('Join stdin and stdout to a bridge, for an ACP client that can only start a process.')
    .argument(
      '<url>',
      "The bridge's address. The token is BELAY_BRIDGE_TOKEN, or the one that serve generated.",
      bridgeUrl,
    )
    .action(async (url: URL, _options: unknown, command: Command) => {
      const [{ joinBridge }, { savedToken }, { isLoopback }] = await Promise.all([
        import('../../bridge/transport/stdio-client'),
        import('../../bridge/transport/token-file'),
        import('../../bridge/transport/admission'),
      ]);
      const isLocal = isLoopback(url.hostname);
      if (url.protocol === 'ws:' && !isLocal)
        command.error(`error: the token would cross the network to ${url.hostname} in the clear. Use wss://.`);
      const token = process.env.BELAY_BRIDGE_TOKEN || savedToken(findHome().folder, url);
      if (!token) {
        const why = isLocal ? `No \`belay serve --bridge\` has left a token for ${url.host}. Start one, or set` : 'Set';
        throw new Error(`${why} BELAY_BRIDGE_TOKEN to the bridge's token.`);
      }
      await joinBridge(url, token, process.stdin, process.stdout);
    });
}

function bridgeUrl(text: string): URL {
  if (/^wss?:\/\//.test(text) && URL.canParse(text)) return new URL(text);
  throw new InvalidArgumentError('Expected an address such as ws://127.0.0.1:5260/acp.');
}
