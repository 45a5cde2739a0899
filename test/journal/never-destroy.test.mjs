import * as fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Log } from '../../src/workspace/log/log';
import { belay, claudeSession } from '../support/belay.mjs';
import { lines, makeShop, ROWS, sql } from './rig.mjs';

/** Lets a test make the file system fail, which permissions do not for root. */
const faults = vi.hoisted(() => ({ before: () => undefined }));
vi.mock('node:fs', async (original) => {
  const real = await original();
  const watched =
    (name) =>
    (...args) => (faults.before(name, ...args.map(String)), real[name](...args));
  return { ...real, linkSync: watched('linkSync'), renameSync: watched('renameSync') };
});

async function withFault(before, work) {
  faults.before = before;
  return work().finally(() => (faults.before = () => undefined));
}

async function historyOf(shop, file) {
  const { versions } = JSON.parse((await belay(shop, ['history', file, '--json'])).stdout);
  const texts = [];
  for (const { id } of versions) texts.push((await belay(shop, ['history', file, '--show', id])).stdout);
  return texts;
}

test('undo leaves what was typed since, says how to see the lost version, and --force saves it first', async () => {
  const shop = makeShop();
  await shop.prompt();
  await shop.unseen('echo stub > NOTES.md');
  await shop.person('echo typed >> NOTES.md');
  const { code, stdout } = await belay(shop, ['undo']);
  expect([code, shop.read('NOTES.md')]).toEqual([1, 'stub\ntyped\n']);
  const hint = /`belay (history NOTES.md --show \w+)`[^]*--force/.exec(stdout)[1];
  expect((await belay(shop, hint.split(' '))).stdout).toBe(lines('my notes'));

  const { replaced, failed } = await shop.undo({ force: true });
  expect([failed, shop.read('NOTES.md'), (await shop.protection()).losses]).toEqual([[], lines('my notes'), []]);
  await shop.undo({ id: replaced });
  expect([shop.read('NOTES.md'), (await shop.protection()).losses.length]).toEqual(['stub\ntyped\n', 1]);
});

test('a call whose end never came does not hide what a later one destroys', async () => {
  const shop = makeShop({ work: {} });
  await shop.prompt();
  const action = { kind: 'shell', command: 'git rebase main', shell: 'bash' };
  await shop.governor.govern(
    { ...shop.who('one'), tool: 'shell', action, callId: 'silent' },
    { via: 'hook', asker: {} },
  );
  await shop.unseen('true');
  await shop.person(() => shop.write({ 'plan.md': lines('my plan') }));
  expect((await shop.unseen('rm plan.md')).lost).toEqual(['plan.md deleted']);
  expect([(await shop.undo()).failed, shop.read('plan.md')]).toEqual([[], lines('my plan')]);
});

test('a loss of which nothing more can come back does not hide the one before', async () => {
  const shop = makeShop();
  await shop.prompt();
  await shop.unseen('rm .env');
  await shop.unseen('echo stub > NOTES.md');
  await shop.person('echo typed >> NOTES.md');
  expect((await shop.undo()).failed).toHaveLength(1);
  expect((await shop.undo()).restored).toEqual([shop.path('.env')]);
  expect((await shop.undo()).failed).toMatchObject([{ path: shop.path('NOTES.md') }]);
});

test('a save while a slow filter holds up a rewind stays, and the rewind says so', async () => {
  const shop = makeShop();
  await shop.person(`git config filter.slow.smudge "echo saved >> '${shop.path('NOTES.md')}'; cat"; git config filter.slow.clean cat
    echo 'README.md filter=slow' > .gitattributes; git add .gitattributes; git commit -qm attributes`);
  await shop.prompt();
  await shop.unseen('echo agent | tee -a NOTES.md README.md');
  // Only git has the old README.md, as when the store has had to give its copy up.
  const { objects, log } = (await shop.governor.stores.workspaces()).open();
  const { object } = log.changes.latestOf(shop.path('README.md')).before;
  if (object) log.transaction(() => objects.release(object));
  const { failed, restored } = await shop.rewind();
  expect([failed, restored]).toMatchObject([[{ path: shop.path('NOTES.md') }], [shop.path('README.md')]]);
  expect(shop.read('NOTES.md')).toBe(`${lines('my notes')}agent\nsaved\n`);
});

