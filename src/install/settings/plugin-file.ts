import callHook from '../../agents/plugins/call-hook.js?raw';
import { installableAgent } from '../../agents/registry';
import * as protocol from '../../host/protocol';
import { socketPath } from '../../host/registry';
import { digest, type Home } from '../../storage/home';
import { hookCommand } from '../hook-command';

/** An editor or a dotfiles repository may have changed the line ends, or added a byte order mark. */
const plain = (text: string): string => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');

/** The whole text of the agent's plugin. Nothing if it takes entries in its settings instead. */
export function wantedPlugin(agent: string, home: Home): string | undefined {
  const { hooks } = installableAgent(agent);
  if (hooks.shape !== 'plugin') return undefined;
  const hook = JSON.stringify({
    ...launcherOf(agent, home),
    hosts: home.socketFolder,
    hostPrefix: protocol.HOST_ID_PREFIX,
    // What stands on either side of a host's id.
    socket: socketPath(home, '\0').split('\0'),
    route: protocol.BEST_HOST_ROUTE + agent,
    aliveRoute: protocol.ALIVE_ROUTE,
    aliveWithinMs: protocol.ALIVE_WITHIN_MS,
    stuckAfterMs: protocol.STUCK_AFTER_MS,
  });
  return plain(`${callHook.replace("'@HOOK@'", () => hook)}\n${hooks.source}`);
}

export function isOwnPlugin(text: string): boolean {
  return plain(text).startsWith("// Belay's plugin, format ");
}

export function isSamePlugin(text: string, wanted: string): boolean {
  return plain(text) === wanted;
}

/** Whether this is the plugin that the last release wrote for this home, unaltered. */
export function isEarlierPlugin(text: string, agent: string, home: Home): boolean {
  const { hooks } = installableAgent(agent);
  const rest = plain(text).replace(`const HOOK = ${JSON.stringify(launcherOf(agent, home))};`, '');
  return hooks.shape === 'plugin' && digest(rest) === hooks.earlier.digest;
}

function launcherOf(agent: string, home: Home): { command: string; timeoutMs: number } {
  return { command: hookCommand(agent, home), timeoutMs: protocol.AGENT_TIMEOUT_MS };
}
