import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { debug, logged, onDebugLine } from '../../src/storage/debug-log';
import { belay } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

function setUp(level) {
  const sandbox = makeSandbox();
  vi.stubEnv('BELAY_HOME', sandbox.belayHome);
  vi.stubEnv('BELAY_LOG', level);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    sandbox.remove();
  });
  const file = join(sandbox.belayHome, 'debug.log');
  return { sandbox, file, text: () => readFileSync(file, 'utf8') };
}

test('without BELAY_LOG, a listener hears each line until it stops, and no file is made', () => {
  const { sandbox } = setUp('');
  const lines = [];
  const stop = onDebugLine((line) => lines.push(line));
  expect(logged('Could not list', [])(new Error('boom'))).toEqual([]);
  stop();
  debug('Too late');
  expect(lines).toEqual([expect.stringMatching(/^Could not list: Error: boom/)]);
  expect(existsSync(sandbox.belayHome)).toBe(false);
});

test('the file is private, and holds no secret and nothing that steers a terminal', () => {
  const { file, text } = setUp('debug');
  const token = `ghp_${'a1B2c3'.repeat(6)}`;
  debug('Could not push', new Error(`${token} \x1b[2J`));
  expect(text()).toContain(`[${process.pid}] Could not push: Error: `);
  expect(text()).not.toContain(token);
  expect(text()).not.toContain('\x1b');
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test('a full log is set aside', () => {
  const { sandbox, file, text } = setUp('debug');
  sandbox.write({ [file]: 'x'.repeat(5 * 2 ** 20 + 1) });
  debug('Next');
  expect(text()).toMatch(/^\S+ \[\d+\] Next\n$/);
  expect(existsSync(`${file}.1`)).toBe(true);
});

test('a log that cannot be written stops nothing', () => {
  const { sandbox } = setUp('debug');
  sandbox.write({ [sandbox.belayHome]: 'a file' });
  expect(() => debug('Lost')).not.toThrow();
});

test('a command logs what it worked around, and prints the same', async () => {
  const { sandbox, file, text } = setUp('');
  sandbox.write({ [join(sandbox.belayHome, 'installs', 'claude.json')]: '{' });
  const check = (env) => belay(sandbox, ['check', '--', 'ls'], { env });
  const quiet = await check({});
  expect(existsSync(file)).toBe(false);
  const { stdout, stderr } = await check({ BELAY_LOG: 'debug' });
  expect({ stdout, stderr }).toEqual({ stdout: quiet.stdout, stderr: quiet.stderr });
  expect(text()).toContain('claude.json cannot be read');
});
