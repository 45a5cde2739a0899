// The bridge in real VS Code, with a web page in real Chromium as one of its clients.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { connect, isRunning, PATIENCE, PUPPET, SESSION } from '../bridge/rig.mjs';
import { openEditor } from '../support/editor.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText } from '../support/workbench.mjs';

const sandbox = makeSandbox();
const sites = [0, 1].map(() => createServer((_request, response) => response.end('A client')));
let editor, allowed, other, details;

async function copyDetails() {
  await editor.page.evaluate(`navigator.clipboard.writeText('')`);
  await editor.runCommand('Belay: Copy Bridge Connection Details');
  const read = () => editor.page.evaluate('navigator.clipboard.readText()');
  await expect.poll(read, PATIENCE).toContain('ws://');
  return JSON.parse(await read());
}

beforeAll(async () => {
  sandbox.commit({ 'notes.md': 'one\n' });
  sandbox.write({ 'notes.md': 'one\ntwo\n' });
  await Promise.all(sites.map((site) => once(site.listen(0, '127.0.0.1'), 'listening')));
  [allowed, other] = sites.map((site) => `http://127.0.0.1:${site.address().port}`);
  const settings = {
    'belay.bridge.port': 0,
    'belay.bridge.allowedOrigins': [allowed],
    'belay.bridge.agents': { puppet: PUPPET, missing: ['no-such-agent'] },
  };
  editor = await openEditor(sandbox, { settings });
  await editor.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
});

afterAll(async () => {
  await editor?.close();
  for (const site of sites) site.close();
  sandbox.remove();
});

async function startBridge(agent) {
  await editor.runCommand('Belay: Start Bridge');
  await editor.waitForBox('Start Bridge');
  await editor.screenshot('bridge-pick');
  await editor.pick(agent);
}

test('Start Bridge names a missing agent, and serves one that is there', async () => {
  await startBridge('missing');
  await editor.toast('"no-such-agent" was not found on PATH').waitFor();
  await startBridge('puppet');
  await editor.toast('The bridge serves puppet at ws://127.0.0.1').waitFor();
  details = await copyDetails();
  expect(details).toEqual({
    transport: 'websocket',
    url: expect.stringMatching(/\/acp$/),
    headers: { Authorization: expect.stringMatching(/^Bearer [\w-]{43}$/) },
  });
});

test("a page connects with acp-ui's handshake from the allowed origin, and from no other", async () => {
  const page = await editor.page.context().browser().newPage();
  onTestFinished(() => page.close());
  const token = details.headers.Authorization.replace('Bearer ', '');
  async function tryFrom(origin, secret) {
    await page.goto(origin);
    const shake = ([url, protocols]) =>
      new Promise((resolve) => {
        const socket = new WebSocket(url, protocols);
        socket.onopen = () => socket.send('{"jsonrpc":"2.0","method":"$/ping"}\n');
        socket.onmessage = ({ data }) => resolve([socket.protocol, JSON.parse(data).params.line]);
        socket.onerror = () => resolve('failed');
      });
    return page.evaluate(shake, [details.url, ['acp.v1', `bearer.${secret}`]]);
  }
  expect(await tryFrom(allowed, token)).toEqual(['acp.v1', '{"jsonrpc":"2.0","method":"$/ping"}']);
  expect([await tryFrom(other, token), await tryFrom(allowed, 'guess')]).toEqual(['failed', 'failed']);
});

test('a connection shows in the view and the tooltip, and its code is typed in the editor', async () => {
  const talk = await connect(details.url, details);
  await talk.call('initialize', { clientInfo: { name: 'Some $(zap) client' } }, { protocolVersion: 1 });
  await talk.call('session/new', { cwd: sandbox.workspace }, { sessionId: SESSION });
  await editor.page.locator('.activitybar').getByRole('tab', { name: 'Belay' }).click();
  await expectText(editor.page.locator('.sidebar'), /Some \$\(zap\) client\s*workspace/);
  await editor.status.hover();
  await expectText(editor.page.locator('.monaco-hover'), /The bridge serves puppet at ws:.*, with 1 connection\./);
  await editor.screenshot('bridge-connections');

  const answer = talk.ask('git reset --hard');
  await editor.submit(await editor.readCode());
  expect(await answer).toBe('once');
});

test('rotating the token cuts clients off, and stopping ends their agents', async () => {
  const first = await connect(details.url, details);
  await editor.runCommand('Belay: Rotate Bridge Token');
  expect((await first.closed)[1]).toMatch(/token was changed/);
  await expect(connect(details.url, details)).rejects.toMatchObject({ status: 401 });

  const second = await connect(details.url, await copyDetails());
  const { pid } = await second.describe();
  const view = editor.page.locator('.sidebar .pane', { hasText: 'Connections' });
  await view.locator('.pane-header').hover();
  await view.getByRole('button', { name: 'Copy Bridge Connection Details' }).waitFor();
  await editor.screenshot('bridge-buttons');
  await view.getByRole('button', { name: 'Stop Bridge' }).click();
  await editor.toast('The bridge has stopped').waitFor();
  expect([await second.closed, isRunning(pid)]).toEqual([[1001, 'The bridge was stopped.'], false]);
});
