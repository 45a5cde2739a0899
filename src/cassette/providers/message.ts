import { isRecord, type Fields } from '../../core/record';
import { listOf, parseNested, textOf } from '../file/json';

export interface ModelToolCall {
  kind: 'call';
  id: string;
  name: string;
  input: unknown;
}

export type Part =
  | { kind: 'text' | 'thinking'; text: string }
  | ModelToolCall
  | { kind: 'result'; id: string; text: string; isError: boolean };

export interface ModelMessage {
  role: 'system' | 'user' | 'assistant';
  parts: Part[];
}

export interface ModelAnswer {
  parts: Part[];
  /** Input includes what was read from a cache. */
  tokens?: { input: number; output: number };
}

/** One wire format. An answer that was not streamed is a single event. */
export interface Provider {
  recognises(event: Fields): boolean;
  answer(events: Fields[]): ModelAnswer;
}

export function roleOf(role: unknown): ModelMessage['role'] {
  if (role === 'assistant' || role === 'model') return 'assistant';
  return role === 'system' || role === 'developer' ? 'system' : 'user';
}

/** Arguments arrive as JSON text. Free-form input, or input that was cut off, stays text. */
export function modelToolCallOf(id: unknown, name: unknown, input: unknown): ModelToolCall {
  const parsed =
    typeof input === 'string'
      ? /^\s*(?:\{\s*\})?\s*$/.test(input)
        ? {}
        : (parseNested(input) ?? input)
      : (input ?? {});
  return { kind: 'call', id: textOf(id), name: textOf(name), input: parsed };
}

/** The text of a string or of a list of blocks. An image or the like is named in brackets. */
export function plainText(content: unknown): string {
  if (typeof content === 'string') return content;
  if (isRecord(content)) return JSON.stringify(content);
  return listOf(content)
    .map((block) =>
      isRecord(block) ? textOf(block.text ?? block.refusal ?? `[${textOf(block.type)}]`) : textOf(block),
    )
    .join('\n');
}

export function textParts(content: unknown, kind: 'text' | 'thinking' = 'text'): Part[] {
  const texts = Array.isArray(content) ? content.map((block) => plainText([block])) : [plainText(content)];
  return texts.filter(Boolean).map((text) => ({ kind, text }));
}
