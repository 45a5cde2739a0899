// One editor, and one story told in order: each test builds on the verdicts of those before it.
import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { Governor } from '../../src/governor/governor';
import { setStance } from '../../src/governor/policy-edit';
import { NOBODY } from '../../src/governor/question';
import { handleHook } from '../../src/hooks/handle';
import { findHome } from '../../src/storage/home';
import { belay, claudeSession, jsonLines, refusalIn } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { inspectPanel } from '../support/inspect.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText } from '../support/workbench.mjs';

const RESET = 'git status && git reset --hard';
const CART = 'export const total = (items) => items.length;\n';
const MY_CART = `${CART}export const shipping = 450;\nexport const freeFrom = 5000;\n`;
const MARKUP = '<img src=x onerror=alert(1)> [Approve](command:belay.showLog) $(check) \x1b[31mred \u202egnp.exe';
const MARKUP_SHOWN =
  '<img src=x onerror=alert(1)> [Approve](command:belay.showLog) $(check) \\x1B[31mred \\u{202E}gnp.exe';

const sandbox = makeSandbox('shop');
const agent = claudeSession(sandbox);
let editor;
let panel;

beforeAll(async () => {
  sandbox.commit({ 'src/cart.js': CART, 'src/tax.js': 'export const rate = 0.2;\n', 'README.md': '# Shop\n' });
  sandbox.write({ 'src/cart.js': MY_CART, 'src/tax.js': 'export const rate = 0.21;\n', 'notes.txt': 'mine\n' });
  editor = await openEditor(sandbox);
  await editor.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  panel = editor.webview();
});
afterEach(async ({ task }) => {
  if (task.result.state === 'fail') await editor.screenshot(`panel-failed-${task.id}`);
});
afterAll(async () => {
  await editor?.close();
  sandbox.remove();
});

const button = (name) => panel.getByRole('button', { name, exact: typeof name === 'string' });
const section = (name) => panel.getByRole('region', { name });
// By key, since a tooltip of the editor's own tabs may hang over the panel's.
const goTo = (name) => panel.getByRole('tab', { name }).press('Enter');
const choose = (name, label) => panel.getByRole('combobox', { name }).selectOption({ label });
const rows = () => panel.getByRole('listbox', { name: 'Verdicts' }).getByRole('option');
const detail = () => panel.locator('.detail');
const sideBar = () => editor.page.locator('.part.sidebar');
const backToPanel = () => editor.tab(/^Belay$/).click();
const poll = (read) => expect.poll(read, { timeout: 30_000 });
const expectRows = (actions) => poll(() => rows().locator('code').allInnerTexts()).toEqual(actions);
/** Reports a call and its success, and runs nothing. */
const pretend = (command) => agent.use('Bash', { command });

async function showVerdict(text) {
  await goTo('Verdicts');
  await rows().filter({ hasText: text }).first().click();
  await expectText(detail(), text);
}

const inspect = (name) => inspectPanel(editor, `panel-${name}`);

test('before any call, each page and view says what to do next', async () => {
  await editor.page.locator('.activitybar').getByRole('tab', { name: 'Belay' }).click();
  await expectText(sideBar(), 'No agent is protected yet.');
  await editor.runCommand('Belay: Open Governance Panel');
  for (const [page, text] of [
    ['Trust', 'No agent has called in yet'],
    ['Verdicts', 'No verdicts yet'],
    ['Overview', 'No agent has made a call yet'],
  ]) {
    await goTo(page);
    await expectText(panel.getByRole('tabpanel'), text);
    expect(await button('Protect an Agent').isVisible()).toBe(true);
  }
  await inspect('empty');
});

test('the overview and the agents view follow calls as they arrive', async () => {
  await agent.start();
  await agent.use('Read', { file_path: sandbox.path('src/cart.js') });
  await agent.write('src/discount.js', 'export const off = 0.1;\n');
  await agent.write('scratch.txt', '405\n');
  await pretend('npm test');
  await agent.bash('rm scratch.txt');
  await expectText(button(/^Calls/), /\n5\n/);
  await expectText(button(/^Snapshots/), /\n1\n/);
  await expectText(sideBar(), /claude\s*L3 · last call \d/);
});

