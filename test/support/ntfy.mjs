// A real ntfy server on loopback, with the test as the person who holds the phone.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ntfy } from '../../scripts/lib/tool-cache.mjs';
import { pairPhone } from '../../src/host/phone/setup';
import { jsonLines } from './belay.mjs';
import { PATIENCE } from './terminal.mjs';

export const hasNtfy = existsSync(ntfy);
export const TOPIC = /belay-ask-\w{24}/;

/** With `needsToken`, it refuses all but its `token`. It keeps its messages over `stop()` and `start()`, and ends with the test. */
export async function startNtfy(sandbox, { needsToken = false } = {}) {
  const free = createServer();
  await once(free.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${free.address().port}`;
  await once(free.close(), 'close');

  const config = join(sandbox.root, 'ntfy.yml');
  const settings = {
    'listen-http': address,
    'cache-file': join(sandbox.root, 'ntfy-cache.db'),
    'visitor-request-limit-exempt-hosts': '127.0.0.1',
    'visitor-subscription-limit': 1000,
    ...(needsToken && { 'auth-file': join(sandbox.root, 'ntfy-users.db'), 'auth-default-access': 'deny-all' }),
  };
  sandbox.write({ [config]: JSON.stringify(settings) });
  const env = { ...sandbox.env, NTFY_CONFIG_FILE: config, NTFY_PASSWORD: 'a password' };
  let child;
  const server = {
    url: `http://${address}`,
    async start() {
      child = spawn(ntfy, ['serve'], { env, stdio: 'ignore' });
      await expect.poll(async () => (await fetch(`${server.url}/v1/health`)).ok, PATIENCE).toBe(true);
    },
    async stop() {
      if (child.kill('SIGKILL')) await once(child, 'exit');
    },
  };
  onTestFinished(server.stop);
  await server.start();
  if (!needsToken) return server;
  const manage = (...args) => execFileSync('sh', ['-c', '"$0" "$@" 2>&1', ntfy, ...args], { env, encoding: 'utf8' });
  manage('user', 'add', 'ada');
  manage('access', 'ada', 'belay-ask-*', 'read-write');
  return Object.assign(server, { token: /tk_\w+/.exec(manage('token', 'add', 'ada'))[0] });
}

/** The ntfy app, subscribed to one topic. */
export function phoneOn({ url, token }, topic) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const post = async (address, request) => expect((await fetch(address, request)).status).toBe(200);
  const read = new Set();
  const phone = {
    topic,
    all: async () => jsonLines(await (await fetch(`${url}/${topic}/json?poll=1`, { headers })).text()),
    /** Waits for an unread message of Belay's whose title and text match. A request has its `code`. */
    async read(pattern) {
      const unread = async () => (await phone.all()).filter(({ id, tags }) => !read.has(id) && tags?.includes('belay'));
      const textOf = ({ title, message }) => `${title}\n${message}`;
      await expect
        .poll(async () => (await unread()).map(textOf), PATIENCE)
        .toContainEqual(expect.stringMatching(pattern));
      const found = (await unread()).find((message) => pattern.test(textOf(message)));
      read.add(found.id);
      return { ...found, code: /[Rr]eply ([A-Z2-9]{6}) /.exec(found.message)?.[1] };
    },
    reply: (body) => post(`${url}/${topic}`, { method: 'POST', headers, body }),
    /** Sends just what the button says, as the app does. */
    press({ actions }, label) {
      const button = actions.find((action) => action.label === label);
      return post(button.url, { method: button.method, headers: button.headers, body: button.body });
    },
  };
  return phone;
}

/** Starts a server, and pairs a phone through it. */
export async function pairedPhone(sandbox, options) {
  const server = await startNtfy(sandbox, options);
  let phone;
  const screen = {
    askForToken: async () => server.token,
    // Before Belay subscribes, since ntfy can lose a message that comes at that very moment.
    showTopic: (link) => (phone = phoneOn(server, TOPIC.exec(link)[0])).reply('hello'),
  };
  await pairPhone(sandbox.env.BELAY_HOME, server.url, screen, new AbortController().signal);
  return { server, phone };
}
