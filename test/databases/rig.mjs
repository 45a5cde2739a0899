import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startServer } from '../../scripts/lib/database-servers.mjs';
import { listLost } from '../../src/core/loss-summary';
import { describeLoss } from '../../src/governor/wording/notice-text';
import { makeShop } from '../journal/rig.mjs';

export const EVENTUALLY = { timeout: 45_000 };
export const SLOW_MS = 3_600_000;
export const values = (count, from = 1) =>
  Array.from({ length: count }, (_, at) => `(${from + at}, 'typed, by ''hand'' ${from + at}')`).join();
export const TABLES = `create table orders(id int primary key, note text); insert into orders values ${values(60)};
  create table users(id int primary key, name text); insert into users values ${values(60)}; create table visits(id int);`;

/** With the longest wait, a busy machine makes no copy late. */
export const makeShopWaiting = (waitSeconds) => makeShop({ policy: { databases: { waitSeconds } } });

/** A shop whose turn has begun. `run` is a call that runs SQL unseen, and gives what the model is told was lost. */
export async function shopWith({ url, sql }, setup = TABLES, { shop = makeShopWaiting(10), name } = {}) {
  if (url) shop.write({ '.env': `DATABASE_URL=${url}\n` });
  if (setup) sql(setup);
  await shop.prompt();
  const run = async (statements) => {
    const { losses } = await shop.unseen(typeof statements === 'string' ? () => sql(statements) : statements);
    return losses.map((loss) => listLost(loss.items, loss, 9).replaceAll(`${name}, `, '')).join();
  };
  const { log } = (await shop.governor.stores.workspaces()).open();
  const followed = () => [...log.databases.of(shop.workspace).values()][0];
  const extras = {
    /** As if its last copy or count had taken this long. */
    pretend(times) {
      const [[id, known]] = log.databases.of(shop.workspace);
      log.databases.put(shop.workspace, id, { ...known, ...times });
    },
    /** Waits until the background has done all that was left to it. */
    settle: () => expect.poll(() => followed().unread ?? followed().isCopyDue, EVENTUALLY).toBeUndefined(),
    lost: async () =>
      (await shop.protection()).losses.map((loss) => describeLoss(loss).replaceAll(`${name}, `, '')).join(),
    recordedLosses: () =>
      shop.governor.stores.ledger.read(
        (ledger) => ledger.database.all("SELECT 1 FROM events WHERE kind = 'loss'").length,
      ),
    whyNot: async () => (await shop.protection()).notCovered.map(({ why }) => why).join(),
  };
  return { ...shop, ...extras, url, sql, name, run, count: (table) => Number(sql(`select count(*) from ${table};`)) };
}

export const SQLITE_FILE = 'data/dev.sqlite';
/** Runs each JSON line of its input, and prints the rows of a query. */
export const SQLITE_CLIENT = `import json, sqlite3, sys
c = sqlite3.connect(sys.argv[1], isolation_level=None)
for line in sys.stdin:
    text = json.loads(line)
    rows = c.execute(text) if text.startswith('select') else c.executescript(text)
    print('\\n'.join('|'.join(map(str, row)) for row in rows), flush=True)
c.close()`;

export function openSqlite(setup, shop = makeShopWaiting(10)) {
  const sql = (text) =>
    execFileSync('python3', ['-c', SQLITE_CLIENT, shop.path(SQLITE_FILE)], {
      input: `${JSON.stringify(text)}\n`,
      encoding: 'utf8',
    }).trim();
  return shopWith({ sql }, setup, { shop, name: SQLITE_FILE });
}

/** One server for a test file. `open` gives a shop with a database of its own there. */
export function useServer(engine) {
  let count = 0;
  const held = {
    open: (setup, { name = `shop_${++count}`, ...more } = {}) =>
      shopWith(held.server.add(name), setup, { name, ...more }),
  };
  beforeAll(async () => void (held.server = await startServer(engine)), 120_000);
  afterAll(() => held.server?.stop());
  return held;
}

