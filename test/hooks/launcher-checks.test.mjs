import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launcherFault, writeLauncher } from '../../src/install/launcher';
import { belay } from '../support/belay.mjs';
import { BUNDLE, launched, serve } from './launcher-rig.mjs';

const RUNTIME = { executable: process.execPath, bundle: BUNDLE };
const edit = (file, change) => fs.writeFileSync(file, change(fs.readFileSync(file, 'utf8')));
const asVersion = (belay) => (text) => JSON.stringify({ ...JSON.parse(text), belay });

test.each([
  ['launcher.json', asVersion('0.0.9'), /that of Belay 0\.0\.9/],
  ['launcher.json', () => '', /launcher\.json is missing or damaged/],
  ['hook.cjs', (text) => `${text} `, /damaged, or from another build.*hook\.cjs differs/],
  ['cli.js', () => '', /cli\.js differs/],
  ['belay-hook', (text) => text.replace('curl -q', 'false'), /belay-hook differs/],
])('a change to %s is named, and installing mends it', (name, change, fault) => {
  const { home } = launched();
  expect(launcherFault(home, RUNTIME)).toBeUndefined();
  edit(join(home.folder, 'bin', name), change);
  expect(launcherFault(home, RUNTIME)).toMatch(fault);
  writeLauncher(home, RUNTIME);
  expect(launcherFault(home, RUNTIME)).toBeUndefined();
});

test("a newer Belay's launcher is no fault, but one whose runtime is gone is", () => {
  const { home, removeRuntime } = launched();
  edit(join(home.folder, 'bin', 'launcher.json'), asVersion('99.0.0'));
  edit(join(home.folder, 'bin', 'hook.cjs'), () => 'newer');
  expect(launcherFault(home, RUNTIME)).toBeUndefined();
  removeRuntime();
  expect(launcherFault(home, RUNTIME)).toMatch(/is gone/);
});

test('doctor does not say "protected" with a stale launcher or a host that does not answer', async () => {
  const { sandbox, home } = launched();
  await belay(sandbox, ['install', 'claude']);
  const host = await serve(sandbox);
  edit(join(home.folder, 'bin', 'launcher.json'), asVersion('0.0.9'));
  host.kill('SIGSTOP');
  const { code, stdout } = await belay(sandbox, ['doctor']);
  expect(code).toBe(1);
  expect(stdout).toMatch(/Claude Code: NOT PROTECTED[^]*FAIL {2}The launcher is that of Belay 0\.0\.9/);
  expect(stdout).toContain(`FAIL  The host with process id ${host.pid} does not answer`);
});
