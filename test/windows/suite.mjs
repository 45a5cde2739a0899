// `npm run test:windows` runs this. Wine has no git, so the workspaces here are plain folders.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { installed, refusalIn, until } from './rig.mjs';

const SILENCE = { code: 0, stdout: '', stderr: '' };

assert.equal(process.platform, 'win32');

test('the command line and the launcher', async (t) => {
  const { sandbox, belayHome, entry, belay, cmd, before } = await installed(t);
  sandbox.write({ 'src/é.txt': 'work\r\n' });

  await t.test("Claude Code's entry is one string, which lets a harmless call run and refuses a delete", async () => {
    assert.equal(entry.args, undefined);
    assert.deepEqual(await before('Get-ChildItem "a & b" > $null'), SILENCE);
    assert.match(refusalIn(await before(`Remove-Item -Recurse '${sandbox.path('SRC')}'`)), /é\.txt/);
  });

  await t.test('doctor finds it protected, and belay.cmd reads the ledger', async () => {
    assert.match((await belay('doctor', 'claude')).stdout, /^Claude Code: protected/);
    const { stdout } = await cmd(`"${join(belayHome, 'bin', 'belay.cmd')}" log --json`);
    assert.equal(stdout.trim().split('\n').length, 2);
  });

  await t.test('a hook that was emptied refuses a tool', async () => {
    fs.writeFileSync(join(belayHome, 'bin', 'hook.cjs'), '');
    assert.match(refusalIn(await before('Get-Date')), /gone or broken/);
  });
});

test('a background host answers on a named pipe, and ends after an update', async (t) => {
  const { sandbox, belayHome, hosts, before } = await installed(t);
  delete sandbox.env.BELAY_BACKGROUND_HOST;
  sandbox.write({ 'notes.md': 'work\n' });
  assert.deepEqual(await before('Get-Date'), SILENCE);
  await until(() => hosts().length === 1);

  // From here on the hook cannot judge by itself.
  const copy = join(belayHome, 'bin', 'hook.cjs');
  assert.ok(sandbox.read(copy).includes('async govern('));
  sandbox.write({ [copy]: `${sandbox.read(copy).replace('async govern(', 'async gone(')}\n` });
  assert.match(refusalIn(await before('rm notes.md', 'Bash')), /notes\.md/);

  fs.utimesSync(join(belayHome, 'bin', 'cli.js'), 1, 1);
  await until(() => hosts().length === 0);
});
