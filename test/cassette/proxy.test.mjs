import { expect, onTestFinished, test, vi } from 'vitest';
import { Cassette } from '../../src/cassette/file/reader';
import { startRecording } from '../../src/cassette/record/recorder';
import { webProxyFor } from '../../src/storage/web/proxy';
import { startWebProxy } from '../support/web-proxy.mjs';
import { post, startUpstream, testSandbox } from './rig.mjs';

function setProxies(variables) {
  for (const name of ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy'])
    for (const spelling of [name, name.toUpperCase()]) vi.stubEnv(spelling, variables[spelling]);
  onTestFinished(() => vi.unstubAllEnvs());
}

test.each([
  [{}, undefined],
  [{ HTTPS_PROXY: 'http://ada:secret@proxy.test:3128' }, 'http://proxy.test:3128'],
  [{ https_proxy: 'proxy.test:3128' }, 'http://proxy.test:3128'],
  [{ HTTPS_PROXY: 'https://proxy.test' }, 'https://proxy.test'],
  [{ ALL_PROXY: 'socks5://proxy.test:1080' }, 'socks5://proxy.test:1080'],
  [{ HTTP_PROXY: 'http://proxy.test' }, undefined],
  [{ HTTPS_PROXY: 'http://proxy.test', NO_PROXY: 'localhost, provider.test' }, undefined],
  [{ HTTPS_PROXY: 'http://proxy.test', NO_PROXY: '*' }, undefined],
  [{ HTTPS_PROXY: 'http://proxy.test', NO_PROXY: 'vider.test' }, 'http://proxy.test'],
])('%j chooses the proxy %s', (variables, name) => {
  setProxies(variables);
  expect(webProxyFor(new URL('https://api.provider.test/v1'))?.name).toBe(name);
});

async function recordOne(address, variablesFor, body = 'hello', headers = {}) {
  const sandbox = testSandbox();
  const upstream = await startUpstream((response) => response.end('ok'));
  const proxy = await startWebProxy(sandbox, upstream.url);
  setProxies(variablesFor(proxy));
  const out = sandbox.newFile();
  const recording = await startRecording({ out, upstream: () => new URL(address ?? upstream.url), origin: {} });
  const answer = await post(recording.url, body, { headers });
  const text = await answer.text();
  await recording.close();
  return { status: answer.status, text, proxy, exchanges: [...new Cassette(out)], fault: recording.recorder.fault };
}

test('a plain request goes through the proxy, with its password', async () => {
  const { text, proxy, exchanges } = await recordOne('http://provider.test', ({ url }) => ({ HTTP_PROXY: url }));
  expect([text, proxy.seen, exchanges.length]).toEqual(['ok', ['POST http://provider.test/v1/messages'], 1]);
});

test.each(['http', 'https'])("a proxy's refusal of %s is named, and not recorded as an answer", async (scheme) => {
  const wrong = ({ address }) => ({ ALL_PROXY: `http://ada:mistaken@${address}` });
  const { status, text, proxy, exchanges } = await recordOne(`${scheme}://provider.test`, wrong);
  expect([status, exchanges]).toEqual([502, []]);
  expect(text).toContain(`the proxy http://${proxy.address} refused with status 407`);
});

test('a zstd request is stored as what it says, and one that cannot be read is a fault', async () => {
  const packed = Buffer.from('KLUv/WA4AM0AAJB7ImlucHV0IjoiYWdhaW4gIn0BAEailiU=', 'base64');
  const send = (body) => recordOne(undefined, () => ({}), body, { 'content-encoding': 'zstd' });
  const [good, bad] = [await send(packed), await send(Buffer.from('this is not zstd at all, but text'))];
  expect([good.exchanges[0].request.body, good.fault]).toEqual([{ input: 'again '.repeat(50) }, undefined]);
  expect([bad.text, bad.fault]).toEqual(['ok', expect.stringContaining('A body is left out of exchange 0')]);
});
