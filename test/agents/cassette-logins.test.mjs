// Recording where people are: behind a proxy, and signed in with a subscription. Every login here is made up.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Cassette } from '../../src/cassette/file/reader';
import { DUMMY_KEY } from '../support/agent-profiles.mjs';
import { prepareAgent } from '../support/agent.mjs';
import { CLI } from '../support/belay.mjs';
import { startWebProxy } from '../support/web-proxy.mjs';

async function runBelay(agent, args, env) {
  const command = [process.execPath, CLI, ...args, '--', ...agent.headlessCommand()];
  const { code, output } = await agent.start(command, { env }).exited;
  expect(code, output).toBe(0);
  return output;
}

async function expectReplay(agent, file) {
  await agent.provider.close();
  expect(await runBelay(agent, ['replay', file])).toMatch(/All finished\.[^]*Replayed \d exchanges, 0 misses/);
  expect(agent.sandbox.read('made.txt')).toBe('hello\n');
}

async function claudeWithoutKey() {
  const agent = await prepareAgent('claude');
  for (const name of ['ANTHROPIC_API_KEY', 'ANTHROPIC_BASE_URL']) delete agent.env[name];
  return agent;
}

test('Claude Code with a login is recorded through a proxy, keeps tool search, and replays with no login', async () => {
  const agent = await claudeWithoutKey();
  const { sandbox, provider } = agent;
  const proxy = await startWebProxy(sandbox, provider.url, 'api.anthropic.com');
  provider.add(agent.shell('echo hello > made.txt'), 'All finished.');
  const file = join(sandbox.root, 'job.cassette.json');
  const env = { HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: proxy.certificate, CLAUDE_CODE_OAUTH_TOKEN: DUMMY_KEY };
  await runBelay(agent, ['record', '--out', file], env);
  expect(proxy.seen).toContain('CONNECT api.anthropic.com:443');
  const { headers, body } = provider.requests.find(({ isTurn }) => isTurn);
  expect(headers.authorization).toBe(`Bearer ${DUMMY_KEY}`);
  expect(body.tools.map(({ name }) => name)).toContain('ToolSearch');
  expect(readFileSync(file, 'utf8')).not.toMatch(new RegExp(`${DUMMY_KEY}|proxy-password`));
  await expectReplay(await claudeWithoutKey(), file);
});

async function codexWithoutKey() {
  const agent = await prepareAgent('codex');
  const { sandbox, provider } = agent;
  delete agent.env.OPENAI_API_KEY;
  const config = join(sandbox.home, '.codex/config.toml');
  const addresses = `openai_base_url = "${provider.url}/v1"\nchatgpt_base_url = "${provider.url}"`;
  sandbox.write({ [config]: sandbox.read(config).replace('model_provider = "scripted"', addresses) });
  return agent;
}

function chatGptLogin() {
  const claims = { exp: 4e9, 'https://api.openai.com/auth': { chatgpt_plan_type: 'plus', chatgpt_account_id: 'a' } };
  const parts = [{ alg: 'none' }, claims, 'unsigned'];
  const token = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  const tokens = { id_token: token, access_token: token, refresh_token: DUMMY_KEY, account_id: 'a' };
  return JSON.stringify({ auth_mode: 'chatgpt', tokens, last_refresh: new Date().toISOString() });
}

test('Codex with a ChatGPT login compresses its requests, is recorded, and replays with no login', async () => {
  const agent = await codexWithoutKey();
  const { sandbox, provider } = agent;
  sandbox.write({ [join(sandbox.home, '.codex/auth.json')]: chatGptLogin() });
  provider.add(agent.shell('echo hello > made.txt'), 'All finished.');
  const file = join(sandbox.root, 'job.cassette.json');
  await runBelay(agent, ['record', '--out', file]);
  const turns = provider.requests.filter(({ isTurn }) => isTurn);
  expect(turns.map(({ headers }) => headers['content-encoding'])).toEqual(['zstd', 'zstd']);
  expect([...new Cassette(file)].at(-1).request.body.input).toHaveLength(turns[1].body.input.length);
  await expectReplay(await codexWithoutKey(), file);
  await expectReplay({ ...agent, provider: { close() {} } }, file);
});
