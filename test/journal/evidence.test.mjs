import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { NOBODY } from '../../src/governor/question';
import { statusAt } from '../../src/governor/status';
import { noticesForModel } from '../../src/governor/wording/notice-text';
import { HOST_ID_PREFIX } from '../../src/host/protocol';
import { STORE_MIGRATIONS } from '../../src/workspace/log/schema';
import { lines, makeShop } from './rig.mjs';

afterEach(() => vi.useRealTimers());

async function begin(shop, command, session = 'one', more = {}) {
  const action = { kind: 'shell', command, shell: 'bash' };
  const call = { ...shop.who(session), tool: 'shell', action, callId: randomUUID(), ...more };
  const { proceeds } = await shop.governor.govern(call, {
    via: 'hook',
    asker: NOBODY,
    signal: new AbortController().signal,
  });
  expect(proceeds).toBe(true);
  return async (end) => shop.governor.finish(call, 'success', { takesNotices: true, ...end });
}
const told = ({ notices }) => noticesForModel(notices, 'belay');
const moveClock = (ms) => vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true });

test('each open call is told of a loss, and the person hears of it once', async () => {
  const shop = makeShop();
  const [one, two] = [await begin(shop, 'chore one'), await begin(shop, 'chore two', 'two')];
  shop.run('rm NOTES.md');
  expect(told(await two())).toMatch(/went while the call "chore two" ran[^]*NOTES\.md/);
  expect(told(await one())).toMatch(/went while the call "chore one" ran[^]*NOTES\.md/);
  expect((await shop.protection()).losses).toHaveLength(1);
});

test('undoing a loss leaves what another open call may have written, and takes back a write that outlasted the call', async () => {
  const shop = makeShop();
  const [one, two] = [await begin(shop, 'chore one'), await begin(shop, 'chore two', 'two')];
  shop.run(': > NOTES.md; echo good > theirs.js');
  const [{ id }] = (await one()).losses;
  shop.run('echo stub > NOTES.md');
  await two();
  expect((await shop.undo({ id })).failed).toEqual([]);
  expect([shop.read('NOTES.md'), shop.read('theirs.js')]).toEqual([lines('my notes'), 'good\n']);
});

test("a rewind leaves another session's work that only a refused call was open for", async () => {
  const shop = makeShop();
  const { verdictId } = await shop.fileTool('own.js', 'own\n');
  await begin(shop, 'never runs');
  await shop.unseen('echo good > theirs.js', 'two');
  expect((await shop.rewind({ from: verdictId })).removed).toEqual([shop.path('own.js')]);
});

test("a file that another session's scan caught half written is judged by where the call left it", async () => {
  const shop = makeShop();
  const end = await begin(shop, 'format');
  shop.run(': > NOTES.md');
  await shop.prompt('two');
  shop.write({ 'NOTES.md': `${lines('my notes')}one more\n` });
  expect(told(await end())).toBe('');
  expect((await shop.protection()).losses).toEqual([]);
});

test.each([-8000, 365 * 86_400_000])('a clock that jumps by %d ms during a call hides no loss', async (jump) => {
  const shop = makeShop();
  const end = await begin(shop, 'chore');
  moveClock(jump);
  shop.run('echo stub > NOTES.md; git checkout -q src/cart.js');
  expect(told(await end())).toMatch(/NOTES\.md[^]*src\/cart\.js|src\/cart\.js[^]*NOTES\.md/);
});

test('a clock that is a year ahead on two days removes no open loss', async () => {
  const shop = makeShop();
  await shop.unseen('rm NOTES.md');
  for (const days of [365, 1]) {
    moveClock(days * 86_400_000 + 1000);
    await shop.prompt();
  }
  expect((await shop.undo()).failed).toEqual([]);
  expect(shop.read('NOTES.md')).toBe(lines('my notes'));
});

test('a call that reports its end after a long silence answers for what went meanwhile', async () => {
  const shop = makeShop();
  const end = await begin(shop, 'slow suite');
  moveClock(11 * 60_000);
  shop.run('rm NOTES.md');
  await shop.prompt('two');
  expect(told(await end())).toContain('NOTES.md (deleted)');
});

test("the call of a session that was killed is judged at the next session's prompt", async () => {
  const shop = makeShop();
  await begin(shop, 'chore');
  shop.run('rm NOTES.md');
  expect((await shop.prompt('two')).losses).toMatchObject([{ session: 'one', items: [{ how: 'deleted' }] }]);
});

test("a session's later prompts raise no alarm over another's call that is half way through", async () => {
  const shop = makeShop();
  await shop.prompt('two');
  const end = await begin(shop, 'rebase');
  shop.run('mv NOTES.md ../aside');
  expect((await shop.prompt('two')).losses).toEqual([]);
  shop.run('mv ../aside NOTES.md');
  expect(told(await end())).toBe('');
});

test("a sub-agent's call outlives the turn", async () => {
  const shop = makeShop();
  const end = await begin(shop, 'chore', 'one', { subAgent: 'helper' });
  await shop.governor.endTurn(shop.who('one'));
  await shop.prompt();
  shop.run('rm NOTES.md');
  expect(told(await end())).toContain('NOTES.md (deleted)');
});

