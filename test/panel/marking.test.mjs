import { expect, test } from 'vitest';
import { markSegments } from '../../src/panel/verdicts/marking';

test.each([
  ['ls && rm a', ['rm a'], 'ls && «rm a»'],
  ['rm ab; rm a', ['rm a'], 'rm ab; «rm a»'],
  ['rm a; ls; rm a', ['rm a'], '«rm a»; ls; «rm a»'],
  ['sudo rm a', ['sudo rm', 'rm a'], '«sudo rm a»'],
  ['write /shop/.env', ['.env'], 'write /shop/«.env»'],
  ['make clean', ['rm -r build', ''], 'make clean'],
  ['echo \x1b[2K; rm \u202ea', ['rm \u202ea'], 'echo \\x1B[2K; «rm \\u{202E}a»'],
  ['', ['rm'], ''],
])('%j with %j at fault', (action, segments, shown) => {
  const pieces = markSegments(action, segments).map(({ text, isMarked }) => (isMarked ? `«${text}»` : text));
  expect(pieces.join('')).toBe(shown);
});
