// `npm run test:windows` runs this. Wine has no git, so the workspaces here are plain folders.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { installed, refusalIn, SILENCE, until } from './rig.mjs';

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

test('the journal and undo', async (t) => {
  const { sandbox, belayHome, belay, cmd, hook, before, unseen } = await installed(t);
  const files = { 'notes.md': 'one\r\ntwo\r\n', 'src/é ü.txt': 'work\r\n', 'locked.txt': 'keep\r\n' };
  const contents = () => Object.fromEntries(Object.keys(files).map((name) => [name, sandbox.read(name)]));
  sandbox.write(files);
  assert.deepEqual(await hook('UserPromptSubmit', { prompt: 'tidy up' }), SILENCE);

  await t.test('an unseen loss is told, and the command that the model is given may run, and restores it', async () => {
    const notice = await unseen(() => {
      fs.rmSync(sandbox.path('src'), { recursive: true });
      sandbox.write({ 'notes.md': '', 'locked.txt': '' });
      fs.chmodSync(sandbox.path('locked.txt'), 0o444);
    });
    assert.match(notice, /src\/é ü\.txt/);
    const [command] = /[A-Z]:\/[^`\n]*belay\.cmd undo[\w -]*/.exec(notice);
    assert.match((await before(command, 'PowerShell')).stdout, /Belay carried out this undo/);
    assert.doesNotMatch((await before(command, 'Bash')).stdout, /"deny"/);
    const { code, stdout, stderr } = await cmd(command);
    assert.equal(code, 0, stdout + stderr);
    assert.deepEqual(contents(), files);
  });

  await t.test('undo takes a path as Windows spells it', async () => {
    await unseen(() => fs.rmSync(sandbox.path('src'), { recursive: true }));
    const { code, stdout, stderr } = await belay('undo', '--path', 'src\\é ü.txt');
    assert.equal(code, 0, stdout + stderr);
    assert.deepEqual(contents(), files);
  });

  await t.test('a turn is rewound', async () => {
    await hook('UserPromptSubmit', { prompt: 'rename it' });
    await unseen(() => {
      fs.renameSync(sandbox.path('notes.md'), sandbox.path('src/plan.md'));
      sandbox.write({ 'new/file.txt': 'made\r\n' });
    });
    const { code, stdout, stderr } = await belay('rewind', '--yes');
    assert.equal(code, 0, stdout + stderr);
    assert.deepEqual(
      [contents(), sandbox.exists('src/plan.md'), sandbox.exists('new/file.txt')],
      [files, false, false],
    );
  });

  await t.test('a damaged store and ledger are set aside', async () => {
    for (const folder of [belayHome, join(belayHome, 'snapshots')]) {
      for (const name of fs.readdirSync(folder).filter((each) => each.includes('.db')))
        fs.writeFileSync(join(folder, name), 'x'.repeat(8192));
    }
    await hook('UserPromptSubmit', { prompt: 'go on' });
    const aside = fs
      .readdirSync(belayHome)
      .flatMap((name) => /^(ledger\.db|snapshots)\.damaged-[\w-]+$/.exec(name)?.[1] ?? []);
    assert.deepEqual([...new Set(aside)], ['ledger.db', 'snapshots']);
  });
});

test('a background host answers on a named pipe, and ends after an update', async (t) => {
  const { sandbox, belayHome, hosts, belay, before, unseen } = await installed(t);
  delete sandbox.env.BELAY_BACKGROUND_HOST;
  sandbox.write({ 'notes.md': 'work\n' });
  assert.deepEqual(await before('Get-Date'), SILENCE);
  await until(() => hosts().length === 1);

  // From here on the hook cannot judge by itself.
  const copy = join(belayHome, 'bin', 'hook.cjs');
  assert.ok(sandbox.read(copy).includes('async govern('));
  sandbox.write({ [copy]: `${sandbox.read(copy).replace('async govern(', 'async gone(')}\n` });
  assert.match(refusalIn(await before('rm notes.md', 'Bash')), /notes\.md/);

  assert.match(await unseen(() => fs.rmSync(sandbox.path('notes.md'))), /notes\.md/);
  assert.equal((await belay('undo')).code, 0);
  assert.equal(sandbox.read('notes.md'), 'work\n');

  fs.utimesSync(join(belayHome, 'bin', 'cli.js'), 1, 1);
  await until(() => hosts().length === 0);
});
