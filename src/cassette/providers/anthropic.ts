import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import { numberOf, textOf } from '../file/json';
import { modelToolCallOf, plainText, textParts, type Part, type Provider } from './message';

export const anthropic: Provider = {
  recognises: (event) => /^(?:message_|content_block_)/.test(textOf(event.type)) || Array.isArray(event.content),
  answer(events) {
    const blocks = new Map<unknown, Fields>();
    const usage: Fields = {};
    for (const event of events) {
      const message = fieldsOf(event.message ?? event);
      for (const [name, count] of Object.entries(fieldsOf(message.usage))) usage[name] = count ?? usage[name];
      for (const [index, block] of recordsOf(message.content).entries()) blocks.set(index, { ...block });
      if (event.type === 'content_block_start') blocks.set(event.index, { ...fieldsOf(event.content_block) });
      if (event.type !== 'content_block_delta') continue;
      const block = blocks.get(event.index) ?? { type: 'text' };
      for (const field of ['text', 'thinking', 'partial_json'])
        block[field] = textOf(block[field]) + textOf(fieldsOf(event.delta)[field]);
      blocks.set(event.index, block);
    }
    const input =
      numberOf(usage.input_tokens) +
      numberOf(usage.cache_read_input_tokens) +
      numberOf(usage.cache_creation_input_tokens);
    return {
      parts: blockParts([...blocks.values()]),
      tokens: Object.keys(usage).length > 0 ? { input, output: numberOf(usage.output_tokens) } : undefined,
    };
  },
};

/** Also reads the content of a Chat message, whose text blocks look the same. */
export function blockParts(content: unknown): Part[] {
  if (!Array.isArray(content)) return textParts(content);
  return recordsOf(content).flatMap((block): Part[] => {
    const type = textOf(block.type);
    if (type.endsWith('tool_use'))
      return [modelToolCallOf(block.id, block.name, textOf(block.partial_json) || block.input)];
    if (type.endsWith('tool_result'))
      return [
        {
          kind: 'result',
          id: textOf(block.tool_use_id),
          text: plainText(block.content),
          isError: block.is_error === true,
        },
      ];
    return type.endsWith('thinking') ? textParts(block.thinking, 'thinking') : textParts([block]);
  });
}
