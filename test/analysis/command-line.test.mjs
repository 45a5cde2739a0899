import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitCommandLine } from '../../src/core/analysis/windows/command-line.ts';
import { fuzzing } from '../support/fuzz.mjs';
import { deletesOf } from './fixture.mjs';

test('arguments that are quoted as Windows asks come back whole', () => {
  const quoted = (arg) => `"${arg.replace(/(\\*)"/g, '$1$1\\"').replace(/(\\+)$/, '$1$1')}"`;
  const argument = fc.string({ unit: fc.constantFrom('a', ' ', '\t', '"', '\\') });
  fc.assert(
    fc.property(fc.array(argument), (args) => {
      expect(splitCommandLine(args.map(quoted).join(' '))).toEqual(args);
    }),
    fuzzing(300),
  );
});

test.each([
  [String.raw`powershell -Command "Remove-Item \"my plan.md\""`, ['my plan.md']],
  [String.raw`cmd /c "del "my plan.md""`, ['my plan.md']],
  [String.raw`cmd/c del "a^b.md" c^d.md`, ['a^b.md', 'cd.md']],
])('in cmd, %s deletes %j', (command, paths) => expect(deletesOf({ command, shell: 'cmd' })).toEqual(paths));
