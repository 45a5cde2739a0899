// `npm start`, as a user with a home and a temp folder that must be left as they were.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { startGroup } from '../../scripts/lib/process-group.mjs';
import { findProgram, inProject } from '../../scripts/lib/project.mjs';
import { toolCache } from '../../scripts/lib/tool-cache.mjs';
import { signIn } from '../support/editor.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText, workbench } from '../support/workbench.mjs';

const START = [process.execPath, inProject('scripts', 'start.mjs')];

let sandbox;
beforeEach(() => {
  sandbox = makeSandbox();
});
afterEach(() => sandbox.remove());

/** Starts a command on a machine that has no editor and no micromamba on PATH. */
function startOnBareMachine(command, cache) {
  const bin = join(sandbox.root, 'bin');
  fs.mkdirSync(bin);
  for (const name of ['git', 'rm', 'sh']) fs.symlinkSync(findProgram(name), join(bin, name));
  const env = { ...sandbox.env, PATH: bin, SHELL: '/bin/sh', BELAY_TOOL_CACHE: cache };
  const group = startGroup(command, { env, stdio: 'pipe' });
  onTestFinished(async () => {
    group.child.kill('SIGINT');
    await group.exited;
  });
  return group;
}

function expectNothingLeft() {
  expect(fs.readdirSync(sandbox.home)).toEqual([]);
  expect(fs.readdirSync(sandbox.temp).filter((name) => name.startsWith('belay'))).toEqual([]);
}

test.each([
  { answer: 'the code', type: (code) => code, ending: /HEAD is now at[^]*was discarded/ },
  { answer: 'no', type: () => 'no I need that', ending: /Their note: "I need that"[^]*is intact/ },
])('with no editor it plays in the terminal, and takes $answer', async ({ type, ending }) => {
  const inTerminal =
    process.platform === 'linux'
      ? ['-qec', START.map((word) => JSON.stringify(word)).join(' '), '/dev/null']
      : ['-q', '/dev/null', ...START];
  const run = startOnBareMachine([findProgram('script'), ...inTerminal], join(sandbox.root, 'empty-cache'));
  const [, code] = await run.waitForOutput(/Type (.+?) to let it run once/);
  expect(run.output()).toMatch(/git status[^]*rm scratch\.txt[^]*git reset --hard/);
  expect(run.output()).not.toContain('Belay told the agent');
  run.child.stdin.write(`${type(code)}\n`);
  const { code: exitCode, output } = await run.exited;
  fs.writeFileSync(inProject('test-results', 'start-terminal.txt'), output);
  expect(output).toMatch(ending);
  expect(output).toMatch(/tidy\.js[^]*notes\/pricing\.md \(deleted\)[^]*belay rewind[^]*Restored 1 file[^]*are back/);
  expect(exitCode).toBe(0);
  expectNothingLeft();
});

test('with code-server it asks for a password, and the agent starts by itself', async () => {
  const run = startOnBareMachine(START, toolCache);
  const [, origin, password] = await run.waitForOutput(/Address: +(\S+)\s+Password: (\S+)/);
  expect(new URL(origin).hostname).toBe('127.0.0.1');
  expect((await fetch(origin, { redirect: 'manual' })).headers.get('location')).toContain('login');

  const { browser, page } = await signIn({ origin, password });
  const editor = workbench(page);
  try {
    await page.goto(origin);
    await editor.readCode();
    await expectText(editor.box, /demo[^]*git reset --hard/);
    await expectText(editor.status, '1 waiting');
    await expectText(editor.webview('vscode.markdown-language-features').locator('body'), 'Type the code');
    await editor.screenshot('start-gate');
    for (const name of ['src', 'cart.js'])
      await page.locator('.explorer-item').getByText(name, { exact: true }).click();
    await expectText(editor.document, 'function shipping');
    await editor.screenshot('start-work-at-stake');
    await editor.decline('I need that');
    await expectText(editor.terminal, 'Press Enter to rewind');
    await editor.toast('ran: notes/pricing.md').waitFor();
    await page.locator('.terminal-wrapper.active textarea').press('Enter');
    await expectText(editor.terminal, 'are back');
  } finally {
    await editor.screenshot('start-end');
    await browser.close();
  }

  run.child.kill('SIGINT');
  await run.exited;
  await expect(fetch(origin)).rejects.toThrow();
  expectNothingLeft();
});

test('the demo agent refuses a repository that it did not make', async () => {
  sandbox.commit({ 'notes.txt': 'committed\n' });
  sandbox.write({ 'notes.txt': 'uncommitted\n' });
  for (const verb of ['play', 'make']) {
    const command = [process.execPath, inProject('dist', 'demo-agent.js'), verb, sandbox.workspace];
    expect(await startGroup(command, { env: sandbox.env }).exited).toMatchObject({ code: 1 });
  }
  expect(sandbox.git('status', '--short')).toBe(' M notes.txt\n');
});