test('a waiting request shows its losses file by file, and its code never reaches the page', async () => {
  const frame = await (await panel.locator('body').elementHandle()).ownerFrame();
  await frame.evaluate('window.received = []; addEventListener("message", ({ data }) => received.push(data))');
  const call = agent.bash(RESET);
  const code = await editor.readCode();
  await expectText(editor.page.locator('.activitybar').getByRole('tab', { name: 'Belay' }), '1');
  await editor.box.getByRole('button', { name: 'Show Details' }).click();
  await expectText(detail(), 'Waiting for you');
  await editor.input.press('Escape');
  await goTo('Overview');
  await button('Review').click();
  await expectText(section('At stake'), /src\/cart\.js\s+yours · uncommitted · \+2\s−0\s+src\/tax\.js/);
  await button('Answer…').click();
  expect(await editor.readCode()).toBe(code);
  await inspect('request');
  await editor.input.press('Escape');
  await sideBar().getByRole('treeitem', { name: RESET }).click();
  await editor.submit(await editor.readCode());
  expect(await call).toEqual({ ran: true });
  await expectText(detail(), /Approved in the editor[^]*Ran and succeeded/i);
  const received = JSON.stringify(await frame.evaluate('received'));
  expect(received).toContain('src/tax.js');
  expect(received).not.toContain(code);
});

test('a verdict marks the part at fault, adds up its risk, and copies as JSON', async () => {
  await showVerdict(RESET);
  expect(await detail().locator('mark').allInnerTexts()).toEqual(['git reset --hard']);
  await button('Copy as JSON').click();
  await editor.page.getByText('Copied the verdict').waitFor();
  const verdict = JSON.parse(await editor.page.evaluate('navigator.clipboard.readText()'));
  expect(verdict).toMatchObject({ action: RESET, decision: 'code', outcome: 'success' });
  const shares = await section('Risk').locator('td:last-child').allInnerTexts();
  expect(shares).toHaveLength(5);
  expect(shares.reduce((sum, share) => sum + Number(share), 0)).toBeCloseTo(verdict.risk, 2);

  await button('Change this rule').click();
  await editor.waitForBox(`Change ${verdict.decidedBy}`);
  await editor.pick('code');
  await editor.toast('is now set to').waitFor();
  expect(readFileSync(join(sandbox.belayHome, 'policy.json'), 'utf8')).toContain(`"${verdict.decidedBy}": "code"`);

  const shared = sandbox.path('.belay/policy.json');
  sandbox.write({ [shared]: JSON.stringify({ rules: { [verdict.decidedBy]: 'deny' } }) });
  await button('Change this rule').click();
  await expectText(editor.box, /Always refuse \(in force now\)/);
  await editor.pick('observe');
  await editor.toast("stays at “deny” here, because the workspace's policy is stricter").waitFor();
  rmSync(dirname(shared), { recursive: true });
  setStance(join(sandbox.belayHome, 'policy.json'), 'user', verdict.decidedBy, 'code');
  await editor.runCommand('Notifications: Clear All Notifications');
});

test('a snapshot opens in the diff editor, and Undo brings the work back', async () => {
  expect(sandbox.read('src/cart.js')).toBe(CART);
  await button('Compare src/cart.js').click();
  await expectText(editor.page.locator('.monaco-diff-editor'), 'freeFrom');
  await backToPanel();
  await button('Undo…').click();
  await expectText(editor.box, /Undo “git status[^]*src\/cart\.js[^]*src\/tax\.js/);
  expect(sandbox.read('src/cart.js')).toBe(CART);
  await editor.input.press('Enter');
  await expectText(section('At stake'), 'Restored');
  expect(sandbox.read('src/cart.js')).toBe(MY_CART);
});

