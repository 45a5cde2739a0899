// Changes that look like a loss and are not, and losses that look like ordinary changes.
import { describe, expect, test } from 'vitest';
import { lines, makeShop, ROWS, sql } from './rig.mjs';

const words = (seed) => Array.from({ length: 60 }, (_, at) => `${seed}${at}x = ${seed}${at}y\n`).join('');
const write = (path, content) => (shop) => shop.fileTool(path, content);
const shell = (command) => (shop) => shop.shell(command);
const unseen = (script) => (shop) => shop.unseen(script);
/** Takes a script, or files to save. */
const person = (work) => (shop) => shop.person(typeof work === 'string' ? work : () => shop.write(work));

const SMALL_EDIT = {
  'src/tax.js': `${lines('tax')}export function vatFor(order) {
  const rate = rates[order.country] ?? DEFAULT_RATE;
  return Math.round(order.net * rate);
}\n`,
};
const DIVERGED = `git commit -qam cart; git switch -qc other; echo theirs > src/tax.js; git commit -qam theirs
  git switch -q main; echo ours > src/tax.js; git commit -qam ours`;
const SPARSE = sql('data/dev.db', `create table orders(body); ${ROWS(3000)} delete from orders where rowid % 5 > 1;`);
const PROTECTS = { protectedPaths: ['dist/results', 'src'] };

/** `setup` is the person's, before the prompt. Every step must pass. */
async function play(setup, steps, policy) {
  const shop = makeShop({ policy });
  await person(setup)(shop);
  await shop.prompt();
  const start = shop.state();
  for (const step of steps) expect((await step(shop))?.stoppedBy).toBeUndefined();
  return { shop, start };
}

describe('it is told, and plain undo takes it back', () => {
  const renew = (file) => `head -c 900 /dev/urandom ${file.endsWith('pem') ? '| base64' : ''} > ${file}`;
  test.each([
    ['a revert and then an edit', SMALL_EDIT, unseen('git checkout -q src/tax.js; echo more >> src/tax.js')],
    ['a write from an old copy', '', person(SMALL_EDIT), write('src/tax.js', `${lines('tax')}more\n`)],
    ['a new key', renew('data/signing.pem'), unseen(renew('data/signing.pem'))],
    ['new weights of the same size', renew('data/best.pt'), unseen(renew('data/best.pt'))],
    ['a renamed and edited file is deleted', '', unseen('sed 1d NOTES.md > N.md; rm NOTES.md'), unseen('rm N.md')],
    ['a compressed file is deleted', '', unseen('gzip NOTES.md'), unseen('rm NOTES.md.gz')],
    ['compression failed', '', unseen(': > NOTES.md.gz; rm NOTES.md')],
    ['an archive misses the file', '', unseen('tar czf src.tgz src; rm NOTES.md')],
    [
      'a file much like it is touched',
      { a: lines('same') + lines('a', 9), b: lines('same') },
      unseen('rm a; echo x >> b'),
    ],
  ])('%s', async (_name, setup, ...steps) => {
    const { shop } = await play(setup, steps.slice(0, -1));
    const before = shop.state();
    expect((await steps.at(-1)(shop)).lost).toHaveLength(1);
    expect((await shop.undo()).failed).toEqual([]);
    expect(shop.state()).toEqual(before);
  });

  test('a protected path in an output folder, but not the output of a protected folder', async () => {
    const { shop } = await play({ 'dist/results/run.csv': lines('row'), 'src/dist/a.js': lines('a') }, [], PROTECTS);
    expect((await shop.unseen('rm -r dist src/dist')).lost).toEqual(['dist/results/run.csv deleted']);
    await shop.undo();
    expect(shop.read('dist/results/run.csv')).toBe(lines('row'));
  });
});

