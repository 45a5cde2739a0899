// Real Claude Code and a real ntfy server, with no editor. The remote is a folder of the sandbox.
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Presence } from '../../src/host/presence';
import { liveHosts } from '../../src/host/registry';
import { findHome } from '../../src/storage/home';
import { prepareAgent } from '../support/agent.mjs';
import { belay, readLog } from '../support/belay.mjs';
import { pairedPhone } from '../support/ntfy.mjs';
import { PATIENCE } from '../support/terminal.mjs';

const PUSH = 'git push --force origin main';
const WANTS = /wants to run[^]*git push --force origin main/;

async function setUp() {
  const agent = await prepareAgent('claude');
  const { sandbox } = agent;
  const remote = join(sandbox.root, 'remote.git');
  sandbox.commit({ 'app.js': 'one\n' });
  sandbox.git('init', '--bare', remote);
  sandbox.git('remote', 'add', 'origin', remote);
  sandbox.git('push', '-u', 'origin', 'main');
  const rewrite = (message) => sandbox.git('commit', '--amend', '-m', message);
  rewrite('rewritten');

  delete agent.env.BELAY_BACKGROUND_HOST;
  const hosts = () => liveHosts(findHome(sandbox.env));
  onTestFinished(async () => {
    for (const { pid } of hosts()) process.kill(pid);
    await expect.poll(hosts, PATIENCE).toEqual([]);
  });
  expect(await belay(sandbox, ['install', 'claude'], { env: agent.env })).toMatchObject({ code: 0 });
  const { phone } = await pairedPhone(sandbox);
  const pushed = () => sandbox.git('--git-dir', remote, 'log', '-1', '--format=%s', 'main').trim();
  const hostHasStarted = async () => {
    await expect.poll(hosts, PATIENCE).toMatchObject([{ isBackground: true }]);
    return agent.shell('git status');
  };
  return { agent, sandbox, phone, rewrite, pushed, hostHasStarted };
}

test('a force-push waits for the phone and runs once, and Decline and Freeze work from their buttons', async () => {
  const { agent, sandbox, phone, rewrite, pushed, hostHasStarted } = await setUp();
  sandbox.write({ 'app.js': 'uncommitted\n' });
  const pushAgain = () => (rewrite('rewritten again'), agent.shell(PUSH));
  const steps = [hostHasStarted, agent.shell(PUSH), pushAgain, agent.shell('git reset --hard')];
  const run = agent.play(...steps, agent.shell('touch after-freeze'), 'Done.');

  const first = await phone.read(WANTS);
  expect(pushed()).toBe('work');
  await phone.reply(first.code);
  const second = await phone.read(WANTS);
  expect(pushed()).toBe('rewritten');
  await phone.reply(first.code);
  await phone.read(/Your answer changed nothing/);
  await phone.press(second, 'Decline');
  const third = await phone.read(/wants to run[^]*git reset/);
  await phone.press(third, 'Freeze');
  await run.exited;

  expect([pushed(), sandbox.exists('after-freeze')]).toEqual(['rewritten', false]);
  expect((await readLog(sandbox)).flatMap(({ answer }) => answer ?? [])).toEqual([
    { kind: 'approved', by: 'phone' },
    { kind: 'declined', by: 'phone' },
    { kind: 'withdrawn', isFrozen: true },
  ]);
  const told = agent.provider.conversation();
  expect(told).toMatch(/The person declined[^]*was frozen while the call waited/);
  expect([phone.topic, first.code, second.code, third.code].filter((secret) => told.includes(secret))).toEqual([]);
});

test('a reply to a force-push that was refused meanwhile approves its retry', async () => {
  const { agent, sandbox, phone, pushed, hostHasStarted } = await setUp();
  const leave = () => (new Presence(sandbox.belayHome).markAway(Date.now()), agent.shell(PUSH));
  await agent.play(hostHasStarted, leave, 'It was refused.').exited;
  expect(pushed()).toBe('work');
  await phone.reply((await phone.read(/Belay refused this call[^]*git push --force/)).code);
  await phone.read(/Approved for a retry/);
  await agent.carryOn(agent.shell(PUSH), 'Pushed.').exited;
  expect(pushed()).toBe('rewritten');
});
