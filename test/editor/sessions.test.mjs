// One editor, and one story told in order: two turns of an agent, with the person's edits in between.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { inProject } from '../../scripts/lib/project.mjs';
import { Governor } from '../../src/governor/governor';
import { NOBODY } from '../../src/governor/question';
import { handleHook } from '../../src/hooks/handle';
import { findHome } from '../../src/storage/home';
import { runProgram } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { inspectPanel } from '../support/inspect.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText } from '../support/workbench.mjs';

const CART = Array.from({ length: 12 }, (_, at) => `export const step${at} = ${at};\n`).join('');
const LOGO = readFileSync(inProject('media', 'icon.png'));
const FIRST = 'Add discounts to the shop';
const SECOND = 'Tidy up the assets';
const MARKUP = '<img src=x> $(check)';

const sandbox = makeSandbox('shop');
const governor = new Governor(findHome(sandbox.env));
let editor;
let panel;

function hook(event, fields) {
  const payload = { hook_event_name: event, session_id: 'one', cwd: sandbox.workspace, ...fields };
  return handleHook('claude', JSON.stringify(payload), {
    governor,
    asker: NOBODY,
    signal: new AbortController().signal,
  });
}

/** Belay is told `command`. What runs is `script`, which touches only the sandbox. */
async function bash(command, script = command) {
  const call = { tool_name: 'Bash', tool_input: { command }, tool_use_id: command };
  await hook('PreToolUse', call);
  await runProgram(sandbox, 'sh', ['-ec', script]);
  await hook('PostToolUse', call);
}

beforeAll(async () => {
  sandbox.commit({ 'src/cart.js': CART, 'src/tax.js': 'export const rate = 0.2;\n', 'src/old.js': 'moved\n' });
  sandbox.write({ 'logo.png': LOGO, 'dump.sql': '' });
  await runProgram(sandbox, 'truncate', ['-s', '300M', 'dump.sql']);
  await hook('UserPromptSubmit', { prompt: FIRST });
  await bash('echo "export const off = 0.1;" > src/discount.js && echo "// first by agent" >> src/cart.js');
  sandbox.write({ 'src/cart.js': `// by the person\n${sandbox.read('src/cart.js')}`, 'mine.txt': 'mine\n' });
  await bash('echo "// second by agent" >> src/cart.js && echo "// rounded" >> src/tax.js && mv src/old.js src/new.js');
  await hook('PreToolUse', { tool_name: 'Bash', tool_input: { command: 'npm publish' } });

  const recorded = { at: new Date().toISOString(), agent: 'claude', folder: sandbox.workspace };
  await hook('UserPromptSubmit', { prompt: SECOND });
  const timing = { started: new Date().toISOString(), first_byte_ms: 1, total_ms: 2 };
  const exchange = { idx: 0, request: { method: 'GET', path: '/v1/models' }, response: { status: 200 }, timing };
  await bash('make tidy', 'echo broken > logo.png; echo done > tidy.txt');
  const cassette = JSON.stringify({ cassette_version: '0.1', id: 'tidy', recorded, exchanges: [exchange] });
  sandbox.write({ [join(sandbox.belayHome, 'cassettes', 'tidy.cassette.json')]: cassette });
  await hook('Stop');
  await hook('UserPromptSubmit', { prompt: MARKUP, session_id: 'two', cwd: sandbox.temp });
  editor = await openEditor(sandbox);
  panel = editor.webview();
});
afterEach(async ({ task }) => {
  if (task.result.state === 'fail') await editor.screenshot(`sessions-failed-${task.id}`);
});
afterAll(async () => {
  await editor?.close();
  governor.close();
  sandbox.remove();
});

const button = (name) => panel.getByRole('button', { name, exact: typeof name === 'string' });
const section = (name) => panel.getByRole('region', { name });
const goTo = (name) => panel.getByRole('tab', { name }).press('Enter');
const turn = (prompt) => panel.locator('.turn', { hasText: prompt });
const sessions = () => panel.getByRole('listbox', { name: 'Sessions' }).getByRole('option');
const backToPanel = () => editor.tab(/^Belay$/).click();
const clearToasts = () => editor.runCommand('Notifications: Clear All Notifications');
const poll = (read) => expect.poll(read, { timeout: 30_000 });

async function showsImage() {
  const isLoaded = (frame) =>
    frame.evaluate('[...document.images].some((image) => image.naturalWidth > 0)').catch(() => false);
  return (await Promise.all(editor.page.frames().slice(1).map(isLoaded))).includes(true);
}

test('the overview leads with the loss, the refusal and what is not covered', async () => {
  await editor.toast('ran: logo.png').waitFor();
  await clearToasts();
  await editor.runCommand('Belay: Open Governance Panel');
  await expectText(section('Lost, and not yet restored'), /logo\.png[^]*make tidy/);
  await expectText(section('Not covered'), /dump\.sql\s+300 MiB/);
  expect((await panel.locator('h2').allInnerTexts()).slice(0, 3)).toEqual([
    'Lost, and not yet restored',
    'Refused while you were away',
    'Not covered',
  ]);
});

