import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findHome } from '../../src/storage/home';
import { belay, claudeSession, refusalIn } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText } from '../support/workbench.mjs';

const sandbox = makeSandbox();
const agent = claudeSession(sandbox);
let editor;

beforeAll(async () => {
  sandbox.commit({ 'clean.txt': 'committed\n', '.belay/policy.json': '{"rules":{"lose-work":"deny"}}' });
  sandbox.write({ 'exports/report.csv': 'mine\n' });
  const settings = { 'security.workspace.trust.startupPrompt': 'never', 'files.autoSave': 'off' };
  editor = await openEditor(sandbox, { askForTrust: true, settings });
  await agent.start();
});
afterAll(async () => {
  await editor?.close();
  sandbox.remove();
});

/** Waits for the question, and has its agent go away. */
async function expectQuestion(command, text) {
  const call = agent.before('Bash', { command });
  await editor.openRequest();
  await expectText(editor.box, text);
  call.child.kill();
  await editor.closeEndedBox();
}

async function typeInto(file, text) {
  await (await editor.explorerItem(file)).dblclick();
  await editor.tab(file).waitFor();
  await editor.document.click();
  await editor.page.keyboard.type(text);
  await editor.tab(file).and(editor.page.locator('.dirty')).waitFor();
}

/** The agent makes the file, and the person edits and saves it while the agent's next call runs. */
async function saveDuringCall(file) {
  await agent.write(file, "the agent's\n");
  await agent.use('Bash', { command: 'npm test' }, async () => {
    // Lines that another of the session's files holds too would be nothing to lose.
    const typed = `my note in ${file}`;
    await typeInto(file, typed);
    await editor.runCommand('File: Save');
    await expect.poll(() => sandbox.read(file), { timeout: 30_000 }).toContain(typed);
  });
}

test("in Restricted Mode Belay still protects, and ignores the folder's own policy", async () => {
  await editor.page.locator('.statusbar-item', { hasText: 'Restricted Mode' }).waitFor();
  await expectQuestion('rm -rf exports', /type \w{6} [^]*1 untracked file/);
});

test('an unsaved buffer is work that would be lost', async () => {
  await typeInto('clean.txt', 'not saved yet');
  await expectQuestion('rm clean.txt', /unsaved/);
  await editor.runCommand('File: Revert File');
});

test("a file saved in the editor is the person's, even while the agent's call is running", async () => {
  await saveDuringCall('draft.txt');
  await expectQuestion('rm draft.txt', /1 untracked file/);
});

test("a file that VS Code's own agent names is the agent's, also if the editor saves it after the call's end", async () => {
  const hook = (hook_event_name, call) => {
    const input = JSON.stringify({ hook_event_name, session_id: 'chat', cwd: sandbox.workspace, ...call });
    return belay(sandbox, ['hook', 'copilot'], { input });
  };
  const save = () => editor.page.keyboard.press('Control+S');
  await hook('UserPromptSubmit', { prompt: 'Try it out.' });
  for (const [file, isLate] of [
    ['early.py', false],
    ['late.py', true],
  ]) {
    const create = { tool_name: 'create_file', tool_input: { filePath: sandbox.path(file) }, tool_use_id: file };
    await hook('PreToolUse', create);
    // As the workbench does for that agent: an empty file, an edit of its buffer, and then a save.
    sandbox.write({ [file]: '' });
    await typeInto(file, 'scratch');
    const saved = () => expect.poll(() => sandbox.read(file), { timeout: 30_000 }).toBe('scratch');
    if (!isLate) await save().then(saved);
    const ended = hook('PostToolUse', create);
    if (isLate) await sleep(700).then(save).then(saved);
    await ended;
    const remove = hook('PreToolUse', { tool_name: 'run_in_terminal', tool_input: { command: `rm ${file}` } });
    expect(await Promise.race([remove, sleep(20_000, 'it waits for the person', { ref: false })])).toMatchObject({
      stdout: '',
    });
  }
  await hook('Stop');
});

