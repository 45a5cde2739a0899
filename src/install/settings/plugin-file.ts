import callHook from '../../agents/plugins/call-hook.js?raw';
import { installableAgent } from '../../agents/registry';
import { AGENT_TIMEOUT_MS } from '../../host/protocol';
import type { Home } from '../../storage/home';
import { hookCommand } from '../hook-command';

/** An editor or a dotfiles repository may have changed the line ends, or added a byte order mark. */
const plain = (text: string): string => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');

/** The whole text of the agent's plugin. Nothing if it takes entries in its settings instead. */
export function wantedPlugin(agent: string, home: Home): string | undefined {
  const { hooks } = installableAgent(agent);
  if (hooks.shape !== 'plugin') return undefined;
  const hook = JSON.stringify({ command: hookCommand(agent, home), timeoutMs: AGENT_TIMEOUT_MS });
  return plain(`${callHook.replace("'@HOOK@'", () => hook)}\n${hooks.source}`);
}

export function isOwnPlugin(text: string): boolean {
  return plain(text).startsWith("// Belay's plugin, format ");
}

export function isSamePlugin(text: string, wanted: string): boolean {
  return plain(text) === wanted;
}
