import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, claudeSession, readLog } from '../support/belay.mjs';
import { hosted, pathWith, SETTINGS, SILENCE } from './rig.mjs';

const OFF = '{ "disableAllHooks": true }';

async function installed(agent) {
  const sandbox = dirtySandbox();
  sandbox.env.PATH = pathWith(sandbox, 'cat', 'curl', 'git');
  await belay(sandbox, ['install', agent]);
  const file = join(sandbox.home, SETTINGS[agent]);
  const edit = (from, to) => sandbox.write({ [file]: sandbox.read(file).replace(from, to) });
  return { sandbox, file, edit, bin: (name) => join(sandbox.belayHome, 'bin', name) };
}

function reviewInCodex({ sandbox, file }, more = '') {
  const states = ['session_start', 'user_prompt_submit', 'pre_tool_use', 'post_tool_use'].map(
    (event) => `[hooks.state."${file}:${event}:0:0"]\r\ntrusted_hash = "sha256:0" # reviewed\r\n`,
  );
  sandbox.write({ [join(sandbox.home, '.codex', 'config.toml')]: states.join('') + more });
}

test.each(Object.keys(SETTINGS))('a sound install of %s passes, asks nobody and records nothing', async (agent) => {
  const setup = await installed(agent);
  const { sandbox } = setup;
  if (agent === 'codex') reviewInCodex(setup);
  const { asked } = await hosted(sandbox);
  const { code, stdout } = await belay(sandbox, ['doctor']);
  expect(stdout).toMatch(/: protected\n[^]*ok {4}It refuses a sample call[^]*has not called in yet/);
  expect([code, asked, await readLog(sandbox)]).toEqual([0, [], []]);
});

test.each(['claude', 'codex'])('what the last release wrote for %s protects, and is only added to', async (agent) => {
  const setup = await installed(agent);
  const { sandbox, file } = setup;
  const current = JSON.parse(sandbox.read(file));
  const dropped = ['Stop', 'SessionEnd', 'DirectoryAdded', 'SubagentStop', 'PreSkillShellCommand', 'statusMessage'];
  sandbox.write({ [file]: JSON.stringify(current, (key, value) => (dropped.includes(key) ? undefined : value)) });
  reviewInCodex(setup);
  expect((await belay(sandbox, ['doctor', agent])).stdout).toMatch(
    /: protected\n[^]*again adds entries for Stop, SessionEnd/,
  );
  const { stdout } = await belay(sandbox, ['install', agent]);
  expect(stdout).toMatch(agent === 'codex' ? /It protects[^]*are new.*\/hooks/ : /It protects/);
  expect(JSON.parse(sandbox.read(file))).toEqual(current);
});

function withLastPlugin({ sandbox, file, bin }, agent) {
  const source = fs.readFileSync(new URL(`../data/plugins-0.2/${agent}.txt`, import.meta.url), 'utf8');
  const hook = JSON.stringify({ command: `${bin('belay-hook')} ${agent}`, timeoutMs: 900_000 });
  sandbox.write({ [file]: source.replace("'@HOOK@'", () => hook) });
}

test.each(['opencode', 'pi'])("the last release's plugin for %s protects, unless it was altered", async (agent) => {
  const setup = await installed(agent);
  const doctor = async () => (await belay(setup.sandbox, ['doctor', agent])).stdout;
  withLastPlugin(setup, agent);
  expect(await doctor()).toMatch(/: protected\n[^]*Installing again gives it the present plugin/);
  setup.edit('PreToolUse', 'Other');
  expect(await doctor()).toContain('NOT PROTECTED');
});

/** A stand-in for the agent, which only tells its version. */
function onPath({ sandbox }, name, version) {
  fs.writeFileSync(join(sandbox.env.PATH, name), `#!/bin/sh\necho '${version}'\n`, { mode: 0o700 });
}

const project = (files) => (setup) => setup.sandbox.write(files);

