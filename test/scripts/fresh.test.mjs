import { rmSync } from 'node:fs';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { makeUnlessFresh } from '../../scripts/lib/fresh.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

let sandbox, job, make;
beforeEach(() => {
  sandbox = makeSandbox();
  sandbox.write({ 'src/deep/a.txt': 'one' });
  job = { inputs: [sandbox.path('src')], output: sandbox.path('out'), stampFile: sandbox.path('stamps/made') };
  make = vi.fn(() => sandbox.write({ 'out/a.txt': sandbox.read('src/deep/a.txt') }));
});
afterEach(() => sandbox.remove());

test('with nothing changed, the output is left alone', async () => {
  await makeUnlessFresh(job, make);
  await makeUnlessFresh(job, make);
  expect(make).toHaveBeenCalledOnce();
});

test.each([
  ['an input is edited', () => sandbox.write({ 'src/deep/a.txt': 'two' })],
  ['an input is added', () => sandbox.write({ 'src/b.txt': 'new' })],
  ['the output is edited', () => sandbox.write({ 'out/a.txt': 'tampered' })],
  ['the output is removed', () => rmSync(sandbox.path('out'), { recursive: true })],
])('it is made again after %s', async (_, change) => {
  await makeUnlessFresh(job, make);
  change();
  await makeUnlessFresh(job, make);
  expect(make).toHaveBeenCalledTimes(2);
});

test('an edit during the work is picked up by the next run', async () => {
  await makeUnlessFresh(job, () => {
    make();
    sandbox.write({ 'src/deep/a.txt': 'two' });
  });
  await makeUnlessFresh(job, make);
  expect(sandbox.read('out/a.txt')).toBe('two');
});

test('work that failed is tried again', async () => {
  await expect(makeUnlessFresh(job, () => Promise.reject(new Error('broken')))).rejects.toThrow('broken');
  await makeUnlessFresh(job, make);
  expect(sandbox.read('out/a.txt')).toBe('one');
});
