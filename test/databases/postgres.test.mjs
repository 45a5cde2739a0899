import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import knex from 'knex';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { has, PASSWORD, postgresPrograms } from '../../scripts/lib/database-servers.mjs';
import { describeStakes } from '../../src/core/arbiter/explain';
import { NOBODY } from '../../src/governor/question';
import { makeShop } from '../journal/rig.mjs';
import { EVENTUALLY, makeShopWaiting, shopWith, TABLES, testEngine, useServer, values } from './rig.mjs';

const RICH = `create type mood as enum ('new', 'paid'); create schema audit;
  create table audit.log(id int generated always as identity, note text);
  create table users(id serial primary key, name varchar(40) unique check (name in ('x', 'y') or name like 'typed%'));
  create table orders(id serial primary key, note text, state mood default 'new', user_id int references users,
    twice int generated always as (id * 2) stored, at timestamptz default now());
  create table lines(id int, note text, state mood default 'paid') partition by range (id);
  create table lines_1 partition of lines for values from (0) to (999); create index on lines(note);
  create index by_state on orders(state); create view paid as select id, state from orders;
  create materialized view totals as select 1 as one from orders limit 0; comment on table orders is 'it''s\n-- mine';
  create function note_it() returns trigger language plpgsql as $$ begin
-- Name: users; Type: TABLE; Schema: public; Owner: app
    insert into audit.log(note) values (new.note); return new; end $$;
  create trigger noting after insert on orders for each row execute function note_it();
  insert into users(name) select 'typed ' || i from generate_series(1, 20) i; insert into lines values ${values(30)};
  insert into orders(note, user_id) select 'order ' || i, i % 20 + 1 from generate_series(1, 60) i;`;

