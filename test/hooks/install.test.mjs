import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { INSTALLABLE_AGENTS } from '../../src/agents/registry';
import { parseJsonObject } from '../../src/core/jsonc';
import { ownEntries, unsoundEvents } from '../../src/install/entries';
import { withHooks, withoutHooks } from '../../src/install/settings-edit';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, CLI, runProgram } from '../support/belay.mjs';
import { SETTINGS } from './rig.mjs';
import { fuzzing } from '../support/fuzz.mjs';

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
  for (const agent of INSTALLABLE_AGENTS) checkRoundTrip(original, agent);
});

test('they do so whatever the white space and comments', () => {
  const gaps = fc.infiniteStream(fc.constantFrom('', '', ' ', '\n', '\r\n\t', ' // a, ]\n', '/* b, // } */'));
  const shapes = fc.constantFrom(OWN, {}, { hooks: {} }, { hooks: { PreToolUse: [], SessionStart: [{ hooks: [] }] } });
  const property = fc.property(shapes, gaps, fc.constantFrom(...INSTALLABLE_AGENTS), (value, gap, agent) => {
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

test("the extension's uninstall script removes every hook, wherever it went and past a broken file", async () => {
  const { sandbox, file, settings } = withSettings('gemini', PRETTY);
  const elsewhere = join(sandbox.root, 'claude-config');
  for (const agent of INSTALLABLE_AGENTS)
    await belay(sandbox, ['install', agent], { env: { CLAUDE_CONFIG_DIR: elsewhere } });
  expect([sandbox.exists(join(elsewhere, 'settings.json')), sandbox.read(file) === PRETTY]).toEqual([true, false]);
  sandbox.write({ [join(sandbox.home, SETTINGS.codex)]: '{' });
  const { stderr } = await runProgram(sandbox, process.execPath, [join(dirname(CLI), 'uninstall.js')]);
  expect(stderr).toMatch(/^belay: .*hooks\.json, line 1.*\n$/);
  expect(settings()).toBe(PRETTY);
  expect([join(elsewhere, 'settings.json'), join(sandbox.home, SETTINGS.copilot)].filter(sandbox.exists)).toEqual([]);
});
