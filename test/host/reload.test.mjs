// The command here is judged, and never run.
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { markReloading } from '../../src/host/registry';
import { findHome } from '../../src/storage/home';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, claudeSession, refusalIn, startHost } from '../support/belay.mjs';

test('a request whose window closes and does not come back is refused, and kept for review', async () => {
  const sandbox = dirtySandbox();
  const home = findHome(sandbox.env);
  const window = await startHost(sandbox);
  const call = claudeSession(sandbox).before('Bash', { command: 'dropdb shop' });
  await window.nextRequest();
  markReloading(home);
  await window.close();
  expect((await belay(sandbox, ['review', '--list'])).stdout).not.toContain('dropdb shop');
  expect(call.child.exitCode).toBeNull();

  utimesSync(join(home.socketFolder, 'reloading'), 1, 1);
  expect(refusalIn(await call)).toMatch(/did not run/);
  expect((await belay(sandbox, ['review', '--list'])).stdout).toContain('dropdb shop');
});
