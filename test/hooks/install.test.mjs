import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { agentsWith } from '../../src/agents/registry';
import { parseJsonObject } from '../../src/core/policy/jsonc';
import { ownEntries, unsoundEvents } from '../../src/install/settings/entries';
import { editorInstaller, installHooks } from '../../src/install/install';
import { withHooks, withoutHooks } from '../../src/install/settings/settings-edit';
import { findHome } from '../../src/storage/home';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, CLI, runProgram } from '../support/belay.mjs';
import { SETTINGS } from './rig.mjs';
import { fuzzing } from '../support/fuzz.mjs';

const WITH_ENTRIES = agentsWith('hooks').flatMap(({ name, hooks }) => (hooks.shape === 'plugin' ? [] : name));
const HOME = { folder: "/home/it's me/.belay" };
const MINE = { matcher: 'Bash', hooks: [{ type: 'command', command: 'log && ~/.belay/bin/belay-hook claude' }] };
const OWN = { model: 'opus', hooks: { PreToolUse: [MINE], Stop: [] }, env: { NAME: 'Zoë' } };
const PRETTY = `${JSON.stringify(OWN, null, 2)}\n`;

function checkRoundTrip(original, agent) {
  const { text, traces } = withHooks(original, agent, HOME);
  expect(unsoundEvents(ownEntries(text, agent), agent, HOME)).toEqual([]);
  expect(withHooks(text, agent, HOME, traces)).toEqual({ text, traces });
  expect(withoutHooks(text, agent, traces)).toBe(original);
  return text;
}

function withSettings(agent, text) {
  const sandbox = dirtySandbox();
  const file = join(sandbox.home, SETTINGS[agent]);
  if (text !== undefined) sandbox.write({ [file]: text });
  return { sandbox, file, settings: () => sandbox.read(file) };
}

test.each([
  undefined,
  '',
  '\n',
  '{}',
  '{\n}\n',
  '// nothing yet',
  '{ /* nothing yet */ }',
  '{\n  // nothing yet\n}',
  '{"hooks":{}}',
  '{"hooks":{"Stop":[]},"hooks":{"SessionStart":[ ]}}',
  '{\n  "a": 1, // one\n  "b": 2 // two, at last\n}\n',
  '{\n  "a": [1,],\n}\n',
  PRETTY,
  `\uFEFF${PRETTY}`,
  PRETTY.replaceAll('\n', '\r\n'),
  JSON.stringify(OWN),
  JSON.stringify(OWN, null, '\t'),
])('install and then uninstall give back %j', (original) => {
  for (const agent of WITH_ENTRIES) checkRoundTrip(original, agent);
});

test('they do so whatever the white space and comments', () => {
  const gaps = fc.infiniteStream(fc.constantFrom('', '', ' ', '\n', '\r\n\t', ' // a, ]\n', '/* b, // } */'));
  const shapes = fc.constantFrom(OWN, {}, { hooks: {} }, { hooks: { PreToolUse: [], SessionStart: [{ hooks: [] }] } });
  const property = fc.property(shapes, gaps, fc.constantFrom(...WITH_ENTRIES), (value, gap, agent) => {
    const tokens = JSON.stringify(value).match(/"[^"]*"|./g);
    checkRoundTrip(tokens.map((token) => token + gap.next().value).join(''), agent);
  });
  fc.assert(property, fuzzing(400));
});

test.each([2, 4, '\t'])("what is added follows the file's own layout: %j", (indent) => {
  const text = checkRoundTrip(JSON.stringify(OWN, null, indent), 'claude');
  expect(text).toBe(JSON.stringify(JSON.parse(text), null, indent));
});

test('what the person changed in between survives, and an altered entry is put right', () => {
  const { text, traces } = withHooks(PRETTY, 'claude', HOME);
  const changed = JSON.parse(text);
  changed.theme = 'dark';
  changed.hooks.SessionStart[0].hooks.push({ type: 'command', command: 'greet' });
  changed.hooks.PreToolUse[1].hooks[0].timeout = 5;
  const again = withHooks(JSON.stringify(changed, null, 2), 'claude', HOME, traces);
  expect(JSON.parse(again.text).hooks.PreToolUse).toMatchObject([MINE, { hooks: [{ timeout: 900 }] }]);
  expect(parseJsonObject(withoutHooks(again.text, 'claude', again.traces))).toEqual({
    ...OWN,
    theme: 'dark',
    hooks: { ...OWN.hooks, SessionStart: [{ hooks: [{ type: 'command', command: 'greet' }] }] },
  });
});

test.each([
  ['claude', 'PreToolUse', { hooks: [{ timeout: 900, onFailure: 'block' }] }, /protects Claude Code/],
  ['codex', 'PreToolUse', { hooks: [{ timeout: 900, onFailure: 'block' }] }, /silently skips.*\/hooks/],
  ['gemini', 'BeforeTool', { hooks: [{ timeout: 900_000 }] }, /protects Gemini CLI/],
  ['copilot', 'PreToolUse', { timeoutSec: 900 }, /protects Copilot/],
  ['cursor', 'preToolUse', { timeout: 900 }, /protects Cursor/],
])('belay install %s can be repeated, and uninstall leaves no file', async (agent, event, entry, said) => {
  const { sandbox, file, settings } = withSettings(agent);
  expect((await belay(sandbox, ['install', agent])).stdout).toMatch(said);
  expect(JSON.parse((await belay(sandbox, ['install', agent, '--json'])).stdout).changed).toBe(false);
  expect(JSON.parse(settings()).hooks[event]).toMatchObject([entry]);
  await belay(sandbox, ['uninstall', agent]);
  expect(sandbox.exists(file)).toBe(false);
});

