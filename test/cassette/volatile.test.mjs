import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withoutVolatile } from '../../src/cassette/volatile';
import { fuzzing } from '../support/fuzz.mjs';

const textOf = (letters, minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom(...letters), minLength, maxLength, size: 'max' });
const shortId = (maxLength) =>
  fc.oneof(...['0123456789abcdef', '0123456789', 'abcdef'].map((letters) => textOf(letters, 7, maxLength)));

test('a whole commit id is left out in one piece, whatever digits it holds', () => {
  const id = fc
    .tuple(textOf('0123456789abcdef', 40, 40), fc.integer({ min: 1e9, max: 3e9 }), fc.nat(28))
    .map(([hex, seconds, at]) => `${hex.slice(0, at)}a${seconds}f${hex.slice(at + 12)}`);
  fc.assert(
    fc.property(id, (text) => void expect(withoutVolatile(`see ${text}.`)).toBe('see <id>.')),
    fuzzing(200),
  );
});

test.each([
  ['<id> work', 7],
  ['[main <id>] work', 12],
  ['[main (root-commit) <id>] work', 12],
  ['commit <id>', 12],
  ['Merge: <id> <id>', 12],
  ['HEAD is now at <id> work', 12],
  ['HEAD detached at <id>', 12],
  ['Updating <id>..<id>', 12],
  [' + <id>...<id> main -> main (forced update)', 12],
  ['stash@{0}: WIP on main: <id> work', 12],
  ['Deleted branch old (was <id>).', 12],
])('a short commit id is left out of "%s", even if it is all digits or all letters', (line, maxLength) => {
  fc.assert(
    fc.property(shortId(maxLength), shortId(maxLength), (first, second) => {
      expect(withoutVolatile(line.replace('<id>', first).replace('<id>', second))).toBe(line);
    }),
    fuzzing(200),
  );
});

test.each([
  ['cache1766237123.tmp at 1766237123456', 'cache<date>.tmp at <date>'],
  ['Dec 25 13:05 README.md', '<date> README.md'],
  ['Dec 25 13:05 AMENDS', '<date> AMENDS'],
  ['Fri Dec 25 01:05:23 PM CEST 2026', '<date>'],
  ['wrote 1234567 rows', 'wrote 1234567 rows'],
])('"%s" is compared as "%s"', (text, expected) => {
  expect(withoutVolatile(text)).toBe(expected);
});