test.each([
  ['claude', 'installed', /no longer in/, ({ file }) => fs.rmSync(file)],
  ['claude', 'installed', /line 1: not valid JSON/, ({ edit }) => edit('{', '{{')],
  ['claude', 'installed', /line 2: Claude Code cannot read a file with a comment/, ({ edit }) => edit('\n', '\n//\n')],
  [
    'gemini',
    'installed',
    /line 1: Gemini CLI cannot read a file with a trailing/,
    ({ edit }) => edit('{', '{"a":[1,],'),
  ],
  ['codex', 'installed', /byte order mark/, ({ edit }) => edit('{', '\uFEFF{')],
  ['gemini', 'installed', /altered for SessionStart/, ({ edit }) => edit('900000', '900')],
  ['claude', 'installed', /altered for PreToolUse/, ({ edit }) => edit(/"PreToolUse": \[\s*\{/, '$&"matcher":"Read",')],
  ['claude', 'launcher', /cannot be run/, ({ bin }) => fs.chmodSync(bin('belay-hook'), 0o600)],
  ['claude', 'refuses', /sample call went wrong.*is gone/, ({ bin }) => fs.rmSync(bin('hook.cjs'))],
  ['claude', 'refuses', /sample call went wrong.*or broken/, ({ bin }) => fs.writeFileSync(bin('hook.cjs'), '')],
  ['claude', 'switched-on', /settings\.local\.json switches/, project({ '.claude/settings.local.json': OFF })],
  ['copilot', 'switched-on', /copilot\/settings\.json switches/, project({ '.github/copilot/settings.json': OFF })],
  ['gemini', 'switched-on', /switches/, project({ '.gemini/settings.json': '{"hooksConfig":{"enabled":false}}' })],
  ['gemini', 'switched-on', /switches/, project({ '.gemini/settings.json': '{"hooksConfig":{"disabled":["belay"]}}' })],
  ['opencode', 'installed', /not as this version/, ({ edit }) => edit('throw new', 'void new')],
  [
    'codex',
    'version',
    /0\.153\.2 is too old/,
    (setup) => void [reviewInCodex(setup), onPath(setup, 'codex', 'codex-cli 0.153.2')],
  ],
  ['claude', 'version', /2\.1\.99 is too old/, (setup) => onPath(setup, 'claude', '2.1.99 (Claude Code)')],
  [
    'opencode',
    'version',
    /plugin of an earlier Belay/,
    (setup) => void [withLastPlugin(setup, 'opencode'), onPath(setup, 'opencode', '2.0.1')],
  ],
  ['cursor', 'switched-on', /the event "notification"/, ({ edit }) => edit('"hooks": {', '$& "notification": [],')],
  ['codex', 'trusted', /silently skips/, () => undefined],
  ['codex', 'trusted', /silently skips/, (setup) => reviewInCodex(setup, 'enabled = false\n')],
  ['codex', 'switched-on', /config\.toml switches/, (setup) => reviewInCodex(setup, '[features]\nhooks = false\n')],
  [
    'codex',
    'switched-on',
    /config\.toml switches/,
    (setup) => reviewInCodex(setup, '[features]\nnote = """\n[other]\n"""\nhooks = false\n'),
  ],
])('%s fails "%s" with a remedy: %s', async (agent, id, finding, spoil) => {
  const setup = await installed(agent);
  spoil(setup);
  const { code, stdout } = await belay(setup.sandbox, ['doctor', agent, '--cwd', 'src', '--json']);
  const [{ state, checks }] = JSON.parse(stdout).agents;
  expect([code, state]).toEqual([1, 'failing']);
  expect(checks.filter((check) => check.remedy && check.id !== 'current')).toMatchObject([
    { id, finding: expect.stringMatching(finding) },
  ]);
});

test('with nothing installed it fails, and says which agents are there', async () => {
  const { sandbox } = await installed('gemini');
  await belay(sandbox, ['uninstall', 'gemini']);
  const { code, stdout } = await belay(sandbox, ['doctor']);
  expect(stdout).toMatch(/Codex: not found[^]*Gemini CLI: not set up[^]*belay install gemini[^]*No agent is protected/);
  expect(code).toBe(1);
});

test('a change of settings in mid-run is blocked only if it would switch the hook off', async () => {
  const { sandbox, file, edit } = await installed('claude');
  const local = sandbox.path('.claude/settings.local.json');
  const change = (source, file_path) => claudeSession(sandbox).hook('ConfigChange', { source, file_path });
  const decision = async (...args) => JSON.parse((await change(...args)).stdout).decision;

  sandbox.write({ [local]: '{ "model": "opus" }' });
  edit('{', '{ "theme": "dark",');
  expect([await change('local_settings', local), await change('user_settings', file)]).toEqual([SILENCE, SILENCE]);
  sandbox.write({ [local]: OFF });
  expect([await decision('local_settings', local), await decision('user_settings', file)]).toEqual(['block', 'block']);
  fs.rmSync(local);
  edit('"PreToolUse"', '"Notification"');
  expect(await decision('user_settings', file)).toBe('block');
});
