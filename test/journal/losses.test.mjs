import { describe, expect, test } from 'vitest';
import { dismissLoss } from '../../src/workspace/history/loss-states';
import { lines, makeShop, ROWS, sql } from './rig.mjs';

const DATABASE = sql('data/dev.sqlite', `create table orders(body); ${ROWS(2000)}`);
const STASHED = 'git stash -qm mine';
const AHEAD = 'echo five > five.js; git add five.js; git commit -qm five';

describe('an unseen program is told of, and plain undo leaves all as it was', () => {
  // prettier-ignore
  test.each([
    ['rm NOTES.md', '', 'NOTES.md deleted'],
    [': > NOTES.md', '', 'NOTES.md emptied'],
    ["sed -i 's/.*//' NOTES.md", '', 'NOTES.md emptied'],
    ['head -5 NOTES.md > t; mv t NOTES.md', '', 'NOTES.md cut'],
    ['git checkout -q .', '', 'src/cart.js reverted'],
    ['git show HEAD:src/cart.js > src/cart.js', '', 'src/cart.js reverted'],
    ['git stash -q; git stash drop -q', '', 'src/cart.js reverted'],
    ['git commit -qam x; git reset -q --hard HEAD^', '', 'src/cart.js reverted'],
    ['git clean -fdxq', '', '.env deleted, NOTES.md deleted, data/app.db deleted'],
    ["printf 'PORT=\\nREGION=\\nOWNER=\\n# Fill these in before you start.\\n' > .env", '', '.env replaced'],
    ["yes 'scaffolded words here' | head -99 > NOTES.md", '', 'NOTES.md replaced'],
    ['rm NOTES.md; mv src/tax.js src/vat.js; chmod +x README.md; mkdir -p a/b; echo n > a/b/n', '', 'NOTES.md deleted'],
    ['rm dist/keep.db', 'echo rows > dist/keep.db', 'dist/keep.db deleted'],
    ['rm link', 'ln -s NOTES.md link', 'link deleted'],
    ['rm lib/mine', 'git init -q lib; seq 9 > lib/mine', 'lib/mine deleted'],
    ['rm ../wt/mine', 'git worktree add -q ../wt; seq 9 > ../wt/mine', '../wt/mine deleted'],
    ['git checkout -qf other', 'git stash -q; git switch -qc other; echo o > src/cart.js; git commit -qam o; git switch -q main; git stash pop -q', 'src/cart.js cut'],
    ['rm README.md', 'git update-index --assume-unchanged README.md; echo mine >> README.md', 'README.md deleted'],
    ['rm -r src', 'rm -rf .git', 'src/cart.js deleted, src/tax.js deleted'],
    ['git stash clear', STASHED, 'On main: mine deleted'],
    ['git reset -q --keep HEAD^', AHEAD, 'main reverted'],
    ['rm data/dev.sqlite', DATABASE, 'data/dev.sqlite deleted'],
  ])('%# %s', async (script, setup, lost) => {
    const shop = makeShop();
    await shop.person(setup);
    await shop.prompt();
    const before = shop.state();
    expect((await shop.unseen(script)).lost.join(', ')).toBe(lost);
    // A switch that no call named may be the person's.
    expect((await shop.undo({ force: script.endsWith('other') })).failed).toEqual([]);
    expect(shop.state()).toEqual(before);
    expect([(await shop.protection()).losses, await shop.undo()]).toEqual([[], undefined]);
  });
});

