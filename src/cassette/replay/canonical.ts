import { createHash } from 'node:crypto';
import { fieldsOf, isRecord, recordsOf, type Fields } from '../../core/record';
import { onOneLine, truncate } from '../../core/text';
import { withoutBelayNotices } from '../belay-notices';
import { valueOf } from '../file/body';
import type { Exchange } from '../file/format';
import { editStrings, parseNested, sortedEntries, textOf, type Edit } from '../file/json';
import { isCredentialName } from '../masker';

/** Fields of a body that name the user, the device or the session. */
const IDENTITY = new Set([
  'metadata',
  'user',
  'user_id',
  'prompt_cache_key',
  'client_metadata',
  'safety_identifier',
  'safeguards',
  'request_id',
  'session_id',
  'user_prompt_id',
]);
const CALL_IDS = new Set(['tool_call_id', 'tool_use_id', 'call_id']);

export interface Canonical {
  method: string;
  path: string;
  body: unknown;
}

export const requestHashOf = (value: unknown): string =>
  createHash('sha1')
    .update(JSON.stringify([value]))
    .digest('base64');

/** A request in which only meaning is left. `edit` takes out what varies inside text. */
export function canonicalRequest(request: Exchange['request'], edit: Edit): Canonical {
  const [, path = '', query] = /^([^?]*)(.*)/s.exec(request.path) ?? [];
  const parameters = new URLSearchParams([...new URLSearchParams(query)].filter(([name]) => !isCredentialName(name)));
  parameters.sort();
  return {
    method: request.method.toUpperCase(),
    path: parameters.size > 0 ? `${path}?${parameters.toString()}` : path,
    body: canonicalBody(valueOf(request) ?? '', edit),
  };
}

/** A request without the model, tools and instructions, which an agent chooses by the plan that it is signed in to. */
export function conversationOnly(request: Canonical): Canonical {
  const body = fieldsOf(request.body);
  const name = ['messages', 'input', 'contents'].find((field) => Array.isArray(body[field]));
  if (!name) return request;
  const isSetup = ({ role, type }: Fields): boolean =>
    role === 'system' || role === 'developer' || type === 'additional_tools';
  return { ...request, body: { [name]: recordsOf(body[name]).filter((item) => !isSetup(item)) } };
}

export const loosened = (request: Canonical, edit: Edit): Canonical => ({
  ...request,
  body: editStrings(request.body, edit),
});

function canonicalBody(body: unknown, edit: Edit): unknown {
  const ids = new Map<string, string>();
  const numbered = (id: string): string => ids.get(id) ?? ids.set(id, `<call ${ids.size}>`).get(id) ?? id;

  function walk(value: unknown, field: string, depth: number): unknown {
    if (typeof value === 'string') {
      const nested = parseNested(value);
      return nested === undefined ? edit(withoutBelayNotices(value), field) : walk(nested, field, depth);
    }
    if (Array.isArray(value)) {
      const items = value.filter((item) => !isOnlyBelayNotice(item)).map((item) => walk(item, field, depth + 1));
      return field === 'content' ? canonicalContent(items) : items;
    }
    if (!isRecord(value)) return value;
    const isCall = /tool_use$|^function$/.test(textOf(value.type)) || /^function(?:Call|Response)$/.test(field);
    const isInputItem = field === 'input' && depth === 2;
    const entries = sortedEntries(value).flatMap(([name, item]) => {
      if (
        name === 'cache_control' ||
        (isInputItem && name === 'internal_chat_message_metadata_passthrough') ||
        (depth === 0 && IDENTITY.has(name)) ||
        (name === 'id' && isInputItem && value.type !== 'item_reference')
      )
        return [];
      const isId = typeof item === 'string' && (CALL_IDS.has(name) || (name === 'id' && isCall));
      return [[edit(name, ''), isId ? numbered(item) : walk(item, name, depth + 1)] as const];
    });
    return Object.fromEntries(entries);
  }
  return walk(body, '', 0);
}

function isOnlyBelayNotice(item: unknown): boolean {
  const { content, text = content } = fieldsOf(item);
  if (Array.isArray(text)) return text.length === 1 && isOnlyBelayNotice(text[0]);
  return typeof text === 'string' && text !== '' && withoutBelayNotices(text) === '';
}

/** One text block equals its plain string, and the results of parallel calls may come in any order. */
function canonicalContent(blocks: unknown[]): unknown {
  const first = fieldsOf(blocks[0]);
  if (blocks.length === 1 && first.type === 'text' && Object.keys(first).length === 2) return first.text;
  const idOf = (block: unknown): string => textOf(fieldsOf(block).tool_use_id);
  return [
    ...blocks.filter(idOf).sort((a, b) => idOf(a).localeCompare(idOf(b))),
    ...blocks.filter((block) => !idOf(block)),
  ];
}

export interface Difference {
  field: string;
  recorded: string;
  live: string;
}

export function firstDifference(recorded: unknown, live: unknown, field = ''): Difference | undefined {
  if (recorded === live) return undefined;
  const areLists = Array.isArray(recorded) && Array.isArray(live);
  if (areLists || (isRecord(recorded) && isRecord(live))) {
    for (const name of new Set([...Object.keys(recorded), ...Object.keys(live as Fields)])) {
      const inner = areLists ? `${field}[${name}]` : field ? `${field}.${name}` : name;
      const difference = firstDifference((recorded as Fields)[name], (live as Fields)[name], inner);
      if (difference) return difference;
    }
    return undefined;
  }
  const [before = '', after = ''] = [recorded, live].map((value) => (value === undefined ? '' : JSON.stringify(value)));
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const start = same > 60 ? same - 40 : 0;
  const excerpt = (text: string): string =>
    text ? onOneLine((start > 0 ? '…' : '') + truncate(text.slice(start), 120)) : 'nothing';
  return { field, recorded: excerpt(before), live: excerpt(after) };
}