test.each([PRETTY, undefined])('a link stays a link, to a file that holds %j', async (original) => {
  const { sandbox, file } = withSettings('claude');
  const target = join(sandbox.home, 'dotfiles.json');
  if (original) fs.writeFileSync(target, original, { mode: 0o640 });
  fs.mkdirSync(dirname(file));
  fs.symlinkSync('../dotfiles.json', file);
  await belay(sandbox, ['install', 'claude']);
  expect([sandbox.read(target), fs.statSync(target).mode & 0o777]).toEqual([
    expect.stringContaining('ConfigChange'),
    original ? 0o640 : 0o600,
  ]);
  await belay(sandbox, ['uninstall', 'claude']);
  expect(fs.readlinkSync(file)).toBe('../dotfiles.json');
  expect(sandbox.exists(target) ? sandbox.read(target) : undefined).toBe(original);
});

test.each([
  ['{\n"model": opus\n}', /line 2: not valid JSON/],
  ['{\n\n"hooks": []}', /line 3: "hooks" must be an object/],
  ['{"hooks": {\n"PreToolUse": {}}}', /line 2: "PreToolUse" must be a list/],
  [Buffer.from('{\n"name": "Zoë"}', 'latin1'), /line 2: not UTF-8/],
  [Buffer.from('{}', 'utf16le'), /line 1: not UTF-8/],
])('a broken file is refused by line, and left as it is: %#', async (content, why) => {
  const { sandbox, file } = withSettings('claude', content);
  expect(await belay(sandbox, ['install', 'claude'])).toMatchObject({ code: 1, stderr: expect.stringMatching(why) });
  expect(fs.readFileSync(file)).toEqual(Buffer.from(content));
});

test.each(['opencode', 'pi'])("%s gets a plugin, which never takes the place of the person's own", async (agent) => {
  const { sandbox, file, settings } = withSettings(agent, 'export default () => {};\n');
  expect(await belay(sandbox, ['install', agent])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/not Belay's/),
  });
  await belay(sandbox, ['uninstall', agent]);
  expect(settings()).toBe('export default () => {};\n');

  fs.rmSync(file);
  await belay(sandbox, ['install', agent]);
  expect(settings()).toContain(`belay-hook ${agent}`);
  sandbox.write({ [file]: `\uFEFF${settings().replaceAll('\n', '\r\n')}` });
  await belay(sandbox, ['uninstall', agent]);
  expect(sandbox.exists(file)).toBe(false);
});

test('an editor that drops Belay removes only the hooks that nobody else installed, past a broken file', async () => {
  const { sandbox, file, settings } = withSettings('gemini', PRETTY);
  const home = findHome(sandbox.env);
  const elsewhere = join(sandbox.root, 'claude-config');
  for (const name of ['CODEX_HOME', 'GEMINI_CLI_HOME', 'COPILOT_HOME', 'QWEN_HOME']) vi.stubEnv(name, '');
  vi.stubEnv('CLAUDE_CONFIG_DIR', elsewhere);
  onTestFinished(() => vi.unstubAllEnvs());
  const [stable, insiders] = ['stable', 'insiders'].map((name) => {
    const folder = join(sandbox.root, name, 'belay-1.0.0');
    for (const file of ['uninstall.js', 'cli.js']) fs.cpSync(join(dirname(CLI), file), join(folder, 'dist', file));
    return {
      install: (agent) =>
        installHooks(
          agent,
          home,
          { executable: process.execPath, bundle: join(dirname(CLI), 'hook.js') },
          editorInstaller(folder),
        ),
      uninstall: () => runProgram(sandbox, process.execPath, [join(folder, 'dist', 'uninstall.js')]),
    };
  });
  for (const agent of ['claude', 'codex', 'gemini', 'copilot']) stable.install(agent);
  insiders.install('gemini');
  await belay(sandbox, ['install', 'copilot']);
  // As the last release left it, with no word of who installed it.
  stable.install('cursor');
  const note = join(sandbox.belayHome, 'installs', 'cursor.json');
  sandbox.write({ [note]: sandbox.read(note).replace(/,"by":\[.*?\]/, ''), [join(sandbox.home, SETTINGS.codex)]: '{' });

  expect((await stable.uninstall()).stderr).toMatch(/^belay: .*hooks\.json, line 1.*\n$/);
  expect([sandbox.exists(join(elsewhere, 'settings.json')), sandbox.read(file) === PRETTY]).toEqual([false, false]);
  await insiders.uninstall();
  expect(settings()).toBe(PRETTY);
  expect([SETTINGS.copilot, SETTINGS.cursor].map((name) => sandbox.exists(join(sandbox.home, name)))).toEqual([
    true,
    true,
  ]);
});
