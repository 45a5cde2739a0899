import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, claudeSession, readLog, refusalIn } from '../support/belay.mjs';
import { belayInSession, PATIENCE } from '../support/terminal.mjs';

const RESET = 'git reset --hard';

async function serve(sandbox, options) {
  const session = belayInSession(sandbox, ['serve'], options);
  await expect.poll(session.output, PATIENCE).toMatch(/^ready$/m);
  const [{ pid }] = JSON.parse((await belay(sandbox, ['status', '--json'])).stdout).hosts;
  return { ...session, pid };
}

test('a question leads with the part at fault, and an approval is followed by the offer of a grant', async () => {
  const sandbox = dirtySandbox();
  const host = await serve(sandbox, { terminal: true });
  const agent = claudeSession(sandbox, { session: 'abcdef12-0000' });
  await agent.prompt('Tidy the databases');
  const ask = (command) => agent.before('Bash', { command });

  const first = ask(`${'echo step\n'.repeat(30)}dropdb shop_dev`);
  const [question, code] = await host.read(/[^]*Type (\w{6}) /);
  expect(question).toMatch(
    /wants to run:\s+│ dropdb shop_dev[^]*19 more lines[^]*Session abcdef12 on main, after your prompt "Tidy the databases"/,
  );
  expect(question).not.toMatch(/risk|trustPenalty/);
  const queued = [ask('dropdb one'), ask('dropdb two')];
  await expect
    .poll(async () => (await belay(sandbox, ['status'])).stdout, PATIENCE)
    .toMatch(/Waiting for you:[^]*(dropdb (one|two)[^]*){2}/);
  host.type(code);
  expect((await first).stdout).toBe('');
  await host.read(/1 more request is waiting[^]*Type \w{6} /);
  host.type('no');
  host.type((await host.read(/Type (\w{6}) /))[1]);
  await Promise.all(queued);

  const [, database] = await host.read(/stop asking about database-destroy on (\w+)@localhost/);
  host.type('8h');
  host.type((await host.read(/for 8 h\.[^]*Type (\w{6}) /))[1]);
  await host.read(/Granted/);
  expect((await ask(`dropdb --if-exists ${database}`)).stdout).toBe('');
});

test('it asks in its terminal, and shows the code nowhere else', async () => {
  const sandbox = dirtySandbox();
  const host = await serve(sandbox, { terminal: true });
  const agent = claudeSession(sandbox);

  const declined = agent.bash(RESET);
  await host.read(/git reset --hard[^]*1 file with uncommitted changes[^]*Type \w{6} /);
  host.type('no, I need those notes');
  expect((await declined).refusal).toMatch(/declined.*"I need those notes"/);

  const approved = agent.bash(RESET);
  const [, code] = await host.read(/Type (\w{6}) /);
  host.type('yes');
  await host.read(/not the code\. 4 tries left/);
  expect(sandbox.read('notes.md')).toBe('one\ntwo\n');
  host.type(code);
  expect([await approved, sandbox.read('notes.md')]).toEqual([{ ran: true }, 'one\n']);
  expect(host.output()).toBe('ready\n');
  expect((await readLog(sandbox)).at(-1).answer).toEqual({ kind: 'approved', by: 'terminal' });
});

test('with no terminal it refuses what needs a person, and it cleans up when stopped', async () => {
  const sandbox = dirtySandbox();
  const host = await serve(sandbox, { terminal: false });
  expect((await claudeSession(sandbox).bash(RESET)).refusal).toMatch(/`belay serve` in a terminal/);
  process.kill(host.pid, 'SIGTERM');
  expect(await host.exited).toEqual([0, null]);
  expect(readdirSync(join(sandbox.belayHome, 'hosts'))).toEqual([]);
});

test('if it is killed while a request waits, the call is refused, and its stale socket harms nothing', async () => {
  const sandbox = dirtySandbox();
  const host = await serve(sandbox, { terminal: true });
  const agent = claudeSession(sandbox);
  const reply = agent.before('Bash', { command: RESET });
  await host.read(/Type \w{6} /);
  process.kill(host.pid, 'SIGKILL');
  expect(refusalIn(await reply)).toMatch(/no editor or terminal to ask in/);
  expect(await agent.bash('ls')).toEqual({ ran: true });
  await host.exited;
  await serve(sandbox, { terminal: false });
  expect(readdirSync(join(sandbox.belayHome, 'hosts'))).toHaveLength(2);
  expect((await belay(sandbox, ['log', '--verify'])).code).toBe(0);
});