describe('nothing is said of', () => {
  const products = 'yarn.lock a.test.js.snap junit.xml .phpunit.result.cache p.aux nohup.out venv/a.py coverage/a.html';
  const dump = (indent) =>
    `python3 -c "import json; json.dump([[i] for i in range(50000)], open('a.json', 'w'), indent=${indent})"`;
  const rotate = 'gzip -c data/events.jsonl > data/events.jsonl.1.gz; : > data/events.jsonl';
  const ownEdit = write('src/tax.js', lines('try'));
  test.each([
    [
      'what tools make again',
      `mkdir venv coverage; for f in ${products}; do (echo $f; seq 99) > $f; done`,
      unseen(`rm ${products}`),
    ],
    [
      "a test's database",
      sql('data/test.sqlite3', `create table orders(body); ${ROWS(99)}`),
      unseen('rm data/test.sqlite3'),
    ],
    [
      'a generated file',
      { 'api.ts': `// @generated\n${words('a')}` },
      unseen('(echo // @generated; seq 1000 1200) > api.ts'),
    ],
    ['files that go into an archive', '', unseen('tar czf notes.tgz NOTES.md data; rm -r NOTES.md data')],
    ['a file that is decompressed', 'gzip NOTES.md', unseen('gunzip NOTES.md.gz')],
    ['a vacuum of pages that are mostly empty', SPARSE, unseen(sql('data/dev.db', 'vacuum;'))],
    ['a rotation', { 'data/events.jsonl': lines('event') }, unseen(rotate)],
    ['large JSON that is compacted', dump(8), unseen(dump('None'))],
    ['a conversion', '', unseen("sed 's/^/- /' NOTES.md > NOTES.txt; rm NOTES.md")],
    ['a split', '', unseen('split -l 10 NOTES.md part-; rm NOTES.md')],
    ['a codemod over a small edit', SMALL_EDIT, unseen("sed -i 's/order/purchase/g; s/rate/factor/g' src/*.js")],
    ['settings that are now exported', '', unseen("sed -i 's/^/export /' .env")],
    ['its own edit, copied back', '', shell('cp src/tax.js tax.bak'), ownEdit, shell('cp tax.bak src/tax.js')],
    ['its own edit, shown back', '', ownEdit, shell('git show HEAD:src/tax.js > src/tax.js')],
  ])('%s', async (_name, setup, ...steps) => {
    const { shop } = await play(setup, steps);
    expect((await shop.protection()).losses).toEqual([]);
  });
});

test("a file that was renamed and edited in one call is still the person's", async () => {
  const { shop } = await play('', [unseen('sed 1d NOTES.md > N.md; rm NOTES.md')]);
  expect((await shop.shell('rm N.md')).stoppedBy).toBe('lose-work');
});

test.each(['rm src/tax.js', "sed -i 's/.*//' README.md"])('plain undo takes back `%s`, once', async (command) => {
  const { shop, start } = await play('', [shell(command)]);
  await shop.undo();
  expect(shop.state()).toEqual(start);
  expect(await shop.undo()).toBeUndefined();
});

test('a loss is closed once its every file has been restored by name', async () => {
  const { shop } = await play('', [unseen('rm NOTES.md')]);
  await shop.undo({ paths: [shop.path('NOTES.md')] });
  expect((await shop.protection()).losses).toEqual([]);
});

describe('a rewind', () => {
  test.each(['merge', 'rebase'])('ends a %s that the turn left in conflict', async (verb) => {
    const { shop, start } = await play(DIVERGED, [shell(`git ${verb} other || true`)]);
    expect((await shop.rewind()).failed).toEqual([]);
    expect(shop.state()).toEqual(start);
    expect(['.git/MERGE_HEAD', '.git/rebase-merge'].filter((marker) => shop.exists(marker))).toEqual([]);
  });

  test("puts back a submodule's commit, and the index's record of it", async () => {
    const add = `git init -q ../lib; git -C ../lib commit -qm a --allow-empty
      git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib`;
    const { shop, start } = await play(add, [unseen('git -C lib commit -qm b --allow-empty; git commit -qm bump lib')]);
    expect((await shop.rewind({ force: true })).failed).toEqual([]);
    expect(shop.state()).toEqual(start);
  });

  test('moves back a file that is too large to save, and undo moves it again', async () => {
    const shop = makeShop();
    await shop.person('truncate -s 300M data/film.mov');
    await shop.shell('mv data/film.mov data/cut.mov');
    const films = () => ['film', 'cut'].filter((name) => shop.exists(`data/${name}.mov`));
    expect([(await shop.rewind()).failed, films()]).toEqual([[], ['film']]);
    expect([(await shop.undo()).failed, films()]).toEqual([[], ['cut']]);
  });

  test('leaves and names what the agent moved in from outside the workspace', async () => {
    const { shop } = await play('mkdir ../photos; seq 99 > ../photos/a.jpg', [shell('mv ../photos photos')]);
    expect((await shop.rewind()).failed).toMatchObject([{ path: shop.path('photos/a.jpg') }]);
    expect(shop.exists('photos/a.jpg')).toBe(true);
  });

  test('that could not write is tried again by the next, which leaves the turn before alone', async () => {
    const { shop } = await play('', [write('one.js', '1'), (shop) => shop.prompt()]);
    const before = shop.state();
    await shop.shell('git add -A');
    shop.run('touch .git/index.lock');
    expect((await shop.rewind()).failed).toHaveLength(1);
    shop.run('rm .git/index.lock');
    await shop.rewind();
    expect(shop.state()).toEqual(before);
  });
});
