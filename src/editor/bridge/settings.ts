import * as vscode from 'vscode';
import * as z from 'zod';
import type { BridgeOptions } from '../../bridge/bridge';
import { ACP_PROFILES } from '../../bridge/acp/profiles';

/** VS Code hands over whatever the settings file holds, of any type. */
const SETTINGS = z.object({
  port: z.int().min(0).max(65_535),
  host: z.string().min(1),
  tlsCert: z.string(),
  tlsKey: z.string(),
  allowedOrigins: z.array(z.string()),
  agents: z.record(z.string(), z.array(z.string()).min(1)),
  forwardPasses: z.boolean(),
  personAtClient: z.boolean(),
  record: z.boolean(),
});

type Settings = Omit<BridgeOptions, 'host' | 'agent' | 'command' | 'cwd' | 'env' | 'token'>;

export function readBridgeSettings(): { agents: Map<string, readonly string[]>; settings: Settings } {
  const parsed = SETTINGS.safeParse(vscode.workspace.getConfiguration('belay').get('bridge'));
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw new Error(`The setting belay.bridge.${issue?.path.join('.') ?? ''} is not valid. ${issue?.message ?? ''}`);
  }
  const { agents, host: address, ...rest } = parsed.data;
  const usual = Array.from(ACP_PROFILES, ([name, { command }]) => [name, command] as const);
  return { agents: new Map([...usual, ...Object.entries(agents)]), settings: { ...rest, address } };
}
