import { createParser } from 'eventsource-parser';
import { fieldsOf, isRecord, recordsOf, type Fields } from '../core/record';
import { kindOf } from './file/body';
import type { Payload } from './file/format';
import { editStrings, editText, parseJson, textOf, type Edit } from './file/json';

/** A gateway may send any number of comment lines while it waits for the model. */
export const isEventStream = (text: string): boolean =>
  /^(?:data|event):/m.test(text.startsWith(':') ? text : text.slice(0, 4096));

/** The JSON events of a server-sent stream. A last event that lacks only its blank line counts. */
export function eventsIn(stream: string): Fields[] {
  const events: unknown[] = [];
  createParser({ onEvent: ({ data }) => events.push(parseJson(data)) }).feed(`${stream}\n\n`);
  return events.filter(isRecord);
}

/** Edits all text in a body, also text that a stream delivers in pieces. */
export function editPayload<Whole extends Payload>(payload: Whole, edit: Edit): Whole {
  const body = editBody(payload, edit);
  return body === payload.body ? payload : { ...payload, body };
}

function editBody(payload: Payload, edit: Edit): unknown {
  const { body } = payload;
  const kind = kindOf(payload);
  // Without `alt=sse`, Gemini streams one JSON list.
  if (Array.isArray(body) && body.every(isRecord)) return editEvents(body, edit);
  if (typeof body !== 'string' || kind === 'json') return editStrings(body, edit);
  if (kind === 'base64')
    return Buffer.from(edit(Buffer.from(body, 'base64').toString('latin1'), ''), 'latin1').toString('base64');
  return isEventStream(body) ? editStream(body, edit) : editText(body, edit);
}

/** Events that do not change keep their bytes. */
function editStream(stream: string, edit: Edit): string {
  const blocks = stream.split(/(?<=\n\r?\n)/).map((text) => ({ text, event: eventsIn(text)[0] }));
  const events = blocks.map(({ event }) => event ?? {});
  const edited = editEvents(events, edit);
  const texts = blocks.map(({ text, event }, index) => {
    if (!event) return edit(text, '');
    const lines = text.split(/(?<=\n)/);
    const first = lines.findIndex((line) => line.startsWith('data:'));
    const rewritten = lines.map((line, at) => {
      if (!line.startsWith('data:')) return edit(line, '');
      if (edited[index] === event) return line;
      return at === first ? `data: ${JSON.stringify(edited[index])}${/\r?\n$/.exec(line)?.[0] ?? ''}` : '';
    });
    return rewritten.join('');
  });
  return texts.join('');
}

/** A piece of a longer text, at `holder[field]`. Pieces of one text share a channel. */
interface Piece {
  channel: string;
  holder: Fields;
  field: string;
}

function piecesOf(event: Fields): Piece[] {
  const pieces: Piece[] = [];
  const add = (holder: unknown, fields: string[], ...place: unknown[]): void => {
    for (const field of fields)
      if (isRecord(holder) && typeof holder[field] === 'string')
        pieces.push({ channel: JSON.stringify([field, place]), holder, field });
  };
  add(event.delta ?? event.content_block, ['text', 'partial_json', 'thinking'], event.index);
  add(event, ['delta'], event.type, event.item_id, event.output_index, event.content_index, event.summary_index);
  for (const choice of recordsOf(event.choices)) {
    add(choice.delta, ['content', 'reasoning_content', 'reasoning', 'refusal'], choice.index);
    for (const call of recordsOf(fieldsOf(choice.delta).tool_calls))
      add(call.function, ['arguments'], choice.index, call.index);
  }
  for (const candidate of recordsOf(event.candidates))
    for (const part of recordsOf(fieldsOf(candidate.content).parts))
      add(part, ['text'], candidate.index ?? 0, part.thought === true);
  return pieces;
}

function editEvents(events: Fields[], edit: Edit): Fields[] {
  const copies = structuredClone(events);
  const channels = new Map<string, string[]>();
  const fields = new Map<string, string>();
  // Pieces are taken out, so that each text is edited once, as a whole.
  for (const { channel, holder, field } of copies.flatMap(piecesOf)) {
    if (!channels.has(channel)) channels.set(channel, []);
    channels.get(channel)?.push(textOf(holder[field]));
    fields.set(channel, field);
    holder[field] = '';
  }
  for (const [channel, pieces] of channels)
    channels.set(channel, cutLike(pieces, editText(pieces.join(''), edit, fields.get(channel))).reverse());
  const edited = copies.map((copy, index) => {
    const event = fieldsOf(editStrings(copy, edit));
    for (const { channel, holder, field } of piecesOf(event)) holder[field] = channels.get(channel)?.pop() ?? '';
    return JSON.stringify(event) === JSON.stringify(events[index]) ? fieldsOf(events[index]) : event;
  });
  return edited.every((event, index) => event === events[index]) ? events : edited;
}

/** Cuts `text` into as many pieces as before, of the same lengths where it can, and never inside a character. */
function cutLike(pieces: string[], text: string): string[] {
  if (text === pieces.join('')) return pieces;
  let start = 0;
  return pieces.map(({ length }, index) => {
    let end = index === pieces.length - 1 ? text.length : start + length;
    if (/[\udc00-\udfff]/.test(text.charAt(end))) end++;
    const piece = text.slice(start, end);
    start = end;
    return piece;
  });
}
