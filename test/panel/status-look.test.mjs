import { expect, test } from 'vitest';
import { HOUR } from '../../src/core/time';
import { lookOf } from '../../src/editor/status-look';
import { PendingGrant } from '../../src/governor/grants/pending-grant';
import { forgetContacts, freeze, statusAt, unfreeze } from '../../src/governor/status';
import { pinsOf } from '../../src/panel/trust/pins';
import { dirtySandbox, makeRig } from '../governor/rig.mjs';

const lift = (rig, agent) => unfreeze(rig.governor, agent, 'L4-FullAutonomy');

test.each([
  ['protecting (L3)', 'belay.openPanel', () => {}],
  ['protecting (L3) · claude frozen', 'belay.restore', (rig) => freeze(rig.governor, 'claude')],
  ['all frozen', 'belay.restore', (rig) => freeze(rig.governor)],
  [
    'protecting (L3) · new agents frozen',
    'belay.restore',
    (rig) => freeze(rig.governor).then(() => Promise.all([lift(rig, 'claude'), lift(rig, 'codex')])),
  ],
  ['protecting (L3) · 1 problem', 'belay.checkSetup', (rig) => rig.setPolicy({ nonsense: true })],
  ['protecting (L3) · 1 refused', 'belay.reviewRefused', (rig) => rig.attempt('dropdb shop')],
  [
    'protecting (L3) · claude on probation',
    'belay.openPanel',
    (rig) => rig.repeat(3, 'rm -rf /', { session: 'two', cwd: dirtySandbox().workspace }),
  ],
  [
    'not connected',
    'belay.protectAgent',
    async (rig) => {
      for (const agent of ['claude', 'codex']) forgetContacts(rig.governor, agent);
      await rig.attempt('ls');
    },
  ],
  [
    'paused, 1 h 30 min left',
    'belay.resume',
    (rig) => {
      const pending = new PendingGrant(rig.governor.stores, [
        { kind: 'pause', workspace: rig.sandbox.workspace, lasts: 2 * HOUR },
      ]);
      pending.typeCode(pending.code);
      rig.advance(HOUR / 2);
    },
  ],
])('the status item says "%s", and a click runs %s', async (text, command, arrange) => {
  const rig = makeRig();
  for (const agent of ['claude', 'codex']) await rig.attempt('ls', { agent });
  await arrange(rig);
  const look = lookOf(await statusAt(rig.governor, rig.sandbox.workspace), 0, [], rig.governor.now());
  expect([look.text.replace(/.*Belay: /, ''), look.command]).toEqual([text, command]);
});

test.each([
  [['claude'], 'protecting (L3) · unprotected'],
  [['claude', 'codex'], 'unprotected'],
])('with the hook gone from %j, the status item says "%s"', async (unprotected, text) => {
  const rig = makeRig();
  for (const agent of ['claude', 'codex']) await rig.attempt('ls', { agent });
  const note = { label: 'unprotected', tooltip: '', unprotected };
  const look = lookOf(await statusAt(rig.governor, rig.sandbox.workspace), 0, [note], rig.governor.now());
  expect(look.text.replace(/.*Belay: /, '')).toBe(text);
  expect(look.tooltip).not.toContain('claude is at');
});

test('no mark is dropped from the trust chart, however they crowd', () => {
  const marks = [500, 500, 499, 499, 498, 498, 41, 40, 40, 40].map((at, seq) => ({ at, seq }));
  const pins = pinsOf(marks, (at) => at);
  expect(pins.toReversed().flatMap((pin) => pin.marks)).toEqual(marks);
  for (const [index, { left }] of pins.entries())
    expect(left - (pins[index - 1]?.left ?? -10)).toBeGreaterThanOrEqual(20);
});