test.each([
  ['replaced', 'echo agent >> NOTES.md', 'NOTES.md', 'renameSync'],
  ['removed', 'echo agent > made.md', 'made.md', 'renameSync'],
  ['made', 'rm NOTES.md', 'NOTES.md', 'linkSync'],
])('a write in the very moment that a file is %s stays', async (_how, script, file, call) => {
  const shop = makeShop();
  await shop.prompt();
  await shop.unseen(script);
  let isDue = true;
  const type = (name, ...paths) => {
    if (!isDue || name !== call || !paths.includes(shop.path(file))) return;
    isDue = false;
    fs.appendFileSync(shop.path(file), 'typed\n');
  };
  const { failed } = await withFault(type, () => shop.rewind());
  expect([failed, shop.read(file)]).toMatchObject([[{ path: shop.path(file) }], expect.stringMatching(/typed\n$/)]);
});

test('an undo that could not write is tried again, and leaves the move that it depends on', async () => {
  const shop = makeShop();
  await shop.prompt();
  await shop.unseen('rm .env; mv NOTES.md moved.md');
  const readOnly = (_name, _from, to) => {
    if ([shop.path('.env'), shop.path('NOTES.md')].includes(to))
      throw Object.assign(new Error('EACCES: permission denied'), { code: 'EACCES' });
  };
  const { failed, replaced } = await withFault(readOnly, () => shop.undo());
  expect([failed.map(({ path }) => path), replaced]).toEqual([
    ['.env', 'NOTES.md', 'moved.md'].map(shop.path),
    undefined,
  ]);
  expect([shop.exists('moved.md'), (await shop.protection()).losses.length]).toEqual([true, 1]);
  expect((await shop.undo()).failed).toEqual([]);
  expect([shop.exists('.env'), shop.exists('NOTES.md'), shop.exists('moved.md')]).toEqual([true, true, false]);
});

test('after an undo that was interrupted and finished, a later loss of one of its files is told', async () => {
  const shop = makeShop();
  await shop.person('mkdir many; cd many; for n in $(seq 1000 1600); do echo $n > $n; done');
  await shop.prompt();
  await shop.unseen('rm many/*');
  const running = belay(shop, ['undo']);
  const watcher = fs.watch(shop.path('many'), () => running.child.kill('SIGKILL'));
  await running.finally(() => watcher.close());
  expect(shop.exists('many/1600')).toBe(false);
  expect((await shop.undo()).failed).toEqual([]);
  await shop.person('echo "an edit of mine" >> many/1600');
  expect((await shop.unseen('rm many/1600')).lost).toEqual(['many/1600 deleted']);
  await shop.undo();
  expect([shop.read('many/1600'), fs.readdirSync(shop.path('many')).length]).toEqual(['1600\nan edit of mine\n', 601]);
});

test('an archive stays while its original cannot come back, and a file with no copy is moved back', async () => {
  const shop = makeShop({ policy: { snapshots: { maxMegabytes: 1 } } });
  await shop.person('head -c 3000000 /dev/urandom > a.bin; head -c 3000000 /dev/urandom > b.bin');
  await shop.prompt();
  const content = fs.readFileSync(shop.path('b.bin'));
  await shop.unseen('head -c 100 a.bin | gzip > a.bin.gz');
  await shop.unseen('rm a.bin');
  await shop.unseen('mv b.bin c.bin');
  const { failed } = await shop.rewind();
  expect(failed.map(({ path }) => path)).toEqual(['a.bin', 'a.bin.gz'].map(shop.path));
  expect([shop.exists('a.bin.gz'), shop.exists('c.bin'), fs.readFileSync(shop.path('b.bin')).equals(content)]).toEqual([
    true,
    false,
    true,
  ]);
});

test('a file that cannot be saved first is not replaced, even by force', async () => {
  const shop = makeShop({ policy: { snapshots: { maxMegabytes: 1 } } });
  await shop.prompt();
  await shop.unseen('head -c 3000000 /dev/urandom > NOTES.md');
  const { failed } = await shop.rewind({ force: true });
  expect([failed[0].reason, fs.statSync(shop.path('NOTES.md')).size]).toEqual([
    expect.stringContaining('cannot be saved first'),
    3_000_000,
  ]);
});