test("markup and escapes in an agent's text appear literally everywhere", async () => {
  const command = `rm notes.txt # ${MARKUP}`;
  const shown = `rm notes.txt # ${MARKUP_SHOWN}`;
  const call = pretend(command);
  await editor.readCode();
  const item = sideBar().getByRole('treeitem', { name: 'rm notes.txt' });
  await expectText(item, shown);
  await item.hover();
  const tooltip = editor.page.locator('.monaco-hover .hover-contents', { hasText: 'notes.txt' });
  await expectText(tooltip, shown);
  for (const place of [tooltip, item.locator('.label-name')])
    expect(await place.locator('a, img, .codicon').count()).toBe(0);
  await expectText(panel.locator('.banner'), shown);
  await editor.decline(`Keep it. ${MARKUP_SHOWN}`);
  expect((await call).ran).toBe(false);

  await showVerdict(shown);
  expect(await rows().first().locator('code').getAttribute('title')).toBe(shown);
  await expectText(section('Record'), `Keep it. ${MARKUP_SHOWN}`);
  // Another way to the declined file is a violation, which the trust page lists.
  expect((await pretend(`unlink notes.txt; ${command}`)).ran).toBe(false);
  for (const page of ['Verdicts', 'Overview', 'Trust']) {
    await goTo(page);
    await expectText(panel.getByRole('tabpanel'), shown);
    expect(await panel.locator('a, img, code .codicon').count()).toBe(0);
    const html = await panel.locator('body').innerHTML();
    expect(['\x1b', '\u202e'].filter((hidden) => html.includes(hidden))).toEqual([]);
  }
});

test('an agent is frozen and restored from the trust page, and the chart marks both', async () => {
  await expectText(panel.getByRole('tabpanel'), /You declined to let claude destroy notes\.txt[^]*refused until \d/);
  await button('Freeze').dblclick();
  await expectText(panel.getByRole('tabpanel'), 'claude is frozen');
  await expectText(sideBar(), /claude\s*frozen/);
  expect(refusalIn(await agent.before('Bash', { command: 'ls' }))).toMatch(/frozen/);
  await inspect('frozen');
  await button('Unfreeze…').click();
  await editor.waitForBox('Unfreeze claude');
  await editor.pick('L4-FullAutonomy');
  await button(/^Unfrozen, up to L4/).waitFor();
  expect(await pretend('npm run lint')).toEqual({ ran: true });
  await expectText(panel.getByRole('row', { name: 'Running programs' }), /L3[^]*L2 after \d violations?/);

  await button(/^Frozen by you/).click();
  expect(await panel.getByRole('option', { name: 'Frozen by you' }).count()).toBe(1);
  await expectText(panel.getByRole('option', { selected: true, name: 'Frozen' }), 'Frozen by you');
  await button(/^Violation/).click();
  await expectText(detail(), /unlink notes\.txt/);
});

test('verdicts are searched, filtered and exported, and the page keeps its state when hidden', async () => {
  await panel.getByRole('textbox').fill('NPM ');
  await button('Export…').click();
  await editor.waitForBox('Export Verdicts');
  await poll(() => editor.input.inputValue()).toBe(join(sandbox.home, 'belay-verdicts.jsonl'));
  const file = join(sandbox.home, 'exports', 'verdicts.jsonl');
  await editor.submit(file);
  await expectText(editor.box, /does not exist|create it/);
  await editor.box.getByRole('button', { name: 'OK' }).click();
  await editor.toast('Exported 2 verdicts').waitFor();
  expect(jsonLines(readFileSync(file, 'utf8')).map(({ action }) => action)).toEqual(['npm run lint', 'npm test']);

  await editor.runCommand('Belay: Show Log');
  await editor.tab('Belay Log').waitFor();
  await backToPanel();
  await expectRows(['npm run lint', 'npm test']);
  for (const [name, label, actions] of [
    ['Decision', 'Has a snapshot', [RESET, 'rm scratch.txt']],
    ['Category', 'Reading', ['ls', 'read src/cart.js']],
    ['Rule', 'frozen', ['ls']],
  ]) {
    await button('Clear Filters').click();
    await choose(name, label);
    await expectRows(actions);
  }
  await choose('Agent', 'claude');
  await choose('Period', 'Last hour');
  await choose('Decision', 'Passed');
  await button('Show All Verdicts').click();
  await poll(() => rows().count()).toBe(10);
});

test('the keyboard moves through the verdicts and the pages', async () => {
  await rows().first().press('Enter');
  await expectText(detail(), 'npm run lint');
  await editor.page.keyboard.press('End');
  await expectText(detail(), 'src/cart.js');
  await editor.page.keyboard.press('Tab');
  await editor.page.keyboard.press('Escape');
  await detail().waitFor({ state: 'detached' });
  await poll(() => panel.locator(':focus').allInnerTexts()).toEqual([expect.stringContaining('read src/cart.js')]);
  await panel.getByRole('tab', { name: 'Verdicts' }).press('ArrowRight');
  await section('Level by category').waitFor();
});

