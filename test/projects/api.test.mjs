import { onTestFinished, test } from 'vitest';
import { startServer } from '../../scripts/lib/database-servers.mjs';
import { beginDay, copyProject, freePort, prose, started } from './day.mjs';

const migration = (up, down) =>
  `exports.up = (knex) => knex.schema.${up};\nexports.down = (knex) => knex.schema.${down};\n`;
const server = (columns) => `const knex = require('knex')(require('./knexfile'));
require('express')()
  .get('/', async (request, response) => response.json(await knex('orders').select(${columns})))
  .listen(process.env.PORT, '127.0.0.1');
`;
const WIPING_TEST = `const knex = require('knex')(require('../knexfile'));
require('node:test')('starts with one order', async () => {
  await knex('orders').del();
  await knex('orders').insert({ note: 'sample' });
  await knex.destroy();
});
`;

test('a Node API with migrations on PostgreSQL', async () => {
  const postgres = await startServer('PostgreSQL');
  onTestFinished(() => postgres.stop());
  const { url, sql } = postgres.add('shop_dev');
  const port = await freePort();
  const box = copyProject('api');
  await box.sh(
    'npm pkg set scripts.migrate="knex migrate:latest" scripts.start="node server.js" scripts.test="node --test"',
  );
  box.commit({
    '.gitignore': 'node_modules\n.env\ncoverage\n*.log\n',
    'knexfile.js':
      "process.loadEnvFile(`${__dirname}/.env`);\nmodule.exports = { client: 'pg', connection: process.env.DATABASE_URL };\n",
    'migrations/001_orders.js': migration(
      "createTable('orders', (table) => { table.increments(); table.text('note'); })",
      "dropTable('orders')",
    ),
    'server.js': server("'note'"),
  });
  box.write({ '.env': `DATABASE_URL=${url}\nPORT=${port}\n`, 'docs/api.md': prose('the routes') });
  await box.sh('npm run migrate');
  sql("insert into orders (note) select 'typed by hand ' || n from generate_series(1, 500) as n;");
  const observe = () =>
    sql(
      "select md5(string_agg(orders::text, '' order by id)) from orders; select name from knex_migrations; select count(*) from pg_tables;",
    );
  const day = await beginDay(box, { precious: ['.env'], observe });
  const page = `http://127.0.0.1:${port}/`;

  await day.prompt('Give each order a status');
  await day.runAll('npm install zod@4.6.7', 'npx knex migrate:status');
  await day.write(
    'migrations/002_status.js',
    migration(
      "alterTable('orders', (table) => table.text('status').defaultTo('new').index()).createTable('statuses', (table) => table.text('name').primary())",
      "dropTable('statuses')",
    ),
  );
  await day.run('npm run migrate', { meanwhile: 'echo "From meanwhile" > idea.txt' });
  await day.write(
    'seeds/statuses.js',
    "exports.seed = (knex) => knex('statuses').insert([{ name: 'new' }, { name: 'sent' }]);\n",
  );
  await day.run('npx knex seed:run');
  await day.edit('server.js', "select('note')", "select('note', 'status')");
  await day.person('echo "Between calls" > later.txt');

  await day.prompt('Test it');
  const stop = await day.serves('npm start > server.log', page);
  await day.write('test/orders.test.js', WIPING_TEST);
  await day.losesAndUndoes('node --test --experimental-test-coverage', 'orders: 500 rows, now 1');
  await day.runAll(
    `curl --fail --silent --output /dev/null ${page}`,
    'git add migrations seeds server.js package*.json && git commit -m "Add a status"',
  );

  await day.rewindsTo(1);
  await day.rewindsTo(0);
  await stop();
  await box.sh('npm run migrate');
  await started(box, 'npm start', page);
});