test('what goes beside a background program is mentioned, and opens no loss', async () => {
  const shop = makeShop();
  await (
    await begin(shop, 'server &')
  )();
  shop.run('rm NOTES.md');
  const text = told(await (await begin(shop, 'chore'))());
  expect(text).toMatch(/NOTES\.md[^]*may be the person's doing/);
  expect([text.includes('undo'), (await shop.protection()).losses]).toEqual([false, []]);
});

test('a file that the person makes in mid-turn is saved before the next call', async () => {
  const shop = makeShop();
  await shop.unseen('true');
  await shop.person(() => shop.write({ 'idea.md': lines('idea') }));
  expect((await shop.unseen('rm idea.md')).lost).toEqual(['idea.md deleted']);
});

test('what only appeared during a call may be discarded by name, and a sweep is steered', async () => {
  const shop = makeShop({ work: {} });
  await shop.unseen('echo more >> src/tax.js; seq 50 > fresh.js');
  for (const command of ['git reset --hard', 'git clean -fd']) {
    const call = { ...shop.who('one'), tool: 'shell', action: { kind: 'shell', command, shell: 'bash' } };
    const { answer, verdict } = await shop.governor.govern(call, {
      via: 'hook',
      asker: NOBODY,
      signal: new AbortController().signal,
    });
    expect([answer.kind, verdict.alternative]).toEqual(['redirected', expect.stringContaining('by name')]);
  }
  expect(await shop.shell('git restore src/tax.js && rm fresh.js')).toMatchObject({ lost: [] });
});

test.each(['model.pkl', 'weights.h5', 'net.onnx', 'values.npy', 'table.parquet'])(
  'new bytes in %s are a loss',
  async (name) => {
    const shop = makeShop({ work: { [name]: Buffer.alloc(4000, 1).fill(0, 0, 1) } });
    expect((await shop.unseen(() => shop.write({ [name]: Buffer.alloc(4000, 2).fill(0, 0, 1) }))).lost).toEqual([
      `${name} replaced`,
    ]);
  },
);

test('a notebook whose few long lines of output have gone is cut', async () => {
  const code = lines('"source": step', 200);
  const shop = makeShop({ work: { 'a.ipynb': `${code}"image/png": "${'QUJD'.repeat(200_000)}"\n` } });
  expect((await shop.unseen(() => shop.write({ 'a.ipynb': code }))).lost).toEqual(['a.ipynb cut']);
});

test.each([
  [19, ['NOTES.md cut']],
  [21, []],
])('%d lines that are left of 40 are told as %j', async (count, lost) => {
  const text = (length) => Array.from({ length }, (_, at) => `line number ${100 + at}\n`).join('');
  const shop = makeShop({ work: { 'NOTES.md': text(40) } });
  expect((await shop.unseen(() => shop.write({ 'NOTES.md': text(count) }))).lost).toEqual(lost);
});

test('the model hears of committed files that a program deleted, and that is no loss', async () => {
  const committed = Object.fromEntries([1, 2, 3, 4, 5].map((at) => [`lib/${at}.js`, lines(`file ${at}`)]));
  const shop = makeShop({ committed, work: {} });
  const end = await begin(shop, 'chore');
  shop.run('rm -r lib');
  const news = await end();
  expect([news.losses, told(news)]).toEqual([[], expect.stringMatching(/5 committed files went[^]*lib\/1\.js/)]);
});

test.each([
  ['truncated', (file) => fs.truncateSync(file, 3)],
  ['deleted', (file) => fs.rmSync(file)],
])('a stored copy that was %s is made again', async (_, damage) => {
  const shop = makeShop();
  await shop.prompt();
  const objects = join(shop.belayHome, 'snapshots', 'objects');
  for (const entry of fs.readdirSync(objects, { recursive: true, withFileTypes: true }))
    if (entry.isFile()) damage(join(entry.parentPath, entry.name));
  await shop.unseen('rm NOTES.md');
  expect((await shop.undo()).failed).toEqual([]);
  expect(shop.read('NOTES.md')).toBe(lines('my notes'));
});

test('a store that cannot be written is told to the model and in the status, until it can', async () => {
  const shop = makeShop();
  await shop.prompt();
  const objects = join(shop.belayHome, 'snapshots', 'objects');
  fs.renameSync(objects, `${objects}.aside`);
  fs.writeFileSync(objects, '');
  const end = await begin(shop, 'chore');
  shop.write({ 'fresh.md': lines('fresh') });
  expect(told(await end())).toContain('The journal is incomplete');
  shop.governor.stores.forgetFault();
  expect((await statusAt(shop.governor, shop.workspace)).faults).toEqual([
    expect.stringContaining('cannot save your work'),
  ]);
  fs.rmSync(objects);
  fs.renameSync(`${objects}.aside`, objects);
  await shop.prompt();
  expect([(await statusAt(shop.governor, shop.workspace)).faults, (await shop.protection()).notCovered]).toEqual([
    [],
    [],
  ]);
});

test("jj's own files are not followed", async () => {
  const shop = makeShop({ work: { '.jj/.gitignore': '/*\n', '.jj/working_copy/checkout': lines('state') } });
  expect((await shop.unseen('rm .jj/working_copy/checkout')).lost).toEqual([]);
});

test('a secret in a prompt is masked before the turn is stored', async () => {
  const shop = makeShop();
  const token = `ghp_${'a1B2'.repeat(9)}`;
  await shop.prompt('one', `push with ${token}`);
  const [turn] = (await shop.governor.stores.workspaces()).open().log.sessions.within();
  expect([turn.prompt.startsWith('push with'), turn.prompt.includes(token)]).toEqual([true, false]);
});

test("a host's id names the store's version", () => {
  expect(HOST_ID_PREFIX).toBe(`s${STORE_MIGRATIONS.length}-`);
});
