import { looksIrreplaceable } from '../../core/disposable';

/** Under this many different words, a text that is rewritten is as likely a counter or a timestamp. */
const MIN_WORDS = 8;
const MIN_SHARE_OF_WORDS = 0.1;
const MAX_LINES_SOUGHT = 100;

/** Without what a formatter changes: white space, quotes, commas and semicolons. */
export function substanceOf(text: string): string {
  return text.replace(/[\s'"`,;]+/g, '');
}

/** The lines that say something, less those that the other text has too. */
export function distinctLines(text: string, other = ''): Set<string> {
  const linesOf = (whole: string): string[] => whole.split('\n').map((line) => substanceOf(line).replace(/^[-*]/, ''));
  const known = new Set(linesOf(other));
  return new Set(linesOf(text).filter((line) => !known.has(line) && /[\p{L}\p{N}]/u.test(line)));
}

export function lengthOf(lines: Iterable<string>): number {
  return [...lines].reduce((sum, line) => sum + line.length, 0);
}

/** The share of these that the others have too. */
export function shareKept(items: Iterable<string>, others: { has(item: string): boolean }): number {
  const all = [...items];
  return all.length === 0 ? 1 : all.filter((item) => others.has(item)).length / all.length;
}

/** Whether a text has given way to another, however long. Settings in a secrets file count one by one. */
export function wasReplaced(path: string, before: string, after: string): boolean {
  if (looksIrreplaceable(path) && path.includes('.env', path.lastIndexOf('/'))) {
    const settings = settingsOf(before);
    return settings.size > 1 && shareKept(settings, settingsOf(after)) < 0.5;
  }
  const words = new Set(wordsOf(before));
  return words.size >= MIN_WORDS && shareKept(words, new Set(wordsOf(after))) < MIN_SHARE_OF_WORDS;
}

/** Whether hardly a word is left of what a text added to the committed one. */
export function wereEditsReplaced(committed: string, before: string, after: string): boolean {
  const known = new Set(wordsOf(committed));
  const added = new Set(wordsOf(before).filter((word) => !known.has(word)));
  return added.size >= MIN_WORDS && shareKept(added, new Set(wordsOf(after))) < MIN_SHARE_OF_WORDS;
}

/** Whether most of what a text added to the committed one has gone, with little in its place. */
export function wereEditsDropped(committed: string, before: string, after: string): boolean {
  const [edits, editsLeft] = [distinctLines(before, committed), distinctLines(after, committed)];
  if (lengthOf(editsLeft) * 2 >= lengthOf(edits)) return false;
  // A formatter may have joined the lines, or broken them elsewhere.
  const whole = substanceOf(after);
  const step = Math.ceil(edits.size / MAX_LINES_SOUGHT);
  const sample = [...edits].filter((_, at) => at % step === 0);
  return lengthOf(sample.filter((line) => whole.includes(line))) * 2 < lengthOf(sample);
}

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

function settingsOf(text: string): Set<string> {
  return distinctLines(
    text
      .replace(/^[ \t]*(?:#.*|export )/gm, '')
      .match(/^[^=\n]+=.+/gm)
      ?.join('\n') ?? '',
  );
}
