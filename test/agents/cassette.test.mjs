import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startAgentRecording } from '../../src/cassette/agent-recording';
import { Cassette } from '../../src/cassette/file/reader';
import { callsIn, turnOf } from '../../src/cassette/turn';
import { DUMMY_KEY } from '../support/agent-profiles.mjs';
import { pinned, prepareAgent } from '../support/agent.mjs';
import { belay, CLI, readLog } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

const FILES = ['src/made.txt', 'copy.txt', 'count.txt'];

async function runBelay(agent, args, options) {
  const { code, output } = await agent.start(
    [process.execPath, CLI, ...args, '--', ...agent.headlessCommand()],
    options,
  ).exited;
  expect(code, output).toBe(0);
  return output;
}

async function recordJob(name) {
  const agent = await prepareAgent(name);
  const { sandbox } = agent;
  sandbox.commit({ 'README.md': 'A project.\n' });
  agent.provider.add(
    agent.shell('pwd; ls -la; git log -1; date; mkdir src'),
    agent.write('src/made.txt', 'one\ntwo\n'),
    agent.shell(`cp ${sandbox.path('src/made.txt')} ${sandbox.path('copy.txt')}`),
    agent.shell('wc -l < copy.txt > count.txt; exit 3'),
    'All finished.',
  );
  const file = join(sandbox.root, 'job.cassette.json');
  expect(await runBelay(agent, ['record', '--out', file])).toContain('All finished.');
  await agent.provider.close();
  return { sandbox, file };
}

/** The same agent with a fresh HOME, in a folder of another name. */
async function elsewhere(name, onTestFinished) {
  const sandbox = makeSandbox('another-place');
  onTestFinished(() => sandbox.remove());
  sandbox.commit({ 'README.md': 'A project.\n' });
  return prepareAgent(name, { sandbox });
}

test.for(['claude', 'codex', 'gemini', 'copilot'])(
  '%s replays with no provider and no key, in another folder, and makes the same files',
  async (name, { onTestFinished }) => {
    const { sandbox: old, file } = await recordJob(name);
    const made = FILES.map(old.read);
    expect(made).toEqual(['one\ntwo\n', 'one\ntwo\n', '2\n']);
    expect(readFileSync(file, 'utf8')).not.toContain(DUMMY_KEY);
    expect([...new Cassette(file)].flatMap((exchange) => callsIn(turnOf(exchange).answer))).toHaveLength(4);
    for (const path of FILES) renameSync(old.path(path), old.path(`${path}.recorded`));

    const agent = await elsewhere(name, onTestFinished);
    await agent.provider.close();
    for (const [variable, value] of Object.entries(agent.env)) if (value === DUMMY_KEY) delete agent.env[variable];
    const output = await runBelay(agent, ['replay', file]);
    expect(output).toContain('All finished.');
    expect(output).toContain('Replayed 5 exchanges, 0 misses.');
    expect(FILES.map(agent.sandbox.read)).toEqual(made);
    expect(FILES.filter(old.exists)).toEqual([]);
  },
);

test('a replay is governed by hooks, goes live at --until, and diff finds that place', async ({ onTestFinished }) => {
  const { file } = await recordJob('claude');
  const agent = await elsewhere('claude', onTestFinished);
  const { sandbox } = agent;
  expect((await belay(sandbox, ['install', 'claude'])).code).toBe(0);
  agent.provider.add(agent.shell('echo other > other.txt'), 'Went another way.');
  const out = join(sandbox.root, 'branch.cassette.json');
  expect(await runBelay(agent, ['replay', file, '--until', '2', '--out', out])).toContain(
    'Replayed 2 exchanges, 0 misses, 2 live.',
  );
  expect(['src/made.txt', 'other.txt', 'copy.txt'].map(sandbox.exists)).toEqual([true, true, false]);
  expect(await readLog(sandbox)).toHaveLength(3);
  const { stdout } = await belay(sandbox, ['diff', '--json', file, out]);
  expect(JSON.parse(stdout)).toEqual({ comparable: true, fork: { good: 2, bad: 2 } });
});

test('a run goes again from an exchange, in a copy that has the files as they were', async () => {
  const agent = await prepareAgent('claude');
  const { sandbox, provider } = agent;
  sandbox.commit({ 'list.txt': 'committed\n' });
  sandbox.write({ 'list.txt': 'committed\nmine\n' });
  expect((await belay(sandbox, ['install', 'claude'])).code).toBe(0);
  provider.add(agent.shell('echo one >> list.txt; cat list.txt'), agent.shell('echo two >> list.txt'), 'All finished.');
  const [file, out] = ['job', 'again'].map((name) => join(sandbox.root, `${name}.cassette.json`));
  await runBelay(agent, ['record', '--out', file]);
  provider.add(agent.shell('echo other >> list.txt'), 'Went another way.');
  const output = await runBelay(agent, ['replay', file, '--in-copy', '--until', '1', '--out', out]);
  expect(output).toContain('Replayed 1 exchange, 0 misses, 2 live.');
  const [, copy] = /The copy is (\S+)\. /.exec(output);
  expect(sandbox.read(join(copy, 'list.txt'))).toBe('committed\nmine\none\nother\n');
  expect(sandbox.read('list.txt')).toBe('committed\nmine\none\ntwo\n');
});

test("Codex's built-in provider is recorded, though it tries a WebSocket first", async () => {
  const agent = await prepareAgent('codex');
  const { sandbox, provider } = agent;
  const config = join(sandbox.home, '.codex/config.toml');
  sandbox.write({
    [config]: sandbox.read(config).replace('model_provider = "scripted"', `openai_base_url = "${provider.url}/v1"`),
  });
  provider.add(agent.shell('echo hello'), 'All finished.');
  const file = join(sandbox.root, 'job.cassette.json');
  await runBelay(agent, ['record', '--out', file], { env: { CODEX_API_KEY: DUMMY_KEY } });
  expect([...new Cassette(file)].flatMap((exchange) => callsIn(turnOf(exchange).answer))).toMatchObject([
    { input: { cmd: 'echo hello' } },
  ]);
});

test.each(['codex', 'opencode'])('%s over ACP is recorded through its environment alone', async (name) => {
  const agent = await prepareAgent(name);
  agent.provider.add(agent.shell('echo hello'), 'All finished.');
  const out = join(agent.sandbox.root, 'acp.cassette.json');
  const recording = await startAgentRecording({ agent: name, out, env: agent.env });
  const command = agent.acpCommand().map((word) => JSON.stringify(word));
  const client = pinned('acpx', '--agent', command.join(' '), '--approve-all', '--no-fs', 'exec', 'Do the job.');
  const { code, output } = await agent.start(client, { env: recording.env }).exited;
  await recording.close();
  expect(code, output).toBe(0);
  const parts = [...new Cassette(out)].flatMap((exchange) => turnOf(exchange).answer.parts);
  expect(parts).toContainEqual({ kind: 'text', text: 'All finished.' });
});
