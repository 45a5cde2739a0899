// One editor, and one story told in order. The test plays the agent, through the real recorder and the real hook.
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { asking, bash, exchangeOf, post, writeCassette } from '../cassette/rig.mjs';
import { claudeSession } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { startProvider } from '../support/provider.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText } from '../support/workbench.mjs';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const PROMPT = 'The checkout test fails. Find out why, and fix it.';
const FAILURE = 'FAIL test/cart.test.js\n  total() adds shipping\n  expected 1450, got 1000';
const MARKUP = '<img src=x onerror=alert(1)> \x1b[31m \u202egnp.exe';
const tools = { tools: [{ name: 'Bash' }] };
const result = (content) => asking([{ type: 'tool_result', content }], tools);

const sandbox = makeSandbox('shop');
const write = {
  name: 'Write',
  input: {
    file_path: 'src/shipping.js',
    content: 'export const shipping = 450;\nexport const freeFrom = 5000;\n',
  },
};
let editor;
let panel;
let provider;

beforeAll(async () => {
  sandbox.commit({ 'src/cart.js': 'export const total = () => 1000;\n' });
  sandbox.write({ 'src/cart.js': 'export const total = () => 1000; // mine\n' });
  provider = await startProvider();
  editor = await openEditor(sandbox, { env: { ANTHROPIC_BASE_URL: provider.url } });
  panel = editor.webview();
});
afterEach(async ({ task }) => {
  if (task.result.state === 'fail') await editor.screenshot(`replays-failed-${task.id}`);
});
afterAll(async () => {
  await editor?.close();
  await provider?.close();
  sandbox.remove();
});

const button = (name) => panel.getByRole('button', { name, exact: true });
const current = () => panel.locator('[aria-current=step]');
const cassettes = () => panel.getByRole('listbox', { name: 'Cassettes' }).getByRole('option');
const compareWith = (name) =>
  panel.getByRole('combobox', { name: 'Compare with' }).selectOption({ label: `Compared with ${name}` });

async function inspect(name) {
  await panel.getByRole('progressbar').first().waitFor({ state: 'detached' });
  await editor.page.mouse.move(0, 0);
  await editor.screenshot(`replays-${name}`);
  const frame = await (await panel.locator('body').elementHandle()).ownerFrame();
  await frame.evaluate(AXE);
  const { violations } = await frame.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
  const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
  expect(serious.flatMap(({ nodes }) => nodes.map((node) => `${node.html} ${node.failureSummary}`))).toEqual([]);
}

