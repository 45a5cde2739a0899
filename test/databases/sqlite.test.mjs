import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { DJANGO_ADMIN, has } from '../../scripts/lib/database-servers.mjs';
import {
  openSqlite as open,
  SQLITE_CLIENT as CLIENT,
  SQLITE_FILE as FILE,
  TABLES,
  testEngine,
  values,
} from './rig.mjs';

/** A program that keeps the database open. It gives a function that asks it. */
function connect(shop) {
  const app = spawn('python3', ['-c', CLIENT, shop.path(FILE)]);
  onTestFinished(() => void app.kill());
  return async (text) => {
    app.stdin.write(`${JSON.stringify(text)}\n`);
    return String(await once(app.stdout, 'data')).trim();
  };
}

testEngine(open, (name) => `"${name.replaceAll('"', '""')}"`);

test('keys, sequences, views, indexes, triggers and a search index come back, and no trigger fires', async () => {
  const shop = await open(`pragma user_version = 7; create table log(note);
    create table orders(id integer primary key autoincrement, note text unique, twice as (id * 2), bytes default x'00ff');
    create table pairs(a, b, primary key (a, b)) without rowid; create virtual table search using fts5(note);
    create index by_note on orders(note); create view few as select id from orders where id < 3;
    create trigger noting after insert on orders begin insert into log values (new.note); insert into search values (new.note); end;
    insert into orders(id, note) values ${values(60)}; insert into pairs values ${values(20)};`);
  const queries = [
    'type, name, sql from sqlite_master order by 1, 2',
    '* from orders',
    '* from pairs',
    'count(*) from log',
    '* from sqlite_sequence',
    "count(*) from search('hand')",
    '* from pragma_user_version',
  ];
  const all = () => queries.map((query) => shop.sql(`select ${query}`));
  const before = all();
  for (const wipe of [
    'delete from orders; vacuum;',
    'drop table orders; drop table pairs; drop view few; drop table search; pragma user_version = 8;',
  ]) {
    expect(await shop.run(wipe)).toContain('orders: 60 rows, now');
    expect((await shop.undo()).failed).toEqual([]);
    expect(all()).toEqual(before);
  }
});

test('a program that has the file open sees the restore, and the file is never replaced under it', async () => {
  const shop = await open(`pragma journal_mode = wal; ${TABLES}`);
  const ask = connect(shop);
  await ask('insert into visits values (1);');
  expect(await shop.run('delete from orders;')).toBe('orders: 60 rows, now 0');
  expect((await shop.undo()).failed).toEqual([]);
  expect([await ask('select count(*) from orders'), shop.count('orders'), shop.count('visits')]).toEqual(['60', 60, 1]);
  await shop.person(() => shop.sql('delete from users; pragma wal_checkpoint;'));
  const { failed } = await shop.undo({ paths: [shop.path(FILE)], force: true });
  expect(failed[0].reason).toBe('a program has this database open. Stop that program, and try again');
});

test('a file that is deleted and seeded anew is judged by its tables', async () => {
  const shop = await open();
  const reset = () => (fs.rmSync(shop.path(FILE)), shop.sql(TABLES), shop.sql('delete from orders where id > 1;'));
  expect(await shop.run(reset)).toBe('orders: 60 rows, now 1');
  expect([(await shop.undo()).failed, shop.count('orders')]).toEqual([[], 60]);
});

test('a scan leaves no file beside the database, and a rewind removes one that the turn made', async () => {
  const shop = await open('');
  expect(await shop.run(`pragma journal_mode = wal; ${TABLES}`)).toBe('');
  expect(fs.readdirSync(shop.path('data'))).toEqual(['app.db', 'dev.sqlite']);
  expect(await shop.run('delete from orders;')).toBe('');
  expect([(await shop.rewind()).failed, shop.exists(FILE)]).toEqual([[], false]);
});

test.skipIf(!has('Django'))(
  "Django's seed is undone and its migration rewound, while the app stays connected",
  async () => {
    const shop = await open('');
    const model = (more) =>
      `from django.db import models\nclass Book(models.Model):\n    title = models.TextField(unique=True)\n${more}`;
    const django = (args) => `PYTHONPATH=. PYTHONDONTWRITEBYTECODE=1 ${DJANGO_ADMIN} ${args} --settings settings`;
    const code = (text) => django(`shell -c "from shelf.models import Book; ${text}"`);
    const migrate = `${django('makemigrations shelf')}; ${django('migrate')}`;
    shop.write({
      'settings.py': `SECRET_KEY = 'x'\nINSTALLED_APPS = ['django.contrib.contenttypes', 'django.contrib.auth', 'shelf']
DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': '${FILE}'}}\n`,
      'shelf/__init__.py': '',
      'shelf/models.py': model(''),
    });
    await shop.person(`${migrate}; ${code('Book.objects.bulk_create(map(lambda i: Book(title=i), range(60)))')}`);
    const ask = connect(shop);
    await ask('select 1 from shelf_book limit 1');
    await shop.prompt();
    const seed = await shop.unseen(code("Book.objects.all().delete(); Book.objects.create(title='seed')"));
    expect(seed.losses[0].items[0].table).toEqual({ table: 'shelf_book', before: 60, after: 1 });
    expect([(await shop.undo()).failed, await ask('select count(*) from shelf_book')]).toEqual([[], '60']);

    await shop.prompt();
    await shop.fileTool('shelf/models.py', model('    pages = models.IntegerField(default=0)\n'));
    expect((await shop.unseen(migrate)).lost).toEqual([]);
    expect((await shop.rewind()).failed).toEqual([]);
    await shop.person(`${django('migrate --check')}; ${code("Book.objects.create(title='next')")}`);
    expect([await ask('select max(id) from shelf_book'), shop.count("django_migrations where app = 'shelf'")]).toEqual([
      '61',
      1,
    ]);
  },
);
