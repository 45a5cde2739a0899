/**
 * Text that cannot be known is carried inside ordinary strings as a token: a Unicode noncharacter, then a label in
 * private-use characters. A token holds no space, slash or quote, so it survives being joined, split and parsed again.
 */
const MARKS = {
  unknown: '\uFDD0',
  /** The content of a secret file. */
  secretFile: '\uFDD1',
  /** A credential from a variable or a command. */
  secretValue: '\uFDD2',
  /** The paths that a search such as `find` would list. */
  selection: '\uFDD3',
  /** Text fetched from the network. */
  download: '\uFDD4',
  /** The rest of a list that was too long to follow. */
  overflow: '\uFDD5',
} as const;
export type TokenKind = keyof typeof MARKS;

const LABEL_BASE = 0xf700;
const MAX_LABEL = 120;
const ANY_MARK = /[\uFDD0-\uFDD5]/;
const TOKENS = /[\uFDD0-\uFDD5][\uF700-\uF77F]*/g;

export function token(kind: TokenKind, label = '…'): string {
  const ascii = display(label.slice(0, 2 * MAX_LABEL)).replaceAll('…', '...');
  let encoded = MARKS[kind];
  for (const character of ascii.slice(0, MAX_LABEL)) {
    const code = character.charCodeAt(0);
    encoded += String.fromCharCode(LABEL_BASE + (code < 0x80 ? code : 0x3f));
  }
  return encoded;
}

/** One of several tokens that are shown with the same label. */
export function numberedToken(kind: TokenKind, label: string, serial: number): string {
  return token(kind, label) + token(kind, `\0${serial}`).slice(1);
}

export const UNKNOWN = token('unknown');
export const OVERFLOW = token('overflow');
export const ENVIRONMENT = token('secretValue', 'every environment variable');
/** The same with no line breaks, as in /proc, so that a search for one name shows all. */
export const UNSPLIT_ENVIRONMENT = token('secretValue', "a process's environment");

/** After a program that puts each variable on a line of its own. */
export function splitEnvironment(text: string): string {
  return text.replaceAll(UNSPLIT_ENVIRONMENT, ENVIRONMENT);
}

export function isKnown(text: string): boolean {
  return !ANY_MARK.test(text);
}

export function holds(text: string, kind: TokenKind): boolean {
  return text.includes(MARKS[kind]);
}

export function tokensIn(text: string, ...kinds: TokenKind[]): string[] {
  if (!kinds.some((kind) => holds(text, kind))) return [];
  return [...new Set(text.match(TOKENS))].filter((found) => kinds.some((kind) => found.startsWith(MARKS[kind])));
}

export function secretsIn(text: string): string[] {
  return tokensIn(text, 'secretFile', 'secretValue');
}

/** What is left of `text` after a change that cannot be followed: unknown, but as secret or foreign as before. */
export function keepTaintOnly(text: string): string {
  return tokensIn(text, 'secretFile', 'secretValue', 'download', 'overflow').join('') || UNKNOWN;
}

/** The text before the first token. */
export function knownPrefix(text: string): string {
  const at = text.search(ANY_MARK);
  return at < 0 ? text : text.slice(0, at);
}

export function replaceTokens(text: string, replacement: string): string {
  return text.replace(TOKENS, replacement);
}

/** With each token shown as its label, such as `$DATABASE_URL`. */
export function display(text: string): string {
  return text.replace(TOKENS, (found) =>
    Array.from(found.slice(1).replace(/\uF700.*/, ''), (character) =>
      String.fromCharCode(character.charCodeAt(0) - LABEL_BASE),
    ).join(''),
  );
}

/** Outside text must not be able to forge a token. The length stays the same. */
export function withoutMarks(text: string): string {
  return isKnown(text) ? text : text.replace(/[\uFDD0-\uFDD5]/g, '\uFFFD');
}

export function linesOf(text: string): string[] {
  return text.split(/[\n\0]/).filter((line) => line !== '');
}

/** A set from a list of words with white space between them. */
export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}