describe('nothing is said of', () => {
  // prettier-ignore
  test.each([
    ['a build', '', 'rm -rf dist node_modules; mkdir dist; echo b > dist/app.js; : > test.log'],
    ['a formatter', '', "sed -i 's/^/    /' src/*.js NOTES.md"],
    ['a minifier', "sed -i 's/^/                    /' NOTES.md", "tr -d ' ' < NOTES.md > t; mv t NOTES.md"],
    ['a formatter that takes back an edit of white space', "sed -i 's/^/  /' README.md", "sed -i 's/^  //' README.md"],
    ['a rename of a symbol', '', "sed -i 's/cart/basket/; s/notes/jottings/' src/*.js NOTES.md"],
    ['one setting that changes', '', "sed -i 's/3000/8080/' .env"],
    ['a commit', '', 'git add -A; git commit -qm work'],
    ['a formatted commit on another branch', '', "git switch -qc t; sed -i 's/$/ ./' src/cart.js NOTES.md; git add -A; git commit -qm w; git switch -q main"],
    ['a stash', '', 'git stash -qu'],
    ['a stash of a file with CRLF', "git config core.autocrlf true; sed -i 's/$/\\r/' src/cart.js", 'git stash -q'],
    ['a stash that is popped', STASHED, 'git stash pop -q'],
    ['a stash that was applied and is dropped', `${STASHED}; git stash apply -q`, 'git stash drop -q'],
    ['a revert of what a stash holds', `${STASHED}; git stash apply -q`, 'git checkout -q .'],
    ['an amend', AHEAD, 'git commit -q --amend -m six'],
    ['a soft reset', AHEAD, 'git reset -q --soft HEAD^'],
    ['a switch of branch', 'git branch t; echo x >> README.md; git commit -qm x README.md', 'git switch -q t'],
    ['a move', '', 'mkdir docs; mv NOTES.md data docs/'],
    ['a move with edits', '', "sed '1s/.*/# Notes/' NOTES.md > notes.txt; rm NOTES.md"],
    ['a split', '', 'tail -30 NOTES.md > more.md; head -10 NOTES.md > t; mv t NOTES.md'],
    ['a compressed file', '', 'gzip NOTES.md'],
    ['a delete of one of two copies', 'cp NOTES.md copy.md', 'rm NOTES.md'],
    ['a delete of what git has', '', 'rm README.md'],
    ['a swap file or an empty one', 'echo x > .NOTES.md.swp; touch empty', 'rm .NOTES.md.swp empty'],
    ['new rows', DATABASE, sql('data/dev.sqlite', ROWS(9))],
    ['a log that is folded into its database', sql('data/dev.sqlite', `pragma journal_mode = wal; create table orders(body); ${ROWS(500)}`, true), sql('data/dev.sqlite', 'select 1 from orders')],
  ])('%s', async (_name, setup, script) => {
    const shop = makeShop();
    await shop.person(setup);
    await shop.prompt();
    expect((await shop.unseen(script)).lost).toEqual([]);
  });

  test("what a command made, what the person deletes, or the agent's own edits and deletes", async () => {
    const shop = makeShop();
    await shop.prompt();
    await shop.unseen('mkdir run; seq 99 > run/out.json');
    await shop.fileTool('probe.js', lines('probe'));
    await shop.fileTool('draft.js', lines('draft'));
    await shop.person('rm NOTES.md');
    const results = [
      await shop.unseen('rm -r run'),
      await shop.shell('rm probe.js'),
      await shop.fileTool('draft.js', 'short\n', { mode: 'edit' }),
    ];
    expect(results.map(({ lost }) => lost)).toEqual([[], [], []]);
  });
});

test("what a file tool wrote is a loss, of the session's own or of another's", async () => {
  const shop = makeShop();
  await shop.fileTool('own.js', lines('own'));
  await shop.fileTool('other.js', lines('other'), { session: 'two' });
  const results = [await shop.fileTool('own.js', 'stub\n'), await shop.unseen('rm other.js')];
  expect(results.map(({ lost, losses }) => [lost, losses[0].isOwnWork])).toEqual([
    [['own.js cut'], true],
    [['other.js deleted'], false],
  ]);
});

test('each undo restores the loss before the last, and then there is none', async () => {
  const shop = makeShop();
  await shop.unseen('rm NOTES.md');
  await shop.unseen(': > .env');
  await shop.fileTool('src/cart.js', `${shop.read('src/cart.js')}more\n`);
  expect((await shop.undo()).restored).toEqual([shop.path('.env')]);
  expect((await shop.undo()).restored).toEqual([shop.path('NOTES.md')]);
  expect(await shop.undo()).toBeUndefined();
});

