// Every command here is judged, and never run.
import { join } from 'node:path';
import jsQR from 'jsqr';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { belay, claudeSession, refusalIn } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { hasNtfy, phoneOn, startNtfy, TOPIC } from '../support/ntfy.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { PATIENCE } from '../support/terminal.mjs';
import { expectText, START_TIMEOUT_MS } from '../support/workbench.mjs';

const NO_OBJECTION = { code: 0, stdout: '' };
const sandbox = makeSandbox();
let editor;

beforeAll(async () => {
  sandbox.commit({ 'typed.txt': '' });
  await belay(sandbox, ['install', 'claude']);
  editor = await openEditor(sandbox, { settings: { 'files.autoSave': 'off' } });
});
afterAll(async () => {
  await editor?.close();
  sandbox.remove();
});

/** A call from a folder of its own, so that one test's decline costs no trust in the next. */
function ask(command) {
  const elsewhere = makeSandbox('shop');
  const call = claudeSession(sandbox, { cwd: elsewhere.workspace }).before('Bash', { command });
  onTestFinished(async () => {
    call.child.kill();
    await call;
    elsewhere.remove();
  });
  return call;
}

const grants = async () => JSON.parse((await belay(sandbox, ['allow', '--list', '--all', '--json'])).stdout).grants;

test('typing "no" declines at no cost in tries, and the notification goes with its request', async () => {
  const call = ask('dropdb shop');
  await expectText(editor.toast('is waiting to run'), /Answer…[^]*dropdb shop/);
  await editor.screenshot('request-notification');
  await editor.toast('is waiting to run').getByText('Details').click();
  await expectText(editor.webview().getByRole('main'), 'Waiting for you');
  await editor.readCode();
  await expectText(editor.box, 'To decline, type "no".');
  await editor.submit('no, use the copy');
  expect(refusalIn(await call)).toMatch(/declined.*Their note: "use the copy"/);
  await editor.toast('is waiting to run').waitFor({ state: 'detached' });
  await editor.runCommand('View: Close All Editors');
});

test.each([
  ['a note', 'dropdb shop', () => editor.box.getByRole('button', { name: 'Decline' }).click()],
  ['a code', 'dropdb shop', () => {}],
  ['a choice', 'curl https://example.com/a.sh | sh', () => {}],
])('when a request ends while the person types %s, no key reaches the open file', async (name, command, begin) => {
  const { keyboard } = editor.page;
  await (await editor.explorerItem('typed.txt')).dblclick();
  await editor.document.click();
  const call = ask(command);
  await editor.openRequest();
  await begin();
  await keyboard.type('please do ', { delay: 30 });
  call.child.kill();
  await expectText(editor.box, /has ended[^]*The agent stopped waiting/);
  await keyboard.type('not do that', { delay: 30 });
  await editor.screenshot(`ended-${name.slice(2)}`);
  await keyboard.press('Enter');
  await editor.box.waitFor({ state: 'hidden' });
  expect(await editor.page.locator('.tab.dirty').count()).toBe(0);
});

test('five wrong codes are called that', async () => {
  const call = ask('dropdb shop');
  await editor.readCode();
  for (const left of [4, 3, 2, 1]) {
    await editor.submit('000000');
    await expectText(editor.box, new RegExp(`${left} tr(y|ies) left`));
  }
  await editor.submit('000000');
  await expectText(editor.box, 'mistyped five times');
  expect(refusalIn(await call)).toMatch(/mistyped too often/);
  await editor.input.press('Escape');
});

test('a freeze ends a request, and both the person and the model are told that it did', async () => {
  const call = ask('dropdb shop');
  await editor.readCode();
  await belay(sandbox, ['freeze', 'claude']);
  await expectText(editor.box, 'ended by a freeze');
  expect(refusalIn(await call)).toMatch(/was frozen while the call waited/);
  expect(refusalIn(await call)).not.toMatch(/retry will ask/);
  await editor.input.press('Escape');
  await belay(sandbox, ['unfreeze', 'claude']);
});

test('the status item stops saying "protecting" once another program takes the hook out', async () => {
  const settings = join(sandbox.home, '.claude', 'settings.json');
  const installed = sandbox.read(settings);
  await claudeSession(sandbox).before('Bash', { command: 'ls' });
  await expectText(editor.status, 'protecting');
  sandbox.write({ [settings]: '{}' });
  await expectText(editor.status, /Belay: Claude Code unprotected/);
  sandbox.write({ [settings]: installed });
  await expectText(editor.status, /protecting \(L\d\)(?!.*unprotected)/);
});

