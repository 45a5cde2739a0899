import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { inProject } from '../../scripts/lib/project.mjs';
import { ledgerReader } from '../../src/ledger/queries/reader';
import { makeRig } from '../governor/rig.mjs';

function readerFor({ sandbox }, file = inProject('dist', 'query-worker.js')) {
  const reader = ledgerReader(file, sandbox.belayHome);
  onTestFinished(() => reader.dispose());
  return {
    reader,
    actions: async () => (await reader.call('listVerdicts', { limit: 9 }))?.map(({ action }) => action),
  };
}

test('the worker makes no ledger, follows one as it grows, and starts again after it is closed', async () => {
  const rig = makeRig();
  const { reader, actions } = readerFor(rig);
  expect(await actions()).toBeUndefined();
  expect(existsSync(rig.sandbox.belayHome)).toBe(false);
  await rig.attempt('npm test');
  const inFlight = actions();
  reader.dispose();
  expect(await inFlight).toEqual(['npm test']);
  await rig.attempt('ls');
  expect(await actions()).toEqual(['ls', 'npm test']);
});

test('a damaged ledger is reported by name, and a new one is read at once', async () => {
  const rig = makeRig();
  const file = join(rig.sandbox.belayHome, 'ledger.db');
  rig.sandbox.write({ [file]: 'not a database, and long enough to show it '.repeat(50) });
  const { actions } = readerFor(rig);
  await expect(actions()).rejects.toThrow(`${file} cannot be used`);
  rmSync(file);
  await rig.attempt('ls');
  expect(await actions()).toEqual(['ls']);
});

test('a worker that cannot start fails its queries instead of leaving them waiting', async () => {
  const rig = makeRig();
  await expect(readerFor(rig, rig.sandbox.path('missing.js')).actions()).rejects.toThrow(/reader stopped.*missing\.js/);
});
