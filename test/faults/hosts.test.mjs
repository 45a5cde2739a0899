import { randomBytes } from 'node:crypto';
import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, claudeSession, readLog, refusalIn, startHost } from '../support/belay.mjs';
import { post, raiseThrottle, serve, socketsOf } from './rig.mjs';

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const expectIntact = async (sandbox) => expect((await belay(sandbox, ['log', '--verify'])).code).toBe(0);

test(
  '2,000 calls from 16 clients, through several hosts, are all recorded, and each question is shown once',
  { timeout: 240_000 },
  async () => {
    const sandbox = dirtySandbox();
    raiseThrottle(sandbox);
    const windows = await times(2, () => startHost(sandbox));
    for (const window of windows) {
      onTestFinished(window.close);
      window.approvals.on('asked', window.approve);
    }
    await serve(sandbox);
    const sockets = socketsOf(sandbox);

    const replies = await times(16, async (client) => {
      const session = `session-${client}`;
      const agent = claudeSession(sandbox, { session });
      const answers = [await agent.before('Bash', { command: `npm publish --tag topic-${client}` })];
      for (let call = 1; call < 125; call++) {
        const command = `${call % 5 === 0 ? 'npm run' : 'cat'} job-${client}-${call}`;
        answers.push(await post(sockets[(client + call) % sockets.length], sandbox, session, command));
      }
      return answers;
    });

    expect(replies.flat().filter(({ stdout }) => stdout !== '')).toEqual([]);
    const actions = (await readLog(sandbox)).map(({ action }) => action);
    expect([actions.length, new Set(actions).size]).toEqual([2000, 2000]);
    const asked = windows.flatMap((window) => window.asked.map(({ call }) => call.action.command));
    expect([asked.length, new Set(asked).size]).toEqual([16, 16]);
    await expectIntact(sandbox);
  },
);

test('hooks that all find no ledger and no host lose nothing', async () => {
  const sandbox = dirtySandbox();
  const replies = await times(12, (index) =>
    claudeSession(sandbox).before('Bash', { command: `npm run job-${index}` }),
  );
  expect(replies.map(({ code, stdout }) => [code, stdout])).toEqual(Array(12).fill([0, '']));
  await claudeSession(sandbox).start();
  expect(await readLog(sandbox)).toHaveLength(12);
  await expectIntact(sandbox);
});

test("hooks with no host keep the ledger's log short, since each of them has to read it", async () => {
  const sandbox = dirtySandbox();
  const agent = claudeSession(sandbox);
  for (let call = 0; call < 20; call++) await agent.before('Bash', { command: `npm run job-${call}` });
  expect(statSync(join(sandbox.belayHome, 'ledger.db-wal')).size).toBeLessThan(512 * 1024);
  expect(await readLog(sandbox)).toHaveLength(20);
});

test('a host killed while it writes loses no verdict that it had acknowledged', async () => {
  const sandbox = dirtySandbox();
  raiseThrottle(sandbox);
  const acknowledged = [];
  for (const killAfter of [40, 95, 130]) {
    const host = await serve(sandbox);
    const [socket] = socketsOf(sandbox);
    await times(8, async (client) => {
      for (let call = 0; call < 200; call++) {
        const command = `npm run job-${killAfter}-${client}-${call}`;
        if (!(await post(socket, sandbox, 'one', command).catch(() => undefined))) return;
        if (acknowledged.push(command) === killAfter) await host.kill();
      }
    });
  }
  expect((await readLog(sandbox)).map(({ action }) => action)).toEqual(expect.arrayContaining(acknowledged));
  await expectIntact(sandbox);
});

test('if the host is killed in the middle of a snapshot, the action still runs only after a whole one', async () => {
  const sandbox = dirtySandbox();
  const content = randomBytes(24 * 2 ** 20).toString('hex');
  sandbox.write({ 'notes.md': content });
  const host = await serve(sandbox);
  const rewriting = claudeSession(sandbox).write('notes.md', 'short\n');
  const drafts = join(sandbox.belayHome, 'snapshots', 'objects', 'drafts');
  await expect.poll(() => existsSync(drafts), { interval: 1, timeout: 30_000 }).toBe(true);
  await host.kill();
  expect(await rewriting).toEqual({ ran: true });
  expect((await belay(sandbox, ['undo', '--path', 'notes.md'])).code).toBe(0);
  expect(sandbox.read('notes.md') === content).toBe(true);
});

test('a host whose state folder is removed comes back, with the request that was waiting', async () => {
  const sandbox = dirtySandbox();
  const agent = claudeSession(sandbox);
  const window = await startHost(sandbox);
  onTestFinished(window.close);
  const waiting = agent.before('Bash', { command: 'git push --force' });
  await window.nextRequest();
  rmSync(sandbox.belayHome, { recursive: true });
  const hosts = async () => JSON.parse((await belay(sandbox, ['status', '--json'])).stdout).hosts;
  await expect.poll(hosts, { timeout: 30_000 }).toHaveLength(1);
  await window.approveNext();
  expect((await waiting).stdout).toBe('');
  expect((await Promise.all([agent.bash('git reset --hard'), window.approveNext()]))[0]).toEqual({ ran: true });
});

test('a window that reloads while a request waits approves nothing, and asks again afterwards', async () => {
  const sandbox = dirtySandbox();
  const agent = claudeSession(sandbox);
  const before = await startHost(sandbox);
  const reply = agent.before('Bash', { command: 'git reset --hard' });
  await before.nextRequest();
  await before.close();
  expect(refusalIn(await reply)).toMatch(/did not run/);
  const after = await startHost(sandbox);
  onTestFinished(after.close);
  expect((await Promise.all([agent.bash('git reset --hard'), after.approveNext()]))[0]).toEqual({ ran: true });
});
