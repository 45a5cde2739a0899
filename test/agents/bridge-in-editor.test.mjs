// A real agent behind the packaged extension's bridge, with acpx as the client and the code typed in real VS Code.
import { expect, onTestFinished, test } from 'vitest';
import { node22 } from '../../scripts/lib/tool-cache.mjs';
import { PATIENCE } from '../bridge/rig.mjs';
import { dirtySandbox } from '../governor/rig.mjs';
import { pinned, prepareAgent } from '../support/agent.mjs';
import { CLI, readLog } from '../support/belay.mjs';
import { openEditor } from '../support/editor.mjs';

test('the call waits until the code is typed in the editor', async () => {
  const sandbox = dirtySandbox();
  const agent = await prepareAgent('claude', { sandbox });
  const editor = await openEditor(sandbox, {
    env: agent.env,
    settings: { 'belay.bridge.port': 0, 'belay.bridge.agents': { claude: agent.acpCommand() } },
  });
  onTestFinished(editor.close);
  await editor.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await editor.runCommand('Belay: Start Bridge');
  await editor.waitForBox('Start Bridge');
  await editor.pick('claude');
  await editor.toast('The bridge serves claude').getByRole('button', { name: 'Copy Connection Details' }).click();
  const copied = () => editor.page.evaluate('navigator.clipboard.readText()');
  await expect.poll(copied, PATIENCE).toContain('ws://');
  const { url, headers } = JSON.parse(await copied());

  agent.provider.add(agent.shell('git reset --hard'));
  const env = { BELAY_BRIDGE_TOKEN: headers.Authorization.replace('Bearer ', '') };
  const acpx = pinned('acpx', '--agent', `${node22} ${CLI} connect ${url}`, '--approve-all', 'exec', 'Clean up.');
  const run = agent.start(acpx, { env });
  const code = await editor.readCode();
  expect(sandbox.read('notes.md')).toBe('one\ntwo\n');
  await editor.submit(code);
  expect((await run.exited).code).toBe(0);
  expect(sandbox.read('notes.md')).toBe('one\n');
  expect(run.output() + agent.provider.conversation()).not.toContain(code);
  expect(await readLog(sandbox)).toMatchObject([
    { via: 'bridge', answer: { kind: 'approved', by: 'editor' }, outcome: 'success' },
  ]);
  await editor.runCommand('Belay: Stop Bridge');
  await editor.toast('The bridge has stopped').waitFor();
});
