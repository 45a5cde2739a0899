import { homedir } from 'node:os';
import { isRecord } from '../core/record';
import { makeVisible, messageOf, truncate } from '../core/text';
import { agentsWith, findAgent } from './registry';
import { claudeDialect } from './shared/claude-style';
import type { Dialect, HookEvent, Reply, Sender } from './shared/dialect';
import { actionOfTool } from './translate';

const DIALECTS = new Map<string, Dialect>([
  ...agentsWith('dialect').map(({ name, dialect }) => [name, dialect] as const),
  // Belay's own demo plays an agent.
  ['demo', claudeDialect],
]);

const MAX_TEXT = 10_000;

/** How the refusals begin after which the launcher exits 2. */
export const REFUSAL_STARTS = [...DIALECTS.values()].flatMap(({ refusalStart }) => refusalStart ?? []);

export function isRefusedByExit(reply: string): boolean {
  return REFUSAL_STARTS.some((start) => reply.startsWith(start));
}

export function dialectOf(agent: string): Dialect {
  const dialect = DIALECTS.get(agent);
  if (!dialect) throw new Error(`There is no hook for "${agent}". Belay knows: ${[...DIALECTS.keys()].join(', ')}.`);
  return dialect;
}

/** `entry` is the agent that the hook's command names. `sender` is the one that ran it. */
export function readEvent(entry: string, payload: string, userHome = homedir()): { sender: string; event: HookEvent } {
  let value: unknown;
  try {
    value = JSON.parse(payload.replace(/^\uFEFF/, ''));
  } catch (cause) {
    throw new Error(`The hook's input is not JSON: ${messageOf(cause)}`, { cause });
  }
  if (!isRecord(value)) throw new Error("The hook's input is not a JSON object.");
  const sender = findAgent(entry)?.hooks?.senderOf?.(value) ?? entry;
  const actionOf: Sender['actionOf'] = (tool, input, isExternal) =>
    actionOfTool(tool, input, { agent: sender, isExternal });
  const event = dialectOf(sender).read({ name: sender, userHome, actionOf }, value);
  if (folderOf(event) === '') throw new Error("The hook's input has no cwd, so Belay cannot tell where it applies.");
  return { sender, event };
}

export function folderOf(event: HookEvent): string | undefined {
  if (event.kind === 'other') return undefined;
  return 'call' in event ? event.call.cwd : event.who.cwd;
}

/** The exact bytes for the hook's stdout: one JSON line, or none for no objection. */
export function writeReply(agent: string, reply: Reply | undefined): string {
  if (!reply) return '';
  const safe = (text: string): string => truncate(makeVisible(text), MAX_TEXT);
  const warning = 'warning' in reply && reply.warning !== undefined && { warning: safe(reply.warning) };
  return `${JSON.stringify(dialectOf(agent).write({ ...reply, text: safe(reply.text), ...warning }))}\n`;
}