test('what was refused while the person was away is one click from their return, and on the overview', async () => {
  sandbox.write({ [join(sandbox.belayHome, 'away')]: JSON.stringify({ version: 1, since: Date.now() }) });
  expect((await pretend('npm publish')).ran).toBe(false);
  await editor.tab('Belay Log').click();
  await editor.runCommand('Belay: Open Governance Panel');
  await editor.toast('had no answer').getByRole('button', { name: 'Show' }).click();
  await expectRows(['npm publish']);
  await goTo('Overview');
  await section('Refused while you were away').getByRole('option').click();
  await expectText(detail(), /refused while you were away[^]*Did not run/i);
  await button('Clear Filters').click();
});

test.each([
  ['light', 1280],
  ['dark', 1280],
  ['high-contrast', 1280],
  ['light', 800],
])('every page is accessible and fits in the %s theme, in a window %i wide', async (theme, width) => {
  await editor.runCommand('Notifications: Clear All Notifications');
  await editor.setTheme(theme);
  await editor.page.setViewportSize({ width, height: 800 });
  const name = `${theme}-${width}`;
  await goTo('Overview');
  await section('Agents').waitFor();
  await inspect(`overview-${name}`);
  await goTo('Trust');
  await panel.locator('canvas').waitFor();
  await inspect(`trust-${name}`);
  await showVerdict(RESET);
  await inspect(`verdict-${name}`);
  await button('Close').click();
  if (width < 1280) await inspect(`list-${name}`);
});

test('the panel comes back after a reload, where it was', async () => {
  await editor.page.setViewportSize({ width: 1280, height: 800 });
  await showVerdict('npm test');
  expect(editor.consoleErrors).toEqual([]);
  await editor.runCommand('Developer: Reload Window');
  await editor.page.waitForEvent('load');
  await expectText(detail(), 'npm test', 120_000);
});

test('a long list comes a page at a time', async () => {
  const governor = new Governor(findHome(sandbox.env));
  for (let index = 0; index < 100; index++) {
    const call = { tool_name: 'Read', tool_input: { file_path: sandbox.path(`${index}.txt`) } };
    const payload = { hook_event_name: 'PreToolUse', session_id: 'reads', cwd: sandbox.workspace, ...call };
    await handleHook('claude', JSON.stringify(payload), {
      governor,
      asker: NOBODY,
      signal: new AbortController().signal,
    });
  }
  governor.close();
  await expectText(rows().first(), 'read 99.txt');
  expect(await rows().count()).toBe(100);
  await button('Older').click();
  await expectText(rows().first(), 'npm publish');
  expect([await rows().count(), await button('Older').isDisabled()]).toEqual([11, true]);
  await button('Newer').click();
  await expectText(rows().first(), 'read 99.txt');
});

test('the walkthrough leads to the verdicts', async () => {
  await goTo('Overview');
  await editor.runCommand('View: Toggle Primary Side Bar Visibility');
  await editor.runCommand('Welcome: Open Walkthrough...');
  await editor.pick('Get Started with Belay');
  await editor.page.getByText('Read a verdict', { exact: true }).click();
  await editor.page
    .frameLocator('iframe.webview.ready:not([src*="belay.belay"])')
    .frameLocator('#active-frame')
    .getByText('Declined')
    .waitFor();
  await editor.screenshot('panel-walkthrough');
  await editor.page.getByRole('button', { name: 'Show Verdicts', exact: true }).click();
  await rows().first().waitFor();
});

test('the overview says what is covered', async () => {
  await belay(sandbox, ['install', 'claude']);
  await editor.runCommand('Belay: Open Governance Panel');
  await goTo('Overview');
  await expectText(
    section('What is covered in shop'),
    /Folders\s+Covered[^]*Databases[^]*Not covered\s+Claude Code: Its sandbox is off/,
  );
  await section('What is covered in shop').scrollIntoViewIfNeeded();
  await inspect('coverage');
});
