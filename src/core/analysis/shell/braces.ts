import { LIMITS } from '../run';
import { OVERFLOW } from '../values';

const MAX_LENGTH = 16 * 1024;

/** The words that `a{b,c}` and `{1..3}` stand for, still with their quotes. A list that is too long ends in a token. */
export function expandBraces(word: string): string[] {
  if (word.length > MAX_LENGTH) return [OVERFLOW];
  const done: string[] = [];
  const waiting = [word];
  let scanned = 0;
  for (let text = waiting.pop(); text !== undefined; text = waiting.pop()) {
    scanned += text.length;
    if (done.length >= LIMITS.words || scanned > LIMITS.commandLength) return [...done, OVERFLOW];
    const group = firstGroup(text);
    if (!group) done.push(text);
    else
      for (const choice of group.choices.reverse())
        waiting.push(text.slice(0, group.start) + choice + text.slice(group.end));
  }
  return done;
}

function firstGroup(text: string): { start: number; end: number; choices: string[] } | undefined {
  const open: { start: number; commas: number[]; isVariable: boolean }[] = [];
  for (const { 0: found, index } of text.matchAll(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$?\{|[,}]/gs)) {
    if (found === '{' || found === '${') open.push({ start: index, commas: [], isVariable: found === '${' });
    if (found === ',') open.at(-1)?.commas.push(index);
    const group = found === '}' ? open.pop() : undefined;
    if (!group || group.isVariable) continue;
    const edges = [group.start, ...group.commas];
    const choices = edges.map((edge, at) => text.slice(edge + 1, edges[at + 1] ?? index));
    const listed = choices.length > 1 ? choices : sequence(choices[0] ?? '');
    if (listed) return { start: group.start, end: index + 1, choices: listed };
  }
  return undefined;
}

function sequence(text: string): string[] | undefined {
  const [, from, to, by = '1'] = /^(-?\d+|[a-z])\.\.(-?\d+|[a-z])(?:\.\.-?(\d+))?$/i.exec(text) ?? [];
  if (from === undefined || to === undefined) return undefined;
  const isLetters = /[a-z]/i.test(from);
  const [first, last] = isLetters ? [from.charCodeAt(0), to.charCodeAt(0)] : [Number(from), Number(to)];
  const step = (Number(by) || 1) * (last < first ? -1 : 1);
  const width = /^0\d/.test(from) ? from.length : 0;
  const length = Math.min(Math.floor((last - first) / step) + 1, LIMITS.words + 1);
  return Array.from({ length }, (_, at) =>
    isLetters ? String.fromCharCode(first + at * step) : String(first + at * step).padStart(width, '0'),
  );
}
