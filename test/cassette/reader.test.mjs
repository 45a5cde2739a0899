import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CASSETTE_LIMITS } from '../../src/cassette/file/format';
import { Cassette } from '../../src/cassette/file/reader';
import { Scanner } from '../../src/cassette/file/scanner';
import { testSandbox } from './rig.mjs';
import { fuzzing } from '../support/fuzz.mjs';

const body = fc.oneof(
  fc.jsonValue({ maxDepth: 3, stringUnit: 'grapheme' }),
  fc.string({ unit: fc.constantFrom(...'"\\{}[],:\n\0é😀') }),
);
const exchanges = fc.array(fc.tuple(body, body), { maxLength: 4 }).map((pairs) =>
  JSON.parse(
    JSON.stringify(
      pairs.map(([sent, received], idx) => ({
        idx,
        request: { method: 'POST', path: '/', body: sent },
        response: { status: 200, body: received },
      })),
    ),
  ),
);
const indent = fc.constantFrom(0, 2, '\t');
const textOf = (list, space) => JSON.stringify({ cassette_version: '0.1', id: 'a', exchanges: list }, null, space);

function opener() {
  const file = testSandbox().newFile();
  return (content) => {
    writeFileSync(file, content);
    return new Cassette(file);
  };
}

test('any cassette reads back as it was written, whatever its layout and key order', () => {
  const open = opener();
  fc.assert(
    fc.property(exchanges, indent, fc.boolean(), (list, space, isReordered) => {
      const reordered = `\ufeff${JSON.stringify({ exchanges: list, extra: { exchanges: [1] }, id: 'a', cassette_version: '0.1' }, null, space)}`;
      const cassette = open(isReordered ? reordered : textOf(list, space));
      expect([[...cassette], cassette.isTorn, cassette.head.id]).toEqual([list, false, 'a']);
    }),
    fuzzing(300),
  );
});

test('cut at any byte, it gives exactly the exchanges that were whole', () => {
  const open = opener();
  fc.assert(
    fc.property(exchanges, fc.nat(), (list, place) => {
      const bytes = Buffer.from(textOf(list));
      const ends = Array.from(
        { length: list.length + 1 },
        (_, count) => Buffer.byteLength(textOf(list.slice(0, count))) - 2,
      );
      const cut = ends[0] + (place % (bytes.length - ends[0]));
      const cassette = open(bytes.subarray(0, cut));
      expect([[...cassette], cassette.isTorn]).toEqual([
        list.slice(
          0,
          ends.findLastIndex((end) => end <= cut),
        ),
        true,
      ]);
    }),
    fuzzing(300),
  );
});

test('after any edit, in pieces of any size, the scanner accepts just what JSON.parse does', () => {
  const insertion = fc.constantFrom('', ...'"\\{}[],:\n0-eut ');
  fc.assert(
    fc.property(
      exchanges,
      indent,
      fc.nat(),
      fc.nat(2),
      insertion,
      fc.integer({ min: 1, max: 40 }),
      (list, space, place, removed, added, size) => {
        const text = textOf(list, space);
        const at = place % text.length;
        const bytes = Buffer.from(text.slice(0, at) + added + text.slice(at + removed));
        const succeeds = (work) => {
          try {
            return work();
          } catch (error) {
            expect(error).toBeInstanceOf(SyntaxError);
            return false;
          }
        };
        const scans = succeeds(() => {
          const scanner = new Scanner();
          for (let from = 0; from < bytes.length; from += size) scanner.feed(bytes.subarray(from, from + size));
          return scanner.isComplete;
        });
        expect(scans).toBe(succeeds(() => Boolean(JSON.parse(bytes.toString()))));
      },
    ),
    fuzzing(3000),
  );
});

const ONE = '{"idx":0,"request":{"method":"GET","path":"/"},"response":{"status":200,"body":"ok"}}';
const holding = (...lines) => `{"cassette_version":"0.1","id":"a","exchanges":[\n${lines.join(',\n')}\n]}`;

test.each([
  [
    'a newer version',
    '{"cassette_version":"0.2","id":"a","exchanges":{}}',
    'has cassette version 0.2, and this Belay reads only 0.1',
  ],
  ['other JSON', '{"name":"x"}', 'is not a cassette'],
  ['a web page', '<html>', 'line 1, column 1: expected { but found <'],
  ['an empty file', '', 'line 1: the file ends before its exchanges begin'],
  [
    'a lost quote',
    holding(ONE, ONE.replace('ok"', 'ok'), ONE),
    'line 3, column 86, in exchange 1: a string is not closed',
  ],
  ['a lost brace', holding(ONE, ONE.slice(0, -1), ONE), 'line 4, column 1, in exchange 1: expected a name but found {'],
  [
    'a wrong type',
    holding(ONE, ONE.replace('200', '"200"')),
    'line 3, in exchange 1: "response.status" must be of type number',
  ],
  ['no list', '{"cassette_version":"0.1","id":"a","exchanges":3}', '"exchanges" is not a list'],
  ['text after the end', `${holding(ONE)}x`, 'line 3, column 3: expected the end of the file'],
  ['endless nesting', holding('['.repeat(100_000)), 'nested more than 500 deep'],
])('%s gets an error that says so', (_, content, message) => {
  expect(() => [...opener()(content)]).toThrow(message);
});

test('exchanges may be left out', () => {
  expect(opener()('{"cassette_version":"0.1","id":"a"}')).toHaveLength(0);
});

test('a file over the limit is refused unread', () => {
  const { file } = testSandbox().cassette([]);
  expect(JSON.parse(readFileSync(file, 'utf8')).exchanges).toEqual([]);
  truncateSync(file, CASSETTE_LIMITS.cassetteBytes + 1);
  expect(() => new Cassette(file)).toThrow('over the limit of 1,024 MB');
});
