import { onOneLine, plural, truncate } from '../text';
import type { EnvLine } from './env-file';

/** The lines of one file that a command has picked so far. */
export interface Excerpt {
  /** As it is named to the model. */
  file: string;
  lines: readonly EnvLine[];
  /** A search of a folder came upon the file. */
  isFound?: boolean;
}

const MAX_LINES = 200;
const MAX_LINE = 240;
const MAX_HARMLESS_PART = 16;
const MIN_HARMLESS_PART = 4;

/** What the model gets in place of an environment, which Belay cannot read for it. */
export const ENVIRONMENT_VIEW =
  "An environment may hold secrets. With one variable on each line, as `env` or `tr '\\0' '\\n'` prints them, these need no approval: `| grep NAME` for a setting that is no secret, `| cut -d= -f1` for the names, and `| grep -c '^NAME=value$'` to see whether a secret has the value that you expect.";

/** What the model gets in place of the lines. */
export function maskedView({ file, lines, isFound }: Excerpt): string {
  const sequel = isFound
    ? 'The search runs once it leaves that file out, as `--exclude` does.'
    : 'Programs can still load the file, and `>>` or `sed -i` can change it without showing it.';
  const opening = `Belay gives the lines of ${onOneLine(file)} with each value masked unless it is plainly harmless. ${sequel}`;
  const all = lines.flatMap(({ masked }) => masked.split('\n'));
  const shown = all.slice(0, MAX_LINES).map((line) => truncate(line, MAX_LINE));
  const more = all.length - shown.length;
  return [
    opening,
    ...shown,
    ...(more > 0 ? [`(${plural(more, 'more line is', 'more lines are')} left out.)`] : []),
  ].join('\n');
}

/** The line as a program has changed it. A few characters of a secret only tell which one it is. */
export function rewritten(line: EnvLine, text: string): EnvLine {
  const { secret } = line;
  if (secret === undefined) return { ...line, text };
  const harmless = Math.max(MIN_HARMLESS_PART, Math.min(MAX_HARMLESS_PART, Math.floor(secret.length / 3)));
  const size = Math.min(secret.length, harmless + 1);
  const step = Math.ceil(secret.length / 256);
  for (let at = 0; at + size <= secret.length; at += step) {
    if (text.includes(secret.slice(at, at + size))) return { ...line, text };
  }
  return { text, masked: line.masked };
}
