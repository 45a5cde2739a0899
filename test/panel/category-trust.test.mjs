import { expect, test } from 'vitest';
import { MINUTE } from '../../src/core/time';
import { categoryTrustOf } from '../../src/editor/panel/category-trust';
import { freeze, unfreeze } from '../../src/governor/status';
import { APPROVE, makeRig } from '../governor/rig.mjs';

async function trustOf({ governor, sandbox }, category) {
  return categoryTrustOf(
    category,
    governor.stores.decisionContextOf('claude', await governor.contextAt(sandbox.workspace)),
  );
}

/** Judged, and never run. */
const DENIED = 'rm -rf /';
const succeed = (rig) => rig.repeat(1, { kind: 'write', path: 'new.txt', mode: 'edit', content: 'x' });
const violate = (rig) => rig.attempt(DENIED);

test.each([
  ['FileWrite', /(L\d) after (\d+) success/, succeed],
  ['ReadOnly', /(L\d) after (\d+) violation/, violate],
  ['ProcessExec', /(L\d) after (\d+) violation/, violate],
  ['PrivilegedOp', /(L\d) after (\d+) violation/, violate],
])('what is promised for %s comes true, and no sooner: %s', async (category, promise, step) => {
  const rig = makeRig();
  const first = await trustOf(rig, category);
  const [, level, count] = promise.exec(first.whatWouldChange);
  for (let done = 0; done < count; done++) {
    expect((await trustOf(rig, category)).level).toBe(first.level);
    await step(rig);
  }
  expect((await trustOf(rig, category)).level).toMatch(level);
});

test.each([1, 3])('after %i violations, the time that is named comes true, and no sooner', async (count) => {
  const rig = makeRig();
  await rig.repeat(count, DENIED);
  rig.advance(10 * MINUTE);
  const first = await trustOf(rig, 'PrivilegedOp');
  expect(first.whatWouldChange).toContain('L3 in 20 min with no violation.');
  rig.advance(19 * MINUTE);
  expect((await trustOf(rig, 'PrivilegedOp')).level).toBe(first.level);
  rig.advance(MINUTE);
  expect((await trustOf(rig, 'PrivilegedOp')).level).toBe('L3-Conditional');
});

test.each([0, 50])('on probation after %i successes, as many calls ask as are forecast', async (earned) => {
  const rig = makeRig();
  await rig.repeat(earned, 'npm test');
  await rig.repeat(3, DENIED);
  const [, forecast] = /L3 after (\d+) successes/.exec((await trustOf(rig, 'ProcessExec')).whatWouldChange);
  expect((await trustOf(rig, 'FileWrite')).whatWouldChange).toContain(
    'On probation, doing this in the shell needs a click.',
  );
  expect((await trustOf(rig, 'ReadOnly')).whatWouldChange).not.toContain('probation');
  await rig.repeat(12, 'npm test', { answer: APPROVE });
  expect(rig.questions).toHaveLength(Number(forecast));
  expect(Number(forecast)).toBe(earned === 0 ? 8 : 5);
});

test.each([
  ['a freeze', ({ governor }) => freeze(governor, 'claude'), 'Only unfreezing the agent lifts the freeze.'],
  ['a cap', ({ governor }) => unfreeze(governor, 'claude', 'L1-Assisted'), 'Unfreeze the agent to raise its cap.'],
])('under %s, the whatWouldChange says what lifts it', async (_name, impose, remedy) => {
  const rig = makeRig();
  await impose(rig);
  expect((await trustOf(rig, 'ProcessExec')).whatWouldChange).toContain(remedy);
});