test('the sessions are those of the open repository, unless the person widens it', async () => {
  await goTo('Sessions');
  const repository = panel.getByRole('combobox', { name: 'Repository' });
  await repository.selectOption({ label: 'All repositories' });
  await poll(() => sessions().count()).toBe(2);
  await expectText(sessions().first(), MARKUP);
  await repository.selectOption({ label: 'shop' });
  await poll(() => sessions().count()).toBe(1);
  await sessions().click();
  await expectText(turn(SECOND), /1 loss[^]*logo\.png[^]*tidy\.txt\s+added · \+1/);
  await button('Open the replay').click();
  await expectText(panel.locator('.replay-head'), 'tidy');
});

test.each([
  ['light', 1280],
  ['dark', 1280],
  ['high-contrast', 1280],
  ['light', 800],
])('both pages are accessible and fit in the %s theme, in a window %i wide', async (theme, width) => {
  await editor.setTheme(theme);
  await editor.page.setViewportSize({ width, height: 1000 });
  await goTo('Overview');
  await section('Not covered').waitFor();
  await inspectPanel(editor, `sessions-overview-${theme}-${width}`);
  await goTo('Sessions');
  await button(new RegExp(FIRST)).click();
  await expectText(turn(FIRST), /src\/cart\.js\s+modified · \+2\s−0[^]*renamed from src\/old\.js[^]*npm publish/);
  await inspectPanel(editor, `sessions-${theme}-${width}`);
});

test("a review shows only the agent's changes, a file is kept or reverted from it, and it outlasts a reload", async () => {
  await editor.page.setViewportSize({ width: 1280, height: 1000 });
  await turn(FIRST).getByRole('button', { name: 'Review Turn' }).click();
  const diff = editor.page.locator('.multiDiffEditor');
  await expectText(diff, /first by agent[^]*second by agent[^]*discount\.js/);
  await editor.screenshot('sessions-review');
  expect(await diff.innerText()).not.toContain('mine.txt');
  await poll(() => diff.locator('.multiDiffEntry', { hasText: 'cart.js' }).locator('.line-insert').count()).toBe(2);

  await editor.page.getByRole('button', { name: /Revert a (Reviewed )?File/ }).click();
  await editor.waitForBox('Choose a file to revert');
  await editor.pick('src/tax.js');
  await editor.waitForBox('Revert src/tax.js to before');
  await editor.input.press('Enter');
  await editor.tab('(3 files)').waitFor();
  expect(sandbox.read('src/tax.js')).toBe('export const rate = 0.2;\n');
  expect(sandbox.exists('src/discount.js')).toBe(true);

  await diff.locator('.view-line', { hasText: 'off' }).first().click({ button: 'right' });
  await editor.page.getByRole('menuitem', { name: 'Keep a Reviewed File' }).click({ delay: 300 });
  await editor.tab('(2 files)').waitFor();
  await editor.page.reload();
  await expectText(diff, 'first by agent', 120_000);
  await backToPanel();
  await button(new RegExp(FIRST)).click();
  await expectText(turn(FIRST), /discount\.js\s+kept[^]*tax\.js\s+reverted/);
});

test('a call leads to its verdict, which shows what it destroyed, and a saved image opens', async () => {
  await turn(SECOND).getByRole('button', { name: 'Review Turn' }).click();
  await editor.toast('cannot show logo.png').waitFor();
  await backToPanel();
  await button('logo.png').click();
  await poll(showsImage).toBe(true);
  await editor.runCommand('View: Close Editor');
  await poll(showsImage).toBe(false);
  await clearToasts();
  await turn(SECOND)
    .getByRole('list', { name: 'Calls' })
    .getByRole('button', { name: /^make tidy/ })
    .click();
  await expectText(section('What it destroyed'), /logo\.png\s+yours/);
  expect(await panel.getByRole('combobox', { name: 'Session' }).inputValue()).toBe('one');
  await inspectPanel(editor, 'sessions-verdict');
  await button('Compare logo.png').click();
  await poll(showsImage).toBe(true);
  await editor.screenshot('sessions-image');
  await editor.runCommand('View: Close Editor');
  await backToPanel();
  await goTo('Overview');
  await button('Restore').click();
  await section('Lost, and not yet restored').waitFor({ state: 'detached' });
  expect(readFileSync(sandbox.path('logo.png'))).toEqual(LOGO);
});

test("a rewind is previewed, takes back the agent's work, and leaves the person's", async () => {
  await clearToasts();
  await goTo('Sessions');
  await button(new RegExp(FIRST)).click();
  await turn(FIRST).getByRole('button', { name: 'Rewind to Before This…' }).click();
  await expectText(editor.box, /src\/old\.js[^]*src\/discount\.js[^]*src\/cart\.js[^]*someone else has changed it/);
  await editor.screenshot('sessions-rewind');
  expect(sandbox.exists('src/discount.js')).toBe(true);
  await editor.input.press('Enter');
  await editor.toast('Could not put back src/cart.js').waitFor();
  expect(await turn(FIRST).innerText()).not.toContain('rewound');
  expect(sandbox.git('status', '--short')).toBe(' M src/cart.js\n?? dump.sql\n?? logo.png\n?? mine.txt\n');
  expect(sandbox.read('src/cart.js')).toContain('by the person');
});
