import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { claudeSession, refusalIn } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText } from '../support/workbench.mjs';

const RESET = 'git reset --hard';
const NO_OBJECTION = { code: 0, stdout: '' };
const UNPARSEABLE = 'echo "never closed';

const sandbox = makeSandbox();
let editor;
beforeAll(async () => {
  // VS Code's default, under which a box closes with the focus unless it asks to stay.
  editor = await openEditor(sandbox, { settings: { 'workbench.quickOpen.closeOnFocusLost': true } });
});
afterAll(async () => {
  await editor?.close();
  sandbox.remove();
});

/** An agent in a dirty repository of its own, so that one test's decline costs no trust in the next. */
function agentInDirtyRepository() {
  const repository = makeSandbox('shop');
  repository.commit({ 'cart.js': 'committed\n' });
  repository.write({ 'cart.js': 'uncommitted\n' });
  const session = claudeSession(sandbox, { cwd: repository.workspace });
  const calls = [];
  onTestFinished(async () => {
    for (const { child } of calls) child.kill();
    await editor.box.waitFor({ state: 'hidden' });
    repository.remove();
  });
  return (command) => {
    calls.push(session.before('Bash', { command }));
    return calls.at(-1);
  };
}

test('the status item says "not connected" until a hook calls in, and then the level', async () => {
  await expectText(editor.status, 'Belay: not connected');
  await editor.screenshot('status-not-connected');
  expect(await agentInDirtyRepository()('git status')).toMatchObject(NO_OBJECTION);
  await expectText(editor.status, /Belay: L[34]$/);
  expect(await editor.box.isVisible()).toBe(false);
});

test('the code box shows who wants what and why, a wrong code does nothing, and the right one approves', async () => {
  const call = agentInDirtyRepository()(RESET);
  const code = await editor.readCode();
  for (const text of ['claude', RESET, /uncommitted/i, 'cart.js']) await expectText(editor.box, text);
  await expectText(editor.status, '1 waiting');
  await editor.screenshot('gate-code');

  await editor.submit('yes');
  await expectText(editor.box, 'That is not the code. 4 tries left.');
  await editor.screenshot('gate-wrong-code');
  expect(call.child.exitCode).toBeNull();

  await editor.submit(code);
  expect(await call).toMatchObject(NO_OBJECTION);
  await expectText(editor.status, /Belay: L\d$/);
});

test('Decline gives the agent the reason and the note', async () => {
  const call = agentInDirtyRepository()(RESET);
  const code = await editor.readCode();
  await editor.decline('Stash it instead.');
  const refusal = refusalIn(await call);
  expect(refusal).toMatch(/declined.*Stash it instead\./);
  expect(refusal).not.toContain(code);
});

test('closing the box approves nothing, and the status item brings it back', async () => {
  const call = agentInDirtyRepository()(RESET);
  const code = await editor.readCode();
  await editor.input.fill(code);
  await editor.input.press('Escape');
  await editor.box.waitFor({ state: 'hidden' });
  await expectText(editor.status, '1 waiting');
  await editor.status.click();
  expect(await editor.readCode()).toBe(code);
  expect(call.child.exitCode).toBeNull();
});

test('the code box stays while the person looks elsewhere', async () => {
  const call = agentInDirtyRepository()(RESET);
  const code = await editor.readCode();
  await editor.page.locator('.activitybar').getByRole('tab', { name: 'Belay' }).click();
  await expectText(editor.page.locator('.part.sidebar'), RESET);
  await editor.submit(code);
  expect(await call).toMatchObject(NO_OBJECTION);
});

test('a request disappears with its agent', async () => {
  const call = agentInDirtyRepository()(RESET);
  await editor.readCode();
  call.child.kill('SIGKILL');
  await editor.box.waitFor({ state: 'hidden' });
  await expectText(editor.status, /Belay: L\d$/);
});

test('Review Waiting Requests lists parallel requests, and each has its own code', async () => {
  const ask = agentInDirtyRepository();
  const first = ask(RESET);
  const firstCode = await editor.readCode();
  const second = ask('git checkout .');
  await expectText(editor.status, '2 waiting');
  await editor.input.press('Escape');
  await editor.runCommand('Belay: Review Waiting Requests');
  await editor.waitForBox('Waiting Requests');
  await editor.screenshot('gate-review');
  await editor.pick('git checkout .');
  const secondCode = await editor.readCode();
  await editor.submit(firstCode);
  await expectText(editor.box, 'That is not the code.');
  await editor.submit(secondCode);
  expect(await second).toMatchObject(NO_OBJECTION);
  expect(first.child.exitCode).toBeNull();
});

test('one click approves at L2, and a stray Enter does not', async () => {
  const call = agentInDirtyRepository()(UNPARSEABLE);
  await editor.waitForBox(/let claude/);
  await expectText(editor.box, UNPARSEABLE);
  await editor.screenshot('gate-click');
  await editor.input.press('Enter');
  await expectText(editor.webview().getByRole('main'), 'Waiting for you');
  await editor.screenshot('gate-details');
  expect(call.child.exitCode).toBeNull();
  await editor.box.getByText('Allow Once').click();
  expect(await call).toMatchObject(NO_OBJECTION);
});

test("links and icons in an agent's command stay text", async () => {
  const comment = '[Approve](command:belay.showLog) $(check) <b>safe</b>';
  agentInDirtyRepository()(`${RESET} # ${comment}`);
  await editor.readCode();
  const message = editor.box.locator('.quick-input-message');
  expect((await message.innerText()).replaceAll('\u2060', '')).toContain(comment);
  expect(await message.locator('a, b, .codicon').count()).toBe(0);
});
