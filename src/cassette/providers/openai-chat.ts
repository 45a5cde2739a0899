import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import { numberOf, textOf } from '../file/json';
import { blockParts } from './anthropic';
import { modelToolCallOf, plainText, textParts, type Part, type Provider } from './message';

export const openaiChat: Provider = {
  recognises: (event) => Array.isArray(event.choices),
  answer(events) {
    let [text, thinking] = ['', ''];
    const calls = new Map<unknown, { id: string; name: string; input: string }>();
    for (const choice of events.flatMap(({ choices }) => recordsOf(choices)).filter(({ index }) => !index)) {
      const delta = fieldsOf(choice.delta ?? choice.message);
      text += plainText(delta.content ?? delta.refusal ?? choice.text);
      thinking += textOf(delta.reasoning_content ?? delta.reasoning);
      for (const [place, piece] of recordsOf(delta.tool_calls).entries()) {
        const key = piece.index ?? piece.id ?? place;
        const { id = '', name = '', input = '' } = calls.get(key) ?? {};
        const tool = fieldsOf(piece.function ?? piece.custom);
        calls.set(key, {
          id: id || textOf(piece.id),
          name: name || textOf(tool.name),
          input: input + textOf(tool.arguments ?? tool.input),
        });
      }
    }
    const usage = events.findLast((event) => event.usage)?.usage as Fields | undefined;
    return {
      parts: [
        ...textParts(thinking, 'thinking'),
        ...textParts(text),
        ...[...calls.values()].map(({ id, name, input }) => modelToolCallOf(id, name, input)),
      ],
      tokens: usage && { input: numberOf(usage.prompt_tokens), output: numberOf(usage.completion_tokens) },
    };
  },
};

/** One entry of `messages`, in the Chat format or Anthropic's. */
export function messageParts(message: Fields): Part[] {
  if (message.role === 'tool')
    return [{ kind: 'result', id: textOf(message.tool_call_id), text: plainText(message.content), isError: false }];
  const calls = recordsOf(message.tool_calls).map((call) =>
    modelToolCallOf(call.id, fieldsOf(call.function).name, fieldsOf(call.function).arguments),
  );
  return [...blockParts(message.content), ...calls];
}
