import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ntfy } from '../../scripts/lib/tool-cache.mjs';
import { parsePolicyFile } from '../../src/core/policy/parse';
import { MINUTE } from '../../src/core/time';
import { DECLINE, dirtySandbox, makeRig } from '../governor/rig.mjs';
import { belay, claudeSession, jsonLines, refusalIn, startHost } from '../support/belay.mjs';
import { PATIENCE } from '../support/terminal.mjs';

const setPolicy = (sandbox, policy) =>
  sandbox.write({ [join(sandbox.belayHome, 'policy.json')]: JSON.stringify(policy) });

/** A webhook on loopback. With no `status`, it never answers. */
async function webhook(status) {
  const received = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    received.push({ ...JSON.parse(body), headers: request.headers, response });
    if (status) response.writeHead(status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return {
    received,
    close,
    port: server.address().port,
    url: `http://127.0.0.1:${server.address().port}/secret-topic`,
  };
}

test.skipIf(!existsSync(ntfy))('a real ntfy server receives each kind, with no code and no secret', async () => {
  const rig = makeRig();
  const { sandbox } = rig;
  const second = dirtySandbox();
  const { port, url, close } = await webhook();
  close();
  sandbox.write({ [join(sandbox.root, 'ntfy.yml')]: '' });
  const flags = ['serve', '--config', join(sandbox.root, 'ntfy.yml'), '--listen-http', `127.0.0.1:${port}`];
  const server = spawn(ntfy, flags, { env: sandbox.env, stdio: 'ignore' });
  onTestFinished(() => void server.kill());
  const messages = async () => jsonLines(await (await fetch(`${url}/json?poll=1`)).text());
  await expect.poll(messages, PATIENCE).toEqual([]);
  setPolicy(sandbox, { notify: { url, format: 'ntfy' } });

  const agent = claudeSession(sandbox);
  await agent.before('Bash', { command: 'mysql -u root -phunter2 -e "DROP DATABASE shop"' });
  const host = await startHost(sandbox);
  const waiting = agent.before('Bash', { command: 'acme=opensesame git reset --hard' });
  const { code } = await host.declineNext();
  await waiting.finally(host.close);
  for (let count = 0; count < 3; count++) await rig.attempt('rm notes.md', { answer: DECLINE });

  const other = claudeSession(sandbox, { cwd: second.workspace });
  await other.use('Bash', { command: 'some-formatter' }, () => second.write({ 'notes.md': '' }));

  const kinds = async () => [...new Set((await messages()).map(({ tags }) => tags[1]))].sort();
  await expect.poll(kinds, PATIENCE).toEqual(['freeze', 'loss', 'probation', 'refused', 'waiting']);
  const text = JSON.stringify(await messages());
  expect(text).toMatch(/claude is waiting for you in workspace.*1 file with uncommitted changes/);
  expect(text).not.toMatch(new RegExp(`\\b${code}\\b|hunter2|opensesame`));
});

test('an address that hangs holds up no call, even where the hook judges alone', async () => {
  const sandbox = dirtySandbox();
  const { url, received } = await webhook();
  setPolicy(sandbox, { notify: { url: url.replace('//', '//ada:p%40ss@') } });
  expect(refusalIn(await claudeSession(sandbox).before('Bash', { command: 'git reset --hard' }))).toBeDefined();
  await expect.poll(() => received, PATIENCE).toHaveLength(1);
  // The hook has ended, and the delivery is still waiting for its answer.
  expect(received[0].response.destroyed).toBe(false);
  expect(received[0]).toMatchObject({
    version: 1,
    kind: 'refused',
    agent: 'claude',
    rule: 'discard-dirty-tree',
    message: expect.stringMatching(/^git reset --hard: /),
    headers: { authorization: `Basic ${btoa('ada:p@ss')}`, 'content-type': 'application/json' },
  });
});

test.skipIf(process.platform !== 'linux')(
  'a command gets the event, and the desktop is told when no editor is open',
  async () => {
    const sandbox = dirtySandbox();
    const [bin, events, desktop] = ['bin', 'events', 'desktop'].map((name) => join(sandbox.root, name));
    sandbox.write({
      [join(bin, 'notify-send')]: `#!/bin/sh\nprintf '%s\\n' "$@" >"${desktop}"\n`,
      [events]: '',
      [desktop]: '',
    });
    chmodSync(join(bin, 'notify-send'), 0o755);
    Object.assign(sandbox.env, { PATH: bin + delimiter + sandbox.env.PATH, BELAY_NO_DESKTOP: '' });
    setPolicy(sandbox, { notify: { command: ['sh', '-c', 'cat >>"$0"', events] } });
    await claudeSession(sandbox).before('Bash', { command: 'dropdb shop' });
    await belay(sandbox, ['freeze', 'codex']);
    await expect
      .poll(
        () =>
          jsonLines(sandbox.read(events))
            .map(({ kind }) => kind)
            .sort(),
        PATIENCE,
      )
      .toEqual(['freeze', 'refused']);
    await expect
      .poll(() => sandbox.read(desktop), PATIENCE)
      .toMatch(/Belay refused a call of claude in workspace\ndropdb shop: /);
  },
);

test('repeats are dropped, a burst is cut off, and a failure is reported without the address', async () => {
  const { url, port, received } = await webhook(500);
  const rig = makeRig({ notify: { url } });
  rig.advance(5 * MINUTE - (Date.now() % (5 * MINUTE)));
  for (const name of 'aabcdefgh') await rig.attempt(`dropdb ${name}`);
  await expect.poll(() => received, PATIENCE).toHaveLength(5);
  expect(
    received
      .map(({ message }) => message[7])
      .sort()
      .join(''),
  ).toBe('abcde');
  expect(received.filter(({ message }) => message.includes('More may follow'))).toHaveLength(1);
  expect(
    readdirSync(join(rig.sandbox.belayHome, 'alerts-v1')).filter((name) => /-refused-\d$/.test(name)),
  ).toHaveLength(5);
  const faults = async () => rig.governor.faultsIn(await rig.governor.contextAt(rig.sandbox.workspace));
  await expect.poll(faults, PATIENCE).toEqual([expect.stringContaining(`reach 127.0.0.1:${port} (HTTP status 500).`)]);
});

test.each([
  [{ command: ['say'] }, 'workspace', /belongs in the user's file/],
  [{ url: 'file:///etc/passwd' }, 'user', /notify\.url: Expected an http/],
  [{ command: [] }, 'user', /begins with a program/],
  [{ format: 'ntfy' }, 'user', /needs a url/],
])('notify of %j in a %s policy is refused', (notify, owner, fault) => {
  expect(() => parsePolicyFile(JSON.stringify({ notify }), owner)).toThrow(fault);
});
