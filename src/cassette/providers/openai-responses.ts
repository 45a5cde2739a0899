import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import { numberOf, textOf } from '../file/json';
import { modelToolCallOf, plainText, roleOf, textParts, type ModelMessage, type Part, type Provider } from './message';

/** The field that each kind of delta builds, and the type of item that has it. */
const DELTAS = new Map([
  ['response.output_text.delta', { type: 'message', field: 'content' }],
  ['response.refusal.delta', { type: 'message', field: 'content' }],
  ['response.reasoning_summary_text.delta', { type: 'reasoning', field: 'summary' }],
  ['response.function_call_arguments.delta', { type: 'function_call', field: 'arguments' }],
  ['response.custom_tool_call_input.delta', { type: 'custom_tool_call', field: 'input' }],
]);

export const openaiResponses: Provider = {
  recognises: (event) => textOf(event.type).startsWith('response.') || Array.isArray(event.output),
  answer(events) {
    const items = new Map<unknown, Fields>();
    for (const event of events) {
      const key = event.output_index ?? event.item_id ?? fieldsOf(event.item).id ?? items.size;
      if (event.item) items.set(key, { ...fieldsOf(event.item) });
      const delta = DELTAS.get(textOf(event.type));
      if (!delta) continue;
      const item = items.get(key) ?? { type: delta.type };
      items.set(key, { ...item, [delta.field]: textOf(item[delta.field]) + textOf(event.delta) });
    }
    const last = fieldsOf(events.findLast(({ response }) => response)?.response ?? events[0]);
    const output = recordsOf(last.output);
    const usage = fieldsOf(last.usage);
    return {
      parts: (output.length > 0 ? output : [...items.values()]).flatMap(itemParts),
      tokens: last.usage ? { input: numberOf(usage.input_tokens), output: numberOf(usage.output_tokens) } : undefined,
    };
  },
};

function itemParts(item: Fields): Part[] {
  const type = textOf(item.type);
  if (type.endsWith('_output'))
    return [{ kind: 'result', id: textOf(item.call_id), text: plainText(item.output), isError: false }];
  if (type.endsWith('_call'))
    return [
      modelToolCallOf(
        item.call_id ?? item.id,
        item.name ?? type.replace(/_call$/, ''),
        item.arguments ?? item.input ?? item.action,
      ),
    ];
  return type === 'reasoning' ? textParts(item.summary, 'thinking') : textParts(item.content);
}

export function itemMessage(item: Fields): ModelMessage {
  const role = /_call$|^reasoning$/.test(textOf(item.type)) ? 'assistant' : roleOf(item.role);
  return { role, parts: itemParts(item) };
}
