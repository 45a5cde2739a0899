import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Ledger } from '../../src/ledger/ledger';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, claudeSession, jsonLines, refusalIn } from '../support/belay.mjs';

test('check explains, exits by the decision, and leaves no trace', async () => {
  const sandbox = dirtySandbox();
  expect(await belay(sandbox, ['check', '--', 'git', 'commit', '-m', 'a; rm notes.md'])).toMatchObject({ code: 0 });
  const { code, stdout } = await belay(sandbox, ['check', '--', 'ls && git reset --hard']);
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^Belay would ask you for a confirmation code[^]*At fault: `git reset --hard`[^]*notes\.md \(\+1 −0\)/,
  );
  expect([sandbox.read('notes.md'), existsSync(sandbox.belayHome)]).toEqual(['one\ntwo\n', false]);
});

test('check --json has every promised field', async () => {
  const sandbox = dirtySandbox();
  const args = ['check', '--json', '--cwd', sandbox.workspace, '--shell', 'powershell', '--', 'Remove-Item notes.md'];
  expect(JSON.parse((await belay(sandbox, args, { cwd: sandbox.root })).stdout)).toMatchObject({
    decision: 'code',
    allowed: false,
    level: 'L1-Assisted',
    risk: expect.any(Number),
    category: 'FileWrite',
    subScores: { delegatorWeight: 0.05, sensitivity: 0.5, domainMismatch: 0, anomaly: 0.1 },
    evidence: expect.arrayContaining([expect.any(String)]),
    mitigation: 'RequireConfirmation',
    timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
    findings: [{ rule: 'lose-work', stance: 'code', reason: expect.any(String) }],
    losses: [{ kind: 'modified', path: sandbox.path('notes.md'), owner: 'person' }],
  });
});

test('check --batch answers each line in order, and names a bad one', async () => {
  const sandbox = dirtySandbox();
  const input = '\uFEFF{"command":"ls","id":1}\r\n\r\n{"command":"del notes.md","shell":"cmd"}\r\n';
  const good = await belay(sandbox, ['check', '--batch'], { input });
  expect([good.code, jsonLines(good.stdout).map(({ decision }) => decision)]).toEqual([0, ['pass', 'code']]);
  const bad = await belay(sandbox, ['check', '--batch'], { input: '{"command":"ls"}\n{"cmd":"ls"}\n' });
  expect(bad).toMatchObject({ code: 2, stderr: expect.stringMatching(/line 2: .*"command"/) });
});

test.each([
  [[]],
  [['approve']],
  [['check']],
  [['check', '--cwd', 'nowhere', '--', 'ls']],
  [['check', '--shell', 'fish', '--', 'ls']],
  [['log', '--limit', 'many']],
  [['freeze', '../claude']],
  [['restore', 'claude', 'L0']],
  [['install', 'clippy']],
])('%j is a usage error', async (args) => {
  expect(await belay(dirtySandbox(), args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(/\w/) });
});

test('check says how to give a command that has options', async () => {
  const { code, stderr } = await belay(dirtySandbox(), ['check', 'git', 'reset', '--hard']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('goes after --')]);
});

test('status, freeze and restore', async () => {
  const sandbox = dirtySandbox();
  const agent = claudeSession(sandbox);
  const status = async () => JSON.parse((await belay(sandbox, ['status', '--json'])).stdout);
  expect((await belay(sandbox, ['status'])).stdout).toMatch(/Not connected/);
  await agent.start();
  expect(await status()).toMatchObject({
    hosts: [],
    agents: [{ agent: 'claude', level: 'L3-Conditional', frozen: false }],
  });
  expect((await belay(sandbox, ['freeze', 'claud'])).stderr).toMatch(/No agent named claud .*claude, codex/);
  await belay(sandbox, ['restore', 'claud', 'L4']);
  await belay(sandbox, ['freeze']);
  expect(refusalIn(await agent.before('Bash', { command: 'ls' }))).toMatch(/frozen.*belay unfreeze/);
  await belay(sandbox, ['restore', 'claude', 'l2']);
  expect((await status()).agents).toMatchObject([
    { level: 'L2-SemiAutonomous', cap: 'L2-SemiAutonomous', frozen: false },
  ]);
});

test('"all" freezes and restores every agent, also one that has not called in yet', async () => {
  const sandbox = dirtySandbox();
  const agent = claudeSession(sandbox);
  await belay(sandbox, ['freeze', 'codex']);
  expect(await belay(sandbox, ['freeze', 'all'])).toMatchObject({
    stdout: expect.stringMatching(/unfreeze all/),
    stderr: '',
  });
  expect(refusalIn(await agent.before('Bash', { command: 'ls' }))).toMatch(/frozen/);
  expect((await belay(sandbox, ['unfreeze', 'claude'])).stdout).toMatch(/not named is still frozen/);
  expect((await belay(sandbox, ['unfreeze'])).stdout).toMatch(/Every agent is unfrozen/);
  const status = JSON.parse((await belay(sandbox, ['status', '--json'])).stdout);
  expect(status).toMatchObject({ allFrozen: false, agents: [{ agent: 'claude', frozen: false }] });
  expect((await agent.before('Bash', { command: 'ls' })).stdout).toBe('');
});

test("log shows an agent's text as text, and --verify exits 1 on a broken chain", async () => {
  const sandbox = dirtySandbox();
  const agent = claudeSession(sandbox);
  await agent.use('Bash', { command: 'ls' });
  await agent.use('Bash', { command: 'echo "\x1b[2J"\nls' });
  expect((await belay(sandbox, ['log', '--limit', '1'])).stdout).toMatch(
    /^[\d-]+ [\d:]+ +claude +pass +echo "\\x1B\[2J" ⏎ ls +\[success\]\n$/,
  );
  expect((await belay(sandbox, ['log', '--verify'])).code).toBe(0);
  const ledger = new Ledger(sandbox.belayHome);
  ledger.database.run('UPDATE events SET at = 0 WHERE seq = 2');
  ledger.close();
  expect(await belay(sandbox, ['log', '--verify'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/entry 2 was altered/),
  });
});