test('only a named loss costs trust, and the same command asks once the files were restored, unless the loss was dismissed', async () => {
  const shop = makeShop();
  const tidy = () => shop.unseen('rm -f NOTES.md', 'one', 'chore');
  const [loss] = (await tidy()).losses;
  const causes = () =>
    shop.governor.stores.ledger
      .read(({ database }) => database.all("SELECT body ->> '$.cause' AS cause FROM events WHERE kind = 'trust'"))
      .map(({ cause }) => cause);
  expect(causes()).not.toContain('Anomalous');
  expect((await tidy()).lost).toEqual([]);
  await shop.undo();
  expect(await tidy()).toEqual({ stoppedBy: 'repeat-loss' });
  dismissLoss((await shop.governor.stores.workspaces()).open(), loss.id);
  expect((await tidy()).lost).toEqual(['NOTES.md deleted']);
  expect((await shop.fileTool('src/cart.js', 'stub\n')).lost).toEqual(['src/cart.js cut']);
  expect(causes()).toContain('Anomalous');
});

test("an agent may undo its own session's loss unasked, and nothing else", async () => {
  const shop = makeShop();
  const [{ id }] = (await shop.unseen('rm NOTES.md')).losses;
  const stoppedBy = async (command, session) => (await shop.unseen('true', session, command)).stoppedBy;
  expect(await stoppedBy(`belay undo ${id}`)).toBeUndefined();
  expect(await stoppedBy('belay rewind --dry-run')).toBeUndefined();
  const others = [
    [`belay undo ${id}`, 'two'],
    [`belay undo --dismiss ${id}`],
    ['belay undo'],
    ['belay rewind --yes'],
    ['belay prune --all'],
  ];
  for (const [command, session] of others)
    expect([command, await stoppedBy(command, session)]).toEqual([command, 'belay-tamper']);
});

test('a database in WAL mode comes back with every row, whatever log has been written since', async () => {
  const shop = makeShop();
  await shop.person(
    sql('data/dev.sqlite', `pragma journal_mode = wal; create table orders(body); ${ROWS(1200)}`, true),
  );
  expect((await shop.unseen(sql('data/dev.sqlite', 'delete from orders', true))).lost).toEqual([
    'data/dev.sqlite emptied',
  ]);
  await shop.person(sql('data/dev.sqlite', 'pragma wal_checkpoint(truncate); insert into orders values (1)', true));
  expect((await shop.undo({ force: true })).failed).toEqual([]);
  shop.run(
    `python3 -c "import sqlite3; assert sqlite3.connect('data/dev.sqlite').execute('select count(*) from orders').fetchone() == (1200,)"`,
  );
});

test('a call that never reports its end is judged at the next prompt', async () => {
  const shop = makeShop();
  const call = {
    ...shop.who('one'),
    tool: 'shell',
    action: { kind: 'shell', command: 'chore', shell: 'bash' },
    callId: 'a',
  };
  await shop.governor.govern(call, { via: 'hook' });
  shop.run('rm NOTES.md');
  expect((await shop.prompt()).losses).toMatchObject([
    { description: 'chore', items: [{ path: shop.path('NOTES.md') }] },
  ]);
  await shop.undo();
  expect(shop.read('NOTES.md')).toBe(lines('my notes'));
});

test("a save in the editor during a call is the person's, is kept, and outlasts a rewind", async () => {
  const shop = makeShop();
  await shop.prompt();
  const call = {
    ...shop.who('one'),
    tool: 'shell',
    action: { kind: 'shell', command: 'chore', shell: 'bash' },
    callId: 'a',
  };
  await shop.governor.govern(call, { via: 'hook' });
  for (const name of ['kept.md', 'gone.md']) {
    await shop.person(() => shop.write({ [name]: lines(name) }));
    await shop.governor.evidence.changed([shop.path(name)]);
  }
  shop.run('rm gone.md; echo x > made');
  expect((await shop.governor.finish(call, 'success')).losses).toMatchObject([
    { items: [{ path: shop.path('gone.md'), owner: 'person' }] },
  ]);
  await shop.rewind();
  expect(['kept.md', 'gone.md', 'made'].map(shop.exists)).toEqual([true, true, false]);
});