const dumpOf = ({ url }) =>
  String(spawnSync(join(postgresPrograms, 'pg_dump'), [url]).stdout)
    .split('\n')
    .filter((line) => !/^(?:--|\\|$)|SCHEMA public|ARRAY\[/.test(line));

describe.skipIf(!has('PostgreSQL'))('PostgreSQL', () => {
  const held = useServer('PostgreSQL');
  const { open } = held;
  testEngine(open, (name) => `"${name.replaceAll('"', '""')}"`);

  test.each([
    'truncate users, lines restart identity cascade;',
    'drop schema public, audit cascade; create schema public;',
    "alter type mood add value 'sent'; alter table orders add total int; drop index by_state; comment on table users is 'x';",
    'drop table users cascade; drop function note_it cascade; create view fresh as select 1;',
  ])('keys, sequences, views, enums, indexes and triggers come back after: %s', async (statements) => {
    const shop = await open(RICH);
    const before = dumpOf(shop);
    expect(before.join('\n')).toContain('CREATE TRIGGER noting');
    await shop.run(statements);
    expect((await shop.rewind()).failed).toEqual([]);
    expect(dumpOf(shop)).toEqual(before);
  });

  test('a dropped database comes back, and its name is no connection string', async () => {
    const shop = await open(TABLES, { name: 'host=db.example.invalid "x' });
    const told = await shop.run(() => held.server.admin('drop database "host=db.example.invalid ""x";'));
    expect(told).toContain('orders: 60 rows, now dropped');
    expect([(await shop.undo()).failed, shop.count('orders')]).toEqual([[], 60]);
  });

  test.each([
    ['takes its URL out of', (shop) => shop.write({ '.env': 'PORT=3000\n' })],
    ['deletes', (shop) => fs.rmSync(shop.path('.env'))],
  ])('a wipe is told though the same call %s .env', async (_, unname) => {
    const shop = await open();
    expect(await shop.run(() => (unname(shop), shop.sql('truncate orders;')))).toContain('orders: 60 rows, now 0');
    expect((await shop.undo()).failed).toMatchObject([{ reason: expect.stringContaining('no settings name it') }]);
    expect(await shop.lost()).toContain('orders: 60 rows, now 0');
    shop.write({ '.env': `DATABASE_URL=${shop.url}\n` });
    expect([(await shop.undo()).failed, shop.count('orders')]).toEqual([[], 60]);
  });

  test('a restore that would break a key leaves the database as it was', async () => {
    const shop = await open(RICH);
    await shop.run('delete from orders;');
    shop.sql('delete from users where id = 3;');
    const before = dumpOf(shop);
    expect((await shop.undo()).failed[0].reason).toMatch(/violates foreign key.*It is as it was$/);
    expect(dumpOf(shop)).toEqual(before);
  });

  test("Knex's seed is undone and its migration rewound, while the app stays connected", async () => {
    const shop = await open('');
    const migration = (up) => `exports.up = async (knex) => { ${up} };\nexports.down = async () => {};\n`;
    shop.write({
      'migrations/1.cjs':
        migration(`await knex.schema.createTable('books', (t) => { t.increments(); t.string('title').unique();
        t.enu('state', ['draft', 'out'], { useNative: true, enumName: 'state' }).defaultTo('draft'); });`),
      'seeds/books.cjs':
        "exports.seed = async (knex) => { await knex('books').truncate(); await knex('books').insert({ title: 'seed' }); };",
    });
    const folder = (name) => ({ directory: shop.path(name), loadExtensions: ['.cjs'] });
    const app = knex({ client: 'pg', connection: shop.url, migrations: folder('migrations'), seeds: folder('seeds') });
    onTestFinished(() => app.destroy());
    await app.migrate.latest();
    await app('books').insert(Array.from({ length: 500 }, (_, at) => ({ title: `book ${at}` })));
    await shop.prompt();
    const act = async (work) =>
      (await shop.unseen(work)).losses.flatMap(({ items }) => items.map(({ table }) => table));
    expect(await act(() => app.seed.run())).toEqual([{ table: 'books', before: 500, after: 1 }]);
    expect((await shop.undo()).failed).toEqual([]);
    expect(await app('books').insert({ title: 'next' }).returning('id')).toEqual([{ id: 501 }]);

    await shop.prompt();
    await shop.fileTool(
      'migrations/2.cjs',
      migration("await knex.schema.alterTable('books', (t) => t.integer('pages').index());"),
    );
    expect(await act(() => app.migrate.latest())).toEqual([]);
    expect((await shop.rewind()).failed).toEqual([]);
    // It refuses to start if its table names a migration that has no file.
    expect((await app.migrate.latest())[1]).toEqual([]);
    expect([await app.schema.hasColumn('books', 'pages'), shop.count('books')]).toEqual([false, 501]);
  });

  test('a question says that it can be undone, only of the database that is copied', async () => {
    const shop = await open();
    const stakes = async (port) => {
      const action = {
        kind: 'shell',
        shell: 'bash',
        command: `psql -h localhost -p ${port} ${shop.name} -c 'truncate orders'`,
      };
      const how = { via: 'hook', asker: NOBODY, signal: new AbortController().signal };
      const { proceeds, verdict } = await shop.governor.govern({ ...shop.who('one'), tool: 'shell', action }, how);
      return [proceeds, describeStakes(verdict)];
    };
    expect(await stakes(held.server.port)).toEqual([false, 'Belay has a copy of the database, so this can be undone.']);
    expect(await stakes(1)).toEqual([false, 'This cannot be undone.']);
  });

  test('a database that only a call names is followed from then on', async () => {
    const [shop, other] = [await open(), held.server.add('archive')];
    other.sql(TABLES);
    const command = `psql -h localhost -p ${held.server.port} archive -c 'delete from orders where id > 2'`;
    const { losses } = await shop.unseen(() => other.sql('delete from orders where id > 2;'), 'one', command);
    expect(losses[0].items[0]).toMatchObject({ evidence: 'named', table: { before: 60, after: 2 } });
    expect([(await shop.undo()).failed, other.sql('select count(*) from orders;')]).toEqual([[], '60']);
  });

  test('a rewind leaves a database that another workspace follows, unless forced', async () => {
    const shop = await open();
    shop.write({ '../second/.env': `DATABASE_URL=${shop.url}\n` });
    await shop.governor.beginTurn({ ...shop.who('two'), cwd: shop.path('../second') }, { prompt: 'go' });
    await shop.run('insert into visits values (1);');
    expect((await shop.rewind()).failed[0].reason).toContain('second uses it too');
    expect([(await shop.rewind({ force: true })).failed, shop.count('visits')]).toEqual([[], 0]);
  });

  /** Until it is released, each dump stops half way, as it does when its server hangs. */
  function hangDumps(shop) {
    const [tool, gate] = [shop.path('../tools/pg_dump'), shop.path('../tools/gate')];
    const waiting = `while test -e ${gate}; do sleep 0.1; done`;
    shop.write({ [gate]: '', [tool]: `#!/bin/sh\necho --\n${waiting}\nexec ${postgresPrograms}/pg_dump "$@"\n` });
    fs.chmodSync(tool, 0o755);
    vi.stubEnv('PATH', `${shop.path('../tools')}:${process.env.PATH}`);
    onTestFinished(() => vi.unstubAllEnvs());
    return () => fs.rmSync(gate);
  }

  async function openImpatient() {
    const shop = await open(TABLES, { shop: makeShopWaiting(1) });
    await shop.settle();
    shop.pretend({ tookMs: 0 });
    return shop;
  }

  test('a call does not wait for a dump that hangs, and its loss is told once that ends', async () => {
    const shop = await openImpatient();
    const release = hangDumps(shop);
    expect(await shop.run('truncate orders;')).toBe('');
    expect(await shop.whyNot()).toMatch(/still being taken, in the background.*raise `databases.waitSeconds`/);
    release();
    await expect.poll(shop.lost, EVENTUALLY).toContain('orders: 60 rows, now 0');
    expect([await shop.whyNot(), (await shop.undo()).failed, shop.count('orders')]).toEqual(['', [], 60]);
  });

  test("a rewind takes back what was read late, unless some of that may be the person's", async () => {
    const shop = await openImpatient();
    const release = hangDumps(shop);
    shop.sql('insert into visits values (1);');
    await shop.run('truncate orders;');
    release();
    expect((await shop.rewind()).failed).toMatchObject([
      { reason: 'someone else may have written to visits since', canForce: true },
    ]);
    expect([shop.count('orders'), shop.count('visits')]).toEqual([60, 1]);
  });

  test('a wipe that a fault hid is told once the database can be read again', async () => {
    const shop = await open();
    const asAdmin = (statement) => held.server.admin(`\\c ${shop.name}\n${statement}`);
    expect(await shop.run(() => asAdmin('truncate orders; create table closed(id int);'))).toBe('');
    expect(await shop.whyNot()).toContain('may not read all of it');
    asAdmin('drop table closed;');
    await shop.prompt();
    expect(await shop.lost()).toMatch(/around the time that .* orders: 60 rows, now 0/);
    expect([(await shop.undo()).failed, shop.count('orders')]).toEqual([[], 60]);
  });

  test('the password is in no record and in no arguments, and a dump tool that is too old is named', async () => {
    const shop = await open();
    const spy = shop.path('../tools/pg_dump');
    shop.write({ [spy]: `#!/bin/sh\necho "$@" >> "$0.args"\nexec ${postgresPrograms}/pg_dump "$@"\n` });
    fs.chmodSync(spy, 0o755);
    vi.stubEnv('PATH', `${shop.path('../tools')}:${process.env.PATH}`);
    onTestFinished(() => vi.unstubAllEnvs());
    expect(await shop.run('truncate orders;')).toBe('orders: 60 rows, now 0');
    expect(fs.readFileSync(`${spy}.args`, 'utf8')).toMatch(/^(?:--[\w=-]+\s)+$/);
    // The saved copy of .env holds it, as it must.
    const holders = spawnSync('grep', ['-rl', '--exclude-dir=objects', PASSWORD.slice(0, 5), shop.belayHome]);
    expect([holders.status, String(holders.stdout)]).toEqual([1, '']);

    shop.write({
      [spy]: '#!/bin/sh\necho "pg_dump: error: aborting because of server version mismatch" >&2; exit 1\n',
    });
    await shop.run('truncate users;');
    expect(await shop.whyNot()).toContain('pg_dump is older than the server');
  });

  test('a wrong password, too little privilege, a full store and a hung server are each named', async () => {
    const shop = await open();
    shop.write({ '.env': `DATABASE_URL=${shop.url.replace('plum', 'pear')}\n` });
    await shop.prompt();
    expect(await shop.whyNot()).toContain('refused the login. Correct the user or the password');

    shop.write({ '.env': `DATABASE_URL=${shop.url}\n` });
    held.server.admin(`\\c ${shop.name}\ncreate table closed(id int);`);
    await shop.prompt();
    expect(await shop.whyNot()).toMatch(/may not read all of it .*closed.*Grant that/);

    const small = makeShop({ policy: { snapshots: { maxMegabytes: 0.02 } } });
    expect(await (await open(TABLES, { shop: small })).whyNot()).toContain('Raise `snapshots.maxMegabytes`');

    const database = held.server.add('hung');
    process.kill(held.server.pid, 'SIGSTOP');
    onTestFinished(() => void process.kill(held.server.pid, 'SIGCONT'));
    expect(await (await shopWith(database, '')).whyNot()).toBe('its server does not answer. Check it, or restart it');
  });
});
