import * as fs from 'node:fs';
import { looksIrreplaceable } from '../../../core/disposable';
import { onDisk } from '../../disk/byte-names';
import { attempt, statOf } from '../../disk/disk-view';

const MAX_TEXT_BYTES = 2 ** 20;
/** Under this many different words, a text that is rewritten is as likely a counter or a timestamp. */
const MIN_WORDS = 8;
const MIN_SHARE_OF_WORDS = 0.1;

/** Nothing for a file that is missing, large or binary. */
export function textIn(file: string | undefined): string | undefined {
  const stats = file === undefined ? undefined : statOf(file);
  if (file === undefined || !stats?.isFile() || stats.size > MAX_TEXT_BYTES) return undefined;
  const content = attempt(() => fs.readFileSync(onDisk(file)));
  return content && !content.includes(0) ? content.toString() : undefined;
}

/** Without what a formatter changes: white space, quotes, commas and semicolons. */
export function substanceOf(text: string): string {
  return text.replace(/[\s'"`,;]+/g, '');
}

/** The lines that say something, each once. */
export function linesOf(text: string): Set<string> {
  return new Set(
    text
      .split('\n')
      .map(substanceOf)
      .filter((line) => /[\p{L}\p{N}]/u.test(line)),
  );
}

/** The share of these that the others have too. */
export function shareKept(items: ReadonlySet<string>, others: ReadonlySet<string>): number {
  return items.size === 0 ? 1 : [...items].filter((item) => others.has(item)).length / items.size;
}

/** Whether a text has given way to another, however long. Settings in a secrets file count one by one. */
export function wasReplaced(path: string, before: string, after: string): boolean {
  if (looksIrreplaceable(path))
    return (
      path.includes('.env') && shareKept(settingsOf(before), settingsOf(after)) < 0.5 && settingsOf(before).size > 1
    );
  const words = wordsOf(before);
  return words.size >= MIN_WORDS && shareKept(words, wordsOf(after)) < MIN_SHARE_OF_WORDS;
}

function settingsOf(text: string): Set<string> {
  return new Set([...linesOf(text)].filter((line) => /^[^#]+=./.test(line)));
}

function wordsOf(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
}
