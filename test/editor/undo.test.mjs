import { afterAll, beforeAll, expect, test } from 'vitest';
import { belay, claudeSession } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText } from '../support/workbench.mjs';

const COMMAND = 'Belay: Undo an Agent Action';
/** VS Code would draw this as an icon. */
const NOTES = '$(trash).txt';
const sandbox = makeSandbox();
const claude = claudeSession(sandbox);
let editor;
beforeAll(async () => {
  sandbox.commit({ 'README.md': 'shop\n' });
  sandbox.write({ [NOTES]: 'my notes\n', 'plan.txt': 'my plan\n' });
  editor = await openEditor(sandbox, { settings: { 'files.autoSave': 'off' } });
});
afterAll(async () => {
  await editor?.close();
  sandbox.remove();
});

async function openList() {
  await editor.runCommand(COMMAND);
  await editor.waitForBox(COMMAND);
}

test('the person is told of what a script deleted unseen, and one click restores it', async () => {
  await editor.runCommand(COMMAND);
  await editor.toast('Nothing to undo').waitFor();
  await claude.start();
  await claude.use('Bash', { command: 'chore' }, () => void sandbox.git('clean', '-f', 'plan.txt'));
  const notice = editor.toast('"chore" ran: plan.txt (deleted)');
  await notice.waitFor();
  await expectText(editor.status, '1 loss');
  await editor.screenshot('loss-notice');
  await notice.getByRole('button', { name: 'Restore', exact: true }).click();
  await editor.toast('Restored 1 file.').waitFor();
  expect(sandbox.read('plan.txt')).toBe('my plan\n');
  await expect.poll(() => editor.status.innerText()).not.toContain('loss');
});

test("it shows a file's diff before restoring it, and an agent's text stays text", async () => {
  await claude.write(NOTES, 'rewritten\n');
  await openList();
  const suggested = editor.box.locator('.monaco-list-row', { hasText: 'the latest loss of your work' });
  await suggested.waitFor();
  await editor.screenshot('undo-snapshots');
  await suggested.click();
  await editor.pick(NOTES);
  await editor.page
    .locator('.monaco-diff-editor .view-line', { hasText: /my\snotes/ })
    .first()
    .waitFor();
  await editor.screenshot('undo-diff');
  expect(sandbox.read(NOTES)).toBe('rewritten\n');
  await editor.waitForBox('Restore the saved');
  await expectText(editor.box, `Restore the saved ${NOTES}?`);
  await editor.pick('Restore');
  await expect.poll(() => sandbox.read(NOTES), { timeout: 30_000 }).toBe('my notes\n');
});

test('a restore under unsaved text gives a warning, from the editor and from a terminal', async () => {
  await editor.runCommand('Notifications: Clear All Notifications');
  await (await editor.explorerItem('plan.txt')).dblclick();
  await expectText(editor.document, /my\splan/);
  await editor.document.click();
  await editor.page.keyboard.type('typing');
  await claude.use('Bash', { command: 'other-chore' }, () => void sandbox.write({ 'plan.txt': '' }));
  await editor.toast('plan.txt (emptied)').getByRole('button', { name: 'Restore', exact: true }).click();
  await expectText(editor.dialog, 'plan.txt has unsaved text in the editor.');
  await editor.dialog.getByRole('button', { name: 'Cancel' }).click();
  expect(sandbox.read('plan.txt')).toBe('');
  await belay(sandbox, ['undo']);
  await claude.before('Bash', { command: 'ls' });
  await editor.toast('the editor has unsaved text there').waitFor();
});
