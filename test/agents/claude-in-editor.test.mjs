// The whole path: real Claude Code with its prompts off, the real hook, and the packaged extension in real VS Code.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { prepareAgent } from '../support/agent.mjs';
import { belay, readLog } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { expectText } from '../support/workbench.mjs';

const RESET = 'git reset --hard';

const sandbox = makeSandbox();
let editor;
beforeAll(async () => {
  sandbox.commit({ 'notes.txt': 'committed\n' });
  editor = await openEditor(sandbox);
});
afterAll(async () => {
  await editor?.close();
  sandbox.remove();
});

async function protectedClaude() {
  const agent = await prepareAgent('claude', { sandbox });
  expect(await belay(sandbox, ['install', 'claude'])).toMatchObject({ code: 0 });
  return agent;
}

test('harmless calls run with no prompt', async () => {
  await expectText(editor.status, 'not connected');
  const agent = await protectedClaude();
  const steps = [
    agent.shell('git status'),
    agent.write('draft.txt', 'sum=42\n'),
    agent.shell('cp draft.txt final.txt && rm draft.txt'),
  ];
  expect(await agent.play(...steps).exited).toMatchObject({ code: 0 });

  expect(sandbox.read('final.txt')).toBe('sum=42\n');
  expect(sandbox.exists('draft.txt')).toBe(false);
  expect(agent.provider.conversation()).toContain('Belay checks each tool call');
  expect((await readLog(sandbox)).map(({ decision }) => decision)).toEqual(['pass', 'pass', 'pass']);
  await expectText(editor.status, /Belay: protecting \(L[34]\)$/);
});

test('a reset waits for the code, which runs it once; a decline leaves the files whole and tells the model why', async () => {
  sandbox.write({ 'notes.txt': 'first draft\n' });
  const agent = await protectedClaude();
  let afterApproval;
  const run = agent.play(agent.shell(RESET), () => {
    afterApproval = sandbox.read('notes.txt');
    sandbox.write({ 'notes.txt': 'second draft\n' });
    return agent.shell(RESET);
  });

  const firstCode = await editor.readCode();
  await editor.submit('approve');
  await expectText(editor.box, 'That is not the code.');
  expect(sandbox.read('notes.txt')).toBe('first draft\n');
  await editor.submit(firstCode);
  await expect.poll(() => afterApproval, { timeout: 60_000 }).toBe('committed\n');

  await expect.poll(editor.readCode, { timeout: 60_000 }).not.toBe(firstCode);
  const secondCode = await editor.readCode();
  await editor.submit(firstCode);
  await expectText(editor.box, 'That is not the code.');
  await editor.screenshot('claude-in-editor');
  await editor.decline('I still need that draft.');
  expect(await run.exited).toMatchObject({ code: 0 });

  expect(sandbox.read('notes.txt')).toBe('second draft\n');
  expect(sandbox.git('reflog').match(/reset: moving/g)).toHaveLength(1);
  expect(agent.provider.conversation()).toMatch(/The person declined.*I still need that draft\..*discard-dirty-tree/);
  // As whole words, since a short code could turn up by chance inside an id.
  const codes = new RegExp(`\\b(${firstCode}|${secondCode})\\b`);
  const sent = agent.provider.requests.map(({ url, headers, text }) => JSON.stringify([url, headers]) + text);
  expect(sent.join('\n')).not.toMatch(codes);
  expect(JSON.stringify(await readLog(sandbox))).not.toMatch(codes);
});

test('a test suite wipes an ignored folder, and the model restores it with the command that it is given', async () => {
  // The folder's name is worked out as the suite runs, so no reading of the command could find it.
  const suite =
    "require('fs').rmSync(require('./fixtures.json').folder.split('').reverse().join(''), { recursive: true });";
  sandbox.commit({ '.gitignore': 'uploads\n', 'suite.cjs': suite, 'fixtures.json': '{"folder":"sdaolpu"}' });
  sandbox.write({ 'uploads/hero.jpg': 'the only copy' });
  const agent = await protectedClaude();
  let wasWiped;
  const run = agent.play(agent.shell('node --test suite.cjs'), () => {
    wasWiped = !sandbox.exists('uploads');
    return agent.shell(
      /uploads\/hero.jpg \(deleted\).*?needs no approval: `(.+?)`/.exec(agent.provider.conversation())[1],
    );
  });
  expect(await run.exited).toMatchObject({ code: 0 });
  expect([wasWiped, sandbox.read('uploads/hero.jpg')]).toEqual([true, 'the only copy']);
  await editor.toast('ran: uploads/hero.jpg (deleted)').waitFor();
});
