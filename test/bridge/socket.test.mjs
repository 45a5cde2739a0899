import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LineReader, MAX_FRAME_BYTES } from '../../src/bridge/transport/wire';
import { dirtySandbox } from '../governor/rig.mjs';
import { connect, isRunning, PATIENCE, PUPPET, SESSION, startBridge, TOKEN } from './rig.mjs';

const PAGE = 'http://localhost:5173';

describe('the handshake', () => {
  test.each([
    ['no token', { headers: {} }, 401, /token is required/],
    ['a wrong token', { headers: { Authorization: 'Bearer guess' } }, 401, /not this bridge's token/],
    ['a wrong subprotocol token', { headers: {}, protocols: ['acp.v1', `bearer.${TOKEN}x`] }, 401, /not this/],
    ['a token in the address', { headers: {}, path: `/acp?token=${TOKEN}` }, 401, /token is required/],
    ['another path', { path: '/' }, 404, /only path is \/acp/],
    ...['null', '', `${PAGE}/`, `${PAGE}0`, 'https://localhost:5173', 'http://localhost', 'http://127.0.0.1:5173'].map(
      (origin) => [
        `the origin "${origin}"`,
        { headers: { Origin: origin, Authorization: `Bearer ${TOKEN}` } },
        403,
        /origin .* is not allowed/,
      ],
    ),
  ])('refuses %s', async (_name, { path = '/acp', ...how }, status, reason) => {
    const { bridge, lines } = await startBridge({ allowedOrigins: [PAGE] });
    const refusal = { status, reason: expect.stringMatching(reason) };
    await expect(connect(bridge.url.replace('/acp', path), how)).rejects.toEqual(refusal);
    expect(bridge.connections).toEqual([]);
    expect(lines).toEqual([expect.stringContaining('has no profile'), expect.stringMatching(reason)]);
    expect(lines[1]).not.toContain(TOKEN);
  });

  test('takes the token as a subprotocol, and keeps it from the agent', async () => {
    const env = { BELAY_BRIDGE_TOKEN: TOKEN, COPY: `Bearer ${TOKEN}`, KEPT: 'yes' };
    const rig = await startBridge({ allowedOrigins: [PAGE], env });
    const talk = await rig.connect({ headers: {}, origin: PAGE, protocols: [`bearer.${TOKEN}`, 'acp.v1'] });
    expect(talk.socket.protocol).toBe('acp.v1');
    expect((await talk.describe()).env).toEqual({ KEPT: 'yes', BELAY_AGENT_RUN: expect.any(String) });
  });

  test('tells a plain HTTP request what is wrong', async () => {
    const { bridge } = await startBridge();
    const response = await fetch(bridge.url.replace('ws', 'http'), { headers: { Authorization: `Bearer ${TOKEN}` } });
    expect([response.status, await response.text()]).toEqual([426, 'The bridge speaks only WebSocket.\n']);
  });

  test('refuses the 65th connection, and has room again when one leaves', async () => {
    const rig = await startBridge({ command: ['cat'] });
    const talks = await Promise.all(Array.from({ length: 64 }, () => rig.connect()));
    await expect(rig.connect()).rejects.toEqual({ status: 503, reason: expect.stringContaining('64 connections') });
    talks[0].socket.close();
    await expect.poll(() => rig.bridge.connections.length, PATIENCE).toBe(63);
    await rig.connect();
  });

  test('a new token cuts off the old one', async () => {
    const rig = await startBridge();
    const talk = await rig.connect();
    await rig.bridge.replaceToken('another');
    expect(await talk.closed).toEqual([1001, "The bridge's token was changed."]);
    await expect(rig.connect()).rejects.toMatchObject({ status: 401 });
    await rig.connect({ headers: { Authorization: 'Bearer another' } });
  });

  test('serves TLS', async () => {
    const { path } = dirtySandbox();
    const [tlsCert, tlsKey] = [path('cert.pem'), path('key.pem')];
    const make = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1'.split(' ');
    execFileSync('openssl', [...make, '-out', tlsCert, '-keyout', tlsKey], { stdio: 'ignore' });
    const rig = await startBridge({ tlsCert, tlsKey });
    expect(rig.bridge.url).toMatch(/^wss:/);
    expect(isRunning((await (await rig.connect({ ca: readFileSync(tlsCert) })).describe()).pid)).toBe(true);
  });
});

describe('starting', () => {
  test.each([
    [{ address: '0.0.0.0' }, /needs a TLS certificate/],
    [{ tlsCert: 'cert.pem' }, /both a certificate and a key/],
    [{ tlsCert: 'missing.pem', tlsKey: 'missing.pem' }, /cannot use its TLS certificate.*missing\.pem/],
    [{ allowedOrigins: [`${PAGE}/`] }, /not an exact origin.*such as http:\/\/localhost:5173\.$/],
    [{ allowedOrigins: ['*'] }, /not an exact origin/],
    [{ allowedOrigins: ['null'] }, /not an exact origin/],
    [{ record: true }, /cannot record "puppet"/],
    [{ token: '' }, /token must be/],
    [{ command: ['no-such-agent'] }, /"no-such-agent" was not found on PATH/],
  ])('refuses %j', (options, message) => expect(startBridge(options)).rejects.toThrow(message));

  test('names a busy port', async () => {
    const port = Number(new URL((await startBridge()).bridge.url).port);
    await expect(startBridge({ port })).rejects.toThrow(new RegExp(`port ${port} .* in use`));
  });
});

describe('frames', () => {
  test('unknown methods and fields pass untouched, both ways', async () => {
    const talk = await (await startBridge()).connect();
    const request = '{"jsonrpc":"2.0","id":"a","method":"_vendor/thing","params":{"big":12345678901234567890},"x":1}';
    talk.socket.send(`${request}\n`);
    await talk.agent.take('_vendor/thing');
    expect(talk.heard).toEqual([request]);
    const response = '{"jsonrpc":"2.0","id":"a","result":{"big":12345678901234567890}, "y":2}';
    talk.agent.write(`${response}\n`);
    expect(String((await once(talk.socket, 'message'))[0])).toBe(response);
  });

  test('pretty, fragmented, binary and empty frames are all read', async () => {
    const { socket, agent, heard } = await (await startBridge()).connect();
    const bytes = Buffer.from(JSON.stringify({ method: 'é', params: { text: 'a\nb' } }, null, 2));
    socket.send(' \n');
    socket.send(bytes.subarray(0, 16), { binary: false, fin: false });
    socket.send(bytes.subarray(16), { binary: false });
    socket.send(bytes, { binary: true });
    for (let taken = 0; taken < 2; taken++) expect((await agent.take('é')).params).toEqual({ text: 'a\nb' });
    expect(heard).toHaveLength(2);
  });

  test.each([
    ['{"method":', -32700],
    ['{"method":"a"}\n{"id":1,"method":"session/set_mode"}', -32700],
    ['[{"id":1,"method":"session/set_mode"}]', -32600],
    ['42', -32600],
    ['{"id":1,"method":["session/set_mode"]}', -32600],
  ])('%j gets an error, and the conversation goes on', async (frame, code) => {
    const talk = await (await startBridge()).connect();
    talk.socket.send(frame);
    expect((await talk.client.take(null)).error.code).toBe(code);
    await talk.describe();
    expect(talk.heard).toEqual([]);
  });

  test("an agent's lines are put back together, and its stray output is dropped", async () => {
    const rig = await startBridge();
    const { agent, client } = await rig.connect();
    const bytes = Buffer.from('Starting…\n{"method":"€"}\r\n\n{"method":"two"}\n');
    agent.write(bytes.subarray(0, 24), bytes.subarray(24, 35), bytes.subarray(35));
    await client.take('two');
    expect(client.all).toEqual([{ method: '€' }, { method: 'two' }]);
    expect(rig.lines.at(-1)).toMatch(/not ACP, which was dropped: Starting…$/);
  });

  test('lines survive any split', () => {
    const lines = fc.array(fc.string({ unit: 'grapheme' }).map((text) => `"${text}"`));
    const property = fc.property(lines, fc.integer({ min: 1, max: 20 }), (sent, size) => {
      const read = [];
      const reader = new LineReader((line) => read.push(line));
      const bytes = Buffer.from(sent.join('\n'));
      for (let at = 0; at < bytes.length; at += size) reader.push(bytes.subarray(at, at + size));
      reader.flush();
      expect(read).toEqual(sent);
    });
    fc.assert(property, { seed: 5260 });
  });

  test.each([
    ['a frame over 16 MiB', ({ socket }) => socket.send('x'.repeat(MAX_FRAME_BYTES + 1)), 1009],
    ['a binary frame that is not text', ({ socket }) => socket.send(Buffer.from([0xff, 0xfe])), 1007],
    ['a text frame that is not text', ({ socket }) => socket.send(Buffer.from([0xff]), { binary: false }), 1007],
    ["an agent's line over 16 MiB", ({ order }) => order('flood', { count: 1, bytes: MAX_FRAME_BYTES }), 1011],
  ])('%s ends that connection and no other', async (_name, misbehave, code) => {
    const rig = await startBridge();
    const [bad, good] = [await rig.connect(), await rig.connect()];
    const { pid } = await bad.describe();
    misbehave(bad);
    expect((await bad.closed)[0]).toBe(code);
    await expect.poll(() => isRunning(pid), PATIENCE).toBe(false);
    expect((await good.describe()).pid).not.toBe(pid);
  });
});

describe('back-pressure', () => {
  const [count, bytes] = [1000, 100_000];

  test('a slow client holds up its agent, and loses nothing', async () => {
    const talk = await (await startBridge()).connect();
    const { pid } = await talk.describe();
    talk.socket.pause();
    talk.order('flood', { count, bytes });
    await sleep(1500);
    expect(isRunning(pid)).toBe(true);
    talk.socket.resume();
    for (let at = 0; at < count; at++) expect((await talk.client.take('_test/drop')).params.at).toBe(at);
  });

  test('a slow agent holds up its client', async () => {
    const talk = await (await startBridge()).connect();
    const { pid } = await talk.describe();
    talk.order('stall');
    for (let at = 0; at < count; at++) talk.order('drop', { text: 'x'.repeat(bytes) });
    await sleep(1500);
    expect(talk.socket.bufferedAmount).toBeGreaterThan((count * bytes) / 2);
    process.kill(pid, 'SIGUSR2');
    expect((await talk.describe()).pid).toBe(pid);
  });
});

describe('while a request is held', () => {
  test("a session's later requests keep their place", async () => {
    const talk = await (await startBridge()).converse();
    const methods = ['session/prompt', 'session/set_model', 'session/prompt', '_vendor/steer'];
    for (const method of methods) void talk.client.request(method, { prompt: [] });
    await talk.agent.take('_vendor/steer');
    expect(talk.agent.all.slice(1).map(({ method }) => method)).toEqual(methods);
  });

  test('what queues behind it is bounded', async () => {
    const rig = await startBridge();
    const talk = await rig.connect();
    void talk.client.request('session/load', { cwd: rig.sandbox.workspace });
    const prompt = () => talk.client.request('session/prompt', { prompt: 'x'.repeat(MAX_FRAME_BYTES - 1000) });
    expect((await Promise.race(Array.from({ length: 6 }, prompt))).error.message).toMatch(/Too many requests/);
  });
});

describe('endings', () => {
  test('a crash answers what was open, with the cause', async () => {
    const talk = await (await startBridge()).converse();
    const turn = talk.client.request('session/prompt', { prompt: [] });
    await talk.agent.take('session/prompt');
    talk.order('crash', { stderr: 'Out of cheese. API_KEY=hunter2\n' });
    expect((await turn).error.message).toMatch(/exited with code 3[^]*Out of cheese\. API_KEY=\[masked\]/);
    expect(await talk.closed).toEqual([1011, 'The agent exited with code 3.']);
  });

  test('an agent that has gone missing is named in the reply to initialize', async () => {
    const rig = await startBridge();
    rig.bridge.options.command = [`${PUPPET[0]}-gone`];
    const { client } = await rig.connect();
    expect((await client.request('initialize')).error.message).toMatch(/Cannot start the agent: .*-gone/);
  });

  test('a client that vanishes takes its waiting request and a stubborn process tree with it', async () => {
    const rig = await startBridge({ asksIn: 'editor' });
    const talk = await rig.converse();
    talk.order('dig-in');
    const { pids } = (await talk.client.take('_test/dug-in')).params;
    void talk.ask('git reset --hard');
    await rig.nextRequest();
    talk.socket.terminate();
    await expect.poll(() => rig.bridge.connections, PATIENCE).toEqual([]);
    await expect.poll(() => pids.filter(isRunning), PATIENCE).toEqual([]);
    expect(rig.approvals.waiting).toEqual([]);
    expect(rig.log()).toMatchObject([{ session: SESSION, answer: { kind: 'withdrawn' } }]);
  });

  test('a client that answers no ping is dropped', async () => {
    const rig = await startBridge({ keepAliveMs: 500 });
    const [silent, alive] = [await rig.connect({ autoPong: false }), await rig.connect()];
    expect(await silent.closed).toEqual([1011, 'The client stopped answering pings.']);
    expect(isRunning((await alive.describe()).pid)).toBe(true);
  });
});
