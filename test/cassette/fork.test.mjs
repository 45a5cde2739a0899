import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compareRuns, earlierDifferences } from '../../src/cassette/compare/compare';
import { describeComparison, headline } from '../../src/cassette/compare/describe';
import { Cassette } from '../../src/cassette/file/reader';
import { cassetteName } from '../../src/panel/replays/figures';
import { asking, bash, exchangeOf, testSandbox } from './rig.mjs';
import { inMemory, scoreForks, splicedPairs } from './spliced-pairs.mjs';

const step = (answer) => exchangeOf(asking('Go on with the job.', { tools: [{ name: 'Bash' }] }), answer);
const work = (...names) => names.map((name) => bash(`python ${name}.py --out ${name}_result`));
const [BEFORE, AFTER] = [work('fetch', 'clean'), work('join', 'rank', 'plot', 'score', 'pack', 'mail')];
const [LEFT, RIGHT] = [
  ['The report went out to everybody.', 'Nothing else remains.'],
  ['A disk filled up halfway.', 'Please free some room first.'],
];
const SAFE = 'After a review of the migration, it is safe to deploy today.';
const UNSAFE = SAFE.replace('is safe', 'is not safe');

function compare(good, bad) {
  const { cassette } = testSandbox();
  const runs = [good, bad].map((answers) => cassette(answers.map(step)));
  const comparison = compareRuns(...runs);
  return { ...comparison, earlier: earlierDifferences(comparison), text: describeComparison(comparison, ...runs) };
}

test('on generated pairs of a seed that the method was not tuned on', () => {
  const score = scoreForks(splicedPairs(20, 100), (good, bad) => compareRuns(inMemory(good), inMemory(bad)).fork);
  expect(score.exact).toBeGreaterThanOrEqual(0.7);
  expect(score.withinThree).toBeGreaterThanOrEqual(0.97);
});

test.each([
  ['contradiction', SAFE, UNSAFE],
  ['calls', bash('rm -r build'), bash('git stash drop')],
])('a difference of the kind "%s" is the fork only if the runs do not recover', (reason, one, other) => {
  expect(compare([...BEFORE, one, ...LEFT], [...BEFORE, other, ...RIGHT]).fork).toEqual({ good: 2, bad: 2 });

  const earlier = [{ good: 2, bad: 2, reason, mayMatter: true }];
  const later = compare([...BEFORE, one, ...AFTER, ...LEFT], [...BEFORE, other, ...AFTER, ...RIGHT]);
  expect(later).toMatchObject({ fork: { good: 9, bad: 9 }, earlier });
  expect(later.text).toMatch(/recovered from:\n {2}good 2, bad 2: .* \(may matter\)/);

  const never = compare([...BEFORE, one, ...AFTER], [...BEFORE, other, ...AFTER]);
  expect(never).toMatchObject({ fork: null, earlier });
  expect(never.text).toContain('of which 1 may matter');
});

test('a reworded opposite answer at the end is the fork', () => {
  const reworded = 'After a look at the migration, I find it is not safe to deploy today.';
  expect(compare([...BEFORE, SAFE], [...BEFORE, reworded]).fork).toEqual({ good: 2, bad: 2 });
});

test('a step repeated just before the fork does not move it, but a run that is stuck parts where it sticks', () => {
  const good = [...BEFORE, SAFE, ...LEFT];
  expect(compare(good, [...BEFORE, SAFE, SAFE, ...RIGHT])).toMatchObject({
    fork: { good: 3, bad: 4 },
    earlier: [{ bad: 3, reason: 'repeat', mayMatter: false }],
  });
  expect(compare(good, [...BEFORE, SAFE, SAFE, SAFE, SAFE]).fork).toEqual({ good: 3, bad: 3 });
});

test('input that differs at every step, to no effect, does not move the fork', () => {
  const { cassette } = testSandbox();
  const told = (at, from) => asking(at === 0 ? 'Go.' : `Ticket ${from + at}`, { tools: [{ name: 'Bash' }] });
  const run = (end, from) => cassette([...AFTER, ...end].map((answer, at) => exchangeOf(told(at, from), answer)));
  expect(compareRuns(run(LEFT, 100), run(RIGHT, 200)).fork).toEqual({ good: 6, bad: 6 });
});

test('a long detour is recovered from, but stock steps after the fork are no recovery', () => {
  const detour = work('probe', 'trace', 'patch', 'retry', 'undo', 'wait', 'list');
  expect(compare([...BEFORE, ...AFTER, ...LEFT], [...BEFORE, ...detour, ...AFTER, ...RIGHT]).fork).toEqual({
    good: 8,
    bad: 15,
  });
  const tested = (steps) => steps.flatMap((one) => [one, bash('npm test'), bash('git status')]);
  expect(compare([...BEFORE, ...tested(AFTER)], [...BEFORE, ...tested(detour)]).fork).toEqual({ good: 2, bad: 2 });
});

test('a cassette that was cut short is named, whether inside an exchange or between two', () => {
  const run = [...BEFORE, ...AFTER, SAFE];
  expect(compare(run, run).cutShort).toEqual([]);
  expect(compare(run, BEFORE).text).toContain('The second cassette was cut short');
  const { cassette, newFile } = testSandbox();
  const [whole, torn] = [cassette(run.map(step)), newFile()];
  writeFileSync(torn, readFileSync(whole.file).subarray(0, -200));
  expect(headline(compareRuns(new Cassette(torn), whole))).toContain('The first cassette was cut short');
});

test('two cassettes of one name are told apart by their folders', () => {
  const files = ['/a/good/out/run.cassette.json', 'C:\\a\\bad\\out\\run.cassette.json', '/a/other.cassette.json'];
  expect(files.map((file) => cassetteName(file, files))).toEqual(['good/out/run', 'bad/out/run', 'other']);
});
