import { isRecord } from '../core/jsonc';
import { makeVisible, messageOf, truncate } from '../core/text';
import type { Dialect, HookEvent, Reply } from './dialect';
import { claude } from './dialects/claude';

const DIALECTS = new Map<string, Dialect>([
  ['claude', claude],
  ['demo', claude],
]);

const MAX_TEXT = 10_000;

export function dialectOf(agent: string): Dialect {
  const dialect = DIALECTS.get(agent);
  if (!dialect) throw new Error(`There is no hook for "${agent}". Belay knows: ${[...DIALECTS.keys()].join(', ')}.`);
  return dialect;
}

export function readEvent(agent: string, payload: string): HookEvent {
  const dialect = dialectOf(agent);
  let value: unknown;
  try {
    value = JSON.parse(payload.replace(/^\uFEFF/, ''));
  } catch (cause) {
    throw new Error(`The hook's input is not JSON: ${messageOf(cause)}`, { cause });
  }
  if (!isRecord(value)) throw new Error("The hook's input is not a JSON object.");
  const event = dialect.read(agent, value);
  if (folderOf(event) === '') throw new Error("The hook's input has no cwd, so Belay cannot tell where it applies.");
  return event;
}

export function folderOf(event: HookEvent): string | undefined {
  if (event.kind === 'other') return undefined;
  return 'call' in event ? event.call.cwd : event.who.cwd;
}

/** The exact bytes for the hook's stdout: one JSON line, or none for no objection. */
export function writeReply(agent: string, reply: Reply | undefined): string {
  if (!reply) return '';
  const text = truncate(makeVisible(reply.text), MAX_TEXT);
  return `${JSON.stringify(dialectOf(agent).write({ ...reply, text }))}\n`;
}