/** What holds whatever the engine. `quote` makes a name of any text. */
export function testEngine(open, quote) {
  test('a wipe is told, and undo leaves what was written to other tables since', async () => {
    const shop = await open();
    expect(await shop.run('delete from orders where id > 1; insert into visits values (1);')).toBe(
      'orders: 60 rows, now 1',
    );
    shop.sql("insert into visits values (2); update users set name = 'since' where id = 1;");
    const { failed, databases, replaced } = await shop.undo();
    expect([failed, databases.map(({ sentence }) => sentence)]).toEqual([
      [],
      [`Restored the database ${shop.name}: orders (60 rows).`],
    ]);
    expect([shop.count('orders'), shop.count('visits'), shop.count("users where name = 'since'")]).toEqual([60, 2, 1]);
    expect(shop.sql('select note from orders where id = 60;')).toBe("typed, by 'hand' 60");
    expect((await shop.protection()).losses).toEqual([]);
    expect((await shop.undo({ id: replaced })).failed).toEqual([]);
    expect(shop.count('orders')).toBe(1);
  });

  test('a row that was only edited since is newer work', async () => {
    const shop = await open();
    await shop.run('delete from orders where id > 1;');
    shop.sql("update orders set note = 'since';");
    expect((await shop.undo()).failed).toMatchObject([
      { reason: 'someone else has written to orders since', canForce: true },
    ]);
    expect(shop.count('orders')).toBe(1);
    expect((await shop.undo({ force: true })).failed).toEqual([]);
    expect(shop.count('orders')).toBe(60);
  });

  test('renames and small deletes are no loss, but a dropped column and many small deletes are', async () => {
    const shop = await open();
    expect(await shop.run('alter table orders rename column note to remark; alter table users rename to people;')).toBe(
      '',
    );
    await shop.prompt();
    expect(await shop.run('delete from orders where id > 40;')).toBe('');
    expect(await shop.run('delete from orders where id > 25;')).toBe('orders: 40 rows, now 25');
    expect(await shop.run('alter table people drop column name; alter table people add age int default 0;')).toBe(
      'people: 60 rows, column name dropped',
    );
    expect((await shop.rewind()).failed).toEqual([]);
    expect([shop.count('orders'), shop.count('people where name is not null')]).toEqual([60, 60]);
  });

  test('a rewind leaves the code if the schema has to stay', async () => {
    const shop = await open();
    await shop.fileTool('002.sql', 'create table carts(id int);\n');
    await shop.run('create table carts(id int);');
    shop.sql('insert into carts values (1);');
    expect((await shop.rewind()).failed.map(({ reason }) => reason)).toEqual([
      'someone else has changed carts since',
      expect.stringContaining(`--keep ${shop.name}`),
    ]);
    expect(shop.exists('002.sql')).toBe(true);
    expect((await shop.rewind({ keep: [shop.path(shop.name)] })).failed).toEqual([]);
    expect([shop.exists('002.sql'), shop.count('carts')]).toEqual([false, 1]);
  });

  test('one that is slow to copy is counted around each call, however many rows it has', async () => {
    const shop = await open(
      `${TABLES} create table events as select 1 as id, a.id as a from orders a, orders b, orders c, orders d where d.id < 4;`,
    );
    shop.pretend({ tookMs: SLOW_MS });
    shop.sql(`insert into orders values ${values(5, 61)};`);
    await shop.prompt();
    await shop.settle();
    shop.pretend({ tookMs: SLOW_MS, countMs: 0 });
    expect(await shop.run('delete from events where a > 20; drop table orders;')).toMatch(
      /events: 648,000 rows, now 216,000/,
    );
    expect((await shop.undo()).databases[0].sentence).toMatch(/orders \(as copied at /);
    expect([shop.count('events'), shop.count('orders')]).toEqual([648_000, 65]);
  }, 120_000);

  test("a table that the application writes to as the turn begins is in that turn's copy", async () => {
    const shop = await open();
    shop.pretend({ tookMs: SLOW_MS });
    shop.sql(`insert into orders values ${values(5, 61)};`);
    await shop.prompt();
    shop.sql(`insert into orders values ${values(1, 66)};`);
    await shop.settle();
    shop.pretend({ tookMs: SLOW_MS, countMs: 0 });
    expect(await shop.run('delete from orders;')).toBe('orders: 66 rows, now 0');
    expect((await shop.undo()).failed).toEqual([]);
    expect(shop.count('orders')).toBeGreaterThanOrEqual(65);
  });

  test('one that is slow even to count is counted in the background, which tells the loss', async () => {
    const shop = await open();
    shop.pretend({ tookMs: SLOW_MS, countMs: SLOW_MS, isSlow: true });
    expect(await shop.run('delete from orders where id > 20;')).toBe('');
    await expect
      .poll(shop.lost, EVENTUALLY)
      .toMatch(/^Work went around the time that "chore .*" ran: orders: 60 rows, now 20\.$/);
    await expect.poll(shop.recordedLosses, EVENTUALLY).toBe(1);
    expect([(await shop.undo()).failed, shop.count('orders'), await shop.lost()]).toEqual([[], 60, '']);
  });

  test('a hostile name or value stays text', async () => {
    const name = `a'"\`?$1; drop table users;\n-- \n\\! id`;
    const [table, column] = [quote(name), quote('b\n", ` c')];
    const shop = await open(
      `${TABLES} create table ${table}(id int, ${column} text); insert into ${table} values ${values(20)}, (0, 'é\n-- TOC entry 1 (class 0 OID 0)\n');`,
    );
    const rows = shop.sql(`select * from ${table} order by id;`);
    expect(await shop.run(`drop table ${table};`)).toMatch(
      /^a'"`\?\$1; drop table users;[^\n]*: 21 rows, now dropped$/,
    );
    expect((await shop.undo()).failed).toEqual([]);
    expect([shop.sql(`select * from ${table} order by id;`), shop.count('users')]).toEqual([rows, 60]);
  });
}
