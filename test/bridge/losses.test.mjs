// The puppet runs nothing, so the test makes each call's changes itself.
import { renameSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { pause } from '../workspace/rig.mjs';
import { execute, PATIENCE, start } from './rig.mjs';

async function inTurn() {
  const [rig, talk] = await start();
  rig.sandbox.commit({ 'kept.txt': 'committed\n' });
  rig.sandbox.write({ 'plan.md': 'my plan\n' });
  await pause();
  const reply = talk.client.request('session/prompt', { prompt: [{ type: 'text', text: 'tidy up' }] });
  const { id } = await talk.agent.take('session/prompt');
  const end = () => (talk.agent.send({ id, result: { stopReason: 'end_turn' } }), reply);
  return { ...rig, talk, end };
}

test.each([
  ['that asked first', true],
  ['that is only observed', false],
])('a loss by a call %s is told to the client at once, and to the model once', async (_name, asks) => {
  const { sandbox, governor, talk, end } = await inTurn();
  if (asks) expect(await talk.ask('chore', { toolCallId: 'a' })).toBe('once');
  rmSync(sandbox.path('plan.md'));
  talk.report('a', { ...execute('chore'), status: 'completed' });
  await expect.poll(() => talk.shown(), PATIENCE).toMatch(/plan\.md[^]*undo/);
  await end();

  const told = JSON.stringify(await talk.prompt('next'));
  expect(told).toContain('plan.md');
  expect(await talk.prompt('and next')).toEqual([{ type: 'text', text: 'and next' }]);
  await governor.revert(sandbox.workspace, { kind: 'undo', id: /undo (\w{8})/.exec(told)[1] });
  expect(sandbox.read('plan.md')).toBe('my plan\n');
});

test('what goes while a command runs in the background is mentioned to the model', async () => {
  const { sandbox, talk, end } = await inTurn();
  const rawInput = { command: 'chore', run_in_background: true };
  talk.report('a', { ...execute('chore'), rawInput, status: 'completed' });
  await end();
  await talk.prompt('next');
  rmSync(sandbox.path('plan.md'));
  expect(JSON.stringify(await talk.prompt('and next'))).toMatch(/belay\/note.*plan\.md/);
});

test('a committed file that an observed edit replaced is rewound, and not taken for a new one', async () => {
  const { sandbox, governor, talk, end } = await inTurn();
  const path = sandbox.path('kept.txt');
  sandbox.write({ draft: 'edited\n' });
  renameSync(sandbox.path('draft'), path);
  const content = [{ type: 'diff', path, oldText: 'committed\n', newText: 'edited\n' }];
  talk.report('a', { kind: 'edit', title: 'Edit', locations: [{ path }], content, status: 'completed' });
  await end();
  await talk.prompt('next');
  await governor.revert(sandbox.workspace, { kind: 'rewind' });
  expect(sandbox.read('kept.txt')).toBe('committed\n');
});