test('when the log cannot be written, what is gone still comes back, and nothing is replaced', async () => {
  const shop = makeShop();
  await shop.prompt();
  await shop.unseen('rm .env; echo stub > NOTES.md');
  onTestFinished(() => vi.restoreAllMocks());
  for (const method of ['transaction', 'durably']) {
    vi.spyOn(Log.prototype, method).mockImplementation(() => {
      throw new Error('database or disk is full');
    });
  }
  expect(await shop.undo()).toMatchObject({
    restored: [shop.path('.env')],
    failed: [{ path: shop.path('NOTES.md'), reason: expect.stringContaining('disk is full') }],
  });
  expect([shop.exists('.env'), shop.read('NOTES.md')]).toEqual([true, 'stub\n']);
});

test('a stash stays while one of its files is left or kept', async () => {
  const shop = makeShop();
  await shop.prompt();
  await shop.shell('git stash -q');
  expect((await shop.rewind({ keep: [shop.path('src')] })).failed).toMatchObject([
    { reason: expect.stringContaining('cart.js') },
  ]);
  await shop.person('echo more >> src/cart.js');
  expect((await shop.rewind()).failed).toHaveLength(2);
  expect(shop.git('stash', 'show', '-p')).toContain('an afternoon of mine');
});

test('a folder comes back with its mode, a file with its holes, and a private file stays private', async () => {
  const shop = makeShop();
  await shop.person(
    'mkdir -m 700 keys; echo k > keys/k; truncate -s 40M disk.img; echo end >> disk.img; chmod 600 src/tax.js',
  );
  await shop.prompt();
  const before = fs.readFileSync(shop.path('disk.img'));
  await shop.unseen('rm -r keys disk.img; echo x >> src/tax.js');
  expect((await shop.rewind()).failed).toEqual([]);
  const [keys, image, tax] = ['keys', 'disk.img', 'src/tax.js'].map((name) => fs.statSync(shop.path(name)));
  expect([keys.mode & 0o777, tax.mode & 0o777, fs.readFileSync(shop.path('disk.img')).equals(before)]).toEqual([
    0o700,
    0o600,
    true,
  ]);
  expect(image.blocks * 512).toBeLessThan(2 ** 20);
});

test('only output that is gone comes back, and it says what to run next', async () => {
  const shop = makeShop();
  await shop.person('echo old > dist/old.js; echo {} > package.json; echo {} > pnpm-lock.yaml; mkdir .jj');
  await shop.prompt();
  await shop.unseen('rm dist/old.js; echo new | tee dist/app.js dist/new.js; echo "{ }" > package.json');
  const { restored, removed, failed, notes } = await shop.rewind();
  expect([restored, removed, failed]).toEqual([['dist/old.js', 'package.json'].map(shop.path), [], []]);
  expect(notes.join(' ')).toMatch(/`pnpm install`.*`jj op restore`/);
});

test('a plan runs only as it was shown', async () => {
  const shop = makeShop();
  await shop.prompt();
  await shop.fileTool('a', 'a');
  const { digest } = await shop.rewind({ dryRun: true });
  await shop.unseen('echo b > b');
  await expect(shop.rewind({ digest })).rejects.toThrow('changed since the preview');
  const keep = [shop.path('a')];
  const preview = await shop.rewind({ dryRun: true, keep });
  expect(await shop.rewind({ keep, digest: preview.digest })).toMatchObject({
    removed: [shop.path('b')],
    uncertain: [shop.path('b')],
  });
  expect(shop.exists('a')).toBe(true);
});

test('plain undo does not reach back past later work, and lists what it could restore', async () => {
  const shop = makeShop();
  await shop.prompt();
  await shop.fileTool('bad.js', 'bad');
  const { replaced } = await shop.rewind();
  await shop.prompt();
  await shop.fileTool('good.js', 'good');
  expect(await belay(shop, ['undo'])).toMatchObject({ code: 1, stderr: expect.stringContaining(replaced) });
  expect([shop.exists('bad.js'), shop.exists('good.js')]).toEqual([false, true]);
});

test('the model is not told of a rewind that has been undone', async () => {
  const shop = makeShop();
  const agent = claudeSession(shop);
  await agent.prompt('Add a page.');
  await agent.write('page.html', lines('page'));
  await shop.rewind();
  await shop.undo();
  expect([(await agent.prompt()).stdout, shop.exists('page.html')]).toEqual(['', true]);
});

