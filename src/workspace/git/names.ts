import { nameFromBytes } from '../../storage/disk/byte-names';

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** Git and tar print a file's name with C's escapes, in which an octal number is one byte of UTF-8. */
export function unescapeName(name: string): string {
  return name.replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_escape, octals: string | undefined, letter: string) => {
    const bytes = octals
      ?.split('\\')
      .slice(1)
      .map((octal) => parseInt(octal, 8));
    return bytes ? nameFromBytes(Buffer.from(bytes)) : (ESCAPES[letter] ?? letter);
  });
}
