import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import * as zlib from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { bytesOf } from '../../src/cassette/file/body';
import { CASSETTE_LIMITS } from '../../src/cassette/file/format';
import { Masker } from '../../src/cassette/masker';
import { Cassette } from '../../src/cassette/file/reader';
import { startRecording } from '../../src/cassette/record/recorder';
import { startReplay } from '../../src/cassette/replay/replayer';
import { partText, turnOf } from '../../src/cassette/turn';
import { asking, bash, FORMATS, post, startUpstream, streamOf, testSandbox } from './rig.mjs';

async function recordFrom(answer, { base = '', ...options } = {}) {
  const upstream = await startUpstream(answer);
  const out = testSandbox().newFile();
  const warnings = [];
  const recording = await startRecording({
    out,
    upstream: () => new URL(upstream.url + base),
    origin: {},
    onWarning: (text) => warnings.push(text),
    ...options,
  });
  onTestFinished(() => recording.close());
  return { ...recording, upstream, out, warnings, read: () => [...new Cassette(out)] };
}

async function replayOf(file) {
  const replay = await startReplay({ cassette: new Cassette(file), places: {} });
  onTestFinished(() => replay.close());
  return replay;
}

const STREAM = streamOf('Grüße, 世界');

test.each([
  ['a stream', 200, 'text/event-stream', STREAM],
  ['a gzip stream', 200, 'text/event-stream', STREAM, 'gzip', zlib.gzipSync],
  ['deflated JSON', 200, 'application/json', '{"a":1}', 'deflate', zlib.deflateSync],
  ['JSON in Brotli', 200, 'application/json', '{"a":1}', 'br', zlib.brotliCompressSync],
  ['a JSON string', 200, 'application/json', '"quoted"'],
  ['JSON null', 200, 'application/json', 'null'],
  ['a number too long for a double', 200, 'application/json', '{"seed":12345678901234567891}'],
  ['JSON nested very deeply', 200, 'application/json', '['.repeat(20_000) + ']'.repeat(20_000)],
  ['an error', 429, 'application/json', '{"error":{"message":"slow down"}}'],
  ['an HTML page', 503, 'text/html', '<h1>Down</h1>'],
  ['nothing', 204, 'text/plain', ''],
  ['bytes', 200, 'image/png', Buffer.from([0x89, 0xff, 0, 0xfe])],
])(
  '%s is passed on, stored and replayed as it was',
  async (_, status, type, content, encoding, pack = (bytes) => bytes) => {
    const headers = { 'content-type': type, ...(encoding && { 'content-encoding': encoding }) };
    const { url, out } = await recordFrom((response) => response.writeHead(status, headers).end(pack(content)));
    const check = async (answer) =>
      expect([answer.status, answer.headers.get('content-type'), Buffer.from(await answer.arrayBuffer())]).toEqual([
        status,
        type,
        Buffer.from(content),
      ]);
    await check(await post(url, 'hello'));
    expect(JSON.parse(readFileSync(out, 'utf8'))).toMatchObject({ cassette_version: '0.1', exchanges: [{ idx: 0 }] });
    await check(await post((await replayOf(out)).url, 'hello'));
  },
);

test('requests reach the upstream whole, under its base path, and may be empty or compressed', async () => {
  const { url, upstream, out, read } = await recordFrom((response) => response.end('ok'), { base: '/api/?version=2' });
  const packed = zlib.gzipSync(JSON.stringify(asking('hello')));
  await (
    await post(url, packed, {
      headers: { 'content-encoding': 'gzip', 'x-api-key': 'k', 'accept-encoding': 'lzma, gzip' },
    })
  ).text();
  await (await fetch(`${url}/v1/models?limit=1`)).text();
  expect(upstream.requests.map((request) => request.url)).toEqual([
    '/api/v1/messages?version=2',
    '/api/v1/models?limit=1&version=2',
  ]);
  expect(upstream.requests[0].body).toEqual(packed);
  expect(upstream.requests[0].headers).toMatchObject({ 'x-api-key': 'k', 'accept-encoding': 'gzip' });
  expect(read()[0].request.body).toEqual(asking('hello'));
  expect(await (await fetch(`${(await replayOf(out)).url}/v1/models?limit=1`)).text()).toBe('ok');
});

test.each([
  ['provider', (response) => response.destroy()],
  ['agent', (_, agent) => agent.abort()],
])('a stream arrives piece by piece, and is kept when the %s hangs up', async (who, hangUp) => {
  let open;
  const { url, out, read, recorder } = await recordFrom((response) => (open = response).write('data: {"n":1}\n\n'));
  const agent = new AbortController();
  const reader = (await post(url, 'hello', { signal: agent.signal })).body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe('data: {"n":1}\n\n');
  const closed = once(open, 'close');
  hangUp(open, agent);
  await expect(reader.read()).rejects.toThrow();
  await closed;
  await expect.poll(() => recorder.count, { timeout: 30_000 }).toBe(1);
  expect(read()[0].response).toMatchObject({ body: 'data: {"n":1}\n\n', cut_off: who });
  const replayed = (await post((await replayOf(out)).url, 'hello')).text();
  expect(await replayed.catch(() => 'cut')).toBe(who === 'provider' ? 'cut' : 'data: {"n":1}\n\n');
});

