import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runBackgroundHost } from '../../src/hooks/background-host';
import { liveHosts, startingMarker } from '../../src/host/registry';
import { belay, claudeSession, readLog, refusalIn } from '../support/belay.mjs';
import { BUNDLE, launched, RESET, serve } from './launcher-rig.mjs';
import { hosted, SILENCE } from './rig.mjs';

const soon = (read) => expect.poll(read, { timeout: 30_000 });

/** An ended process whose parent is gone may never be reaped in a container. */
function isRunning(pid) {
  return !/^$|^Z/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());
}

function withBackgroundHost() {
  const rig = launched();
  delete rig.sandbox.env.BELAY_BACKGROUND_HOST;
  onTestFinished(() => {
    for (const { pid, isBackground } of liveHosts(rig.home)) if (isBackground && pid !== process.pid) process.kill(pid);
  });
  const setPolicy = (policy) => rig.sandbox.write({ [join(rig.home.folder, 'policy.json')]: JSON.stringify(policy) });
  return { ...rig, setPolicy, hosts: () => liveHosts(rig.home) };
}

test('first calls leave one host, which needs no further Node, approves nothing, and ends with BELAY_HOME', async () => {
  const { sandbox, home, call, removeRuntime, hosts } = withBackgroundHost();
  expect(await Promise.all([call('ls'), call('pwd')])).toEqual([SILENCE, SILENCE]);
  await soon(hosts).toMatchObject([{ isBackground: true, asksIn: 'none' }]);
  removeRuntime();
  expect(refusalIn(await call(RESET))).toMatch(/belay serve[^]*discard-dirty-tree/);
  expect(await readLog(sandbox)).toHaveLength(3);
  expect((await belay(sandbox, ['status'])).stdout).toContain('background, which cannot ask you');

  await soon(hosts).toHaveLength(1);
  const [{ pid }] = hosts();
  expect(isRunning(pid)).toBe(true);
  fs.rmSync(home.folder, { recursive: true, maxRetries: 5 });
  await soon(() => isRunning(pid)).toBe(false);
  expect(fs.existsSync(home.folder)).toBe(false);
});

test('`belay hook`, doctor and a policy that turns it off start none', async () => {
  const { sandbox, home, call, setPolicy, hosts } = withBackgroundHost();
  await claudeSession(sandbox).before('Bash', { command: 'ls' });
  await belay(sandbox, ['install', 'claude']);
  expect((await belay(sandbox, ['doctor'])).code).toBe(0);
  setPolicy({ backgroundHost: false });
  expect(await call('ls')).toEqual(SILENCE);
  expect([fs.existsSync(startingMarker(home)), hosts()]).toEqual([false, []]);
});

test('it gives way to an editor, which asks about a call that came meanwhile', async () => {
  const { sandbox, home, call, hosts } = withBackgroundHost();
  const ended = runBackgroundHost(home, BUNDLE);
  await soon(hosts).toHaveLength(1);
  const { nextRequest, approveNext } = await hosted(sandbox);
  const reply = call(RESET);
  await nextRequest();
  await soon(hosts).toMatchObject([{ asksIn: 'editor' }]);
  await approveNext();
  expect([await reply, await ended]).toEqual([SILENCE, 'another host has taken over']);
  expect(await readLog(sandbox)).toHaveLength(1);
});

test('it ends for `serve`, for an earlier one, when idle, after an update, and when the policy turns it off', async () => {
  const { sandbox, home, setPolicy, hosts } = withBackgroundHost();
  expect(await runBackgroundHost(home, BUNDLE, 100)).toBe('it was idle');

  const bundle = join(home.folder, 'bin', 'cli.js');
  const first = runBackgroundHost(home, bundle);
  await soon(hosts).toHaveLength(1);
  await new Promise((resolve) => setTimeout(resolve, 5));
  expect(await runBackgroundHost(home, bundle)).toBe('another host has taken over');
  fs.utimesSync(bundle, 1, 1);
  expect(await first).toBe('Belay was updated');

  setPolicy({ backgroundHost: false });
  expect(await runBackgroundHost(home, bundle)).toBe('the policy turns it off');
  setPolicy({});
  const last = runBackgroundHost(home, bundle);
  await serve(sandbox);
  expect(await last).toBe('another host has taken over');
});
