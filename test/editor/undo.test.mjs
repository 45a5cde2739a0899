import { afterAll, beforeAll, expect, test } from 'vitest';
import { claudeSession } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

const COMMAND = 'Belay: Undo an Agent Action';
/** VS Code would draw this as an icon. */
const NOTES = '$(trash).txt';
const sandbox = makeSandbox();
const claude = claudeSession(sandbox);
let editor;
beforeAll(async () => {
  sandbox.commit({ 'README.md': 'shop\n' });
  sandbox.write({ [NOTES]: 'my notes\n', 'plan.txt': 'my plan\n' });
  editor = await openEditor(sandbox);
});
afterAll(async () => {
  await editor?.close();
  sandbox.remove();
});

async function openList() {
  await editor.runCommand(COMMAND);
  await editor.waitForBox(COMMAND);
}

test('it restores the files that a script deleted unseen', async () => {
  await editor.runCommand(COMMAND);
  await editor.toast('Nothing to undo').waitFor();
  await claude.start();
  await claude.use('Bash', { command: 'make tidy' }, () => void sandbox.git('clean', '-f', 'plan.txt'));
  await openList();
  await editor.pick('Checkpoint at the start of a turn');
  await editor.box.getByPlaceholder(/Choose what to restore/).waitFor();
  await editor.screenshot('undo-parts');
  await editor.pick('Restore the missing files');
  await editor.toast('Restored 1 file.').waitFor();
  expect(sandbox.read('plan.txt')).toBe('my plan\n');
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
  await editor.toast(`Restore the saved ${NOTES}?`).getByRole('button', { name: 'Restore', exact: true }).click();
  await editor.toast('What this replaced is saved too').waitFor();
  expect(sandbox.read(NOTES)).toBe('my notes\n');
});
