// One editor, and one story told in order: the person works beside an agent, and then takes its work back by keyboard.
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { belay, claudeSession } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { inspectBox, inspectPanel } from '../support/inspect.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText } from '../support/workbench.mjs';

const lines = (text, count = 30) => Array.from({ length: count }, (_, at) => `${text} ${at}\n`).join('');
const PROMPT = 'Make the tests pass';

const sandbox = makeSandbox('shop');
const agent = claudeSession(sandbox);
let editor;

beforeAll(async () => {
  sandbox.commit({
    'cart.js': lines('cart'),
    'tax.js': lines('tax'),
    'ship.js': lines('ship'),
    'app.js': lines('app'),
  });
  sandbox.write({
    'tax.js': lines('a try that failed'),
    'ship.js': lines('ship') + lines('finished'),
    ...Object.fromEntries(['draft.md', 'old.md', 'todo.md', 'plan.md'].map((name) => [name, lines(name)])),
  });
  const settings = {
    'git.enabled': true,
    'git.openRepositoryInParentFolders': 'never',
    'git.discardUntrackedChangesToTrash': false,
    'files.enableTrash': false,
    'terminal.integrated.defaultProfile.linux': 'bash',
  };
  editor = await openEditor(sandbox, { settings });
});
afterEach(async ({ task }) => {
  if (task.result.state === 'fail') await editor.screenshot(`own-work-failed-${task.id}`);
});
afterAll(async () => {
  await editor?.close();
  sandbox.remove();
});

const poll = (read) => expect.poll(read, { timeout: 60_000 });
const press = async (...keys) => {
  for (const key of keys) await editor.page.keyboard.press(key);
};
const row = (text) => editor.box.locator('.monaco-list-row', { hasText: text });
const clearToasts = () => editor.runCommand('Notifications: Clear All Notifications');
const lastTurn = async () => JSON.parse((await belay(sandbox, ['report', '--json'])).stdout).sessions[0].turns.at(-1);
const unseen = (command, change) => agent.use('Bash', { command }, () => void change());

/** Picks a row of the open box by keyboard. */
async function choose(title, text) {
  await editor.waitForBox(title);
  await row(text).first().waitFor();
  const isThere = () => row(text).and(editor.page.locator('.focused')).isVisible();
  for (let tries = 0; tries < 20 && !(await isThere()); tries++) await press('ArrowDown');
  await press('Enter');
}

async function openRewind() {
  await editor.runCommand('Belay: Rewind to Before a Turn');
  await choose('Rewind to Before a Turn', PROMPT);
  await editor.waitForBox(`to before “${PROMPT}”`);
}

/** A refresh may move the rows under the pointer. */
async function selectInExplorer(file) {
  const item = await editor.explorerItem(file);
  const selected = editor.page.locator('.explorer-folders-view .monaco-list-row.selected.focused', { hasText: file });
  await poll(() => item.click().then(() => selected.isVisible())).toBe(true);
}

async function inSourceControl(file, action) {
  const item = editor.page.locator('.scm-view .monaco-list-row', { hasText: file }).first();
  // A row shows its buttons under the pointer, and moves when the list is refreshed.
  const click = async () => {
    await item.hover();
    await item.getByRole('button', { name: action }).click({ timeout: 2000 });
    return true;
  };
  await poll(click).toBe(true);
}

