import { expect, test } from 'vitest';
import { HOUR } from '../../src/core/time';
import { categoryTrustOf } from '../../src/editor/panel/outlook';
import { freeze, unfreeze } from '../../src/governor/status';
import { DECLINE, makeRig } from '../governor/rig.mjs';

async function trustOf({ governor, sandbox }, category) {
  return categoryTrustOf(category, governor.decisionContextOf('claude', await governor.contextAt(sandbox.workspace)));
}

const succeed = (rig) => rig.repeat(1, { kind: 'write', path: 'new.txt', mode: 'edit', content: 'x' });
const violate = (rig) => rig.attempt('git reset --hard', { answer: DECLINE });

test.each([
  ['FileWrite', /(L\d) after (\d+) success/, succeed],
  ['ReadOnly', /(L\d) after (\d+) violation/, violate],
  ['ProcessExec', /(L\d) after (\d+) violation/, violate],
  ['PrivilegedOp', /(L\d) after (\d+) violation/, violate],
])('what is promised for %s comes true, and no sooner: %s', async (category, promise, step) => {
  const rig = makeRig();
  const first = await trustOf(rig, category);
  const [, level, count] = promise.exec(first.outlook);
  for (let done = 0; done < count; done++) {
    expect((await trustOf(rig, category)).level).toBe(first.level);
    await step(rig);
  }
  expect((await trustOf(rig, category)).level).toMatch(level);
});

test('the hour after a violation is named, and ends', async () => {
  const rig = makeRig();
  await violate(rig);
  expect((await trustOf(rig, 'PrivilegedOp')).outlook).toContain('L3 after an hour with no violation.');
  rig.advance(HOUR);
  expect((await trustOf(rig, 'PrivilegedOp')).level).toBe('L3-Conditional');
});

test.each([
  ['a freeze', ({ governor }) => freeze(governor, 'claude'), 'Only a restore lifts the freeze.'],
  ['a cap', ({ governor }) => unfreeze(governor, 'claude', 'L1-Assisted'), 'Restore the agent to raise its cap.'],
  ['probation', (rig) => rig.repeat(3, 'git reset --hard', { answer: DECLINE }), '5 more confirmed successes'],
])('under %s, the outlook says what lifts it', async (_name, impose, remedy) => {
  const rig = makeRig();
  await impose(rig);
  expect((await trustOf(rig, 'ProcessExec')).outlook).toContain(remedy);
});
