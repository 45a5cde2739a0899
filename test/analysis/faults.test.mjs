import { expect, test } from 'vitest';
import { analysisOf } from './fixture.mjs';

const circular = {};
circular.self = circular;

test.each([
  ['echo { > package.json; npm run reset', /^The package\.json in \/workspace could not be read: /],
  ['a; '.repeat(50_000), /^Analysis stopped early: /],
  [{ kind: 'tool', name: 'mcp__a__b', input: circular, origin: 'external' }, /^The action could not be described: /],
])('an error that analysis carries on past comes back in its result (%#)', (action, fault) => {
  expect(analysisOf(action).faults).toContainEqual(expect.stringMatching(fault));
});

test('a command that is followed to its end has no faults', () => {
  expect(analysisOf('npm run reset && sh clean.sh all').faults).toEqual([]);
});