test('what the person does in the Explorer, a terminal and Source Control during a call stays theirs', async () => {
  await agent.prompt(PROMPT);
  await agent.write('cart.js', lines('cart') + lines('fixed'));
  await editor.runCommand('Terminal: Create New Terminal');
  await expectText(editor.terminal, /[$#]/, 60_000);
  await agent.use('Bash', { command: 'npx vitest run' }, async () => {
    sandbox.write({ 'results.txt': '3 passed\n', 'app.js': lines('app') + lines('formatted', 2) });

    await editor.page.keyboard.type('echo "from the terminal" > todo.md\n');
    await poll(() => sandbox.read('todo.md')).toBe('from the terminal\n');

    await selectInExplorer('draft.md');
    await press('Delete');
    await editor.dialog.getByRole('button', { name: 'Delete' }).click();
    await poll(() => sandbox.exists('draft.md')).toBe(false);
    await selectInExplorer('old.md');
    await press('F2');
    await editor.page.locator('.explorer-item input').fill('new.md');
    await press('Enter');
    await poll(() => sandbox.exists('new.md')).toBe(true);

    await editor.runCommand('Source Control: Focus on Changes View');
    await inSourceControl('tax.js', 'Discard Changes');
    await editor.dialog.getByRole('button', { name: /^Discard/ }).click();
    await poll(() => sandbox.read('tax.js')).toBe(lines('tax'));
    await inSourceControl('ship.js', 'Stage Changes');
    await expectText(editor.page.locator('.scm-view').first(), 'Staged Changes');
    await editor.page.locator('.scm-editor .monaco-editor').click();
    await editor.page.keyboard.type('Ship it');
    await press('Control+Enter');
    await poll(() => sandbox.git('log', '--format=%s')).toContain('Ship it');
  });

  const turn = await lastTurn();
  expect(turn.losses).toEqual([]);
  expect(turn.changes.map(({ path }) => path)).toEqual(['app.js', 'cart.js', 'results.txt']);
  expect(await editor.status.innerText()).not.toContain('loss');
  expect(await editor.toast('Belay').count()).toBe(0);
  await editor.runCommand('Terminal: Kill All Terminals');
  await editor.runCommand('View: Close All Editors');
});

test.each([
  ['light', 820],
  ['high-contrast', 820],
  ['dark', 820],
])('the preview and the lists of versions are accessible in the %s theme, %i wide', async (theme, width) => {
  await editor.setTheme(theme);
  await editor.page.setViewportSize({ width, height: 800 });
  await openRewind();
  await expectText(editor.box, /cart\.js[^]*Changed by the agent[^]*app\.js[^]*may be yours[^]*results\.txt/);
  await inspectBox(editor, `preview-${theme}`);
  await press('Escape');
  await editor.runCommand('Belay: Find a Deleted File');
  await row('draft.md').waitFor();
  await inspectBox(editor, `deleted-files-${theme}`);
  await choose('Find a Deleted File', 'draft.md');
  await editor.waitForBox('History of draft.md');
  await inspectBox(editor, `file-history-${theme}`);
  await press('Escape');
});

test("a rewind shows the new plan if the agent has worked on, leaves what is unticked, and leaves the person's work", async () => {
  await editor.page.setViewportSize({ width: 1280, height: 800 });
  await openRewind();
  await agent.write('late.js', 'late\n');
  await press('Enter');
  await row('late.js').waitFor();
  expect(await editor.input.getAttribute('placeholder')).toContain('the workspace has changed');
  expect(sandbox.read('cart.js')).toContain('fixed');

  const isThere = () => row('results.txt').and(editor.page.locator('.focused')).isVisible();
  for (let tries = 0; tries < 9 && !(await isThere()); tries++) await press('ArrowDown');
  await press('Space');
  await expectText(editor.box, '3 Selected');
  await press('Enter');
  await editor.toast('Restored 2 files. Removed 1 file.').waitFor();
  expect(sandbox.git('status', '--short')).toBe('?? new.md\n?? plan.md\n?? results.txt\n?? todo.md\n');
  expect(sandbox.git('log', '--format=%s')).toBe('Ship it\nwork\n');
  expect(sandbox.read('todo.md')).toBe('from the terminal\n');
});

test('Restore brings back only what was lost, in one click', async () => {
  await clearToasts();
  await agent.prompt('Release');
  await unseen('make release', () => {
    sandbox.write({ 'app.js': lines('released') });
    sandbox.git('commit', '-am', 'Release 1.0');
    sandbox.git('clean', '-f', 'new.md');
  });
  await editor.toast('new.md (deleted)').getByRole('button', { name: 'Restore', exact: true }).click();
  await editor.toast('Restored 1 file.').waitFor();
  expect(sandbox.read('new.md')).toBe(lines('old.md'));
  expect(sandbox.git('log', '-1', '--format=%s')).toBe('Release 1.0\n');
  expect(sandbox.read('app.js')).toBe(lines('released'));
});

test('with newer work in the way, Restore offers to compare, to replace it, and to restore beside it', async () => {
  await clearToasts();
  await unseen('make trim', () => sandbox.write({ 'plan.md': 'cut\n' }));
  const restore = editor.toast('plan.md (').getByRole('button', { name: 'Restore', exact: true });
  await restore.waitFor();
  sandbox.write({ 'plan.md': 'cut\nand a line of mine\n' });
  await restore.click();
  await choose('plan.md has changed since', 'Compare');
  await expectText(editor.page.locator('.monaco-diff-editor'), 'and a line of mine');
  await choose('plan.md has changed since', 'Restore Beside');
  await editor.toast('Restored 1 file: plan.restored.md').waitFor();
  expect(sandbox.read('plan.restored.md')).toBe(lines('plan.md'));
  expect(sandbox.read('plan.md')).toBe('cut\nand a line of mine\n');
  await poll(() => editor.status.innerText()).not.toContain('loss');

  await clearToasts();
  await editor.page.setViewportSize({ width: 820, height: 800 });
  for (const theme of ['light', 'high-contrast', 'dark']) {
    await editor.setTheme(theme);
    await editor.runCommand('Belay: Undo an Agent Action');
    await choose('Undo an Agent Action', '1 file lost');
    await row('Restore everything').waitFor();
    await choose('Undo an Agent Action', 'plan.md');
    await editor.waitForBox('Restore the saved plan.md?');
    await inspectBox(editor, `after-comparing-${theme}`);
    await press('Enter');
    await editor.waitForBox('plan.md has changed since');
    await inspectBox(editor, `newer-work-${theme}`);
    if (theme !== 'dark') await press('Escape');
  }
  await choose('plan.md has changed since', 'newer work is saved first');
  await poll(() => sandbox.read('plan.md')).toBe(lines('plan.md'));
  await editor.toast('Restored 1 file.').waitFor();
});

test('Show File History restores a version that was overwritten between calls', async () => {
  await clearToasts();
  await editor.runCommand('View: Close All Editors');
  sandbox.write({ 'todo.md': 'overwritten\n' });
  await agent.bash('touch done.txt');
  await (await editor.explorerItem('todo.md')).click({ button: 'right' });
  await editor.page.getByRole('menuitem', { name: 'Show File History' }).click({ delay: 300 });
  await choose('History of todo.md', '18 bytes');
  await expectText(editor.page.locator('.monaco-diff-editor'), 'from the terminal');
  await choose('Restore the saved todo.md?', 'saved first');
  await editor.toast('Restored 1 file.').waitFor();
  expect(sandbox.read('todo.md')).toBe('from the terminal\n');
});

test('the list of sessions has the totals, and a turn shows its commit', async () => {
  await clearToasts();
  await unseen('make wipe', () => sandbox.git('clean', '-f', 'todo.md'));
  await agent.bash('git branch release');
  await editor.toast('todo.md (deleted)').waitFor();
  await clearToasts();
  await editor.runCommand('Belay: Open Governance Panel');
  await editor.page.setViewportSize({ width: 820, height: 800 });
  await editor.runCommand('View: Close Primary Side Bar');
  const panel = editor.webview();
  await panel.getByRole('tab', { name: 'Sessions' }).press('Enter');
  for (const theme of ['light', 'high-contrast', 'dark']) {
    await editor.setTheme(theme);
    const session = panel.getByRole('listbox', { name: 'Sessions' }).getByRole('option');
    await expectText(session, /Make the tests pass[^]*2 turns · 8 calls · \d+ files · 3 losses, 1 open/);
    await inspectPanel(editor, `session-list-${theme}`);
    await session.press('Enter');
    await expectText(panel.locator('.session-head h2'), PROMPT);
    await expectText(panel.getByRole('list', { name: 'Git' }), /main moved to \w{8}, “Release 1\.0”/);
    await expectText(panel.getByRole('list', { name: 'Files' }), /app\.js\s+modified[^\n]*may be someone else's/);
    await inspectPanel(editor, `session-turn-${theme}`);
    if (theme !== 'dark') await panel.getByRole('button', { name: 'All sessions' }).press('Enter');
  }
  await panel.getByRole('button', { name: 'Undo the Call…' }).press('Enter');
  await choose('Undo “make wipe”', 'todo.md');
  await poll(() => sandbox.exists('todo.md')).toBe(true);
});
