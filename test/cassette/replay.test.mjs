import { expect, onTestFinished, test } from 'vitest';
import { placeMapper } from '../../src/cassette/places';
import { Cassette } from '../../src/cassette/file/reader';
import { startReplay } from '../../src/cassette/replay/replayer';
import { answerOf, partText } from '../../src/cassette/turn';
import { asking, bash, exchangeOf, FORMATS, post, startUpstream, streamOf, testSandbox } from './rig.mjs';

const OLD = { folder: '/home/ann/code/old-shop', home: '/home/ann' };
const NEW = { folder: '/srv/a-much-longer-name/shop', home: '/srv/home' };

async function replaying(exchanges, { origin = OLD, ...options } = {}) {
  const warnings = [];
  const cassette = testSandbox().cassette(exchanges, origin);
  const replay = await startReplay({ cassette, places: NEW, onWarning: (text) => warnings.push(text), ...options });
  onTestFinished(() => replay.close());
  /** The rebuilt answer, or the status of a refusal. */
  async function ask(body, more) {
    const answer = await post(replay.url, body, more);
    const text = await answer.text();
    return answer.ok ? answerOf({ status: 200, body: text }).parts.map(partText).join('\n') : answer.status;
  }
  return { ...replay, ask, warnings };
}

const lossNotice = (id) => `belay/loss: notes.md was deleted.\nTo restore it: belay undo ${id}`;

const results = (...pairs) => ({
  messages: [
    {
      role: 'assistant',
      content: pairs
        .map(([id]) => id)
        .sort()
        .map((id) => ({ type: 'tool_use', id, name: 'Bash', input: {} })),
    },
    { role: 'user', content: pairs.map(([id, content]) => ({ type: 'tool_result', tool_use_id: id, content })) },
  ],
});

test.each([
  ['key order', { a: 1, b: 2 }, { b: 2, a: 1 }],
  ['the user', asking('x', { metadata: { user_id: 'a' } }), asking('x', { metadata: { user_id: 'b' } })],
  [
    'call ids and the order of parallel results',
    results(['a', 'one'], ['b', 'two']),
    results(['d', 'two'], ['c', 'one']),
  ],
  ['a block for a string', 'x', asking([{ type: 'text', text: 'x', cache_control: {} }])],
  ['folders', `in ${OLD.folder}/src, memory ${OLD.home}/.m`, `in ${NEW.folder}/src, memory ${NEW.home}/.m`],
  [
    'dates',
    'on 2026-01-02T03:04:05Z, Friday, December 25, 2026',
    'on 2027-11-12T13:14:15.5+01:00, Monday, May 3, 2027',
  ],
  ['the date command', 'Fri Dec 25 13:05:23 UTC 2026', 'Sat Jan  2 01:00:00 CET 2027'],
  ['versions', 'v2.1.358\nOS Version: Linux 6.1', 'v2.2.0\nOS Version: Linux 7.3-fc'],
  ['timings', 'Wall time: 0.01 seconds, took 950ms', 'Wall time: 12 seconds, took 1.2s'],
  ['commit ids', '1234567 work\n[main abcdefa] more', 'f2ea464 work\n[main 0a1b2c3] more'],
  ['process ids', 'Process Group PGID: 12', 'Process Group PGID: 98765'],
  ['a listing', '-rw-r--r-- 1 ann ann 3 Dec 25 13:05 a', '-rw-r--r-- 1 ci  users 3 Jan  2 09:00 a'],
  [
    "Belay's own note",
    'x',
    {
      model: 'model-1',
      messages: [
        { role: 'user', content: 'Belay checks each tool call in this session.\nMore.' },
        ...asking('x').messages,
      ],
    },
  ],
  [
    'the id in a loss notice',
    results(['a', `ok\n\n${lossNotice('1f3a')}`]),
    results(['a', `ok\n\n${lossNotice('zq')}`]),
  ],
  ['a loss notice in only one run', results(['a', 'ok']), results(['a', `ok\n\n${lossNotice('1f3a')}`])],
])('a request matches in spite of %s', async (_, recorded, live) => {
  expect(await (await replaying([exchangeOf(recorded, 'Yes.')])).ask(live)).toBe('Yes.');
});

test.each([
  ['the prompt', 'Add 2 and 3', 'Add 2 and 4', 'body.messages[0].content: recorded "Add 2 and 3", now "Add 2 and 4"'],
  ['the model', 'x', asking('x', { model: 'model-2' }), 'body.model'],
  ['a new field', 'x', asking('x', { system: 'Be brief' }), 'body.system: recorded nothing, now "Be brief"'],
  [
    'which call gave which result',
    results(['a', 'one'], ['b', 'two']),
    results(['a', 'two'], ['b', 'one']),
    'body.messages[1].content[0].content',
  ],
  [
    "a tool's own id",
    asking([{ input: { id: 'a' } }]),
    asking([{ input: { id: 'b' } }]),
    'body.messages[0].content[0].input.id',
  ],
])('a change in %s is a miss that names the nearest exchange and the field', async (_, recorded, live, field) => {
  const { ask, warnings, summary } = await replaying([
    exchangeOf('Something else entirely', 'No.'),
    exchangeOf(recorded, 'Yes.'),
  ]);
  expect(await ask(live)).toBe(400);
  expect(warnings).toEqual([expect.stringContaining(`exchange 1, which first differs at ${field}`)]);
  expect(summary()).toMatchObject({ served: 0, unused: 2, misses: [{ nearest: 1 }] });
});

test('identical requests get their answers in order, around side requests, and tool calls are served once', async () => {
  const { ask } = await replaying([
    exchangeOf('go', '', { status: 429 }),
    exchangeOf('go', bash('make')),
    exchangeOf('title', 'A title'),
  ]);
  const answers = [];
  for (const prompt of ['title', 'go', 'title', 'go', 'go']) answers.push(await ask(prompt));
  expect(answers).toEqual(['A title', 429, 'A title', 'Bash make', 400]);
});

