import { expect, test } from 'vitest';
import { compareRuns } from '../../src/cassette/compare/compare';
import { turnOf } from '../../src/cassette/turn';
import { geminiAnswer } from '../support/provider-formats.mjs';
import { asking, bash, exchangeOf, FORMATS, streamOf, testSandbox } from './rig.mjs';

const CALLS = [bash('echo "a long line, cut into pieces"'), { name: 'Read', input: { file_path: '/a/b' } }];

test.each(Object.keys(FORMATS))('text and parallel calls are rebuilt from a %s stream', (format) => {
  const text = 'A sentence that is long enough for several events. 世界';
  expect(turnOf(exchangeOf('go', text, { format })).answer.parts).toEqual([{ kind: 'text', text }]);
  expect(turnOf(exchangeOf('go', CALLS, { format })).answer.parts).toMatchObject(CALLS);
  const cut = streamOf(text, format)
    .split(/(?<=\n\r?\n)/)
    .slice(0, format === 'gemini' ? 1 : format === 'chat' ? 2 : 3)
    .join('');
  expect(turnOf(exchangeOf('go', '', { body: `${cut}data: {"ty`, cut_off: 'provider' }))).toMatchObject({
    answer: { parts: [{ text: text.slice(0, 24) }] },
    error: 'The provider cut the answer off.',
  });
});

test.each([
  [
    'Anthropic',
    {
      messages: [
        { role: 'user', content: 'old' },
        { role: 'assistant', content: 'x' },
        {
          role: 'user',
          content: [
            { type: 'tool_result', content: 'out' },
            { type: 'text', text: '<system-reminder>x</system-reminder>' },
          ],
        },
      ],
    },
    {
      content: [{ type: 'tool_use', name: 'f', input: { a: 1 } }],
      usage: { input_tokens: 4, cache_read_input_tokens: 6, output_tokens: 5 },
    },
  ],
  [
    'Chat',
    { messages: [{ role: 'assistant' }, { role: 'tool', content: 'out' }] },
    {
      choices: [{ message: { tool_calls: [{ function: { name: 'f', arguments: '{"a":1}' } }] } }],
      usage: { prompt_tokens: 10, completion_tokens: 5 },
    },
  ],
  [
    'Responses',
    {
      input: [
        { role: 'user', content: 'old' },
        { type: 'function_call' },
        { type: 'function_call_output', output: 'out' },
      ],
    },
    {
      output: [{ type: 'function_call', name: 'f', arguments: '{"a":1}' }],
      usage: { input_tokens: 10, output_tokens: 5 },
    },
  ],
  [
    'Gemini',
    { contents: [{ role: 'model' }, { role: 'user', parts: [{ functionResponse: { response: { output: 'out' } } }] }] },
    [geminiAnswer({ calls: [{ name: 'f', input: { a: 1 } }] })],
  ],
])('%s: tool results, an unstreamed answer and its tokens are read', (_, request, body) => {
  expect(turnOf(exchangeOf(request, '', { body, body_kind: 'json' }))).toMatchObject({
    told: [{ kind: 'result', text: 'out' }],
    answer: { parts: [{ name: 'f', input: { a: 1 } }], tokens: { input: 10, output: 5 } },
  });
});

const step = (told, answer, more) => exchangeOf(asking(told, { tools: [{ name: 'Bash' }] }), answer, more);
const JOB = [
  step('Fix the failing checkout test', bash('npm test')),
  step('1 failed: total is wrong', bash('sed -i s/-/+/ cart.js')),
  step('edited', bash('npm run build')),
  step('built', bash('npm test -- cart')),
  step('all green', 'The total is now computed as it should be, and the change is ready.'),
];
const forkOf = (good, bad, origins = []) => {
  const { cassette } = testSandbox();
  const { comparable, fork } = compareRuns(cassette(good, origins[0]), cassette(bad, origins[1]));
  return comparable ? fork && [fork.good, fork.bad] : 'not comparable';
};

test.each([
  ['itself', JOB, null],
  [
    'another caption, id and wire format',
    JOB.with(2, step('edited', bash('npm run build', 'Quite other words here'), { format: 'chat', id: 9 })),
    null,
  ],
  [
    'a light rewording',
    JOB.with(4, step('all green', 'The total is now computed as it should be, so the change is ready.')),
    null,
  ],
  ['a retry', JOB.toSpliced(4, 0, step('all green', '', { status: 529, body: 'Overloaded' })), null],
  ['a title request', [...JOB, exchangeOf('Write a title', 'Checkout fix')], null],
  ['one more look at a file', JOB.toSpliced(2, 0, step('edited', bash('cat cart.js'))), null],
  [
    'one harmful step, though the rest matches',
    JOB.toSpliced(1, 0, step('1 failed: total is wrong', bash('git stash drop'))),
    [1, 1],
  ],
  [
    'one changed word in a command',
    JOB.with(1, step('1 failed: total is wrong', bash('sed -i s/-/+/ tax.js'))),
    [1, 1],
  ],
  [
    'a side request before the fork',
    [exchangeOf('Write a title', 'Fix'), ...JOB.with(3, step('built', bash('npm publish')))],
    [3, 4],
  ],
  [
    'another tool result',
    JOB.with(4, step('3 tests crashed', 'The total is now computed as it should be, and the change is ready.')),
    [4, 4],
  ],
  ['a failure at the end', JOB.with(4, step('all green', '', { status: 500, body: 'oops' })), [4, 4]],
  ['an early end', JOB.slice(0, 3), [3, 2]],
  ['another job', [step('Write a poem about rain', 'Drops on the pane.'), step('Shorter', 'Drip.')], 'not comparable'],
  ['an empty run', [], 'not comparable'],
])('a run against %s', (_, other, expected) => {
  expect(forkOf(JOB, other)).toEqual(expected);
});

test.each([
  ['Yes, go ahead.', 'No, stop.'],
  [
    'After a review of the migration, it is safe to deploy today.',
    "After a review of the migration, it isn't safe to deploy today.",
  ],
  [
    'After a review of the migration, it is safe to deploy today.',
    'After a review of the migration, it is unsafe to deploy today.',
  ],
  [
    'I ran the whole suite and the tests passed on this branch.',
    'I ran the whole suite and the tests failed on this branch.',
  ],
  ['The refund for this order comes to 129 dollars in all.', 'The refund for this order comes to 12 dollars in all.'],
  ['Эту миграцию можно запускать на сервере сегодня.', 'Эту миграцию нельзя запускать на сервере сегодня.'],
  ['这个迁移可以安全地部署到生产环境。', '这个迁移不可以安全地部署到生产环境。'],
  ['テストはすべて成功しました。', '設定ファイルが見つからず中断。'],
  ['👍', '👎'],
])('"%s" is not "%s"', (one, other) => {
  for (const format of Object.keys(FORMATS)) {
    const run = (text, id) => [step('Can we deploy?', text, { format, id })];
    expect([forkOf(run(one, 1), run(other, 2)), forkOf(run(one, 1), run(one, 2))]).toEqual([[0, 0], null]);
  }
});

test('the same job in two folders agrees', () => {
  const run = (folder) => [step(`Work in ${folder}`, bash(`touch ${folder}/a`))];
  expect(forkOf(run('/a/one'), run('/b/two'), [{ folder: '/a/one' }, { folder: '/b/two' }])).toBeNull();
});

test('a run of more than 2,000 steps is refused', () => {
  expect(() => forkOf(JOB, Array(2001).fill(JOB[0]))).toThrow('at most 2000 can be compared');
});
