import { once } from 'node:events';
import { chmodSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parsePolicyFile } from '../../src/core/policy/parse';
import { DAY, MINUTE } from '../../src/core/time';
import { postOf } from '../../src/governor/notify/formats';
import { NTFY_PER_DAY } from '../../src/governor/notify/limits';
import { DECLINE, dirtySandbox, makeRig } from '../governor/rig.mjs';
import { launched } from '../hooks/launcher-rig.mjs';
import { belay, claudeSession, jsonLines, refusalIn, startHost } from '../support/belay.mjs';
import { hasNtfy, phoneOn, startNtfy } from '../support/ntfy.mjs';
import { PATIENCE } from '../support/terminal.mjs';
import { startWebProxy } from '../support/web-proxy.mjs';

const setPolicy = (sandbox, policy) =>
  sandbox.write({ [join(sandbox.belayHome, 'policy.json')]: JSON.stringify(policy) });

/** A webhook on loopback. It answers with each status in turn, and then with the last. With none, it never answers. */
async function webhook(...statuses) {
  const received = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    received.push({ ...JSON.parse(body), headers: request.headers, response });
    const status = statuses[received.length - 1] ?? statuses.at(-1);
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

test.skipIf(!hasNtfy)('a real ntfy server receives each kind, with no code and no secret', async () => {
  const rig = makeRig();
  const { sandbox } = rig;
  const second = dirtySandbox();
  const server = await startNtfy(sandbox);
  const messages = phoneOn(server, 'mine').all;
  setPolicy(sandbox, { notify: { url: `${server.url}/mine`, format: 'ntfy' } });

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
  received[0].response.end();
});

test.skipIf(!hasNtfy).each(['TOKEN@', ':TOKEN@'])('ntfy takes an access token written as %s', async (login) => {
  const rig = makeRig();
  const server = await startNtfy(rig.sandbox, { needsToken: true });
  const url = `${server.url.replace('//', `//${login.replace('TOKEN', server.token)}`)}/belay-ask-mine`;
  rig.setPolicy({ notify: { url, format: 'ntfy' } });
  await rig.attempt('dropdb shop');
  await expect.poll(phoneOn(server, 'belay-ask-mine').all, PATIENCE).toHaveLength(1);
});

test.each(['http', 'https'])("an %s address is reached through the agent's proxy and authority", async (scheme) => {
  const { sandbox, home, call } = launched();
  const { port, received } = await webhook(200);
  const proxy = await startWebProxy(sandbox, `http://127.0.0.1:${port}`, 'chat.test');
  sandbox.write({ [join(home.folder, 'policy.json')]: JSON.stringify({ notify: { url: `${scheme}://chat.test/a` } }) });
  await call('dropdb shop', { env: { ALL_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: proxy.certificate } });
  await expect.poll(() => received, PATIENCE).toMatchObject([{ kind: 'refused' }]);
});

test.each([503, 429])('a notification is sent again after status %i, and the fault then ends', async (status) => {
  const { url, received } = await webhook(status, 200);
  const rig = makeRig({ notify: { url } });
  await rig.attempt('dropdb shop');
  await expect.poll(() => received, PATIENCE).toHaveLength(2);
  const faults = async () => rig.governor.faultsIn(await rig.governor.contextAt(rig.sandbox.workspace));
  await expect.poll(faults, PATIENCE).toEqual([]);
});

test("Discord and Teams get the fields that they show, in which an agent's text stays text", () => {
  const alert = { kind: 'loss', title: 'Lost', message: '@everyone [a](https://b) <!channel>' };
  const bodyFor = (url, format) => JSON.parse(postOf(url, format, alert, 0).body);
  expect(bodyFor('https://discord.example/api/webhooks/1/a')).toMatchObject({
    content: 'Lost. @everyone \\[a](https://b) \\<!channel>',
    allowed_mentions: { parse: [] },
    text: expect.not.stringContaining('<!channel>'),
  });
  const body = [alert.title, alert.message].map((text) => ({ inlines: [{ type: 'TextRun', text }] }));
  const card = { contentType: 'application/vnd.microsoft.card.adaptive', content: { type: 'AdaptiveCard', body } };
  for (const sent of [bodyFor('https://flow.example/a', 'teams'), bodyFor('https://a.westus.logic.azure.com/b')])
    expect(sent).toMatchObject({ type: 'message', attachments: [card] });
});

test.skipIf(!hasNtfy)("a day's freezes stop at their limit for ntfy, and leave room for other kinds", async () => {
  const rig = makeRig();
  const server = await startNtfy(rig.sandbox);
  rig.setPolicy({ notify: { url: `${server.url}/mine`, format: 'ntfy' } });
  rig.advance(DAY - (Date.now() % DAY));
  for (const [key, kind] of [...Array(NTFY_PER_DAY.freeze + 3).fill('freeze'), 'loss'].entries()) {
    rig.advance(5 * MINUTE);
    await rig.governor.notify({ kind, title: kind, message: 'It happened.', key: String(key) });
  }
  const titles = async () => (await phoneOn(server, 'mine').all()).map(({ title }) => title).sort();
  await expect.poll(titles, PATIENCE).toEqual([...Array(NTFY_PER_DAY.freeze).fill('freeze'), 'loss']);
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
  const { url, port, received } = await webhook(404);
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
  await expect.poll(faults, PATIENCE).toEqual([expect.stringContaining(`reach 127.0.0.1:${port} (HTTP status 404).`)]);
});

test.each([
  [{ command: ['say'] }, 'workspace', /belongs in the user's file/],
  [{ url: 'file:///etc/passwd' }, 'user', /notify\.url: Expected an http/],
  [{ command: [] }, 'user', /begins with a program/],
  [{ format: 'ntfy' }, 'user', /needs a url/],
])('notify of %j in a %s policy is refused', (notify, owner, fault) => {
  expect(() => parsePolicyFile(JSON.stringify({ notify }), owner)).toThrow(fault);
});
