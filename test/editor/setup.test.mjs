import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { pathWith } from '../hooks/rig.mjs';
import { belay, runProgram } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText } from '../support/workbench.mjs';

const OWN = '{\n  "model": "opus"\n}\n';

const sandbox = makeSandbox();
const settings = join(sandbox.home, '.claude', 'settings.json');
const bundle = join(sandbox.belayHome, 'bin', 'hook.cjs');
let editor;
beforeAll(async () => {
  sandbox.commit({ 'notes.txt': 'committed\n', '.claude/settings.json': '{}' });
  sandbox.write({ 'notes.txt': 'uncommitted\n', [settings]: OWN });
  await belay(sandbox, ['install', 'copilot']);
  sandbox.write({ [bundle]: 'from an older version' });
  // No agent of the machine's is found or run, and the launcher has no `node` to fall back on.
  editor = await openEditor(sandbox, { env: { PATH: pathWith(sandbox, 'cat', 'curl', 'git', 'sh') } });
});
afterAll(async () => {
  await editor?.close();
  sandbox.remove();
});

async function choose(command, agent, title) {
  await editor.runCommand(command);
  await editor.waitForBox(command);
  await editor.pick(agent);
  await editor.waitForBox(title);
}

test('a window brings the launcher up to date', async () => {
  await expect.poll(() => sandbox.read(bundle), { timeout: 30_000 }).toContain('permissionDecision');
});

test("Install 'belay' Command gives a command that runs with no Node on PATH", async () => {
  await editor.runCommand("Belay: Install 'belay' Command");
  await editor.toast('The belay command is installed').waitFor();
  await editor.screenshot('setup-command');
  const env = { PATH: join(sandbox.home, '.local', 'bin') };
  expect((await runProgram(sandbox, '/bin/sh', ['-c', 'belay --help'], { env })).stdout).toContain('Usage: belay');
});

test('Protect an Agent finds the agents, shows the change, and makes it only when told to', async () => {
  await editor.runCommand('Belay: Protect an Agent');
  await expectText(editor.box, /Claude Code\s*found, not protected[^]*Copilot\s*protected[^]*Codex\s*not found/);
  await editor.screenshot('setup-agents');
  await editor.pick('Claude Code');
  await editor.waitForBox('Protect Claude Code');
  await expectText(editor.page.locator('.monaco-diff-editor .modified .view-lines').first(), /opus[^]*belay-hook/);
  await editor.screenshot('setup-change');
  await editor.pick('Cancel');
  await editor.tab("Belay's change").waitFor({ state: 'detached' });
  expect(sandbox.read(settings)).toBe(OWN);

  await choose('Belay: Protect an Agent', 'Claude Code', 'Protect Claude Code');
  await editor.pick('Add the hook');
  await editor.toast('Claude Code is protected').waitFor();
  expect(JSON.parse(sandbox.read(settings)).hooks.PreToolUse[0].hooks[0].command).toContain(sandbox.belayHome);
  await expectText(editor.status, /Belay: ready$/);
});

test('a project that switches hooks off shows in the status bar, and Check Setup gives the remedy', async () => {
  sandbox.write({ '.claude/settings.local.json': '{ "disableAllHooks": true }' });
  await expectText(editor.status, '2 agents unprotected');
  await editor.status.click();
  await expectText(editor.document, /Claude Code: NOT PROTECTED[^]*Remove "disableAllHooks"[^]*refuses a sample/);
  await editor.screenshot('setup-check');
  rmSync(sandbox.path('.claude/settings.local.json'));
  await expectText(editor.status, /Belay: ready$/);
});

test('a launcher that cannot refuse shows in the status bar once Check Setup has tried it', async () => {
  sandbox.write({ [bundle]: '' });
  await editor.runCommand('Belay: Check Setup');
  await expectText(editor.status, '2 agents unprotected');
  await editor.runCommand('Belay: Protect an Agent');
  await editor.waitForBox('Belay: Protect an Agent');
  await editor.pick('Copilot');
  await expectText(editor.status, /Belay: ready$/);
});

test('Codex users are told about its review step', async () => {
  await choose('Belay: Protect an Agent', 'Codex', 'Protect Codex');
  await editor.pick('Add the hook');
  await expectText(editor.toast('Codex is not protected yet'), '/hooks');
  await expectText(editor.status, 'Codex unprotected');
  await editor.screenshot('setup-codex');
});

test('Stop Protecting an Agent gives back the original file', async () => {
  await choose('Belay: Stop Protecting an Agent', 'Claude Code', 'Stop Protecting Claude Code');
  await editor.pick('Remove the hook');
  await expect.poll(() => sandbox.read(settings), { timeout: 30_000 }).toBe(OWN);
});

test('Backtest reports on past transcripts', async () => {
  const calls = ['ls', 'git reset --hard'].map((command) => ({ type: 'tool_use', name: 'Bash', input: { command } }));
  const entry = { cwd: sandbox.workspace, timestamp: new Date(), message: { content: calls } };
  sandbox.write({ [join(sandbox.home, '.claude', 'projects', 'a', 'one.jsonl')]: JSON.stringify(entry) });
  await editor.runCommand('Belay: Backtest Past Claude Code Sessions');
  await expectText(editor.document, /500 per 1,000[^]*discard-dirty-tree[^]*at the time is unknown/);
  await editor.screenshot('setup-backtest');
});