test('the retries of a missed request count once, and get its first reason', async () => {
  const { url, warnings, summary } = await replaying([exchangeOf('go', 'Yes.')]);
  const reasons = [];
  for (const body of [asking('stop'), asking('stop', { max_tokens: 5 }), asking('wait')])
    reasons.push((await (await post(url, body)).json()).error.message);
  expect(reasons.map((reason) => /now (.*)/.exec(reason)[1])).toEqual(['"stop"', '"stop"', '"wait"']);
  expect([warnings.length, summary().misses.length]).toEqual([2, 2]);
});

test('of requests that differ only in a version, the exact one is served', async () => {
  const { ask } = await replaying([exchangeOf('use 1.2.3', 'Old.'), exchangeOf('use 2.0.0', 'New.')]);
  expect([await ask('use 2.0.0'), await ask('use 1.2.3')]).toEqual(['New.', 'Old.']);
});

test('a live request is masked before it is matched, and a mask in an answer gives a warning', async () => {
  const { ask, warnings } = await replaying([exchangeOf('my key is [masked]', 'Cut across events: a [masked]')]);
  expect(await ask('my key is a-different-key', { path: '/v1/messages?key=a-different-key' })).toContain('[masked]');
  expect(warnings).toEqual([expect.stringContaining('exchange 0 holds a masked secret')]);
});

test.each(Object.keys(FORMATS))(
  'in a %s stream the old folder is mapped wherever the events cut it',
  async (format) => {
    const texts = (folder) => Array.from({ length: 24 }, (_, pad) => `${'😀'.repeat(pad)}\n${folder}/a`);
    const answers = texts(OLD.folder).flatMap((text) => [text, bash(text)]);
    const { ask } = await replaying(answers.map((answer) => exchangeOf('go', answer, { format })));
    for (const text of texts(NEW.folder)) expect([await ask('go'), await ask('go')]).toEqual([text, `Bash ${text}`]);
  },
);

test('the old folder is mapped in a stream that begins with a long wait', async () => {
  const body = ': PROCESSING\n\n'.repeat(400) + streamOf(bash(`touch ${OLD.folder}/a`));
  expect(await (await replaying([exchangeOf('go', '', { body })])).ask('go')).toBe(`Bash touch ${NEW.folder}/a`);
});

test('a cassette whose folder cannot be told gets a warning', async () => {
  const { warnings } = await replaying([exchangeOf('go', 'Yes.')], { origin: {} });
  expect(warnings).toEqual([expect.stringContaining('paths in its answers are not moved')]);
});

test('a cassette that does not give its folder has it read from the first request', async () => {
  const { ask } = await replaying([exchangeOf(`<cwd>${OLD.folder}</cwd>`, bash(`touch ${OLD.folder}/a`))], {
    origin: {},
  });
  expect(await ask(`<cwd>${NEW.folder}</cwd>`)).toBe(`Bash touch ${NEW.folder}/a`);
});

test.each([
  [
    '/app',
    '/app/copy',
    'cd /app && ls /app/x src/app /apple /app.bak /app.',
    'cd /app/copy && ls /app/copy/x src/app /apple /app.bak /app/copy.',
  ],
  ['/app', '/new', 'git -C/app x; open file:///app/a "${D:-/app}"', 'git -C/new x; open file:///new/a "${D:-/new}"'],
  ['/h/app', '/new', 'ls ~/app/a $HOME/app ~/other', 'ls /new/a /new ~/other'],
  ['/h/app', '/h/b', '/h/.claude/projects/-h-app/memory ~/app', '/h/.claude/projects/-h-b/memory ~/b'],
  ['/my app', '/new', String.raw`"/my app/a" /my\ app/b file:///my%20app/c`, '"/new/a" /new/b file:///new/c'],
  ['/', '/new', 'ls / /etc', 'ls / /etc'],
])('from %s to %s: %s', (from, to, text, expected) => {
  expect(placeMapper([{ folder: from, home: '/h' }], { folder: to, home: '/h' })(text)).toBe(expected);
});

test('a folder whose name would split a recorded command is refused', async () => {
  const places = { folder: '/srv/my shop' };
  await expect(replaying([exchangeOf('go', bash(`ls ${OLD.folder}/build`))], { places })).rejects.toThrow(
    'would change its meaning',
  );
  const { ask } = await replaying([exchangeOf('go', { name: 'Read', input: { file_path: `${OLD.folder}/a` } })], {
    places,
  });
  expect(await ask('go')).toContain('/srv/my shop/a');
});

test('with until, later requests go live with their key, earlier strays do not, and all is recorded anew', async () => {
  const upstream = await startUpstream((response) => response.end(streamOf('Live.')));
  const out = testSandbox().newFile();
  const live = { until: 1, out, upstream: () => new URL(upstream.url), origin: {} };
  const { ask, summary } = await replaying([exchangeOf('one', 'First.'), exchangeOf('two', 'Second.')], { live });
  const answers = [];
  for (const prompt of ['stray', 'one', 'two', 'new'])
    answers.push(await ask(prompt, { headers: { 'x-api-key': 'the-real-key' } }));
  expect(answers).toEqual([400, 'First.', 'Live.', 'Live.']);
  expect(upstream.requests.map(({ headers }) => headers['x-api-key'])).toEqual(['the-real-key', 'the-real-key']);
  expect(summary()).toMatchObject({ served: 1, live: 2 });
  expect([...new Cassette(out)].map(({ response }) => answerOf(response).parts[0].text)).toEqual([
    'First.',
    'Live.',
    'Live.',
  ]);
});
