import { fieldsOf, recordsOf } from '../../core/record';
import { numberOf, textOf } from '../file/json';
import { modelToolCallOf, plainText, textParts, type Part, type Provider } from './message';

export const geminiFormat: Provider = {
  recognises: (event) => Array.isArray(event.candidates),
  answer(events) {
    const parts: Part[] = [];
    for (const part of events.flatMap(({ candidates }) => contentParts(recordsOf(candidates)[0]?.content))) {
      const last = parts.at(-1);
      if ((part.kind === 'text' || part.kind === 'thinking') && last?.kind === part.kind) last.text += part.text;
      else parts.push(part);
    }
    const usage = events.findLast((event) => event.usageMetadata)?.usageMetadata;
    const count = (name: string): number => numberOf(fieldsOf(usage)[`${name}TokenCount`]);
    return {
      parts,
      tokens: usage ? { input: count('prompt'), output: count('candidates') + count('thoughts') } : undefined,
    };
  },
};

export function contentParts(content: unknown): Part[] {
  return recordsOf(fieldsOf(content).parts).flatMap((part): Part[] => {
    const { id, name, args, response } = fieldsOf(part.functionCall ?? part.functionResponse);
    if (part.functionCall) return [modelToolCallOf(id, name, args)];
    if (!part.functionResponse)
      return textParts(part.inlineData ? '[file]' : part.text, part.thought ? 'thinking' : 'text');
    const { output, error } = fieldsOf(response);
    return [
      { kind: 'result', id: textOf(id), text: plainText(output ?? error ?? response), isError: error !== undefined },
    ];
  });
}
