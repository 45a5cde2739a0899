import { delimiter } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { has } from '../../scripts/lib/database-servers.mjs';
import { mysqlPrograms } from '../../scripts/lib/tool-cache.mjs';
import { testEngine, useServer, values } from './rig.mjs';

const RICH = `create table log(note text);
  create table users(id int auto_increment primary key, name varchar(40) unique);
  create table orders(id int auto_increment primary key, note text, state enum('new', 'paid') default 'new', user_id int default 1,
    twice int as (user_id * 2) stored, bytes blob, at timestamp default '2024-03-01 10:00:00',
    foreign key (user_id) references users(id), index by_state(state));
  create view paid as select id, state from orders; create view ids as select id from paid;
  create trigger noting after insert on orders for each row insert into log values (new.note);
  insert into users values ${values(20)}; insert into orders(id, note) values ${values(60)}; update orders set bytes = x'00ff27';`;
const ALL = `show create table orders; show create table users; show create view ids; select hex(bytes), id, note, twice, at from orders;
  select * from users; select count(*) from log; select action_statement from information_schema.triggers where trigger_schema = database();`;

for (const engine of ['MariaDB', 'MySQL']) {
  describe.skipIf(!has(engine))(engine, () => {
    const held = useServer(engine);
    const { open } = held;
    const path = process.env.PATH;
    beforeAll(() => void (engine === 'MySQL' && (process.env.PATH = mysqlPrograms + delimiter + path)));
    afterAll(() => void (process.env.PATH = path));
    testEngine(open, (name) => `\`${name.replaceAll('`', '``')}\``);

    test('keys, views, enums, indexes and triggers come back, and no trigger fires', async () => {
      const shop = await open(RICH);
      // MySQL spells out a column's character set once it has been told the collation.
      const all = () => shop.sql(ALL).replaceAll(' CHARACTER SET utf8mb4', '');
      const before = all();
      for (const wipe of [
        'delete from orders;',
        'drop view ids, paid; drop table orders, users;',
        `drop database ${shop.name};`,
      ]) {
        expect(await shop.run(wipe)).toContain('orders: 60 rows, now');
        expect((await shop.undo()).failed).toEqual([]);
        expect(all()).toBe(before);
      }
    });

    test('a restore that fails half way names the copy that brings the database back', async () => {
      const shop = await open(RICH);
      await shop.run('alter table orders drop column bytes;');
      held.server.admin(`revoke insert on ${shop.name}.* from app@'%';`);
      const { failed, replaced } = await shop.undo();
      expect(failed[0].reason).toMatch(/INSERT command denied.*restored only in part$/);
      held.server.admin(`grant insert on ${shop.name}.* to app@'%';`);
      expect([(await shop.undo({ id: replaced })).failed, shop.count('orders')]).toEqual([[], 60]);
    });

    test('a missing dump tool is named', async () => {
      const shop = await open();
      await shop.run(() => {
        shop.sql('insert into visits values (1);');
        vi.stubEnv('PATH', shop.temp);
        onTestFinished(() => vi.unstubAllEnvs());
      });
      const { notCovered } = await shop.protection();
      expect(notCovered[0].why).toBe("mysqldump was not found. Install the server's client tools");
    });
  });
}
