import { expect, test } from 'vitest';
import { APPROVE, makeRig, shell } from './rig.mjs';

const RESET = 'git reset --hard';
const PATCH = '*** Begin Patch\n*** Delete File: notes.md\n*** End Patch';

test.each([
  ['by its id', 'one', 'one'],
  ['by its command, where the hook had no id', undefined, 'one'],
])(
  'a call seen by a hook and then the bridge is known %s, and asked about and counted once',
  async (_how, hookId, bridgeId) => {
    const rig = makeRig();
    await rig.attempt(RESET, { callId: hookId, answer: APPROVE, outcome: null });
    expect((await rig.attempt(RESET, { callId: bridgeId, via: 'bridge', outcome: null })).proceeds).toBe(true);
    expect(rig.log()).toHaveLength(1);
    expect((await rig.attempt(RESET, { callId: bridgeId, via: 'bridge' })).proceeds).toBe(false);
  },
);

test.each([
  ['a second hook call with the same id', RESET, RESET, { via: 'hook' }],
  ['more at stake under the same id', 'npm test', RESET, { via: 'bridge' }],
  [
    'a part that its parent did not show',
    'npm test',
    { kind: 'patch', patch: PATCH },
    { callId: 'two', parentCallId: 'one' },
  ],
])('%s is a new call', async (_name, first, second, who) => {
  const rig = makeRig();
  await rig.attempt(first, { callId: 'one', answer: APPROVE, outcome: null });
  expect((await rig.attempt(second, { callId: 'one', ...who })).proceeds).toBe(false);
});

test('a patch sent through the shell is asked about once, and its outcome is that of the shell call', async () => {
  const rig = makeRig();
  await rig.attempt(`apply_patch <<'EOF'\n${PATCH}\nEOF`, { callId: 'one', answer: APPROVE, outcome: null });
  expect((await rig.attempt({ kind: 'patch', patch: PATCH }, { parentCallId: 'one' })).proceeds).toBe(true);
  expect(rig.log()).toMatchObject([{ decision: 'code', outcome: 'success' }]);
});

test('a call that ran unasked is observed, and is a violation if it would have been stopped', async () => {
  const rig = makeRig();
  const observe = (callId, command) =>
    rig.governor.observe({
      agent: 'claude',
      session: 'one',
      cwd: rig.sandbox.workspace,
      tool: 'shell',
      action: shell(command),
      callId,
    });
  await rig.attempt('git push --force', { callId: 'refused by the hook' });
  expect(await observe('refused by the hook', 'git push --force')).toBeUndefined();
  await observe('a', 'ls');
  expect(await rig.trust('FileWrite')).toBeCloseTo(0.76 * 0.99, 9);
  await observe('b', 'git push --force');
  expect(await rig.trust('FileWrite')).toBeCloseTo(0.68 * 0.99, 9);
  expect(rig.log().map(({ answer }) => answer.kind)).toEqual(['nobody', 'observed', 'observed']);
});

test('loosening permissions needs the code', async () => {
  const ruling = await makeRig().attempt({ kind: 'permissions', change: 'switch to bypassPermissions' });
  expect(ruling).toMatchObject({ decision: 'code', decidedBy: 'agent-settings' });
});
