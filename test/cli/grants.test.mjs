import { expect, test } from 'vitest';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, claudeSession, readLog, refusalIn } from '../support/belay.mjs';
import { belayInSession } from '../support/terminal.mjs';

const CODE = /Type (\w{6}) /;

async function withCode(sandbox, args) {
  const session = belayInSession(sandbox, args);
  const [, code] = await session.read(CODE);
  session.type(code);
  expect(await session.exited).toEqual([0, null]);
  expect(session.output()).not.toContain(code);
  return session.output();
}

/** Whether the real hook lets the command through. Nothing is run. */
const passes = async (agent, command) => refusalIn(await agent.before('Bash', { command })) === undefined;
const grantsOf = async (sandbox) => JSON.parse((await belay(sandbox, ['allow', '--list', '--json'])).stdout).grants;

test('a grant passes its own target until it is revoked', async () => {
  const sandbox = dirtySandbox();
  const agent = claudeSession(sandbox);
  const { id } = JSON.parse(
    await withCode(sandbox, ['allow', 'force-push', '--target', 'me/*', '--for', '8h', '--json']),
  );
  expect(await grantsOf(sandbox)).toMatchObject([{ id, rule: 'force-push', target: 'me/*' }]);
  expect(await passes(agent, 'git push --force origin me/topic')).toBe(true);
  expect(await passes(agent, 'git push --force origin main')).toBe(false);
  expect((await readLog(sandbox))[0].answer).toEqual({ kind: 'remembered', grants: [id] });
  expect((await belay(sandbox, ['revoke', id])).code).toBe(0);
  expect(await passes(agent, 'git push --force origin me/topic')).toBe(false);
  expect(await belay(sandbox, ['revoke', id])).toMatchObject({ code: 1, stderr: expect.stringContaining(id) });
});

test('a pause shows in the status, and ends with resume', async () => {
  const sandbox = dirtySandbox();
  const agent = claudeSession(sandbox);
  await withCode(sandbox, ['pause', '1h30m']);
  expect((await belay(sandbox, ['status'])).stdout).toMatch(/Paused: .* for another 1 h (30|29) min/);
  expect(await passes(agent, 'dropdb shop')).toBe(true);
  expect((await belay(sandbox, ['resume'])).stdout).toMatch(/asking again/);
  expect(await passes(agent, 'dropdb shop')).toBe(false);
});

test('nothing is granted with no terminal, with wrong codes, or past a limit', async () => {
  const sandbox = dirtySandbox();
  for (const [args, why] of [
    [['allow', 'force-push'], /needs a terminal/],
    [['pause', '1h'], /needs a terminal/],
    [['review'], /needs a terminal/],
    [['pause', '9h'], /at most 8h/],
    [['allow', 'force-push', '--for', 'ever'], /such as 30m/],
    [['allow', 'force-psuh'], /no such rule/],
    [['allow', 'belay-tamper'], /guards Belay/],
  ]) {
    const session = belayInSession(sandbox, args, { terminal: false });
    expect([await session.exited, session.output()]).toEqual([[2, null], expect.stringMatching(why)]);
  }
  const guessing = belayInSession(sandbox, ['allow', 'force-push']);
  await guessing.read(CODE);
  for (let count = 0; count < 5; count++) guessing.type('yes');
  expect(await guessing.exited).toEqual([1, null]);
  expect(await grantsOf(sandbox)).toEqual([]);
});

test('a call refused overnight is approved in the morning, and its retry runs once', async () => {
  const sandbox = dirtySandbox();
  const night = claudeSession(sandbox);
  for (const command of ['dropdb shop', 'git reset --hard', 'git reset --hard']) await passes(night, command);

  const review = belayInSession(sandbox, ['review']);
  await review.read(/1 of 2[^]*dropdb shop[^]*Type \w{6} /);
  review.type('no');
  review.type((await review.read(/git reset --hard[^]*notes\.md[^]*Type (\w{6}) /))[1]);
  expect([await review.exited, review.output()]).toEqual([
    [0, null],
    expect.stringMatching(/approved 1 call, dismissed 1/),
  ]);
  expect(JSON.parse((await belay(sandbox, ['status', '--json'])).stdout).refused).toEqual([]);

  const morning = claudeSession(sandbox);
  expect([await morning.bash('git reset --hard'), sandbox.read('notes.md')]).toEqual([{ ran: true }, 'one\n']);
  sandbox.write({ 'notes.md': 'one\ntwo\n' });
  expect((await morning.bash('git reset --hard')).ran).toBe(false);
});

test('the status follows the hook in and out, whatever a running session still sends', async () => {
  const sandbox = dirtySandbox();
  const status = async () => (await belay(sandbox, ['status'])).stdout;
  await belay(sandbox, ['install', 'claude']);
  expect(await status()).toMatch(/Claude Code is protected\. Belay will show/);
  await belay(sandbox, ['uninstall', 'claude']);
  await passes(claudeSession(sandbox), 'ls');
  expect(await status()).toMatch(/Claude Code is not protected[^]*Not connected/);
});
