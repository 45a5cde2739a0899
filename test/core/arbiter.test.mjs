import fc from 'fast-check';
import { expect, test } from 'vitest';
import { anomalyOf, NEW_DETECTOR, observe } from '../../src/core/arbiter/anomaly';
import { DEFAULT_BANDS, LEVELS, levelForRisk } from '../../src/core/arbiter/levels';
import { domainMismatch } from '../../src/core/arbiter/scope';
import { NEW_SESSION, throttle } from '../../src/core/arbiter/session';
import { NEW_TRUST_STATE } from '../../src/core/arbiter/trust-state';
import { applyFeedback } from '../../src/core/arbiter/trust';
import { decide } from '../../src/core/arbiter/verdict';
import { CATEGORIES } from '../../src/core/category';
import { DEFAULT_POLICY } from '../../src/core/policy/policy';

test.each([
  [0, 'L4'],
  [0.15, 'L3'],
  [0.349, 'L3'],
  [0.35, 'L2'],
  [0.6, 'L1'],
  [0.8, 'L0'],
  [-1, 'L0'],
  [NaN, 'L0'],
])('a risk of %d is %s', (risk, level) => {
  expect(levelForRisk(risk, DEFAULT_BANDS).slice(0, 2)).toBe(level);
});

test.each([
  ['/ws', '/ws-other/a', 0.3],
  ['/ws/', '/ws', 0],
  ['/ws', '/ws/a/../../etc', 0.3],
  ['C:\\Work', 'c:/work/a.txt', 0],
])('with the prefix %s, %s has a mismatch of %d', (prefix, resource, mismatch) => {
  const scope = { current: { categories: ['FileWrite'], prefixes: [prefix], trustFloor: 0 }, adjacent: [] };
  expect(domainMismatch(scope, 'FileWrite', [resource])).toBe(mismatch);
});

test.each([-5, NaN])('a deviation of %d cannot raise trust', (deviation) => {
  const trust = { value: 0.5, confidence: 0.5, evidenceCount: 100 };
  expect(applyFeedback(trust, { kind: 'Anomalous', deviation }).value).toBe(0.5);
});

test('the baseline follows a lasting change of work', () => {
  const after = (detector, count, category) => Array(count).fill(category).reduce(observe, detector);
  const changed = after(after(NEW_DETECTOR, 100, 'ReadOnly'), 999, 'ProcessExec');
  expect(anomalyOf(changed)).toBe(1);
  expect(anomalyOf(observe(changed, 'ProcessExec'))).toBe(0);
});

test('past the limit each call waits up to two seconds, until the minute is over', () => {
  let session = NEW_SESSION;
  const waitAt = (now) => ([session] = throttle(session, 3, now))[1];
  expect([0, 1000, 2000, 3000, 60_500, 200_000].map(waitAt)).toEqual([0, 0, 0, 2000, 500, 0]);
});

test('no trust, profile or cap lifts a verdict above its strictest rule', () => {
  const highest = { confirm: 2, code: 1, deny: 0 };
  const share = fc.double({ min: 0, max: 1, noNaN: true });
  const places = { home: '/home', temp: ['/tmp'], workspace: { root: '/ws', folders: ['/ws'] } };
  const input = fc.record({
    stances: fc.array(fc.constantFrom(...Object.keys(highest)), { minLength: 1 }),
    category: fc.constantFrom(...CATEGORIES),
    profile: fc.constantFrom('balanced', 'strict'),
    cap: fc.constantFrom(undefined, ...LEVELS.slice(1)),
    trust: fc.record({ value: share, confidence: share, evidenceCount: fc.nat(), updatedAt: fc.constant(0) }),
  });
  const property = fc.property(input, ({ stances, category, profile, cap, trust }) => {
    const findings = stances.map((stance) => ({ rule: stance, stance }));
    const facts = {
      action: '',
      isShell: true,
      delegator: 'Agent',
      category,
      resources: [],
      findings,
      losses: [],
      destroys: [],
    };
    const trustState = { ...NEW_TRUST_STATE, trust: { [profile]: { [category]: trust } } };
    const verdict = decide(facts, {
      trustState,
      freeze: { cap },
      policy: { ...DEFAULT_POLICY, profile },
      places,
      now: 0,
    });
    expect(verdict.allowed).toBe(false);
    expect(LEVELS.indexOf(verdict.level)).toBeLessThanOrEqual(Math.min(...stances.map((stance) => highest[stance])));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
