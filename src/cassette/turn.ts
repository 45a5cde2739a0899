import { canonicalJson } from '../core/action';
import { fieldsOf, isRecord, recordsOf, type Fields } from '../core/record';
import { withoutBelayNotices } from './belay-notices';
import { valueOf } from './file/body';
import type { Exchange } from './file/format';
import { listOf, textOf } from './file/json';
import { anthropic } from './providers/anthropic';
import { contentParts, geminiFormat } from './providers/gemini';
import {
  roleOf,
  textParts,
  type ModelAnswer,
  type ModelMessage,
  type Part,
  type ModelToolCall,
} from './providers/message';
import { messageParts, openaiChat } from './providers/openai-chat';
import { itemMessage, openaiResponses } from './providers/openai-responses';
import { eventsIn, isEventStream } from './streams';

const PROVIDERS = [openaiChat, geminiFormat, openaiResponses, anthropic];

/** What agents wrap round the context that they add to a prompt. */
const CONTEXT =
  /<(system[-_]reminder|environment_context|session_context|current_datetime|user_instructions|INSTRUCTIONS)>(?:(?!<\1>)[\s\S]){0,500000}?<\/\1>|^# AGENTS\.md instructions for .*/g;

/** One exchange as a step of a conversation, whatever its wire format. */
export interface Turn {
  model: string;
  /** What the model had not seen before: prompts and tool results, without the agent's own context. */
  told: Part[];
  answer: ModelAnswer;
  error?: string;
  /** False for token counts, model lists and the like. */
  asksModel: boolean;
  /** Titles and summaries offer none. */
  offersTools: boolean;
}

export function turnOf({ request, response }: Exchange): Turn {
  const body = fieldsOf(valueOf(request));
  const messages = messagesIn(body);
  const answer = answerOf(response);
  return {
    model: textOf(body.model) || (/models\/([^:/?]+)/.exec(request.path)?.[1] ?? ''),
    told: toldIn(request, messages),
    answer,
    error: errorIn(response),
    asksModel: messages.length > 0 && !/count_?tokens|input_tokens|embed/i.test(request.path),
    offersTools: listOf(body.tools).length > 0 || recordsOf(body.input).some(({ type }) => type === 'additional_tools'),
  };
}

function messagesIn(body: Fields): ModelMessage[] {
  if (typeof body.input === 'string') return [{ role: 'user', parts: textParts(body.input) }];
  return [
    ...recordsOf(body.messages).map((message) => ({ role: roleOf(message.role), parts: messageParts(message) })),
    ...recordsOf(body.input).map(itemMessage),
    ...recordsOf(body.contents).map((content) => ({ role: roleOf(content.role), parts: contentParts(content) })),
  ];
}

export function toldIn(request: Exchange['request'], messages = messagesIn(fieldsOf(valueOf(request)))): Part[] {
  if (messages.length === 0) return textParts(rawText(valueOf(request)));
  return messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .flatMap(({ role, parts }) => (role === 'user' ? parts : []))
    .map((part) =>
      part.kind === 'call' ? part : { ...part, text: withoutBelayNotices(part.text).replace(CONTEXT, '').trim() },
    )
    .filter((part) => part.kind !== 'text' || part.text !== '');
}

function eventsOf(value: unknown): Fields[] {
  if (typeof value === 'string') return isEventStream(value) ? eventsIn(value) : [];
  return isRecord(value) ? [value] : recordsOf(value);
}

/** An answer in no known format is given as it is. */
export function answerOf(response: Exchange['response']): ModelAnswer {
  if (response.status >= 400) return { parts: [] };
  const value = valueOf(response);
  const events = eventsOf(value);
  const provider = PROVIDERS.find((one) => events.some((event) => one.recognises(event)));
  return provider?.answer(events) ?? { parts: textParts(rawText(value)) };
}

function errorIn(response: Exchange['response']): string | undefined {
  const value = valueOf(response);
  const mayHoldError = typeof value !== 'string' || value.includes('"error"');
  const errors = (mayHoldError ? eventsOf(value) : []).map(
    (event) => event.error ?? fieldsOf(event.response).error ?? (event.type === 'error' && event),
  );
  const error = errors.find(Boolean);
  const message = error ? textOf(fieldsOf(error).message) || rawText(error) : undefined;
  if (response.status >= 400) return `HTTP ${response.status}: ${message ?? rawText(value)}`;
  return message ?? (response.cut_off === 'provider' ? 'The provider cut the answer off.' : undefined);
}

const rawText = (value: unknown): string =>
  typeof value === 'string' ? value : value === undefined ? '' : canonicalJson(value);

export const callsIn = ({ parts }: ModelAnswer): ModelToolCall[] => parts.filter((part) => part.kind === 'call');

/** The command line of a call to an agent's shell tool. */
export function commandOf({ input }: ModelToolCall): string | undefined {
  const { command, cmd } = fieldsOf(input);
  const given = command ?? cmd;
  return Array.isArray(given) ? given.map(textOf).join(' ') : textOf(given) || undefined;
}

export function partText(part: Part): string {
  return part.kind === 'call' ? `${part.name} ${commandOf(part) ?? rawText(part.input)}` : part.text;
}
