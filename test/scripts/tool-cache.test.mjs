import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { installOnce } from '../../scripts/lib/tool-cache.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

let sandbox, folder, install;
beforeEach(() => {
  sandbox = makeSandbox();
  folder = sandbox.path('tool');
  install = vi.fn(async () => {
    fs.mkdirSync(folder);
    await sleep(50);
    sandbox.write({ 'tool/program': '' });
  });
});
afterEach(() => sandbox.remove());

test('two installs at once do the work once, and both see it whole', async () => {
  const use = () => installOnce(folder, install).then(() => sandbox.exists('tool/program'));
  expect(await Promise.all([use(), use()])).toEqual([true, true]);
  expect(install).toHaveBeenCalledOnce();
});

test('a failed install is redone from nothing', async () => {
  const broken = async () => {
    sandbox.write({ 'tool/half': '' });
    throw new Error('disk full');
  };
  await expect(installOnce(folder, broken)).rejects.toThrow('disk full');
  await installOnce(folder, install);
  expect(fs.readdirSync(folder)).toEqual(['program']);
});

test("a dead installer's lock is taken over", async () => {
  fs.symlinkSync(String(spawnSync(process.execPath, ['--version']).pid), `${folder}.lock`);
  await installOnce(folder, install);
  expect(fs.readdirSync(sandbox.workspace)).toEqual(['tool']);
});
