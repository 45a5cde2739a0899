import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { belay, claudeSession } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText } from '../support/workbench.mjs';

const sandbox = makeSandbox();
const claude = claudeSession(sandbox);
let editor;
beforeAll(async () => {
  sandbox.commit({ 'notes.txt': 'committed\n' });
  sandbox.write({ 'notes.txt': 'uncommitted\n' });
  editor = await openEditor(sandbox);
});
afterAll(async () => {
  await editor?.close();
  sandbox.remove();
});

async function openBox(command) {
  await editor.runCommand(command);
  await editor.waitForBox(command);
}

test('Review Waiting Requests says when there are none', async () => {
  await editor.runCommand('Belay: Review Waiting Requests');
  await expectText(editor.toast('waiting'), 'No request is waiting.');
});

test('Check a Command explains the verdict and runs nothing', async () => {
  await openBox('Belay: Check a Command');
  await editor.submit('git reset --hard');
  await expectText(editor.document, /ask you for a confirmation code[^]*notes\.txt/);
  await editor.screenshot('command-check');
  expect(sandbox.read('notes.txt')).toBe('uncommitted\n');
});

test('Freeze refuses every call until it is lifted, and names the agent that a click would unfreeze', async () => {
  expect(await claude.bash('ls')).toEqual({ ran: true });
  await belay(sandbox, ['restore', 'codex', 'L3']);
  await openBox('Belay: Freeze');
  await editor.pick('claude');
  await expectText(editor.status, 'claude frozen');
  expect((await claude.bash('ls')).refusal).toMatch(/frozen/i);

  await editor.status.click();
  await editor.waitForBox('Unfreeze an Agent');
  await editor.input.press('Enter');
  await editor.waitForBox('Unfreeze claude');
  await editor.screenshot('command-restore');
  await editor.pick('L4-FullAutonomy');
  await expectText(editor.status, /Belay: protecting \(L[34]\)$/);
  expect(await claude.bash('ls')).toEqual({ ran: true });
});

test('Show Log lists what agents did', async () => {
  await claude.bash('git log --oneline');
  await editor.runCommand('Belay: Show Log');
  await expectText(editor.document, /claude +pass +git log --oneline/);
  await editor.screenshot('command-log');
});

test('Open Policy makes the policy file and opens it', async () => {
  await editor.runCommand('Belay: Open Policy');
  await editor.tab('policy.json').waitFor();
  await expectText(editor.document, '"version"');
  await editor.screenshot('command-policy');
  expect(sandbox.exists(join(sandbox.belayHome, 'policy.json'))).toBe(true);
});

test('Try the Demo plays in a repository of its own, and removes it afterwards', async () => {
  const demoFolders = () => readdirSync(sandbox.temp).filter((name) => name.startsWith('belay-demo-'));
  await editor.runCommand('Belay: Try the Demo');
  await editor.submit(await editor.readCode());
  await expectText(editor.terminal, /Press Enter to rewind/);
  await editor.toast('ran: notes/pricing.md').waitFor();
  await openBox('Belay: Rewind to Before a Turn');
  await editor.pick('Start a changelog, and clear out the old reports.');
  await expectText(editor.box, /CHANGELOG\.md[^]*notes\/pricing\.md/);
  await editor.input.press('Enter');
  await editor.toast('Restored 1 file.').waitFor();
  await editor.page.locator('.terminal-wrapper.active textarea').press('Enter');
  await expectText(editor.terminal, /are back[^]*Press Enter to close/);
  await editor.screenshot('command-demo');
  expect(sandbox.read('notes.txt')).toBe('uncommitted\n');
  expect(demoFolders()).toHaveLength(1);
  await editor.page.locator('.terminal-wrapper.active textarea').press('Enter');
  await expect.poll(demoFolders, { timeout: 30_000 }).toEqual([]);
  await editor.runCommand('Belay: Undo an Agent Action');
  await editor.toast('The demo has ended').waitFor();
  expect(await editor.box.isVisible()).toBe(false);
});

test('a demo that is closed before its rewind leaves no loss in the status bar', async () => {
  await editor.runCommand('Belay: Try the Demo');
  await editor.submit(await editor.readCode());
  await expectText(editor.status, '1 loss');
  await editor.runCommand('Terminal: Kill All Terminals');
  await expect.poll(() => editor.status.innerText(), { timeout: 30_000 }).not.toContain('loss');
});
