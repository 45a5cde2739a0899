import { InvalidArgumentError, type Command } from 'commander';
import { findHome } from '../storage/home';

export function addConnect(program: Command): void {
  program
    .command('connect')
    .description('join stdin and stdout to a bridge, for an ACP client that can only start a process')
    .argument('<url>', "the bridge's address; the token is BELAY_BRIDGE_TOKEN", bridgeUrl)
    .action(async (url: URL) => {
      const [{ joinBridge }, { savedToken }, { isLoopback }] = await Promise.all([
        import('../bridge/stdio-client'),
        import('../bridge/token-file'),
        import('../bridge/admission'),
      ]);
      if (url.protocol === 'ws:' && !isLoopback(url.hostname)) {
        throw new Error(`The token would cross the network to ${url.hostname} in the clear. Use wss://.`);
      }
      const token = process.env.BELAY_BRIDGE_TOKEN || savedToken(findHome().folder, url);
      if (!token) throw new Error("Set BELAY_BRIDGE_TOKEN to the bridge's token.");
      await joinBridge(url, token, process.stdin, process.stdout);
    });
}

function bridgeUrl(text: string): URL {
  if (/^wss?:\/\//.test(text) && URL.canParse(text)) return new URL(text);
  throw new InvalidArgumentError('Expected an address such as ws://127.0.0.1:5260/acp.');
}
