import { isRecord, type Fields } from '../core/record';
import { makeVisible, messageOf, truncate } from '../core/text';
import type { Dialect, HookEvent, Reply } from './dialect';
import { claude } from './dialects/claude';
import { codex } from './dialects/codex';
import { copilot } from './dialects/copilot';
import { cursor } from './dialects/cursor';
import { gemini } from './dialects/gemini';
import { text } from './tools';

const DIALECTS = new Map<string, Dialect>(Object.entries({ claude, codex, gemini, copilot, cursor, demo: claude }));

const MAX_TEXT = 10_000;

export function dialectOf(agent: string): Dialect {
  const dialect = DIALECTS.get(agent);
  if (!dialect) throw new Error(`There is no hook for "${agent}". Belay knows: ${[...DIALECTS.keys()].join(', ')}.`);
  return dialect;
}

/** `entry` is the agent that the hook's command names. `sender` is the one that ran it. */
export function readEvent(entry: string, payload: string): { sender: string; event: HookEvent } {
  let value: unknown;
  try {
    value = JSON.parse(payload.replace(/^\uFEFF/, ''));
  } catch (cause) {
    throw new Error(`The hook's input is not JSON: ${messageOf(cause)}`, { cause });
  }
  if (!isRecord(value)) throw new Error("The hook's input is not a JSON object.");
  const sender = entry === 'claude' ? senderOf(value) : entry;
  const event = dialectOf(sender).read(sender, value);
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
  const capped = truncate(makeVisible(reply.text), MAX_TEXT);
  return `${JSON.stringify(dialectOf(agent).write({ ...reply, text: capped }))}\n`;
}

/**
 * Other agents load or import Claude Code's hooks, and set its variables too, so only the payload tells them apart.
 * Claude's own marks come first, so that a field it gains one day cannot make it pass for another.
 */
function senderOf(payload: Fields): string {
  const transcript = (text(payload, 'transcript_path') ?? '').replaceAll('\\', '/');
  if ('cursor_version' in payload) return 'cursor';
  if ('prompt_id' in payload || /\/projects\/[^/]+\/[^/]+\.jsonl$/.test(transcript)) return 'claude';
  if ('conversation_id' in payload) return 'cursor';
  if ('turn_id' in payload || /\/rollout-[^/]+$/.test(transcript)) return 'codex';
  if (/^(?:Before|After)/.test(text(payload, 'hook_event_name') ?? '') || /\/chats\/session-/.test(transcript))
    return 'gemini';
  return 'timestamp' in payload && !('permission_mode' in payload) ? 'copilot' : 'claude';
}
