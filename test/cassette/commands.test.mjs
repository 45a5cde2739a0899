import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newCassettePath, startAgentRecording } from '../../src/cassette/agent-recording';
import { Cassette } from '../../src/cassette/file/reader';
import { agentOfProgram, routeOf } from '../../src/cassette/routes';
import { belay } from '../support/belay.mjs';
import { exchangeOf, startUpstream, streamOf, testSandbox } from './rig.mjs';

/** An agent that sends each prompt in turn, and then runs `last`. */
const client = (prompts, last = '') => [
  '--env',
  'BASE',
  '--',
  process.execPath,
  '--input-type=module',
  '-e',
  `for (const content of ${JSON.stringify(prompts)}) {
     const body = JSON.stringify({ model: 'model-1', messages: [{ role: 'user', content }] });
     const answer = await fetch(process.env.BASE + '/v1/messages', { method: 'POST', body });
     await answer.text();
     console.log(answer.status);
   }
   ${last}`,
];

test("record passes on the agent's output and exit code, warns of what is kept, and overwrites nothing", async () => {
  const sandbox = testSandbox();
  const { url } = await startUpstream((response) => response.end(streamOf('Hello.')));
  const args = ['record', '--out', 'run.cassette.json', '--upstream', url, ...client(['a', 'b'], 'process.exit(7)')];
  expect(await belay(sandbox, args)).toEqual({
    code: 7,
    stdout: '200\n200\n',
    stderr: expect.stringContaining('still holds your code and prompts'),
  });
  expect(await belay(sandbox, args)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('already exists'),
  });
  expect(new Cassette(sandbox.path('run.cassette.json'))).toHaveLength(2);
});

test('with --json, stdout holds the summary alone', async () => {
  const sandbox = testSandbox();
  const { url } = await startUpstream((response) => response.end(streamOf('Hello.')));
  const agent = client(['a'], "process.stdout.write('no line break')");
  const { stdout, stderr } = await belay(sandbox, ['record', '--json', '--out', 'rün 1', '--upstream', url, ...agent]);
  expect(JSON.parse(stdout)).toEqual({ file: 'rün 1', exchanges: 1, fault: null, exitCode: 0 });
  expect(stderr).toContain('200\nno line break');
});

test('a run recorded below the top of a repository replays once that repository is gone', async () => {
  const [old, now] = [testSandbox(), testSandbox()];
  for (const sandbox of [old, now]) sandbox.commit({ 'app/a.txt': 'one' });
  const { url } = await startUpstream((response) => response.end(streamOf('Hello.')));
  const file = now.newFile();
  const run = (sandbox, ...args) =>
    belay(sandbox, [...args, ...client([`Read ${sandbox.path('README.md')}`])], { cwd: sandbox.path('app') });
  await run(old, 'record', '--out', file, '--upstream', url);
  old.remove();
  expect(await run(now, 'replay', file)).toMatchObject({ code: 0, stdout: '200\n' });
});

test('a recorder killed with SIGKILL the moment an answer ends has lost nothing', async () => {
  const sandbox = testSandbox();
  const { url } = await startUpstream((response) => response.end(streamOf('word '.repeat(20_000))));
  const out = sandbox.newFile();
  // The agent's parent is the recorder that this test started.
  const { code } = await belay(sandbox, [
    'record',
    '--out',
    out,
    '--upstream',
    url,
    ...client(['a', 'b', 'c'], "process.kill(process.ppid, 'SIGKILL')"),
  ]);
  expect([code, [...new Cassette(out)].length]).toEqual([null, 3]);
});

test('replay says what it will do, exits 1 on a miss, and refuses a dirty folder', async () => {
  const sandbox = testSandbox();
  const { file } = sandbox.cassette([exchangeOf('a', 'Hello.')]);
  sandbox.commit({ 'a.txt': 'one', '.gitattributes': '* filter=spy' });
  sandbox.write({ 'run.cassette.json': '' });
  const replay = (prompt, ...flags) => belay(sandbox, ['replay', file, ...flags, ...client([prompt])]);
  expect(await replay('a')).toEqual({
    code: 0,
    stdout: '200\n',
    stderr: expect.stringContaining('run its tools again, for real'),
  });
  const missed = await replay('b', '--json');
  expect(missed).toMatchObject({ code: 1, stderr: expect.stringContaining('nearest is exchange 0') });
  expect(JSON.parse(missed.stdout)).toMatchObject({
    ...{ served: 0, unused: 1, live: 0, fault: null, exitCode: 0 },
    misses: [{ nearest: 0, difference: { field: 'body.messages[0].content' } }],
  });
  expect((await belay(sandbox, ['replay', file, ...client([])])).stderr).toContain('No request reached the replay');

  const marker = join(sandbox.root, 'ran');
  for (const key of ['core.fsmonitor', 'filter.spy.clean']) sandbox.git('config', key, `touch ${marker}`);
  sandbox.write({ 'a.txt': 'two' });
  expect(await replay('a')).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/1 file \(a\.txt\).*--allow-dirty/),
  });
  expect((await replay('a', '--allow-dirty')).code).toBe(0);
  expect(existsSync(marker)).toBe(false);
});