test('after an approval, the editor offers to mark the target as disposable', async () => {
  const command = 'docker compose -p scratch down -v';
  const call = agent.before('Bash', { command });
  await editor.submit(await editor.readCode());
  expect((await call).stdout).toBe('');
  const offer = editor.toast('compose project scratch');
  await offer.waitFor();
  await editor.screenshot('offer-disposable');
  await offer.getByRole('button', { name: 'Mark as Disposable' }).click();
  await editor.waitForBox('to let agents');
  const code = await editor.readCode();
  expect(sandbox.exists(join(sandbox.belayHome, 'policy.json'))).toBe(false);
  await editor.screenshot('disposable-code');
  await editor.submit(code);
  await expect.poll(() => sandbox.exists(join(sandbox.belayHome, 'policy.json')), { timeout: 30_000 }).toBe(true);
  expect((await agent.before('Bash', { command })).stdout).toBe('');
});

test('a person who comes back is shown what was refused while they were away', async () => {
  sandbox.write({ [join(sandbox.belayHome, 'away')]: JSON.stringify({ version: 1, since: Date.now() }) });
  expect(refusalIn(await agent.before('Bash', { command: 'npm publish' }))).toMatch(/nobody is there/);
  await editor.document.click({ position: { x: 5, y: 5 } });
  await editor.toast('refused 1 call that needed you').waitFor();
});

test('what was refused is listed after a reload too', async () => {
  await editor.open();
  await expectText(editor.status, /\d refused/, 120_000);
  await editor.runCommand('Belay: Review Refused Calls');
  await expectText(editor.box, /Refused Calls[^]*npm publish/);
  await editor.input.press('Escape');
  await expectQuestion('rm -rf exports', /1 untracked file/);
});

test('a second window, with several roots and no repository, asks about its own folders and no others', async () => {
  const [first, second] = ['côté un', '資料'].map((name) => join(sandbox.root, name));
  const file = join(sandbox.root, 'both.code-workspace');
  const roots = JSON.stringify({ folders: [{ path: first }, { path: second }] });
  sandbox.write({ [file]: roots, [join(first, 'a.txt')]: 'mine\n', [join(second, 'thèse.md')]: 'mine\n' });
  const other = await editor.openWindow({ workspace: file });
  await other.status.waitFor({ timeout: 120_000 });

  const here = agent.before('Bash', { command: 'rm -rf exports' });
  const there = claudeSession(sandbox, { cwd: second }).before('Bash', { command: 'rm thèse.md' });
  for (const window of [editor, other]) await window.openRequest();
  await expectText(editor.box, /rm -rf exports/);
  await expectText(other.box, /資料[^]*At stake: thèse\.md/);
  for (const window of [editor, other]) await expectText(window.status, /1 waiting/);
  await other.screenshot('second-window');
  await other.submit(await other.readCode());
  expect((await there).stdout).toBe('');
  await editor.decline();
  expect(refusalIn(await here)).toMatch(/declined/);
  await other.page.goto('about:blank');
});

test("a window that cannot open its socket says so, and its saves are still the person's", async () => {
  const { socketFolder } = findHome(sandbox.env);
  await editor.page.goto('about:blank');
  // A host that still ran would make the folder again.
  const hosts = async () => JSON.parse((await belay(sandbox, ['status', '--json'])).stdout).hosts;
  await expect.poll(hosts, { timeout: 60_000 }).toEqual([]);
  rmSync(socketFolder, { recursive: true });
  writeFileSync(socketFolder, '');
  await editor.open();
  const warning = editor.toast('cannot take requests from agents');
  await warning.locator('.expanded').waitFor({ timeout: 120_000 });
  await editor.screenshot('no-socket');
  await warning.getByRole('button', { name: 'Check Setup' }).click();
  await expectText(editor.document, /FAIL\s+This window cannot take requests/);
  await editor.screenshot('no-socket-setup');
  await saveDuringCall('outline.txt');
  expect(refusalIn(await agent.before('Bash', { command: 'rm outline.txt' }))).toMatch(/1 untracked file/);
});

test("the extension's own page has no broken picture or link", async () => {
  await editor.runCommand('View: Show Extensions');
  await editor.page.locator('.extension-list-item', { hasText: 'Belay' }).click();
  const readme = editor.page.frameLocator('iframe.webview.ready').frameLocator('#active-frame');
  await readme.getByText('It watches.').waitFor();
  await editor.screenshot('extension-page');
  expect(await readme.locator('img, a[href]:not([href^="https:"], [href="#"])').count()).toBe(0);
});
