import { afterEach, expect, test, vi } from 'vitest';
import { TestRun } from '../../scripts/lib/test-run.mjs';

afterEach(() => vi.restoreAllMocks());

test.each([
  { exit: 0, skips: false, skipsFail: true, last: '1 passed, 0 failed', code: 0 },
  { exit: 3, skips: false, skipsFail: false, last: '0 passed, 1 failed', code: 1 },
  { exit: 0, skips: true, skipsFail: false, last: '1 passed, 0 failed', code: 0 },
  { exit: 0, skips: true, skipsFail: true, last: '1 passed, 1 failed', code: 1 },
])(
  'exit $exit, a skip: $skips, under CI: $skipsFail, ends with $last',
  async ({ exit, skips, skipsFail, last, code }) => {
    const log = vi.spyOn(console, 'log').mockImplementation(() => {});
    const run = new TestRun();
    await run.check('a check', [process.execPath, '-e', `process.exit(${exit})`]);
    if (skips) run.skip('the editor tests', 'no browser');
    expect(run.finish({ skipsFail })).toBe(code);
    const lines = log.mock.calls.flat();
    expect(lines.at(-1)).toBe(last);
    expect(lines.includes('!!! SKIPPED the editor tests: no browser')).toBe(skips);
  },
);