test('history lists every version with its evidence, and any of them comes back', async () => {
  const shop = makeShop();
  await shop.prompt();
  await shop.fileTool('NOTES.md', `${lines('my notes')}named\n`);
  await shop.unseen('echo during >> NOTES.md');
  await shop.person('echo person > NOTES.md');
  await shop.prompt();
  const { versions } = JSON.parse((await belay(shop, ['history', 'NOTES.md', '--json'])).stdout);
  expect(versions.map(({ evidence, call, size }) => [evidence, call !== null, size])).toEqual([
    ['person', false, 7],
    ['during', true, 483],
    ['named', true, 476],
    ['person', false, 470],
  ]);
  await shop.person('echo newer >> NOTES.md');
  expect((await belay(shop, ['undo', versions.at(-1).id, '--path', 'NOTES.md'])).code).toBe(0);
  expect((await historyOf(shop, 'NOTES.md')).slice(0, 2)).toEqual([lines('my notes'), 'person\nnewer\n']);

  await shop.person('rm .env dist/app.js');
  expect(JSON.parse((await belay(shop, ['history', '--json'])).stdout).files).toMatchObject([
    { path: shop.path('.env') },
  ]);
  expect((await belay(shop, ['undo', '--path', '.env'])).code).toBe(0);
  expect((await belay(shop, ['history'])).stdout).toMatch(/no file that is gone/);
  expect(await belay(shop, ['history', '.env', '--show', 'nope'])).toMatchObject({ code: 1, stdout: '' });
});

test("a file is found and comes back when a link has taken its folder's place, beside another open call", async () => {
  const shop = makeShop({ work: { 'ideas/a.md': lines('an idea') } });
  await shop.prompt();
  const action = { kind: 'shell', command: 'make watch', shell: 'bash' };
  await shop.governor.govern({ ...shop.who('two'), tool: 'shell', action, callId: 'open' }, { via: 'hook', asker: {} });
  await shop.unseen('rm -r ideas; ln -s src ideas');
  expect(await historyOf(shop, 'ideas/a.md')).toEqual([lines('an idea')]);
  expect([(await shop.undo()).failed, shop.read('ideas/a.md'), shop.exists('src/a.md')]).toEqual([
    [],
    lines('an idea'),
    false,
  ]);
});

test('a version of a database comes back with its write-ahead log', async () => {
  const shop = makeShop();
  await shop.person(sql('shop.db', `pragma journal_mode=wal; create table orders (id); ${ROWS(50)}`, true));
  await shop.prompt();
  await shop.person(sql('shop.db', 'delete from orders;'));
  expect((await shop.undo({ paths: [shop.path('shop.db')] })).failed).toEqual([]);
  shop.run(
    `test "$(python3 -c "import sqlite3; print(sqlite3.connect('shop.db').execute('select count(*) from orders').fetchone()[0])")" = 50`,
  );
  expect(shop.exists('shop.db')).toBe(true);
});

test('from an agent, --force needs the code, and --show is judged as reading the file', async () => {
  const shop = makeShop({ work: { 'NOTES.md': lines('my notes'), '.env': `GITHUB_TOKEN=ghp_${'a1B2'.repeat(9)}\n` } });
  await shop.prompt();
  const { losses } = await shop.unseen('rm NOTES.md');
  const stoppedBy = async (command) => (await shop.unseen('true', 'one', command)).stoppedBy;
  expect(await stoppedBy(`belay undo ${losses[0].id} --force`)).toBe('belay-tamper');
  expect(await stoppedBy('belay undo 0123456789ab --path NOTES.md')).toBe('belay-tamper');
  const reading = await stoppedBy('cat .env');
  expect(reading).toBeDefined();
  expect(await stoppedBy('belay history --show 0123456789ab .env')).toBe(reading);
  expect(await stoppedBy('belay history --cwd src ../.env --show=0123456789ab')).toBe(reading);
  for (const command of [
    'belay history .env',
    'belay history NOTES.md --show 0123456789ab',
    `belay undo ${losses[0].id}`,
  ])
    expect(await stoppedBy(command)).toBeUndefined();
});