test('diff keeps to its contract', async () => {
  const sandbox = testSandbox();
  const run = (prompt, answer) => sandbox.cassette([exchangeOf(prompt, answer)]).file;
  const good = run('Is it safe?', 'Yes.');
  const diff = async (other) => {
    const { code, stdout } = await belay(sandbox, ['diff', '--json', good, other]);
    return [code, JSON.parse(stdout)];
  };
  expect(await diff(good)).toEqual([0, { comparable: true, fork: null }]);
  expect(await diff(run('Is it safe?', 'No.'))).toEqual([1, { comparable: true, fork: { good: 0, bad: 0 } }]);
  expect(await diff(run('Name a bird', 'Wren.'))).toEqual([1, { comparable: false, fork: null }]);
  expect((await belay(sandbox, ['diff', good, sandbox.cassette([]).file])).stderr).toContain('holds no exchanges');
  expect((await belay(sandbox, ['diff', good, run('Is it safe?', 'No.\x1b[2J')])).stdout).toContain(
    'said   No.\\x1B[2J',
  );
});

test.each([
  [['record', '--out', 'x', '--', 'true'], 2, 'with --env'],
  [['record', '--out', 'x', '--env', 'BASE', '--', 'true'], 2, 'BASE is not set'],
  [['record', '--out', 'x', '--env', 'BASE', '--upstream', 'nonsense', '--', 'true'], 2, 'must be an http'],
  [['record', '--out', 'x', '--env', 'BASE', '--upstream', 'UPSTREAM', '--', './absent'], 2, 'is not a program'],
  [['record', '--out', 'x/y', '--env', 'BASE', '--upstream', 'UPSTREAM', '--', 'true'], 2, 'there is no folder x'],
  [['record', '--out', '.', '--env', 'BASE', '--upstream', 'UPSTREAM', '--', 'true'], 2, '"." is not a file'],
  [
    ['replay', 'FILE', '--until', '0', '--out', 'x', '--env', 'BASE', '--upstream', 'UPSTREAM', '--', 'absent'],
    2,
    'not found on PATH',
  ],
  [['replay', 'FILE', '--until', '1', '--', 'true'], 2, '--until needs --out'],
  [
    ['replay', 'FILE', '--until', '1', '--out', 'x', '--env', 'BASE', '--upstream', 'UPSTREAM', '--', 'true'],
    2,
    'has 0 exchanges',
  ],
  [['replay', 'absent', '--env', 'BASE', '--', 'true'], 2, 'absent does not exist'],
  [['diff', 'FILE', 'absent'], 2, 'absent does not exist'],
])('%j is refused, and leaves no file', async (args, code, message) => {
  const sandbox = testSandbox();
  const values = { FILE: sandbox.cassette([]).file, UPSTREAM: (await startUpstream((response) => response.end())).url };
  expect(
    await belay(
      sandbox,
      args.map((word) => values[word] ?? word),
    ),
  ).toMatchObject({ code, stderr: expect.stringContaining(message) });
  expect(sandbox.exists('x')).toBe(false);
});

function homeWith(files) {
  const sandbox = testSandbox();
  for (const [file, content] of Object.entries(files)) sandbox.write({ [join(sandbox.home, file)]: content });
  return sandbox;
}

test.each([
  ['claude', {}, { CLAUDE_CODE_USE_BEDROCK: '1' }, 'CLAUDE_CODE_USE_BEDROCK is set'],
  ['claude', { '.claude/settings.json': '{"env":{"ANTHROPIC_BASE_URL":"x"}}' }, {}, 'overrides the environment'],
  [
    'gemini',
    { '.gemini/settings.json': '{"security":{"auth":{"selectedType":"oauth-personal"}}}' },
    {},
    'only a Gemini API key',
  ],
  ['codex', { '.codex/config.toml': 'model_provider = "ollama"' }, {}, 'no base_url for the provider "ollama"'],
  ['opencode', {}, {}, 'names no "model"'],
  ['copilot', {}, {}, 'COPILOT_PROVIDER_BASE_URL is not set'],
  ['cursor', {}, {}, 'cannot record "cursor"'],
])('%s with %j and %j cannot be recorded, and is told why', async (agent, files, env, message) => {
  const sandbox = homeWith(files);
  const out = newCassettePath(sandbox.belayHome, agent);
  await expect(startAgentRecording({ agent, out, env: { HOME: sandbox.home, ...env } })).rejects.toThrow(message);
  expect(existsSync(out)).toBe(false);
});

test.each([
  `model_provider = 'own' # mine\n[model_providers."own"]\nbase_url = "http://own.invalid/v1"`,
  `notes = """\nmodel_provider = "no"\n"""\nmodel_provider="own"\n[model_providers]\nown = { name = "x", base_url = "http://own.invalid/v1" }`,
])("Codex's provider is read from %j", (config) => {
  const route = routeOf('codex', { env: { HOME: homeWith({ '.codex/config.toml': config }).home } });
  expect([route.upstream({}).href, route.pointAt('URL').args]).toEqual([
    'http://own.invalid/v1',
    ['-c', 'model_providers.own.base_url=URL'],
  ]);
});

test("an agent's recording makes its folder, and leaves no cassette that holds nothing", async () => {
  const { home, belayHome } = testSandbox();
  const out = newCassettePath(belayHome, 'claude');
  const env = { HOME: home, ANTHROPIC_BASE_URL: (await startUpstream((response) => response.end())).url };
  const recording = await startAgentRecording({ agent: 'claude', out, env });
  expect(existsSync(out)).toBe(true);
  await recording.close();
  expect(existsSync(out)).toBe(false);
});

test('an agent is known by the name of its program', () => {
  const programs = ['/bin/claude', 'claude-agent-acp', 'C:\\bin\\codex.exe', 'codex-acp', 'my-claude', 'node'];
  expect(programs.map(agentOfProgram)).toEqual(['claude', 'claude', 'codex', 'codex', undefined, undefined]);
});