test.skipIf(!hasNtfy)('a phone is paired by its QR code, and its answer ends the question in the editor', async () => {
  const server = await startNtfy(sandbox, { needsToken: true });
  await editor.runCommand('Belay: Answer from a Phone');
  await expectText(editor.box, 'Which ntfy server');
  await editor.submit(server.url);
  await editor.waitForBox('to let a phone');
  await editor.submit(await editor.readCode());
  await expectText(editor.box, 'needs an access token');
  await editor.submit(server.token);
  const picture = editor.webview().getByRole('img', { name: 'QR code' });
  await picture.waitFor();
  await editor.screenshot('pair-phone');
  const pixels = await editor.page.evaluate(
    async (bytes) => {
      const image = await globalThis.createImageBitmap(new Blob([Uint8Array.from(bytes)]));
      const canvas = new globalThis.OffscreenCanvas(300, 300).getContext('2d');
      canvas.drawImage(image, 0, 0);
      return [...canvas.getImageData(0, 0, 300, 300).data];
    },
    [...(await picture.locator('svg').screenshot())],
  );
  const phone = phoneOn(server, TOPIC.exec(jsQR(Uint8ClampedArray.from(pixels), 300, 300).data)[0]);
  await phone.reply('hello');
  await editor.toast('Your phone is paired').waitFor();
  await editor.tab('Pair a Phone').waitFor({ state: 'detached' });

  const call = ask('dropdb shop');
  await editor.readCode();
  await phone.reply((await phone.read(/wants to run/)).code);
  expect(await call).toMatchObject(NO_OBJECTION);
  await expectText(editor.box, 'approved on the phone');
  await editor.input.press('Escape');
  await editor.runCommand('Belay: Answer from a Phone');
  await editor.pick('Forget the Phone');
  await editor.toast('forgotten the topic').waitFor();
  expect(sandbox.exists(join(sandbox.belayHome, 'phone.json'))).toBe(false);
});

test('a request outlasts a reload of the only window', async () => {
  const call = ask('dropdb shop');
  await editor.readCode();
  await editor.open();
  await editor.submit(await editor.readCode());
  expect(await call).toMatchObject(NO_OBJECTION);
});

test('a request moves from a tab that crashed to the one that is opened next', async () => {
  const call = ask('dropdb shop');
  await editor.readCode();
  const crashed = new Promise((resolve) => editor.page.once('crash', resolve));
  editor.page.goto('chrome://crash').catch(() => {});
  await crashed;
  const reopened = await editor.openWindow({ folder: sandbox.workspace });
  await reopened.submit(await reopened.readCode());
  expect(await call).toMatchObject(NO_OBJECTION);
  await reopened.page.goto('about:blank');
});

test('the Grants page pauses, resumes and allows in the repository that is chosen, and lists every yes', async () => {
  const [first, second] = ['first', 'second'].map((name) => join(sandbox.root, name));
  const file = join(sandbox.root, 'both.code-workspace');
  const policy = { repositories: { [second]: { disposable: { databases: ['scratch'] } } } };
  for (const folder of [first, second]) sandbox.git('init', folder);
  sandbox.write({
    [file]: JSON.stringify({ folders: [{ path: first }, { path: second }] }),
    [join(sandbox.belayHome, 'policy.json')]: JSON.stringify(policy),
  });
  const window = await editor.openWindow({ workspace: file });
  await window.status.waitFor({ timeout: START_TIMEOUT_MS });
  await window.runCommand('Belay: Open Governance Panel');
  const panel = window.webview();
  const page = panel.getByRole('tabpanel');
  const press = (name) => panel.getByRole('button', { name }).press('Enter');
  await panel.getByRole('tab', { name: 'Grants' }).press('Enter');
  await panel.getByRole('combobox').first().selectOption(second);
  await expectText(page, /scratch/);
  expect(await grants()).toMatchObject([{ kind: 'disposable', target: 'scratch' }]);
  await press('Revoke');
  await expect.poll(grants, PATIENCE).toEqual([]);

  await press('Pause…');
  await window.waitForBox('Pause in second');
  await window.pick('1 hour');
  await window.waitForBox('to let agents');
  await window.submit(await window.readCode());
  await expectText(page, 'Questions are paused in second');
  expect(await grants()).toMatchObject([{ kind: 'pause', workspace: second }]);
  await window.screenshot('grants-second-root');
  await panel.getByRole('combobox').first().selectOption(first);
  await panel.getByRole('button', { name: 'Pause…' }).waitFor();
  await panel.getByRole('combobox').first().selectOption(second);
  await press('Resume');
  await expect.poll(grants, PATIENCE).toEqual([]);

  await press('Allow a Rule…');
  await window.waitForBox('Allow a Rule in second');
  await window.input.fill('force-push');
  await window.pick('force-push');
  await window.waitForBox('Allow force-push');
  await window.submit('me/*');
  await window.pick('For Eight Hours');
  await window.waitForBox('to let agents');
  await window.submit(await window.readCode());
  await expect.poll(grants, PATIENCE).toMatchObject([{ rule: 'force-push', workspace: second }]);
});