test('a compressed stream that is cut off keeps its text', async () => {
  const packed = zlib.gzipSync(STREAM, { finishFlush: zlib.constants.Z_SYNC_FLUSH });
  const { url, read } = await recordFrom((response) =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).write(packed, () => response.destroy()),
  );
  await expect(post(url, 'hello').then((answer) => answer.text())).rejects.toThrow();
  expect(read()[0].response).toMatchObject({ body: STREAM, cut_off: 'provider' });
});

const KEY = 'plain/words+with=no-known-shape-at-all';

test.each(Object.keys(FORMATS))('a key is nowhere on disk, even in pieces across a %s stream', async (format) => {
  const token = `ghp_${'aB3'.repeat(12)}`;
  const answers = [`Your key is ${KEY}, and ${token}.`, bash(`echo start\n${token} ${KEY}`)];
  const { url, out, read } = await recordFrom((response) =>
    response
      .writeHead(200, { 'content-type': `text/event-stream; k=${KEY}`, 'set-cookie': KEY })
      .end(streamOf(answers.shift(), format)),
  );
  const path = `/v1/${encodeURIComponent(KEY)}?key=another-secret-value&alt=sse`;
  const body = asking(`${KEY} another-secret-value`, { [KEY]: JSON.stringify({ nested: KEY }) });
  const seen = await (
    await post(url, body, { path, headers: { authorization: `Bearer ${KEY}`, 'x-other': KEY } })
  ).text();
  expect(seen).not.toContain('[masked]');
  await (await post(url, 'again')).text();
  expect(readFileSync(out, 'utf8')).not.toMatch(/plain|words|known-shape|another-secret|aB3/);
  expect(read().map((exchange) => turnOf(exchange).answer.parts.map(partText))).toEqual([
    ['Your key is [masked], and [masked].'],
    ['Bash echo start\n[masked] [masked]'],
  ]);
  expect(read()[0].request).toMatchObject({
    path: '/v1/[masked]?key=[masked]&alt=sse',
    headers: [
      ['content-type', 'application/json'],
      ['accept', '*/*'],
    ],
  });
  expect(statSync(out).mode & 0o777).toBe(0o600);
});

test.each([
  ['DB_PASSWORD=hunter2hunter2', 'DB_PASSWORD=[masked]'],
  ['     3\texport STRIPE_SECRET="abcdefgh12"', '     3\texport STRIPE_SECRET="[masked]"'],
  ['postgres://app:s3cret@db/app', 'postgres://app:[masked]@db/app'],
  ['curl -H "Authorization: Bearer abcdef0123456789abcd"', 'curl -H "Authorization: Bearer [masked]"'],
  ['const apiKey = "abcd1234efgh";', 'const apiKey = "[masked]";'],
  ['{"api_key":"abcdefghij"}', '{"api_key":"[masked]"}'],
  [String.raw`{"command":"cut\nsk-abcdefghijklmnopqrst`, String.raw`{"command":"cut\n[masked]`],
  ['const token = await getToken(password);'],
  ['API_KEY=$API_KEY TOKEN=process.env.TOKEN'],
  ['<li key="first-item-1">password: string</li>'],
  ['{"key": "ArrowLeft", "max_tokens": 100}'],
  ['postgres://app:${PASSWORD}@db/app'],
])('in a body, %s', (body, expected = body) => {
  expect(new Masker().payload({ body }).body).toBe(expected);
});

test('text seen before a key was known is masked once it is', () => {
  const masker = new Masker();
  expect(masker.text(`use ${KEY}`, '')).toContain(KEY);
  masker.learn('/', [['x-goog-api-key', KEY]]);
  expect(masker.text(`use ${KEY}`, '')).toBe('use [masked]');
});

test('an upstream that is down gives 502, and a caller without the secret path gets 403', async () => {
  const { url, upstream, read, warnings } = await recordFrom((response) => response.end());
  expect((await post(new URL(url).origin, 'hello')).status).toBe(403);
  expect(upstream.requests).toEqual([]);
  upstream.close();
  expect((await post(url, 'hello')).status).toBe(502);
  expect([read(), warnings]).toEqual([[], [expect.stringContaining('did not answer')]]);
});

test('at the size limit recording stops, and the agent carries on', async () => {
  const { url, read, warnings, out } = await recordFrom((response) => response.end('x'.repeat(1000)), {
    maxBytes: 3000,
  });
  for (let count = 0; count < 4; count++) expect(await (await post(url, 'hello')).text()).toHaveLength(1000);
  expect([read().length, warnings]).toEqual([2, [expect.stringContaining('reached its limit')]]);
  expect(statSync(out).size).toBeLessThanOrEqual(3000);
});

test('a body that unpacks past the limit is left out, with a warning', async () => {
  const { url, read, warnings } = await recordFrom((response) => response.end('ok'));
  await (
    await post(url, zlib.gzipSync(Buffer.alloc(CASSETTE_LIMITS.bodyBytes + 1)), {
      headers: { 'content-encoding': 'gzip' },
    })
  ).text();
  const [{ request, response }] = read();
  expect([request.body_kind, bytesOf(response).toString(), warnings]).toEqual([
    'omitted',
    'ok',
    [expect.stringMatching(/left out.*limit of 64 MB/)],
  ]);
});
