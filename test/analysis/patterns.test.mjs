import { expect, test } from 'vitest';
import { fitsPattern, PATTERNS } from '../../src/core/analysis/programs/patterns/reader.ts';
import { rulesOf } from './fixture.mjs';

test.each(PATTERNS)('$match matches $rule, and $noMatch does not', ({ programs, pattern, rule, match, noMatch }) => {
  for (const command of [match, noMatch]) {
    const [program, ...args] = command.split(' ');
    expect(programs.split(' ')).toContain(program);
    // Another reader may raise the same rule, so the row is also tried alone.
    expect(fitsPattern(pattern, args, new Map()), command).toBe(command === match);
    expect(rulesOf(command).includes(rule), command).toBe(command === match);
  }
});