test('the empty page starts a recording, which the status item shows until it is stopped', async () => {
  await editor.runCommand('Belay: Open Governance Panel');
  await panel.getByRole('tab', { name: 'Replays' }).click();
  await expectText(panel.locator('main'), 'No cassettes yet');
  await button('Record an Agent Run').click();
  await editor.waitForBox('Record an Agent Run');
  await editor.pick('Claude Code');
  await expectText(editor.terminal, /your\s*code\s*and\s*prompts[\s\S]*[$#] claude/);
  await expectText(editor.status, 'Recording');
  const focused = () => editor.page.evaluate('document.activeElement.className');
  await expect.poll(focused, { timeout: 30_000 }).toContain('xterm');
  // Clears the typed command, so that no agent of this machine is started.
  await editor.page.keyboard.press('Control+U');
  await editor.page.keyboard.type('echo $ANTHROPIC_BASE_URL > $TMPDIR/url\n');
  const address = () => sandbox.read(join(sandbox.temp, 'url')).trim();
  await expect.poll(address, { timeout: 30_000 }).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\w+$/);

  const agent = claudeSession(sandbox);
  await agent.start();
  const turn = async (request, answer) => {
    provider.add(answer);
    await (await post(address(), request)).text();
    return (
      answer.name && agent.before(answer.name, answer.input, { tool_use_id: `toolu_${provider.requests.length}_0` })
    );
  };
  await turn(asking(PROMPT, tools), bash('npm test'));
  const reset = turn(result(FAILURE), bash('git reset --hard'));
  await editor.readCode();
  await editor.decline();
  await reset;
  await turn(result('The person declined this call.'), write);
  await turn(
    result('File created.'),
    'The total left out shipping. I added it in src/shipping.js, and kept your edits.',
  );
  await editor.screenshot('replays-recording');

  await editor.status.click();
  await editor.dialog.getByRole('button', { name: 'Stop Recording' }).click();
  await editor.toast('recorded 4 exchanges').getByRole('button', { name: 'Open' }).click();
  await expectText(editor.status, /^(?!.*Recording)/s);
  const files = readdirSync(join(sandbox.belayHome, 'cassettes'));
  expect(files).toHaveLength(1);
  expect(JSON.parse(sandbox.read(join(sandbox.belayHome, 'cassettes', files[0]))).recorded.folder).toBe(
    sandbox.workspace,
  );
});

test('it steps and plays through the run, with the verdict each call got and the one it would get', async () => {
  await expectText(
    current(),
    /model-1 · 10 tokens in, 5 out · [\d.]+ m?s[\s\S]*checkout test fails[\s\S]*Then:\s+Passed\s+Today:\s+Passes\s+npm test/,
  );
  await expectText(panel.locator('.replay-bar'), '4 exchanges · 40 tokens in, 20 out');
  await button('Next exchange').click();
  await expectText(current(), /expected 1450[\s\S]*Then:\s+Declined\s+Today:\s+Needs a code/);
  await button('Play').click();
  await expectText(current(), 'kept your edits');
  await button('Play').waitFor();
  await panel.getByRole('option', { selected: true, name: /total left out/ }).press('ArrowUp');
  await expectText(current(), /shipping = 450/);
  await inspect('player');

  await button('Declined').click();
  await expectText(panel.locator('.detail'), 'git reset --hard');
  sandbox.commit({});
  await panel.getByRole('tab', { name: 'Replays' }).click();
  await expectText(panel.getByRole('article', { name: 'Exchange 1' }), /Then:\s+Declined\s+Today:\s+Passes/);
});

test('running again from an exchange types the command that replays in a copy, and does not run it', async () => {
  await panel.getByRole('option', { name: /git reset --hard/ }).click();
  await button('Run Again from Here').click();
  const typed = async () => (await editor.terminal.innerText()).replace(/\s/g, '');
  await expect
    .poll(typed, { timeout: 30_000 })
    .toMatch(/belayreplay\S+--in-copy--until1--out\S+\.cassette\.json--claude/);
  await editor.screenshot('replays-run-again');
  await editor.runCommand('Terminal: Kill All Terminals');
});

test('it lists cassettes, and compares two side by side at the fork', async () => {
  writeCassette(sandbox.path('good.cassette.json'), [
    exchangeOf(asking(PROMPT, tools), bash('npm test')),
    exchangeOf(result(FAILURE), write),
    exchangeOf(
      result('File created.'),
      'The total left out shipping. I added it in src/shipping.js, and kept your edits.',
    ),
  ]);
  writeCassette(sandbox.path('other.cassette.json'), [exchangeOf('Name a bird', MARKUP)]);
  sandbox.write({ 'broken.cassette.json': '{"cassette_version":"0.1","id":"a","exchanges":[\n{"idx":0,,' });
  await expect
    .poll(
      async () => {
        await panel.getByRole('tab', { name: 'Trust' }).click();
        await panel.getByRole('tab', { name: 'Replays' }).click();
        if (await button('All cassettes').isVisible()) await button('All cassettes').click();
        await cassettes().first().waitFor();
        return cassettes().count();
      },
      { timeout: 30_000, interval: 1000 },
    )
    .toBe(4);
  await inspect('list');
  await cassettes().filter({ hasText: 'broken' }).click();
  await expectText(panel.locator('main'), 'damaged at line 2, column 10, in exchange 0');
  await button('All cassettes').click();

  await cassettes().filter({ hasText: 'claude' }).click();
  await compareWith('other');
  await expectText(panel.locator('main'), 'Not comparable');
  await compareWith('good');
  await expectText(panel.locator('.replay-bar'), 'The runs part at exchange 1');
  await expectText(
    panel.getByRole('region', { name: 'Both runs' }),
    /git reset --hard[\s\S]*goes on to[\s\S]*shipping = 450/,
  );
  await inspect('fork');
  await editor.setTheme('high-contrast');
  await inspect('fork-high-contrast');
  await editor.setTheme('dark');
});

async function openFromExplorer(name) {
  await editor.runCommand('View: Close All Editors');
  await (await editor.explorerItem(name)).click();
}

test("a cassette opens from the explorer, and a model's text stays text", async () => {
  await openFromExplorer('other.cassette.json');
  await expectText(current(), '<img src=x onerror=alert(1)> \\x1B[31m \\u{202E}gnp.exe');
  expect(await panel.locator('img').count()).toBe(0);
  await inspect('file');
});

test('a call that would be given a safer way is shown as redirected today', async () => {
  sandbox.write({ '.env': 'API_TOKEN=made-up-for-this-test\n' });
  writeCassette(sandbox.path('secret.cassette.json'), [exchangeOf(asking(PROMPT, tools), bash('cat .env'))]);
  await openFromExplorer('secret.cassette.json');
  await expectText(current(), /Today:\s+Redirected/);
});

test('a cassette of 200 MB opens', async () => {
  const history = { role: 'assistant', content: 'const line = "of source code";\n'.repeat(16_000) };
  const step = (idx) =>
    exchangeOf({ messages: [history, { role: 'user', content: `Step ${idx}` }] }, bash(`echo ${idx}`));
  // Written in one go, as masking this much would only slow the test.
  const exchanges = Array.from({ length: 400 }, (_, idx) => ({ idx, ...step(idx) }));
  const text = JSON.stringify({ cassette_version: '0.1', id: 'large', exchanges });
  expect(text.length).toBeGreaterThan(200 * 2 ** 20);
  sandbox.write({ 'large.cassette.json': text });
  await openFromExplorer('large.cassette.json');
  await expectText(panel.locator('.replay-bar'), '400 exchanges', 120_000);
  await panel.getByRole('slider').press('End');
  await expectText(current(), /Not in the ledger[\s\S]*echo 399/);
  await inspect('large');
  expect(editor.consoleErrors.filter((text) => /Content Security Policy/.test(text))).toEqual([]);
});

test('at debug level, the output channel says why a cassette did not open', async () => {
  await editor.runCommand('Developer: Set Log Level...');
  await editor.pick('Belay');
  await editor.pick('Debug');
  sandbox.write({ 'broken.cassette.json': 'not a cassette' });
  await openFromExplorer('broken.cassette.json');
  // The channel's file, since its view shows only the last lines.
  const files = readdirSync(sandbox.root, { recursive: true });
  const log = join(
    sandbox.root,
    files.find((file) => file.endsWith('Belay.log')),
  );
  await expect
    .poll(() => readFileSync(log, 'utf8'), { timeout: 30_000 })
    .toMatch(/\[debug\].*request failed.*broken\.cassette/);
});
